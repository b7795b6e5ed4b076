"""The command as a user starts it: its own process, and no Prefect API configured."""

import ipaddress
import json
import os
import signal
import socket
import subprocess
import sys
import time

import psutil
import pytest

from tests.pipelines import LOGO, edited, write_suite

pytestmark = pytest.mark.slow

COMMAND = [sys.executable, "-m", "pixelfence.cli"]
SOCKET_LOG = """
import os, sys

def log(event, arguments):
    address = {"socket.connect": 1, "socket.bind": 1, "socket.sendto": 1}.get(event)
    if address and isinstance(arguments[1], tuple) or event in ("socket.getaddrinfo", "socket.gethostbyname"):
        with open(os.environ["SOCKET_LOG"], "a") as file:
            print(os.getpid(), arguments[1][0] if address else arguments[0], file=file)

sys.addaudithook(log)
"""
STALLING_ORACLE = """
import os, pathlib, time
from pixelfence.verifier import Oracle

class Stall(Oracle):
    def judge(self, given):
        os.write(1, b"noise")
        pathlib.Path("stalled").touch()
        time.sleep(600)
"""


@pytest.fixture
def environment(tmp_path):
    """Without the settings that the test run itself, or an imported pixelfence, has put there."""
    kept = {key: value for key, value in os.environ.items() if not key.startswith(("PREFECT_", "DO_NOT", "ORT_"))}
    (tmp_path / "tmp").mkdir()
    return kept | {"PREFECT_HOME": str(tmp_path / "home"), "PYTHONPATH": str(tmp_path), "TMPDIR": str(tmp_path / "tmp")}


def start(arguments, tmp_path, environment):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*COMMAND, *arguments], cwd=tmp_path, env=environment, start_new_session=True, **pipes)


def wait_until(condition):
    deadline = time.monotonic() + 240
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_local_run_is_quiet_and_contacts_nothing_but_loopback(tmp_path, environment):
    write_suite(tmp_path, {"logo": [edited(LOGO)] * 3})
    (tmp_path / "sitecustomize.py").write_text(SOCKET_LOG)
    log = tmp_path / "sockets.log"
    process = start(["run", "suite.yaml", "--out", "out", "--json"], tmp_path, environment | {"SOCKET_LOG": str(log)})
    out, err = process.communicate()
    said = [line for line in err.splitlines() if not line.endswith("%")]  # a slow run tells its progress
    assert (process.returncode, json.loads(out)["status"], said) == (1, "FAIL", [])
    contacts = [line.split() for line in log.read_text().splitlines()]
    assert len({pid for pid, _ in contacts}) >= 2  # the command, and its server
    assert all(ipaddress.ip_address(host).is_loopback for _, host in contacts)
    assert not list((tmp_path / "tmp").iterdir())


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda stop: stop.name)
def test_a_stopped_run_leaves_no_process_behind(tmp_path, environment, stop):
    write_suite(tmp_path, {"clean": [edited()] * 3}, oracles=["stalling:Stall"])
    (tmp_path / "stalling.py").write_text(STALLING_ORACLE)
    process = start(["run", "suite.yaml", "--json"], tmp_path, environment)
    wait_until((tmp_path / "stalled").exists)
    children = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(stop)
    try:
        out, err = process.communicate(timeout=60)
    finally:
        process.kill()
    assert children
    wait_until(lambda: all(map(has_ended, children)))
    assert not list((tmp_path / "tmp").glob("pixelfence-prefect-*"))
    if stop != signal.SIGKILL:
        assert (process.returncode, json.loads(out)["findings"][0]["code"], err) == (130, "INTERRUPTED", "noise")


def test_a_standing_server_is_found_and_shows_the_six_stages(tmp_path, environment):
    from prefect.client.orchestration import SyncPrefectClient

    write_suite(tmp_path, {"logo": [edited(LOGO)] * 3})
    environment["PIXELFENCE_HOME"] = str(tmp_path / "state")
    server = start(["server", "--port", "0", "--json"], tmp_path, environment)
    try:
        url = json.loads(server.stdout.readline())["url"]
        run = start(["run", "suite.yaml", "--release", "rc1", "--json"], tmp_path, environment)
        run_id = json.loads(run.communicate()[0])["run_id"]
        with SyncPrefectClient(f"{url}/api") as stranger, pytest.raises(Exception, match="401"):
            stranger.read_flow_runs()
        auth = json.loads((tmp_path / "state/server.json").read_text())["auth"]
        with SyncPrefectClient(f"{url}/api", auth_string=auth) as client:
            assert [flow_run.name for flow_run in client.read_flow_runs()] == [f"planted rc1 {run_id}"]
            assert {artifact.type for artifact in client.read_artifacts()} == {"progress", "markdown", "table"}
            stages = {f"{stage} logo" for stage in ("fetch", "validate", "normalize", "compare", "oracle")}
            wait_until(lambda: {task.name for task in client.read_task_runs()} == {*stages, "aggregate"})
    finally:
        server.send_signal(signal.SIGINT)
        server.communicate()
    assert not (tmp_path / "state/server.json").exists()


def test_a_configured_api_that_does_not_answer_is_an_error(tmp_path, environment):
    write_suite(tmp_path, {"clean": [edited()] * 3})
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        environment["PREFECT_API_URL"] = f"http://127.0.0.1:{closed.getsockname()[1]}/api"
        process = start(["run", "suite.yaml"], tmp_path, environment)
        _, err = process.communicate()
    assert (process.returncode, err.split()[0]) == (2, "PREFECT_ERROR")
