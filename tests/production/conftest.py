import os
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from pixelfence.evidence.store.remote import faults, forget_outages
from tests.production import servers


@pytest.fixture(scope="package", autouse=True)
def _only_our_s3(tmp_path_factory):
    """Whatever a test forgets to set, it meets a closed port on loopback with dummy keys, never the developer's S3."""
    with pytest.MonkeyPatch.context() as patch, socket.socket() as closed:
        for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
            patch.delenv(name)
        closed.bind(("127.0.0.1", 0))
        absent = str(tmp_path_factory.mktemp("aws") / "absent")
        settings = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{closed.getsockname()[1]}",
            "AWS_ACCESS_KEY_ID": servers.KEY,
            "AWS_SECRET_ACCESS_KEY": servers.SECRET,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": absent,
            "AWS_SHARED_CREDENTIALS_FILE": absent,
            "no_proxy": "127.0.0.1",
        }
        for name, value in settings.items():
            patch.setenv(name, value)
        yield


@pytest.fixture(autouse=True)
def _no_known_outage():
    forget_outages()


@pytest.fixture(scope="package")
def minio(_only_our_s3, tmp_path_factory):
    with servers.Minio(tmp_path_factory.mktemp("minio")) as server:
        yield server


@pytest.fixture
def bucket(minio, monkeypatch):
    """The URL of a new bucket, which the standard AWS variables reach."""
    for name, value in minio.settings("AWS_").items():
        monkeypatch.setenv(name, value)
    return minio.bucket()


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(faults, "PATIENCE_SECONDS", 1)
    monkeypatch.setattr(faults, "SILENCE_SECONDS", 0.6)


@pytest.fixture
def web():
    """A server that knows GET alone. `web.answer(request)` replies, and `web.requests` has every request so far."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self)
            server.answer(self)

        def reply(self, status=200, body=b"", headers=(), cut=None):
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | dict(headers)).items():
                if value is not None:
                    self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body[:cut])

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        server.handle_error = lambda *_: None  # a client may hang up
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def silent():
    """The URL of a port that takes connections and never reads or answers."""
    with socket.create_server(("127.0.0.1", 0), backlog=512) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"


@pytest.fixture(scope="module")
def prefect_on_postgres(tmp_path_factory):
    with servers.postgres() as database, servers.prefect_server(database, tmp_path_factory.mktemp("prefect")) as server:
        yield server


@pytest.fixture(scope="module")
def dask(minio, tmp_path_factory):
    """Two workers, which reach `minio`."""
    with servers.DaskCluster(tmp_path_factory.mktemp("dask")) as cluster:
        cluster.workers = [cluster.add_worker(**minio.settings("AWS_")) for _ in range(2)]
        yield cluster
