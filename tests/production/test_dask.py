"""Runs on a local Dask cluster, and on a scheduler with separate workers."""

import subprocess
import threading

import psutil
import pytest
from prefect.context import get_settings_context
from prefect.settings import PREFECT_API_URL, temporary_settings

from pixelfence.evidence.store.runs import open_run
from pixelfence.evidence.store.store import Store
from pixelfence.flows.runtime import dask_cluster, dask_proof, runners
from tests import pipelines
from tests.production.runs import CASES, VERDICTS, meanwhile, suite_on_s3, verdicts
from tests.production.servers import Process, free_port, program

pytestmark = pytest.mark.usefixtures("prefect")


def on(cluster, workers=2):
    return "--runner", "dask", "--scheduler", cluster.address, "--workers", workers, "--json"


def measured(store):
    return [case.model_dump() for case in open_run(Store(str(store)), "latest").cases()]


@pytest.fixture
def suite(tmp_path):
    return pipelines.write_suite(tmp_path / "files", CASES)


def test_a_scheduler_needs_the_dask_runner_and_that_needs_its_extra(cli, suite, monkeypatch):
    assert cli("run", suite, "--scheduler", "tcp://127.0.0.1:1", "--json").codes == ["USAGE"]
    monkeypatch.setattr(runners, "find_spec", lambda _: None)
    finished = cli("run", suite, "--runner", "dask", "--json")
    assert finished.codes == ["MISSING_EXTRA"]
    assert 'pip install ".[dask]"' in finished.json["findings"][0]["message"]


def test_a_dead_scheduler_is_named(cli, suite, monkeypatch):
    monkeypatch.setattr(dask_cluster, "_CONNECT_SECONDS", 0.3)
    address = f"tcp://127.0.0.1:{free_port()}"
    finished = cli("run", suite, "--runner", "dask", "--scheduler", address, "--json")
    assert (finished.codes, address in finished.out) == (["ENDPOINT_UNREACHABLE"], True)


def test_a_local_cluster_is_silent_listens_on_loopback_and_leaves_nothing_running(suite, tmp_path):
    command = [program("pixelfence"), "run", suite, "--runner", "dask", "--workers", "1", "--json"]
    with Process(command, tmp_path / "errors", cwd=tmp_path, stdout=subprocess.PIPE) as run:
        run.until(lambda: any(tmp_path.glob(".pixelfence/runs/*/start.json")), "the run started")
        family = [psutil.Process(run.popen.pid), *psutil.Process(run.popen.pid).children(recursive=True)]
        hosts = {link.laddr.ip for member in family for link in member.net_connections() if link.status == "LISTEN"}
        run.popen.communicate()
    assert hosts == {"127.0.0.1"}
    assert [line for line in run.log.read_text().splitlines() if not line.endswith("%")] == []  # a slow run's progress
    assert {case["id"]: case["status"] for case in measured(tmp_path / ".pixelfence")} == VERDICTS
    assert all(left.status() == psutil.STATUS_ZOMBIE for left in psutil.wait_procs(family, 3)[1])


def test_two_workers_give_the_results_of_threads(cli, dask, minio, bucket, tmp_path):
    suite = suite_on_s3(minio, bucket, tmp_path / "files")
    on_threads = cli("run", suite, "--store", "threads", "--json")
    on_dask = cli("run", suite, "--store", f"{bucket}/store", *on(dask))

    assert verdicts(on_dask) == verdicts(on_threads) == VERDICTS
    assert measured(f"{bucket}/store") == measured(tmp_path / "threads")
    assert on_dask.json["task_retries"] == 0
    assert all("Finished in state Completed" in worker.log.read_text() for worker in dask.workers)


def test_a_store_that_the_workers_do_not_share_is_refused_before_the_run(cli, dask, suite):
    finished = cli("run", suite, "--store", "memory://only-here", *on(dask))
    assert finished.codes == ["STORE_ERROR"]
    assert "does not see this run's store" in finished.out
    assert list(Store("memory://only-here").folder.walk("")) == ["store.json"]


def test_a_worker_with_another_verifier_is_refused(cli, dask, suite, monkeypatch):
    monkeypatch.setattr(dask_proof, "verifier_version", lambda: "0123456789abcdef")
    finished = cli("run", suite, *on(dask))
    assert (finished.codes, "not 0123456789abcdef" in finished.out) == (["USAGE"], True)


def test_a_worker_that_joins_after_the_examination_is_held_to_it_too(cli, dask, suite, monkeypatch):
    monkeypatch.setattr(dask_proof, "verifier_version", lambda: "0123456789abcdef")
    monkeypatch.setattr(dask_cluster, "_examine_workers", lambda *_: None)
    finished = cli("run", suite, *on(dask))
    assert (finished.codes, "not 0123456789abcdef" in finished.out) == (["USAGE"], True)


def test_a_worker_that_cannot_reach_a_private_server_is_told_why(cli, dask, suite, monkeypatch):
    with temporary_settings({PREFECT_API_URL: f"http://127.0.0.1:{free_port()}/api"}):
        as_seen_elsewhere = get_settings_context()
    monkeypatch.setattr(dask_cluster, "get_settings_context", lambda: as_seen_elsewhere)
    finished = cli("run", suite, *on(dask))
    assert (finished.codes, "serves this machine only" in finished.out) == (["PREFECT_ERROR"], True)


def held_once(web, suite):
    """Serve the source from `web`, which holds the first request until the returned event is set."""
    released, content = threading.Event(), (suite.parent / "source.png").read_bytes()

    def answer(request):
        if request is web.requests[0]:
            released.wait()
        request.reply(body=content)

    web.answer = answer
    pipelines.rewrite(suite, lambda content: content.update(source=f"{web.url}/source.png"))
    return released


def test_a_batch_that_never_ends_is_named_at_its_deadline(cli, dask, suite, web, monkeypatch):
    released = held_once(web, suite)
    monkeypatch.setenv("PIXELFENCE_STAGE_SECONDS", "3")  # well before the download gives up and tries again
    try:
        stalled = cli("run", suite, "--case", next(iter(CASES)), *on(dask))
    finally:
        released.set()
    assert f"`fetch` of the batch `{next(iter(CASES))}" in stalled.out and stalled.codes == ["LIMIT_EXCEEDED"]


def test_a_killed_worker_costs_a_retry_and_losing_the_last_leaves_a_run_to_resume(cli, dask, suite, web, monkeypatch):
    """It uses up the cluster's workers, so it comes last."""

    def kill_the_one_that_is_fetching():
        port = web.requests[0].client_address[1]
        (worker,) = (
            worker
            for worker in dask.workers
            if any(link.laddr.port == port for link in psutil.Process(worker.popen.pid).net_connections())
        )
        worker.kill()
        dask.workers.remove(worker)
        released.set()

    released = held_once(web, suite)
    with meanwhile(lambda: web.requests, kill_the_one_that_is_fetching):
        survived = cli("run", suite, *on(dask))
    assert verdicts(survived) == VERDICTS
    assert survived.json["task_retries"] == 1

    web.requests.clear()
    released.clear()
    monkeypatch.setattr(dask_cluster, "_WORKER_SECONDS", 1)
    with meanwhile(lambda: web.requests, kill_the_one_that_is_fetching):
        stopped = cli("run", suite, *on(dask, 1))
    assert (stopped.codes, "--resume" in stopped.out) == (["ENDPOINT_UNREACHABLE"], True)
    resumed = cli("run", suite, "--resume", "--json")
    assert (verdicts(resumed), resumed.json["run_id"] in stopped.out) == (VERDICTS, True)
