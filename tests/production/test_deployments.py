"""Schedules and work pools, against a real Prefect server on PostgreSQL."""

import json
import signal
import subprocess

from pixelfence.evidence.store.runs import list_runs
from pixelfence.evidence.store.store import Store
from tests.pipelines import LOGO, edited
from tests.production.runs import publish, release_suite
from tests.production.servers import Process, fetch, program, until
from tests.support import ROOT


def events(api, prefix):
    return fetch(f"{api}/events/filter", {"filter": {"event": {"prefix": [prefix]}, "order": "ASC"}})["events"]


def test_a_schedule_fires_and_a_failed_release_sets_off_an_automation(prefect_on_postgres, minio, bucket, tmp_path):
    api, environment = prefect_on_postgres
    publish(tmp_path / "files", "rc1")
    publish(tmp_path / "files", "rc2", cup=edited(LOGO))
    minio.upload(release_suite(tmp_path / "files").parent, bucket)
    trigger = {"type": "event", "posture": "Reactive", "expect": ["pixelfence.release.fail"], "threshold": 1}
    fetch(f"{api}/automations/", {"name": "alert", "trigger": trigger, "actions": [{"type": "do-nothing"}]})
    # As an earlier `schedule` leaves it when it is stopped.
    flow = fetch(f"{api}/flows/", {"name": "pixelfence-releases"})
    stopped = fetch(f"{api}/deployments/", {"name": "planted", "flow_id": flow["id"], "paused": True})

    command = [program("pixelfence"), "schedule", f"{bucket}/suite.yaml", "--store", f"{bucket}/store", "--json"]
    command += ["--cron", "* * * * * */20", "--settle", "0"]
    environment = environment | minio.settings("AWS_") | {"PREFECT_RUNNER_POLL_FREQUENCY": "1"}
    with Process(command, tmp_path / "log", env=environment, cwd=tmp_path, stdout=subprocess.PIPE) as serving:
        failed = {"flow_runs": {"state": {"type": {"any_": ["FAILED"]}}}}
        (tick,) = serving.until(lambda: fetch(f"{api}/flow_runs/filter", failed), "a tick failed")
        until(lambda: events(api, "prefect.automation.triggered"), "the automation")
        serving.popen.send_signal(signal.SIGINT)
        printed = json.loads(serving.popen.communicate()[0])

    assert (serving.popen.returncode, printed["deployment"]) == (0, "pixelfence-releases/planted")
    assert "Traceback" not in serving.log.read_text()
    assert "rc2: FAIL" in serving.log.read_text()
    assert tick["auto_scheduled"]
    assert tick["state"]["message"].startswith("rc2: FAIL (against rc1: 1 newly failing, 1 unchanged)")
    assert [(event["event"], event["payload"]["release"]) for event in events(api, "pixelfence.release.")] == [
        ("pixelfence.release.pass", "rc1"),
        ("pixelfence.release.fail", "rc2"),
    ]
    assert [info.release for info in list_runs(Store(f"{bucket}/store"))] == ["rc2", "rc1"]
    assert tick["deployment_id"] == stopped["id"]
    assert fetch(f"{api}/deployments/{stopped['id']}")["paused"]


def test_the_flows_deploy_to_a_work_pool_whose_worker_runs_the_installed_package(prefect_on_postgres, tmp_path):
    api, environment = prefect_on_postgres
    work = tmp_path / "work"
    publish(work, "rc1")
    release_suite(work)
    prefect = [program("prefect"), "--no-prompt"]

    def run(*arguments, **settings):
        finished = subprocess.run(
            [*prefect, *arguments], env=environment | settings, cwd=tmp_path, capture_output=True, text=True
        )
        assert finished.returncode == 0, finished.stdout + finished.stderr

    run("work-pool", "create", "pixelfence", "--type", "process")
    run("deploy", "--all", "--prefect-file", ROOT / "infra/prefect.yaml", PIXELFENCE_STORE="s", PIXELFENCE_SUITE="x")
    found = fetch(f"{api}/deployments/filter", {"work_pools": {"name": {"any_": ["pixelfence"]}}})
    deployments = {deployment["name"]: deployment for deployment in found}
    assert deployments.keys() == {"evaluate", "bisect", "attempts", "releases"}
    assert all("store" in each["parameter_openapi_schema"]["properties"] for each in found)

    parameters = {"parameters": {"suite": "suite.yaml", "release": "rc1"}}
    asked = fetch(f"{api}/deployments/{deployments['evaluate']['id']}/create_flow_run", parameters)
    run("worker", "start", "--pool", "pixelfence", "--run-once", PIXELFENCE_WORKDIR=str(work))
    assert fetch(f"{api}/flow_runs/{asked['id']}")["state_name"] == "Completed"
    assert [info.release for info in list_runs(Store(str(work / "s")))] == ["rc1"]
