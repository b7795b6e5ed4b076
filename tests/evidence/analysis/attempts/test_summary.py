import pytest

from pixelfence.evidence.analysis.attempts.summary import report_attempts
from pixelfence.evidence.analysis.releases.pooling import choose_runs
from tests.pipelines import LOGO, edited, rewrite, write_suite
from tests.staged import run


@pytest.mark.parametrize("lost", ["mask.png", "0/1/export.png"])
@pytest.mark.parametrize("errors", [(True, False), (False, True)])
def test_a_run_that_ended_in_an_error_adds_no_request_to_its_rerun(tmp_path, lost, errors):
    suite = write_suite(tmp_path, {"logo": [edited(LOGO)] * 3})
    content = (tmp_path / lost).read_bytes()
    for error in errors:
        (tmp_path / lost).unlink() if error else (tmp_path / lost).write_bytes(content)
        stored = run(suite)
        assert (stored.summary.status == "ERROR") is error
    report = report_attempts(choose_runs(stored.store, ()))
    assert (report.requests, report.first_attempt_violations.count, report.cases[0].pixel_identical) == (1, 1, None)


def test_editor_failures_have_a_rate_of_their_own(tmp_path):
    suite = write_suite(tmp_path, {"retried": [edited()] * 3, "first": [edited()] * 3})
    rewrite(suite, lambda s: s["cases"][0]["attempts"].insert(0, {"status": "failed"}))
    report = report_attempts([run(suite)])
    assert (report.editor_failures.count, report.editor_failures.total) == (1, 3)
    assert (report.first_attempt_violations.count, report.first_attempt_violations.total) == (0, 1)
