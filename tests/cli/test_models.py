import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from pixelfence.cli.commands.models import MODELS
from pixelfence.verifier.coverage.detectors.face_model import YUNET
from pixelfence.verifier.inputs.hub_model import HubModel


def sha256(content):
    return hashlib.sha256(content).hexdigest()


@pytest.fixture
def model(data, tmp_path, monkeypatch):
    monkeypatch.setenv("PIXELFENCE_HOME", str(tmp_path / "home"))
    return data / "models/yunet_n_dynamic.onnx"


@pytest.fixture
def hub(model, monkeypatch):
    """A stand-in that answers as the hub does, with the test model."""
    content = model.read_bytes()

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.asked.add(self.path)
            self.send_response(server.status)
            self.send_header("X-Repo-Commit", YUNET.revision)
            self.send_header("ETag", f'"{sha256(content)}"')
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.asked = 200, set()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setitem(YUNET.files, YUNET.weights.name, sha256(content))
        yield server
        server.shutdown()


def test_a_download_with_another_hash_is_not_kept(cli, model):
    assert cli("models", "download", "--from", model, "--json").codes == ["MISSING_MODEL"]
    assert cli("models", "list", "faces", "--json").codes == ["MISSING_MODEL"]


def test_the_pinned_revision_comes_from_the_named_hub_and_is_then_the_default(cli, hub, data, model):
    assert cli("models", "download").code == 0
    assert hub.asked == {f"/opencv/face_detection_yunet/resolve/{YUNET.revision}/face_detection_yunet_2023mar.onnx"}
    listed = cli("models", "list", "--json")
    faces, judge = listed.json["models"]
    assert (listed.code, faces["sha256"], judge["sha256"]) == (0, sha256(model.read_bytes()), None)
    assert "pixelfence models download judge" in judge["problem"]
    photo = data / "reported/portrait/source.jpg"
    assert "1 face\n" in cli("cover", photo, photo, "--find", "faces", "--out", "out").out
    assert (
        cli("cover", photo, photo, "--targets", "out/found-targets.csv", "--json").json["targets"][0]["id"] == "face-1"
    )


@pytest.mark.parametrize(
    ("status", "code", "cause"), [(403, "ACCESS_DENIED", "needs no account"), (404, "MISSING_MODEL", "does not have")]
)
def test_a_refusal_names_the_hub_and_the_ways_round_it(cli, hub, status, code, cause):
    hub.status = status
    (finding,) = cli("models", "download", "--json").json["findings"]
    assert finding["code"] == code
    assert all(
        word in finding["message"] for word in (f":{hub.server_port}", str(status), cause, "HF_ENDPOINT", "--from")
    )


def test_a_model_of_several_files_is_kept_whole_or_not_at_all(cli, model, tmp_path, monkeypatch):
    files = {"onnx/weights.onnx": b"weights", "config.json": b"{}"}
    hashes = {name: sha256(content) for name, content in files.items()}
    pair = HubModel(name="pair", repository="a/b", revision="0" * 40, files=hashes, max_bytes=99, subfolder="pair")
    monkeypatch.setitem(MODELS, "pair", (pair, pair.downloaded))
    (tmp_path / "copy/onnx").mkdir(parents=True)
    (tmp_path / "copy/onnx/weights.onnx").write_bytes(b"weights")
    (tmp_path / "copy/config.json").write_bytes(b"[]")
    assert cli("models", "download", "pair", "--from", tmp_path / "copy", "--json").codes == ["MISSING_MODEL"]
    assert not pair.weights.exists()
    assert cli("models", "list", "pair", "--json").codes == ["MISSING_MODEL"]

    (tmp_path / "copy/config.json").write_bytes(b"{}")
    assert cli("models", "download", "pair", "--from", tmp_path / "copy").code == 0
    assert {name: (pair.folder / name).read_bytes() for name in files} == files
    assert cli("models", "list", "pair", "--json").json["sha256"] == sha256(b"weights")
    assert sha256(b"weights") in cli("models", "list").out


def test_an_unknown_model_is_refused_with_the_known_ones(cli):
    (finding,) = cli("models", "download", "face", "--json").json["findings"]
    assert "faces" in finding["message"]
