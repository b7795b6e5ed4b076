"""A decision covers what its reviewer saw, and a release's name what was measured last."""

from datetime import timedelta

import numpy as np
import pytest

from pixelfence.evidence.analysis.reviews.decided import decided
from pixelfence.evidence.analysis.reviews.deciding import decide
from pixelfence.evidence.analysis.reviews.queue import review_queue
from pixelfence.evidence.store.retention import collect_garbage, set_pin
from pixelfence.evidence.store.reviews import all_decisions
from pixelfence.evidence.suites.plan import Choice
from tests.pipelines import LOGO, MASK_BOX, codes, edited, painted, save
from tests.reviewing import decide_at_once
from tests.stored_runs import run_release, run_suite

ADA, BO = ("--reviewer", "Ada", "--note", "the table is smeared"), ("--reviewer", "Bo", "--note", "fine")
WAIVER = {"reviewer": "Ada", "note": "known", "expires": "14d"}
ASKING = {"oracles": ["human"]}


def test_a_faint_square_with_one_bright_pixel_is_not_waived_once_it_is_painted_over(tmp_path):
    faint = painted(painted(edited(), LOGO, by=2), (60, 10, 61, 11), by=98)
    decide(run_release(tmp_path, "v1", {"cup": faint}), ["cup"], "waive", **WAIVER)
    assert run_release(tmp_path, "v2", {"cup": painted(faint, MASK_BOX, by=5)}).summary.status == "PASS"
    assert codes(run_release(tmp_path, "v3", {"cup": edited(LOGO)}).case("cup"))[-1] == "WAIVER_ENDED"


def test_a_waiver_ends_for_other_damage_with_the_very_same_figures(tmp_path):
    def half_bright(box):
        return painted(painted(edited(), LOGO, by=2), box, by=98)

    decide(run_release(tmp_path, "v1", {"cup": half_bright((60, 10, 66, 20))}), ["cup"], "waive", **WAIVER)
    again = run_release(tmp_path, "v2", {"cup": half_bright((66, 10, 72, 20))})
    assert again.summary.status == "FAIL" and "does not look as it did" in again.case("cup").findings[-1].message


def test_a_waiver_outlasts_an_encoders_noise_and_the_collection_of_its_run(tmp_path):
    first = run_release(tmp_path, "v1", {"cup": edited(LOGO)})
    decide(first, ["cup"], "waive", **WAIVER)
    collect_garbage(first.store, timedelta(0))
    noisy = edited(LOGO)
    noisy[10:20, 60:72] += np.random.default_rng(0).integers(0, 3, (10, 12, 3), np.uint8)
    assert run_release(tmp_path, "v2", {"cup": noisy}).summary.status == "PASS"


def test_a_waiver_answers_only_the_questions_that_came_with_it(tmp_path):
    first = run_release(tmp_path, "v1", {"cup": edited(LOGO)}, **ASKING)
    decide(first, ["cup"], "waive", **WAIVER)
    assert decided(first).summary.status == "PASS"
    other = run_release(tmp_path, "v2", {"cup": painted(edited(LOGO), MASK_BOX, by=5)}, **ASKING)
    assert (other.summary.status, [one.release for one in review_queue(other.store)]) == ("REVIEW", ["v2"])
    decide(other, ["cup"], "approve", reviewer="Bo", note="the fill is fine")
    assert (decided(other).summary.status, decided(other).summary.waived) == ("PASS", 1)


def test_a_release_means_the_newest_measurement_of_each_case(cli, tmp_path):
    for release in ("v1", "v2"):
        whole = run_release(tmp_path, release, {"cup": edited(), "hat": edited()})
    save(tmp_path / "0/1/export.png", edited(LOGO))
    run_suite(tmp_path / "suite.yaml", "v2", choice=Choice(cases=["cup"]))
    set_pin(whole.store, whole.summary.run_id, pinned=True)
    for _ in ("before gc", "after it"):
        shown = cli("show", "v2", "--json")
        assert (shown.code, [case["status"] for case in shown.json["cases"]]) == (1, ["FAIL", "PASS"])
        counts = cli("history", "--json").json["releases"][-1]["counts"]
        assert (counts["FAIL"], counts["PASS"]) == (1, 1)
        assert (cli("report", "v2", "--out", "out").code, cli("show", whole.summary.run_id).code) == (1, 0)
        if cli("show", "v1").code == 0:
            assert cli("compare", "v1", "v2", "--json").json["counts"]["newly_failing"] == 1
        collect_garbage(whole.store, timedelta(0))


