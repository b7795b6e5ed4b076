"""Faults during a run: nothing is lost, and nothing unfinished reads as a result."""

import errno
import json
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from pixelfence.evidence.records.cases import STAGES
from pixelfence.evidence.suites.suite_file import SuiteFile
from pixelfence.flows import bisect, evaluate
from tests.pipelines import LOGO, PRICE, edited, save, write_suite

pytestmark = pytest.mark.usefixtures("prefect")

CASES = {
    "clean": [edited()] * 3,
    "logo": [edited(), edited(LOGO), edited(LOGO)],
    "price": [edited(LOGO), edited(), edited(PRICE)],
}
KILLED_AT_A_WRITE = """
import itertools, os, pathlib, signal, sys
from pixelfence.cli.main import run

writes, last, replace = itertools.count(1), int(sys.argv[1]), pathlib.Path.replace

def replace_or_die(self, target):
    if next(writes) == last:
        os.kill(os.getpid(), signal.SIGKILL)
    return replace(self, target)

pathlib.Path.replace = replace_or_die
run(sys.argv[2:])
"""
WRITES = (
    3 + 3 * 2 * len(STAGES) + 8 + 3 + 3
)  # store, lease and start; tries and records; blobs; reuse; the tables and run


@pytest.fixture
def suite(tmp_path):
    write_suite(tmp_path, CASES)
    return "suite.yaml"


def stage_records(store):
    return {path: path.stat().st_mtime_ns for path in Path(store).glob("runs/*/stages/*.json")}


@pytest.mark.parametrize("write", [*sorted(random.Random(8).sample(range(4, WRITES), 2)), WRITES])
def test_a_killed_run_resumes_without_redoing_finished_work(cli, suite, write):
    expected = cli("run", suite, "--store", "undisturbed", "--json").json
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_A_WRITE, str(write), "run", suite], capture_output=True)
    assert killed.returncode == -signal.SIGKILL
    [listed] = cli("runs", "--json").json["runs"]
    assert (listed["complete"], listed["status"]) == (False, None)
    assert cli("show", listed["run_id"], "--json").codes == ["UNKNOWN_RUN"]

    finished = {path: time for path, time in stage_records(".pixelfence").items() if "oracle" not in path.name}
    resumed = cli("run", suite, "--resume", "--json").json
    assert (resumed["run_id"], resumed["cases"]) == (listed["run_id"], expected["cases"])
    assert finished.items() <= stage_records(".pixelfence").items()
    assert cli("store", "verify").code == 0
    assert not cli("store", "gc", "--older-than", "1d", "--json").json["deferred"]


def test_a_run_is_not_resumed_with_another_suite(cli, suite):
    run_id = cli("run", suite, "--json").json["run_id"]
    assert cli("run", suite, "--resume", run_id, "--json").json["run_id"] == run_id
    assert cli("run", suite, "--case", "clean", "--resume", run_id, "--json").codes == ["USAGE"]


@pytest.mark.parametrize("room", [3_000, 60_000, 150_000])
def test_a_full_disk_ends_the_run_with_an_error_and_it_can_be_resumed(cli, suite, monkeypatch, room):
    left, write_bytes = [room], Path.write_bytes

    def write_what_fits(path, data):
        left[0] -= len(data)
        if left[0] < 0:
            write_bytes(path, data[: len(data) // 2])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write_bytes(path, data)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", write_what_fits)
        full = cli("run", suite, "--report-only", "--json")
    assert (full.code, full.codes) == (2, ["STORE_ERROR"])
    assert "No space left" in full.out
    assert cli("store", "verify").code == 0
    resumed = cli("run", suite, "--resume", "--json").json
    assert resumed["run_id"] in full.out
    assert [case["status"] for case in resumed["cases"]] == ["PASS", "FAIL", "FAIL"]


def test_two_runs_and_a_gc_share_one_store(cli, suite):
    command = [sys.executable, "-m", "pixelfence.cli", "run", suite, "--json"]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    sweeps = []
    while runs[0].poll() is None or runs[1].poll() is None:
        sweeps.append(cli("store", "gc", "--older-than", "1h", "--json").json.get("deferred"))
        time.sleep(0.05)
    first, second = (json.loads(run.communicate()[0]) for run in runs)
    assert True in sweeps
    assert first["run_id"] != second["run_id"]
    assert first["cases"] == second["cases"]
    assert [case["status"] for case in first["cases"]] == ["PASS", "FAIL", "FAIL"]
    assert cli("store", "verify", "--json").json["findings"] == []


def test_a_crash_in_one_case_is_that_cases_error(cli, suite, monkeypatch):
    from pixelfence.tasks import compare

    compare_case = compare.compare_case
    monkeypatch.setattr(
        compare, "compare_case", lambda store, case: 1 / (case.id != "clean") and compare_case(store, case)
    )
    found = cli("run", suite, "--json").json["cases"]
    assert [case["status"] for case in found] == ["ERROR", "FAIL", "FAIL"]
    assert found[0]["findings"][0]["code"] == "INTERNAL_ERROR"


def test_the_flows_are_callable_from_python(tmp_path, suite):
    summary = evaluate(tmp_path / suite, "rc1", store=tmp_path / "store", out=tmp_path / "out")
    assert [case.earliest_boundary for case in summary.cases] == [None, "composite", "service"]
    assert (tmp_path / "out/report.html").exists()
    artifacts = {name: tmp_path / f"1/1/{name}.png" for name in ("service", "export")}
    summary = bisect(tmp_path / "source.png", tmp_path / "mask.png", artifacts, "exact", store=tmp_path / "store")
    assert summary.cases[0].earliest_boundary == "export"


def test_a_resumed_run_judges_a_replaced_file_as_it_is_now(cli, suite, tmp_path):
    run_id = cli("run", suite, "--json").json["run_id"]
    (tmp_path / f".pixelfence/runs/{run_id}/run.json").unlink()
    save(tmp_path / "0/1/export.png", edited(LOGO))
    resumed = cli("run", suite, "--resume", "--json").json
    assert (resumed["run_id"], resumed["cases"][0]["status"]) == (run_id, "FAIL")


def test_run_parses_its_suite_once(cli, suite, monkeypatch):
    parsed, parse = [], SuiteFile.__init__
    monkeypatch.setattr(SuiteFile, "__init__", lambda *given, **named: parsed.append(parse(*given, **named)))
    assert (cli("run", suite).code, len(parsed)) == (1, 1)
