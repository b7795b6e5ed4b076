"""A resumed run equals a fresh one, whatever happened between the kill and the resumption."""

import pytest

from pixelfence.evidence.analysis.reviews.deciding import decide
from pixelfence.evidence.store.purge import purge_pixels
from pixelfence.evidence.store.runs import list_runs
from pixelfence.evidence.store.store import Store
from pixelfence.verifier.oracles import OracleVerdict
from pixelfence.verifier.oracles.human import Human
from tests.pipelines import edited, write_suite
from tests.staged import killed_at, run


@pytest.fixture
def approved(tmp_path):
    suite = write_suite(tmp_path, {"ask": [edited()] * 3}, oracles=["human"])
    first = run(suite)
    decide(first, ["ask"], "approve", reviewer="qa", note="fine")
    return suite, first


@pytest.mark.parametrize(
    ("meanwhile", "status"), [("nothing", "PASS"), ("rejected", "FAIL"), ("new code", "FAIL"), ("deleted", "ERROR")]
)
def test_a_batch_that_passed_before_the_kill_is_judged_again(approved, monkeypatch, meanwhile, status):
    suite, first = approved
    with killed_at("run.json"):
        run(suite)
    killed = list_runs(first.store)[0].run_id
    if meanwhile == "rejected":
        decide(first, ["ask"], "reject", reviewer="qa", note="not fine")
    elif meanwhile == "new code":
        monkeypatch.setattr(Human, "judge", lambda *_: OracleVerdict(outcome="fail", message="it is stricter now"))
    elif meanwhile == "deleted":
        (suite.parent / "0/1/export.png").unlink()
    resumed = run(suite, resume=True).summary
    assert (resumed.run_id, resumed.status) == (killed, status)
    assert resumed.cases == run(suite).summary.cases


@pytest.mark.parametrize("meanwhile", ["purged", "damaged"])
def test_what_the_store_lost_meanwhile_is_made_again(tmp_path, meanwhile):
    suite = write_suite(tmp_path, {"one": [edited()] * 3})
    with killed_at("compare.json"):
        run(suite)
    if meanwhile == "purged":
        purge_pixels(Store(str(tmp_path / ".pixelfence")), case_id="one")
    else:
        next(tmp_path.glob(".pixelfence/runs/*/stages/*validate.json")).write_bytes(b"")
    assert run(suite, resume=True).summary.status == "PASS"
