from datetime import UTC, datetime, timedelta

import pytest

from pixelfence.evidence.analysis.releases.run_comparison import compare_runs
from pixelfence.evidence.analysis.reviews import waivers
from pixelfence.evidence.analysis.reviews.decided import decided
from pixelfence.evidence.analysis.reviews.deciding import actions_for, decide
from pixelfence.evidence.analysis.reviews.queue import review_queue
from pixelfence.evidence.store.reviews import all_decisions
from pixelfence.evidence.store.runs import StoredRun
from pixelfence.evidence.store.store import Store
from pixelfence.verifier.outcomes import VerificationError
from tests.footage import blurred, rows, scene, write_rows
from tests.pipelines import EXACT, LOGO, MASK_BOX, PRICE, codes, edited, painted, save
from tests.stored_runs import LOOSE, run_release, run_suite

SIGNED = {"reviewer": "qa", "note": "seen"}


def waive(run, *cases, expires="14d"):
    return decide(run, cases, "waive", expires=expires, **SIGNED)


def test_a_rejected_pass_stays_rejected_on_the_same_pixels_under_any_contract(tmp_path):
    first = run_release(tmp_path, "v1", {"cup": edited(), "hat": edited()})
    decide(first, ["cup"], "reject", **SIGNED)
    now = decided(first)
    assert (first.summary.status, now.summary.status, codes(now.case("cup"))) == ("PASS", "FAIL", ["REVIEW_REJECTED"])
    assert list(now.table("attempts")["status"]) == ["FAIL", "PASS"]
    assert run_release(tmp_path, "v2", {"cup": painted(edited(), MASK_BOX, by=1)}).summary.status == "PASS"
    assert run_release(tmp_path, "v3", {"cup": [edited(LOGO), edited(), edited()]}).summary.status == "FAIL"
    loosened = run_release(tmp_path, "v4", {"cup": edited()}, LOOSE)
    assert loosened.summary.status == "FAIL"

    decide(loosened, ["cup"], "approve", **SIGNED)
    assert [decided(run).summary.status for run in (first, loosened)] == ["PASS", "PASS"]


def test_a_later_rejection_undoes_the_approval_that_a_run_holds(tmp_path):
    decide(run_release(tmp_path, "v1", {"cup": edited()}, oracles=["human"]), ["cup"], "approve", **SIGNED)
    second = run_release(tmp_path, "v2", {"cup": edited()}, oracles=["human"])
    before = decided(second)
    decide(second, ["cup"], "reject", **SIGNED)
    assert (before.summary.status, decided(before).summary.status) == ("PASS", "FAIL")
    assert review_queue(second.store) == []


def test_an_approval_is_of_the_delivered_pixels_even_where_their_boundary_only_reports(tmp_path):
    boundaries = [{"name": "service", "gate": "review"}, "composite", {"name": "export", "gate": "report"}]
    first = run_release(tmp_path, "v1", {"cup": [edited(LOGO), edited(), edited()]}, boundaries=boundaries)
    decide(first, ["cup"], "approve", **SIGNED)
    other = [edited(LOGO), edited(), painted(edited(), MASK_BOX, by=1)]
    assert run_release(tmp_path, "v2", {"cup": other}, boundaries=boundaries).summary.status == "REVIEW"


def test_a_waived_failure_stops_blocking_and_stays_a_failure(tmp_path):
    base = run_release(tmp_path, "v1", {"cup": edited(), "hat": edited()})
    failed = run_release(tmp_path, "v2", {"cup": edited(LOGO), "hat": edited()})
    waive(failed, "cup")
    other_fill = painted(edited(LOGO), MASK_BOX, by=5)
    for run in (decided(failed), run_release(tmp_path, "v3", {"cup": other_fill, "hat": edited()})):
        summary = run.summary
        assert (summary.status, summary.counts["FAIL"], summary.waived) == ("PASS", 1, 1)
        assert (run.case("cup").status, run.case("cup").waiver.note) == ("FAIL", "seen")
        assert list(run.table("attempts")["status"]) == ["FAIL", "PASS"]
        comparison = compare_runs(base, run)
        assert (comparison.status, comparison.cases[0].waived, comparison.paired_test.newly_failing) == (
            "PASS",
            True,
            1,
        )


