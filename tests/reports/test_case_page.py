"""What a report says of people's decisions, and of text that an oracle read."""

import json

import pytest

from pixelfence.evidence.analysis.reviews.deciding import decide
from pixelfence.reports.html.run_report import write_run_report
from pixelfence.reports.output_folder import OutputFolder
from pixelfence.verifier.oracles import OracleContent, OracleVerdict
from pixelfence.verifier.oracles.human import Human
from tests.pipelines import EXACT, LOGO, edited
from tests.reports.contents import HOSTILE, Contents
from tests.stored_runs import run_release

SIGNED = {"reviewer": "Ada", "note": HOSTILE}
ASKING = {"oracles": ["human"]}
DOUBTING = {"contract": EXACT | {"gates": {"max_protected_fraction": "review"}}}


def reported(run, folder, **options):
    write_run_report(run, OutputFolder(folder / "out"), **options)
    return Contents(folder / "out")


def purposes(page):
    return [command["purpose"] for command in page["commands"] if " review " in command["line"]]


@pytest.mark.parametrize(("image", "settings"), [(edited(), ASKING), (edited(LOGO), DOUBTING)])
@pytest.mark.parametrize(
    ("action", "status", "offered"), [("approve", "PASS", ["Reject"]), ("reject", "FAIL", ["Approve", "Waive"])]
)
def test_a_decided_case_looks_decided_in_its_run_and_in_the_next(tmp_path, image, settings, action, status, offered):
    first = run_release(tmp_path, "v1", {"cup": image}, **settings)
    assert purposes(reported(first, tmp_path).page()) == ["Approve", "Reject"]
    decide(first, ["cup"], action, **SIGNED)
    for run in (first, run_release(tmp_path, "v2", {"cup": image}, **settings)):
        found = reported(run, tmp_path)
        [row], page = found.overview["rows"], found.page()
        assert (found.overview["status"], row["status"], row["cells"]["export"]["status"]) == (status,) * 3
        assert row["decided"].startswith(action) and purposes(page) == offered and len(page["settled"]) == 1
        assert '"REVIEW"' not in json.dumps(row) and "must decide" not in found.everything
        assert any("ended as REVIEW" in note for note in found.overview["notes"]) is (run is first)


def test_a_waived_case_stays_a_failure_and_says_who_waived_it(tmp_path, visit):
    run = run_release(tmp_path, "v1", {"cup": edited(LOGO), "clean": edited()})
    decide(run, ["cup"], "waive", expires="2999-01-31", **SIGNED)
    assert purposes(reported(run, tmp_path).page("cup")) == ["Reject"]
    page = visit(tmp_path / "out")
    assert page.inner_text(
        ".title .chip"
    ) == "PASS" and "1 failed, 1 passed. 1 of the failures is waived" in page.inner_text(".tally")
    page = visit(tmp_path / "out", "#case=cup")
    assert page.inner_text(".title .chip") == "FAIL"
    assert all(part in page.inner_text(".decision") for part in ("Waived by Ada", "until 2999-01-31", HOSTILE))


def test_an_attempt_that_only_waits_for_review_is_not_counted_as_unclean(tmp_path):
    run = run_release(tmp_path, "v1", {"cup": [[edited(LOGO)] * 3, [edited()] * 3]}, **ASKING)
    [row] = reported(run, tmp_path).overview["rows"]
    assert (row["status"], row["attempts"], row["bad_attempts"]) == ("REVIEW", 2, 1)


def test_text_that_an_oracle_read_follows_the_evidence_level(tmp_path, visit, monkeypatch):
    read = OracleVerdict(outcome="fail", message="wrong", content=[OracleContent(label="name", text=HOSTILE)])
    monkeypatch.setattr(Human, "judge", lambda *_: read)
    run = run_release(tmp_path, "v1", {"cup": edited()}, **ASKING)
    assert "alert(1)" not in reported(run, tmp_path, level="none").everything
    reported(run, tmp_path, level="crops")
    assert visit(tmp_path / "out").inner_text(".read") == HOSTILE
