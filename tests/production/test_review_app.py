"""The review app on a store in S3."""

from pathlib import Path

from pixelfence.evidence.store.reviews import all_decisions
from pixelfence.evidence.store.runs import StoredRun
from pixelfence.evidence.store.store import Store
from tests.pipelines import LOGO, edited
from tests.reports.serving import serving
from tests.reviewing import decide_at_once
from tests.stored_runs import run_release


def test_every_page_is_served_from_s3_and_a_decision_is_kept_there(bucket, tmp_path):
    base, run = (run_release(tmp_path, f"v{len(faults)}", {"cup": edited(*faults)}) for faults in ((), (LOGO,)))
    remote, ids = Store(f"{bucket}/store"), {"run": run.summary.run_id, "base": base.summary.run_id}
    for key in run.store.folder.walk(""):
        remote.folder.write(key, Path(run.store.url, key))
    with serving(remote.url) as served:
        assert [listed["release"] for listed in served.get("runs")["runs"]] == ["v1", "v0"]
        assert served.get("overview", **ids)["status"] == "FAIL"
        assert served.get("comparison", **ids)["counts"]["newly_failing"] == 1
        assert served.get("history", suite="planted")["worsened"] > 0
        assert served.get("case", **ids, case="cup")["texts"] and served.get("thumbnail", **ids, case="cup")
        assert served.get("queue")["groups"][0]["entries"][0]["id"] == "cup"
        waiver = {"action": "waive", "cases": ["cup"], "expires": "14d", "reviewer": "Ada", "note": "known"}
        assert served.post("decisions", waiver, **ids)["run"]["status"] == "PASS"
    assert [decision.note for decision in all_decisions(remote)] == ["known"]


def test_of_two_decisions_at_one_moment_in_a_bucket_one_is_refused(bucket, tmp_path):
    local, remote = run_release(tmp_path, "v1", {"cup": edited()}, oracles=["human"]), Store(f"{bucket}/store")
    for key in local.store.folder.walk(""):
        remote.folder.write(key, Path(local.store.url, key))
    assert decide_at_once(StoredRun(remote, local.summary), "cup") == 1 == len(all_decisions(remote))
