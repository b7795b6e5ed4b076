import shutil

import numpy as np
import pytest

from benchmarks.history.figures import USUAL
from benchmarks.history.watching import flagged
from pixelfence.evidence.analysis.releases.run_comparison import compare_runs
from pixelfence.evidence.analysis.reviews.deciding import decide
from pixelfence.evidence.analysis.reviews.queue import review_queue
from tests.pipelines import EXACT, LOGO, MASK_BOX, PRICE, edited, painted, source
from tests.stored_runs import LOOSE, run_release

SIGNED = {"reviewer": "qa", "note": "seen"}


def tinted(levels):
    return edited() + np.array([levels, 0, 0], np.uint8)


def releases(folder, tints, **settings):
    return [run_release(folder, f"v{n}", {"cup": tinted(tint)}, LOOSE, **settings) for n, tint in tints.items()]


@pytest.mark.parametrize(("gate", "status"), [(None, "REVIEW"), ("block", "FAIL"), ("report", "PASS")])
def test_a_new_tint_that_passes_its_contract_weighs_as_the_suite_says(tmp_path, gate, status):
    base, candidate = releases(tmp_path, {1: 0, 2: 9}, release_rules=gate and {"drifting": gate})
    comparison = compare_runs(base, candidate, regressions_only=True)
    [case] = comparison.cases
    assert (candidate.summary.status, comparison.status, case.change) == ("PASS", status, "drifting")
    assert [(d.boundary, d.rule, d.base, d.candidate) for d in case.drifts] == [("export", "max_protected_delta", 0, 9)]
    assert compare_runs(candidate, base).status == "PASS"
    assert len(review_queue(base.store)) == (gate != "report")


def test_a_slow_drift_does_not_take_its_range_along_even_once_old_runs_are_removed(tmp_path):
    runs = releases(tmp_path, {number: 10 + number for number in range(12)})
    statuses = [compare_runs(*runs[number : number + 2]).status for number in range(11)]
    assert (statuses[:3], statuses[-4:]) == (["PASS"] * 3, ["REVIEW"] * 4)
    store = tmp_path / ".pixelfence"
    for run in runs[:-2]:
        shutil.copytree(store / "runs" / run.summary.run_id, store / "history" / run.summary.run_id)
        shutil.rmtree(store / "runs" / run.summary.run_id)
    assert compare_runs(*runs[-2:]).status == "REVIEW"


def test_a_new_level_is_flagged_until_a_person_approves_it(tmp_path):
    runs = releases(tmp_path, {1: 0, 2: 9, 3: 10})
    assert compare_runs(*runs[1:]).status == "REVIEW"
    assert [(entry.release, entry.case) for entry in review_queue(runs[0].store)] == [("v3", "cup")]
    decide(runs[2], ["cup"], "approve", **SIGNED)
    assert (compare_runs(runs[0], runs[2]).status, review_queue(runs[0].store)) == ("PASS", [])
    later = releases(tmp_path, {4: 11, 5: 25})
    assert [compare_runs(runs[2], run).status for run in later] == ["PASS", "REVIEW"]


def test_a_release_that_was_rejected_or_failed_sets_no_range(tmp_path):
    runs = releases(tmp_path, {1: 90, 2: 20, 3: 0, 4: 12})
    assert compare_runs(*runs[2:]).status == "PASS"
    decide(runs[1], ["cup"], "reject", **SIGNED)
    assert compare_runs(*runs[2:]).status == "REVIEW"


def test_how_soon_a_requested_change_was_proved_is_no_drift(tmp_path):
    contract = EXACT | {"min_requested_change": 4}
    fills = {"v1": painted(source(), MASK_BOX, by=150), "v2": painted(source(), MASK_BOX, by=15)}
    runs = [run_release(tmp_path, name, {"cup": fill}, contract) for name, fill in fills.items()]
    assert compare_runs(*runs).status == "PASS"


def test_a_failure_that_got_much_worse_or_gained_an_origin_is_a_regression(tmp_path):
    speck, no_op = edited((60, 10, 61, 11)), source()
    before = {"grows": speck, "gains": edited(LOGO), "late": edited(LOGO), "same": edited(LOGO), "no-op": no_op}
    after = {
        "grows": edited((48, 0, 96, 64)),
        "gains": edited(LOGO, PRICE),
        "late": [edited(LOGO), edited(LOGO), edited(LOGO, (90, 60, 92, 62))],
        "same": edited((60, 10, 73, 21)),
        "no-op": no_op,
    }
    base, candidate = run_release(tmp_path, "v1", before), run_release(tmp_path, "v2", after)
    comparison = compare_runs(base, candidate, regressions_only=True)
    worse = [case.id for case in comparison.cases if case.change == "worse"]
    assert (comparison.status, worse) == ("FAIL", ["grows", "gains", "late"])
    assert compare_runs(candidate, base, regressions_only=True).status == "PASS"


@pytest.mark.parametrize(("rule", "value"), [("min_detail_kept", 0.4), ("max_color_change", 2)])
def test_a_noisy_editor_is_rarely_flagged_and_a_fault_in_one_of_its_cases_is(rule, value):
    values = np.array(list(USUAL.values())) * np.random.default_rng(0).lognormal(0, 0.05, (41, 20, len(USUAL)))
    values[-1, 7, [gauge.rule for gauge in USUAL].index(rule)] = value
    *steady, last = flagged(tuple(USUAL), values.tolist())
    assert (sum(map(bool, steady)) <= 2, last) == (True, {"7"})