@pytest.mark.parametrize(
    ("image", "said"),
    [
        (edited((60, 10, 72, 22)), "max_protected_fraction at export went from"),
        (painted(edited(LOGO), LOGO, by=50), "max_protected_delta at export went from 100 to 150"),
        (edited((60, 40, 72, 50)), "a new origin at service"),
        (edited(LOGO, (90, 60, 91, 61)), "a new origin at service"),
        (painted(edited(LOGO), MASK_BOX, by=156), "REQUESTED_UNCHANGED"),
    ],
)
def test_a_waiver_ends_when_the_failure_gets_worse(tmp_path, image, said):
    waive(run_release(tmp_path, "v1", {"cup": edited(LOGO)}), "cup")
    run = run_release(tmp_path, "v2", {"cup": image})
    ended = run.case("cup").findings[-1]
    assert (run.summary.status, run.summary.waived, ended.code) == ("FAIL", 0, "WAIVER_ENDED")
    assert said in ended.message


def test_an_expired_waiver_blocks_again_even_against_a_base_that_failed(tmp_path, monkeypatch):
    first = run_release(tmp_path, "v1", {"cup": edited(LOGO)})
    waive(first, "cup", expires=f"{datetime.now(UTC) + timedelta(1):%Y-%m-%d}")
    second = run_release(tmp_path, "v2", {"cup": edited(LOGO)})

    class Later(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + timedelta(2)

    monkeypatch.setattr(waivers, "datetime", Later)
    assert (second.summary.status, decided(second).summary.status) == ("PASS", "FAIL")
    assert compare_runs(first, second, regressions_only=True).status == "FAIL"
    assert "expired" in run_release(tmp_path, "v3", {"cup": edited(LOGO)}).case("cup").findings[-1].message


def test_a_waiver_is_for_one_suite_and_contract_and_never_for_an_error(tmp_path):
    first = run_release(tmp_path, "v1", {"cup": edited(LOGO)})
    waive(first, "cup")
    assert run_release(tmp_path, "v2", {"cup": edited(LOGO)}, name="other").summary.status == "FAIL"
    assert run_release(tmp_path, "v2", {"cup": edited(LOGO)}, EXACT | {"channel_tolerance": 1}).summary.status == "FAIL"
    assert run_release(tmp_path, "v2", {"cup": [edited(LOGO), edited(LOGO), edited()[1:]]}).summary.status == "ERROR"
    decide(first, ["cup"], "reject", **SIGNED)
    assert run_release(tmp_path, "v2", {"cup": painted(edited(LOGO), MASK_BOX, by=5)}).summary.status == "FAIL"


def test_a_group_is_decided_whole_or_not_at_all(tmp_path):
    cases = {"good": edited(), "logo": edited(LOGO), "price": edited(PRICE), "lost": [edited(), None, edited()]}
    run = run_release(tmp_path, "v1", cases)
    assert [actions_for(case) for case in run.cases()] == [("approve", "reject"), *[("reject", "waive")] * 2, ()]
    for other, said in {"lost": "cannot be waived", "good": "Only a FAIL", "gone": "no case"}.items():
        with pytest.raises(VerificationError, match=said):
            waive(run, "logo", other)
    assert all_decisions(run.store) == []
    assert [decision.case for decision in waive(run, "price", "logo")] == ["logo", "price"]
    assert (decided(run).summary.status, decided(run).summary.waived) == ("ERROR", 2)


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"reviewer": "NAME"}, "placeholder"),
        ({"note": " <text> "}, "placeholder"),
        ({"note": ""}, "empty"),
        ({"expires": None}, "none is given"),
        ({"expires": "DATE"}, "no date"),
        ({"expires": "01/02/2099"}, "no date"),
        ({"expires": "2020-01-01"}, "past"),
    ],
)
def test_a_waiver_needs_a_name_a_reason_and_a_day_to_come(tmp_path, given, said):
    with pytest.raises(VerificationError, match=said):
        decide(
            run_release(tmp_path, "v1", {"cup": edited(LOGO)}), ["cup"], "waive", **SIGNED | {"expires": "1d"} | given
        )


def test_a_waiver_on_a_clip_ends_when_another_frame_is_exposed(tmp_path):
    def run(exposed):
        for folder, frames in {"reference": scene(), "export": blurred(scene(), exposed)}.items():
            for number, frame in enumerate(frames, 1):
                save(tmp_path / folder / f"{number}.png", frame)
        return run_suite(tmp_path / "suite.yaml").summary

    write_rows(tmp_path / "targets.csv", rows())
    case = "{id: clip, source: reference, targets: targets.csv, artifacts: export}"
    (tmp_path / "suite.yaml").write_text(f"name: frames\ncases: [{case}]")
    waive(StoredRun(Store(str(tmp_path / ".pixelfence")), run({2})), "clip")
    assert [run(exposed).waived for exposed in ({2}, {5}, {2, 5})] == [1, 0, 0]
