"""Find a Prefect API for a flow to report to, or start a private one.

Prefect's own temporary server loses most task runs, prints tracebacks at exit and hangs on Ctrl-C.
"""

from __future__ import annotations

import base64
import http.client
import json
import os
import secrets
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path

from ...evidence.store.urls import redact
from ...verifier.inputs.files import state_folder
from ...verifier.outcomes import Code, VerificationError

_HOST = "127.0.0.1"
_START_SECONDS = 180  # a first start migrates the database: 20 s on two idle cores
_SEND_SECONDS = 20
_SERVER_SETTINGS = {
    # With the defaults, the recorder falls behind and task runs never reach the UI.
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "500",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_READ_BATCH_SIZE": "500",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
}
Work = Callable[[], object]
_guards: set[subprocess.Popen[bytes]] = set()


@dataclass(frozen=True)
class Server:
    port: int
    auth: str = field(repr=False)

    @property
    def url(self) -> str:
        return f"http://{_HOST}:{self.port}"

    def answers(self) -> bool:
        """True only for a server that knows our password, so that a stranger on the port is never used."""
        return self._status("wrong:password") == 401 and self._status(self.auth) == 200

    def _status(self, auth: str) -> int | None:
        header = {"Authorization": "Basic " + base64.b64encode(auth.encode()).decode()}
        link = http.client.HTTPConnection(_HOST, self.port, timeout=5)
        with suppress(OSError, http.client.HTTPException), closing(link):
            link.request("GET", "/api/admin/version", headers=header)
            return link.getresponse().status
        return None


def standing_server() -> Server | None:
    """The one that `pixelfence server` keeps up."""
    with suppress(OSError, ValueError, TypeError):
        server = Server(**json.loads((state_folder() / "server.json").read_bytes()))
        return server if server.answers() else None
    return None


@contextmanager
def prefect_api(*, first: Work = lambda: None, meanwhile: Work = lambda: None, bare: bool = False) -> Iterator[None]:
    """Flows in the block report to your configured API, else to `pixelfence server`, else to a private server.

    A private server listens on loopback behind a random password, and is stopped however the block ends.
    `first` is called before Prefect is imported, and `meanwhile` only if there is a server to wait for.
    With `bare` it starts sooner, and can run flows but serve no deployment.
    """
    with ExitStack() as stack:
        # Only Prefect can say whether a profile names an API. Importing it takes a second, so the server starts first.
        early = "prefect.settings" not in sys.modules and not (os.environ.get("PREFECT_API_URL") or standing_server())
        ready = stack.enter_context(_private_server(bare)) if early else None
        first()
        from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_URL, temporary_settings

        if configured := PREFECT_API_URL.value():
            stack.close()
            require_answer(configured)
        else:
            server = None if ready else standing_server()
            if server is None:
                ready = ready or stack.enter_context(_private_server(bare))
                meanwhile()
                server = ready()
            settings = {PREFECT_API_URL: f"{server.url}/api", PREFECT_API_AUTH_STRING: server.auth}
            direct = ",".join(filter(None, (os.environ.get("no_proxy", os.environ.get("NO_PROXY")), _HOST)))
            # Also in the environment, for the processes that a local Dask cluster or a schedule starts.
            stack.enter_context(
                _environment({key.name: value for key, value in settings.items()} | {"no_proxy": direct})
            )
            stack.enter_context(temporary_settings({**settings}))
        stack.callback(send_pending)
        yield


