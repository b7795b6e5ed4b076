from xml.etree.ElementTree import fromstring

import numpy as np
import pytest
from PIL import Image

from pixelfence.reports.exports.junit import junit_xml
from pixelfence.reports.exports.markdown import summary_markdown
from tests.pipelines import LOGO, MASK_BOX, edited, judged, painted, rewrite, save, source, write_suite
from tests.stored_runs import LOOSE, run_release, run_suite

SIGNED = ("--reviewer", "qa", "--note", "the cup is gone")


@pytest.fixture
def suite(tmp_path, cli):
    cases = {"ask": [edited()] * 3, "bad": [edited(LOGO)] * 3, "broken": [edited(), None, edited()]}
    written = write_suite(tmp_path, cases, oracles=["human"])
    assert [case.status for case in run_suite(written).cases()] == ["REVIEW", "FAIL", "ERROR"]
    return written


def test_a_decision_holds_for_the_same_pixels_under_the_same_contract(suite, cli, tmp_path):
    listed = cli("review", "--json")
    assert (listed.code, [entry["case"] for entry in listed.json["waiting"]]) == (3, ["ask"])
    [decision] = cli("review", "approve", "ask", *SIGNED, "--json").json["decisions"]
    case = judged(suite)["ask"]
    assert (case.status, decision["contract_sha256"]) == ("PASS", case.hashes["contract"])
    assert decision["artifacts"]["export"] == case.attempts[0].boundaries[-1].artifact.sha256
    assert cli("review").code == 0

    save(tmp_path / "0/1/export.png", edited(), compress_level=0)
    assert judged(suite)["ask"].status == "PASS"
    save(tmp_path / "0/1/export.png", painted(edited(), MASK_BOX, by=1))
    assert judged(suite)["ask"].status == "REVIEW"
    save(tmp_path / "0/1/export.png", edited())
    rewrite(suite, lambda suite: suite["contracts"]["strict"].update(channel_tolerance=1))
    assert judged(suite)["ask"].status == "REVIEW"


def test_a_later_decision_is_added_and_wins(suite, cli):
    cli("review", "approve", "ask", *SIGNED)
    cli("review", "reject", "ask", *SIGNED)
    assert [entry["decision"] for entry in cli("review", "log", "--json").json["decisions"]] == ["approve", "reject"]
    assert judged(suite)["ask"].status == "FAIL"


def test_no_decision_lifts_a_fail_or_an_error(suite, cli, tmp_path):
    for case in ("bad", "broken"):
        assert "cannot lift" in cli("review", "approve", case, *SIGNED).err.replace("\n       ", " ")
    assert cli("review", "approve", "ask", "--json").codes == ["USAGE"]
    cli("review", "approve", "ask", *SIGNED)
    (tmp_path / "0/1/service.png").unlink()
    assert judged(suite)["ask"].status == "ERROR"


def test_a_decision_does_not_hold_under_another_profile_of_the_same_name(tmp_path, cli, data):
    written = write_suite(tmp_path, {"ask": [edited()] * 3}, oracles=["human"])
    rewrite(written, lambda suite: suite["contracts"]["strict"].update(color="ignore"))
    profile = Image.open(data / "colour/adobe_rgb.jpg").info["icc_profile"]
    save(tmp_path / "0/1/export.png", edited(), icc_profile=profile)
    run_suite(written)
    cli("review", "approve", "ask", *SIGNED)
    assert judged(written)["ask"].status == "PASS"
    swapped = profile.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
    save(tmp_path / "0/1/export.png", edited(), icc_profile=swapped)
    assert judged(written)["ask"].status == "REVIEW"


def test_a_waived_case_is_shown_as_such_wherever_the_run_is(cli, tmp_path):
    run_release(tmp_path, "v1", {"cup": edited(), "hat": edited()})
    cases = {"cup": edited(LOGO), "hat": edited()}
    run_release(tmp_path, "v2", cases)
    assert "--run" in cli("review", "reject", "hat", *SIGNED).err
    assert "1 FAIL (1 waived)" in cli("review", "waive", "cup", *SIGNED, "--expires", "2999-01-31").out
    run = run_release(tmp_path, "v3", cases)
    said = "waived until 2999-01-31 by qa: the cup is gone"
    shown, compared = cli("show", "v3"), cli("compare", "v1", "v3")
    assert (shown.code, compared.code) == (0, 0)
    for text in (shown.out, compared.out, cli("show", "v3", "--case", "cup").out, summary_markdown(run.summary)):
        assert said in text
    junit = fromstring(junit_xml(run.summary))
    assert (junit.get("failures"), junit.find(".//skipped").get("message")) == ("0", f"FAIL, {said}")
    assert "waive until 2999-01-31" in cli("review", "log").out


def test_an_approval_does_not_call_a_release_good_while_another_case_drifts(cli, tmp_path):
    for release, tint in {"v1": 0, "v2": 9}.items():
        run_release(tmp_path, release, dict.fromkeys(["cup", "hat"], edited() + np.uint8(tint)), LOOSE)
    assert "REVIEW  2 cases" in cli("review", "approve", "cup", "--run", "v2", *SIGNED).out
    assert "PASS  2 cases" in cli("review", "approve", "hat", "--run", "v2", *SIGNED).out


def test_a_case_without_a_mask_shows_the_numbers_that_permit_takes(cli, tmp_path):
    run_release(tmp_path, "v1", {"cup": edited(LOGO)}, mask="auto")
    assert "pixelfence permit" in cli("show", "v1").out
    assert f"change 2  {list(LOGO)}" in cli("show", "v1", "--case", "cup").out


def test_cases_that_wait_for_review_are_in_the_totals_of_attempts_and_history(cli, tmp_path):
    run_release(tmp_path, "v1", {"cup": edited(), "hat": edited(), "jug": edited(), "no-op": source()}, mask="auto")
    rate = cli("attempts", "--json").json["first_attempt_violations"]
    assert (rate["count"], rate["total"], rate["in_review"]) == (1, 4, 3)
    assert cli("history", "--json").json["releases"][0]["first_attempt_violation_rate"] == 1 / 4


def test_permit_follows_a_sprawling_change_and_keeps_the_comment_on_its_line(cli, tmp_path):
    corner = [(4, 4, 90, 10), (4, 10, 10, 60)]
    suite = write_suite(tmp_path, {"cup": [painted(source(), *corner)] * 3})
    suite.write_text(suite.read_text().replace("- id: cup\n", "- id: cup\n  mask: auto # until somebody looks\n"))
    run_suite(suite)
    boxes = cli("permit", "latest", "--case", "cup", "--change", "1", "--json").json["boxes"]
    assert (painted(source(), *boxes, by=1) != source()).mean() < 1.1 * (86 * 6 + 6 * 50) / (96 * 64)
    assert "]]} # until somebody looks" in suite.read_text() and judged(suite)["cup"].status == "PASS"
