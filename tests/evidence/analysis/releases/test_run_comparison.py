from pixelfence.evidence.analysis.releases.run_comparison import compare_runs
from pixelfence.evidence.store.runs import stage_key
from tests.pipelines import LOGO, edited, source
from tests.stored_runs import run_release


def test_cases_that_their_figures_decide_are_compared_without_being_read(tmp_path):
    clean, broken = edited(), edited(LOGO)
    base = run_release(tmp_path, "v1", {"a": clean, "b": clean, "c": broken, "d": broken, "e": clean})
    candidate = run_release(tmp_path, "v2", {"a": clean, "b": broken, "c": clean, "d": broken, "f": clean})
    for run in (base, candidate):
        for batch in range(run.summary.batches):
            run.store.folder.delete(stage_key(run.summary.run_id, batch, "oracle"))
    assert {case.id: case.change for case in compare_runs(base, candidate).cases} == {
        "a": "unchanged",
        "b": "newly_failing",
        "c": "fixed",
        "d": "still_failing",
        "e": "missing",
        "f": "added",
    }


def test_a_no_op_that_became_a_failing_edit_is_not_called_worse(tmp_path):
    base = run_release(tmp_path, "v1", {"cup": source(), "hat": source()})
    candidate = run_release(tmp_path, "v2", {"cup": edited(LOGO), "hat": edited()})
    assert [case.change for case in compare_runs(base, candidate).cases] == ["needs_review", "fixed"]
