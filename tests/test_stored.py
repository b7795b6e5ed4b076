"""Stores and locks that released versions wrote. Every later version must open them, so they are never regenerated.

To add a format, run `write_example` with the version that releases it, in a new folder under tests/stored.
"""

import json
import shutil

import pytest

from pixelfence.verifier import Contract, VerificationError
from tests.pipelines import LOGO, edited, judged, rewrite, save, source, write_suite
from tests.support import ROOT

pytestmark = pytest.mark.usefixtures("prefect")

VERDICTS = {"ask": "REVIEW", "retried": "FAIL", "boxed": "PASS"}


def write_example(run):
    """In the working folder. `run` takes a command line."""
    bad = [edited(), edited(LOGO), edited(LOGO)]
    suite = write_suite(".", {"ask": [edited()] * 3, "retried": [bad, bad]})
    boxed = source()
    boxed[8:48, 8:48] = 255
    save("boxed.png", boxed)
    (suite.parent / "targets.csv").write_text("frame_number,target_id,x1,y1,x2,y2\n1,face,12,12,44,44\n")
    artifacts = dict.fromkeys(("service", "composite", "export"), "boxed.png")
    rewrite(suite, lambda s: s["cases"].append({"id": "boxed", "targets": "targets.csv", "artifacts": artifacts}))
    rewrite(suite, lambda s: s["cases"][0].update(oracles=["human"]))
    for words in ("lock suite.yaml", "run suite.yaml --release rc1", "review approve ask --reviewer qa --note fine"):
        run([*words.split(), "--store", "store"])
    run(["store", "pin", "rc1", "--store", "store"])
    shutil.rmtree("store/results")


@pytest.fixture(params=sorted((ROOT / "tests/stored").iterdir()), ids=lambda folder: folder.name)
def stored(request, tmp_path, monkeypatch):
    shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)
    monkeypatch.setenv("PIXELFENCE_STORE", "store")


def verdicts(done):
    return {case["id"]: case["status"] for case in done.json["cases"]}


def test_a_stored_run_opens_whole(stored, cli, tmp_path):
    assert cli("store", "verify").code == 0
    shown = cli("show", "rc1", "--json")
    assert verdicts(shown) == VERDICTS
    assert tuple(shown.json["cases"][1]["origins"][0]["bbox"]) == LOGO
    assert cli("attempts", "rc1", "--json").json["first_attempt_violations"]["count"] == 1
    assert cli("report", "rc1", "--out", "out").code == 1
    assert "retried" in (tmp_path / "out/report.html").read_text()
    assert cli("store", "gc", "--older-than", "0d", "--json").json["removed_runs"] == []


def test_it_replays_and_its_lock_and_review_still_hold(stored, cli, tmp_path):
    approved = VERDICTS | {"ask": "PASS"}
    assert verdicts(cli("replay", "rc1", "--json")) == approved
    assert cli("lock", "suite.yaml", "--check").code == 0
    assert {name: case.status for name, case in judged(tmp_path / "suite.yaml", "store").items()} == approved
    assert cli("run", "suite.yaml", "--case", "retried@1").code == 1


def test_a_setting_that_is_gone_is_left_out_of_a_record_and_refused_in_a_file():
    values = {"extend": "instruction", "reframe": {"min_matched": 0.3}}
    assert Contract.model_validate_json(json.dumps(values)) == Contract.from_file("instruction")
    with pytest.raises(VerificationError, match="`min_matched` is no longer a setting"):
        Contract.from_values(values)