def send_pending() -> None:
    """Prefect sends logs and task states in the background, and would retry for minutes once the server is gone."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    for worker in (EventsWorker, APILogWorker):
        worker.drain_all(timeout=_SEND_SECONDS, at_exit=False)


@contextmanager
def keep_server(port: int) -> Iterator[tuple[Server, subprocess.Popen[bytes]]]:
    """A server with its UI and a database that lasts, which other commands of this user find."""
    if running := standing_server():
        raise VerificationError(Code.PREFECT_ERROR, f"A pixelfence server is already running, at {running.url}.")
    home, address = state_folder() / "server", state_folder() / "server.json"
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (home / "prefect.db").exists():
        _copy_blank_database(home)
    with _running(home, port, temporary=False) as (server, guard):
        _wait_for(server, guard, home)
        address.unlink(missing_ok=True)
        address.touch(mode=0o600)
        address.write_text(json.dumps(asdict(server)))
        try:
            yield server, guard
        finally:
            address.unlink(missing_ok=True)


@contextmanager
def _private_server(bare: bool) -> Iterator[Callable[[], Server]]:
    """Yields at once, with a function that waits until it answers."""
    home = Path(tempfile.mkdtemp(prefix="pixelfence-prefect-"))
    migrated = _copy_blank_database(home)
    with _running(home, 0, temporary=True, migrated=migrated, bare=bare) as (server, guard):

        def ready() -> Server:
            _wait_for(server, guard, home)
            if not migrated:
                _save_blank_database(home)
            return server

        yield ready


@contextmanager
def _running(
    home: Path, port: int, *, temporary: bool, migrated: bool = False, bare: bool = False
) -> Iterator[tuple[Server, subprocess.Popen[bytes]]]:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((_HOST, port))
        except OSError as error:
            raise VerificationError(
                Code.PREFECT_ERROR, f"cannot listen on {_HOST}:{port}: {error.strerror}. Choose another --port."
            ) from None
        server = Server(probe.getsockname()[1], f"pixelfence:{secrets.token_urlsafe(24)}")
    # None of the user's Prefect settings apply: they could point this server at a real database.
    environment = {key: value for key, value in os.environ.items() if not key.startswith("PREFECT_")}
    environment |= _SERVER_SETTINGS | {
        "PREFECT_HOME": str(home),
        "PREFECT_API_URL": f"{server.url}/api",
        "PREFECT_API_AUTH_STRING": server.auth,
        "PREFECT_SERVER_API_AUTH_STRING": server.auth,
        "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": str(not migrated),
        "PREFECT_API_BLOCKS_REGISTER_ON_START": str(not temporary),
    }
    if temporary:
        environment["PREFECT_SERVER_UI_ENABLED"] = "false"
        lifespan = "off" if bare and migrated else "on"  # it migrates the database, and starts the background queue
        start = ["-P", str(Path(__file__).with_name("private_server.py")), _HOST, str(server.port), lifespan]
    else:
        start = ["-m", "prefect", "server", "start", "--host", _HOST, "--port", str(server.port), "--ui"]
    guarded = [sys.executable, "-I", str(Path(__file__).with_name("server_guard.py")), str(home) * temporary]
    with (home / "server.log").open("wb") as log:
        guard = subprocess.Popen(
            [*guarded, sys.executable, *start],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            cwd=home,
            env=environment,
            start_new_session=True,
        )
    _guards.add(guard)
    try:
        yield server, guard
    finally:
        _stop(guard)


def stop_private_servers() -> None:
    """For a process that is about to end without unwinding."""
    for guard in list(_guards):
        _stop(guard)


def _stop(guard: subprocess.Popen[bytes]) -> None:
    assert guard.stdin
    guard.stdin.close()
    guard.wait()
    _guards.discard(guard)


def _wait_for(server: Server, guard: subprocess.Popen[bytes], home: Path) -> None:
    deadline, said = time.monotonic() + _START_SECONDS, []
    with suppress(FileNotFoundError), (home / "server.log").open(errors="replace") as log:
        while guard.poll() is None and time.monotonic() < deadline:
            if server.answers():
                return
            time.sleep(0.05)
        said = log.read().strip().splitlines()[-1:]
    raise VerificationError(
        Code.PREFECT_ERROR,
        f"the Prefect server did not start ({said[0] if said else 'it said nothing'}). "
        "Check the free space in the temporary folder, or set PREFECT_API_URL to a running server.",
    )


def _blank_database() -> Path:
    return state_folder() / f"blank-prefect-{version('prefect')}.db"


def _copy_blank_database(home: Path) -> bool:
    """Migrating an empty database is half of a server's start, so it is done once for each Prefect version."""
    with suppress(OSError, RuntimeError):
        shutil.copyfile(_blank_database(), home / "prefect.db")
        return True
    return False


def _save_blank_database(home: Path) -> None:
    with suppress(OSError, RuntimeError, sqlite3.Error):
        state_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        partial = _blank_database().with_suffix(f".{os.getpid()}")
        with closing(sqlite3.connect(home / "prefect.db")) as database, closing(sqlite3.connect(partial)) as copy:
            database.backup(copy)
        partial.replace(_blank_database())


def require_answer(url: str) -> None:
    from prefect.client.orchestration import get_client
    from prefect.settings import PREFECT_CLIENT_MAX_RETRIES, temporary_settings

    try:
        with temporary_settings({PREFECT_CLIENT_MAX_RETRIES: 1}):
            client = get_client(sync_client=True, httpx_settings={"timeout": 15})
            with client:
                client.read_flows(limit=1)
    except Exception as error:
        cause = redact(str(error)).splitlines()[0] if str(error) else type(error).__name__
        raise VerificationError(
            Code.PREFECT_ERROR,
            f"the configured Prefect API at {redact(url)} cannot be used ({cause}). "
            "Start it and check its credentials, or unset PREFECT_API_URL to use a private server.",
        ) from None


@contextmanager
def _environment(values: dict[str, str]) -> Iterator[None]:
    before = {key: os.environ.get(key) for key in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for key, value in before.items():
            if value is None:
                del os.environ[key]
            else:
                os.environ[key] = value
