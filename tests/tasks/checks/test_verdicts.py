import numpy as np
import pytest

from pixelfence.evidence.store.store import Store
from pixelfence.evidence.suites.plan import plan_suite, unpack
from pixelfence.tasks.checks.verdicts import conclude
from tests.pipelines import LOGO, codes, edited, judged, mask, rewrite, save, source, write_suite

CLEAN, BAD = [edited()] * 3, [edited(LOGO)] * 3


def attempts_of(suite):
    return suite["cases"][0]["attempts"]


def test_a_rejected_first_attempt_stays_a_row_and_does_not_fail_the_case(tmp_path):
    case = judged(write_suite(tmp_path, {"case": [BAD, CLEAN]}))["case"]
    assert (case.status, case.earliest_boundary) == ("PASS", None)
    assert [(a.disposition, a.status, a.earliest_boundary) for a in case.attempts] == [
        ("rejected", "FAIL", "service"),
        ("delivered", "PASS", None),
    ]


def test_the_attempt_marked_delivered_is_judged_even_if_a_later_one_is_clean(tmp_path):
    suite = write_suite(tmp_path, {"case": [BAD, CLEAN]})
    rewrite(suite, lambda suite: attempts_of(suite)[0].update(status="delivered"))
    assert judged(suite)["case"].status == "FAIL"


def test_one_bad_request_among_repeats_fails_the_case(tmp_path):
    suite = write_suite(tmp_path, {"case": [BAD, CLEAN]})
    rewrite(suite, lambda suite: attempts_of(suite)[1].update(request="r2"))
    case = judged(suite)["case"]
    assert case.status == "FAIL"
    assert case.findings[0].message.startswith("request r1, attempt 1, at export: protected region changed")


@pytest.mark.parametrize(
    ("status", "verdict", "code"), [("rejected", "FAIL", "NOT_DELIVERED"), ("failed", "ERROR", "EDITOR_ERROR")]
)
def test_a_request_that_delivered_nothing_never_passes(tmp_path, status, verdict, code):
    suite = write_suite(tmp_path, {"case": CLEAN})
    rewrite(suite, lambda suite: attempts_of(suite)[0].update(status=status))
    case = judged(suite)["case"]
    assert (case.status, codes(case)) == (verdict, [code])


def test_a_missing_artifact_is_an_error_even_in_a_rejected_attempt(tmp_path):
    case = judged(write_suite(tmp_path, {"case": [[edited(), None, edited()], CLEAN]}))["case"]
    assert (case.status, codes(case)) == ("ERROR", ["MISSING_ARTIFACT"])


@pytest.mark.parametrize("keep", [0, 20, 400])
def test_an_unreadable_artifact_is_an_error_at_a_boundary_that_only_reports(tmp_path, keep):
    suite = write_suite(tmp_path, {"case": CLEAN})
    file = tmp_path / "0/1/service.png"
    file.write_bytes(file.read_bytes()[:keep])
    assert codes(judged(suite)["case"]) == ["UNREADABLE_MEDIA"]


@pytest.mark.parametrize(("gate", "status"), [("block", "FAIL"), ("review", "REVIEW"), ("report", "PASS")])
def test_an_earlier_boundary_weighs_as_its_gate_says(tmp_path, gate, status):
    boundaries = [{"name": "service", "gate": gate}, "composite", "export"]
    suite = write_suite(tmp_path, {"case": [edited(LOGO), edited(), edited()]}, boundaries=boundaries)
    assert judged(suite)["case"].status == status


def test_no_gate_softens_an_error_at_the_last_boundary(tmp_path):
    boundaries = ["service", "composite", {"name": "export", "gate": "report"}]
    suite = write_suite(tmp_path, {"case": [edited(), edited(), edited()[1:]]}, boundaries=boundaries)
    assert judged(suite)["case"].status == "ERROR"


def test_a_thumbnail_with_its_own_source_does_not_excuse_the_full_size_artifact(tmp_path):
    save(tmp_path / "small.png", source()[::2, ::2])
    save(tmp_path / "small-mask.png", mask()[::2, ::2])
    boundaries = ["service", "composite", {"name": "export", "source": "small.png", "mask": "small-mask.png"}]
    speck = (61, 11, 62, 12)
    cases = {
        "clean": [edited(), edited(), edited()[::2, ::2]],
        "hidden": [edited(), edited(speck), edited(speck)[::2, ::2]],
        "thumbnail": [edited(), edited(), edited(LOGO)[::2, ::2]],
    }
    found = judged(write_suite(tmp_path, cases, boundaries=boundaries))
    assert [(case.status, case.earliest_boundary) for case in found.values()] == [
        ("PASS", None),
        ("FAIL", "composite"),
        ("FAIL", "export"),
    ]


def test_a_boundary_that_is_only_kept_has_no_status_but_must_exist(tmp_path):
    boundaries = ["service", "composite", {"name": "export", "compare": False}]
    cases = {"kept": [edited(), edited(), edited()[::4, ::4]], "gone": [edited(), edited(), None]}
    kept, gone = judged(write_suite(tmp_path, cases, boundaries=boundaries)).values()
    assert (kept.status, kept.attempts[0].boundaries[-1].status, gone.status) == ("PASS", None, "ERROR")


def test_a_case_that_no_stage_measured_is_an_error(tmp_path):
    suite = write_suite(tmp_path, {"case": CLEAN})
    [case] = unpack(plan_suite(str(suite), Store(str(tmp_path / "store"))).batches[0])
    assert case.status == "ERROR"
    conclude(case, lambda *_: None)
    assert case.status == "ERROR"


def test_an_oracle_names_the_boundary_that_undid_the_job(tmp_path):
    cutout = np.dstack([source(), np.where(mask() > 0, 0, 254).astype(np.uint8)])
    suite = write_suite(tmp_path, {"case": [cutout, cutout, source()]}, oracles=["background_removal"])
    rewrite(suite, lambda suite: suite["contracts"]["strict"].update(channel_tolerance=2, min_requested_fraction=0))
    case = judged(suite)["case"]
    assert (case.status, codes(case), case.earliest_boundary) == ("FAIL", ["ORACLE_FAILED"], "export")
    assert case.attempts[0].boundaries[-1].edit.status == "PASS"


def test_a_case_without_a_mask_rests_on_its_oracles(tmp_path):
    suite = write_suite(
        tmp_path,
        {"same": CLEAN, "cut": [edited(), edited(), edited()[8:]]},
        oracles=[{"name": "restyle", "min_restyled_fraction": 0}],
    )
    rewrite(suite, lambda suite: [case.update(mask="none") for case in suite["cases"]])
    assert [case.status for case in judged(suite).values()] == ["PASS", "FAIL"]