def test_another_persons_decision_is_overturned_only_on_purpose(cli, tmp_path):
    run = run_release(tmp_path, "v1", {"cup": edited(), "hat": edited()}, **ASKING)
    [rejection] = cli("review", "reject", "cup", *ADA, "--json").json["decisions"]
    for cases in (["cup"], ["hat", "cup"]):
        refused = cli("review", "approve", *cases, *BO)
        assert refused.code == 2 and "Ada: the table is smeared" in " ".join(refused.err.split())
    assert cli("review", "withdraw", "cup", *BO).code == cli("review", "waive", "cup", *BO, "--expires", "1d").code == 2
    assert len(all_decisions(run.store)) == 1
    [approval] = cli("review", "approve", "cup", *BO, "--overrule", "--json").json["decisions"]
    assert (approval["replaces"], decided(run).case("cup").status) == ([rejection["id"]], "PASS")


def test_a_withdrawn_decision_is_as_if_it_had_not_been_made(cli, tmp_path):
    run = run_release(tmp_path, "v1", {"cup": edited(), "hat": edited(LOGO)}, **ASKING)
    assert "no decision holds" in cli("review", "withdraw", "cup", *ADA).err
    cli("review", "reject", "cup", *ADA)
    cli("review", "approve", "cup", *BO, "--overrule")
    cli("review", "waive", "hat", *BO, "--expires", "1d")
    statuses = [decided(run).summary.status]
    for case, who in (("hat", BO), ("cup", BO), ("cup", ADA)):
        assert cli("review", "withdraw", case, *who).code == 0
        statuses.append(decided(run).case(case).weight)
    assert statuses == ["PASS", "FAIL", "FAIL", "REVIEW"]


def test_of_two_decisions_at_one_moment_one_is_refused(tmp_path):
    run = run_release(tmp_path, "v1", {"cup": edited()}, **ASKING)
    assert decide_at_once(run, "cup") == 1 == len(all_decisions(run.store))


@pytest.mark.parametrize(
    ("note", "said"), [("x" * 20_000_000, "over the limit"), ("caf\udce9", "no text")], ids=["long", "surrogate"]
)
def test_a_note_that_cannot_be_kept_is_refused(cli, tmp_path, note, said):
    run_release(tmp_path, "v1", {"cup": edited()}, **ASKING)
    assert said in " ".join(cli("review", "approve", "cup", "--reviewer", "Ada", "--note", note).err.split())


def test_a_note_is_never_a_workflow_command(cli, tmp_path):
    run_release(tmp_path, "v1", {"cup": edited()}, **ASKING)
    note = "bad\n::error::stop " + "and ::error:: " * 30 + "##[error]"
    printed = [cli("review", "reject", "cup", "--reviewer", "Ada", "--note", note).out, cli("review", "log").out]
    run_release(tmp_path, "v2", {"cup": edited()}, **ASKING)
    text = "\n".join([*printed, cli("show", "v2").out, cli("show", "v2", "--case", "cup").out])
    assert "error::stop" in text and "##[" not in text
    assert not [line for line in text.splitlines() if line.lstrip().startswith("::")]


def test_a_run_that_passed_on_a_withdrawn_approval_is_no_longer_shown_or_reported_as_passing(cli, tmp_path):
    run_release(tmp_path, "v1", {"cup": edited()}, **ASKING)
    cli("review", "approve", "cup", *ADA)
    assert run_release(tmp_path, "v2", {"cup": edited()}, **ASKING).summary.status == "PASS"
    cli("review", "withdraw", "cup", "--run", "v2", *ADA)
    asked = ("show", "v2"), ("show", "v2", "--case", "cup"), ("report", "v2", "--out", "out")
    assert [cli(*words).code for words in asked] == [3, 3, 3]
