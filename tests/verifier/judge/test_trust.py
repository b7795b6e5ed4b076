import pytest

from pixelfence.verifier.judge.trust import Trial, standings


@pytest.mark.parametrize(
    ("good", "good_failed", "bad", "bad_passed", "earned"),
    [(10, 1, 20, 1, True), (10, 2, 20, 0, False), (10, 0, 39, 2, False), (9, 0, 99, 0, False), (99, 0, 19, 0, False)],
)
def test_trust_takes_both_rates_and_enough_edits_to_show_them(good, good_failed, bad, bad_passed, earned):
    trials = [Trial(("remove",), True, "not_done" if n < good_failed else "clean") for n in range(good)]
    trials += [Trial(("remove",), False, "clean" if n < bad_passed else "unsure") for n in range(bad)]
    trials += [Trial(("remove", None), False, "unsure")] * 50  # never the judge's to decide, so they earn nothing
    [found] = standings(trials)
    assert (found.kind, found.good, found.bad, found.earned) == ("remove", good, bad, earned)
