import math
from itertools import product

import pytest

from pixelfence.evidence.analysis.releases.bisection import Probe, bisect_releases
from pixelfence.verifier import VerificationError

STATUSES = {"P": "PASS", "F": "FAIL", "E": "ERROR", "R": "REVIEW"}


def bisect(history, **options):
    asked = []

    def probe(release):
        asked.append(release)
        return Probe(release=release, status=STATUSES[history[int(release)]])

    result = bisect_releases("cup", [str(index) for index in range(len(history))], probe, **options)
    assert len(asked) == len(set(asked))
    return result, asked


@pytest.mark.parametrize("first_bad", range(1, 33, 5))
def test_both_ends_come_first_and_then_a_logarithm_of_the_rest(first_bad):
    result, asked = bisect("P" * first_bad + "F" * (33 - first_bad))
    assert (result.status, result.first_bad, result.last_good) == ("FAIL", str(first_bad), str(first_bad - 1))
    assert asked[:2] == ["0", "32"]
    assert len(asked) <= 2 + math.log2(32)


def test_whichever_releases_give_no_verdict_the_answer_is_that_of_a_scan():
    for first_bad, unknown in product(range(7), product([False, True], repeat=6)):
        history = "".join("E" if lost else "PF"[index >= first_bad] for index, lost in enumerate(unknown))
        result, scanned = bisect(history)[0], bisect(history, scan=True)[0]
        assert result.suspects == scanned.suspects
        assert str(first_bad) in result.suspects or "F" not in history


def test_a_gap_before_the_first_failure_leaves_a_range():
    result, _ = bisect("PPERFF")
    assert (result.first_bad, result.suspects) == (None, ("2", "3", "4"))
    assert "only a range" in result.findings[0].message


@pytest.mark.parametrize(("history", "status"), [("PPP", "PASS"), ("PPE", "ERROR"), ("EEE", "ERROR"), ("PR", "REVIEW")])
def test_without_a_failure_only_evaluated_ends_pass(history, status):
    assert bisect(history)[0].status == status


def test_a_bad_first_release_is_said_to_be_the_oldest_named():
    result, _ = bisect("FFP")
    assert result.last_good is None
    assert "already fails in 0" in result.findings[0].message
    assert "passes again in 2" in result.findings[0].message


def test_only_a_scan_finds_a_fault_that_came_and_went():
    assert bisect("PFPP")[0].first_bad is None
    assert bisect("PFPP", scan=True)[0].first_bad == "1"


@pytest.mark.parametrize("releases", [["a"], ["a", "b", "a"]])
def test_it_takes_two_distinct_releases(releases):
    with pytest.raises(VerificationError, match="two or more"):
        bisect_releases("cup", releases, pytest.fail)
