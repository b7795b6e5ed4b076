import hashlib

import pytest

from pixelfence.verifier.coverage.detectors import face_model


@pytest.fixture
def model(data, tmp_path, monkeypatch):
    monkeypatch.setenv("PIXELFENCE_HOME", str(tmp_path / "home"))
    return data / "models/yunet_n_dynamic.onnx"


def test_a_download_with_another_hash_is_not_kept(cli, model):
    assert cli("models", "download", "--from", model, "--json").codes == ["MISSING_MODEL"]
    assert cli("models", "list", "--json").codes == ["MISSING_MODEL"]


def test_the_downloaded_model_is_the_default(cli, model, data, monkeypatch):
    monkeypatch.setattr(face_model, "SHA256", hashlib.sha256(model.read_bytes()).hexdigest())
    assert cli("models", "download", "--from", model).code == 0
    assert cli("models", "list", "--json").json["sha256"] == face_model.SHA256
    photo = data / "reported/portrait/source.jpg"
    assert "1 face\n" in cli("cover", photo, photo, "--find", "faces", "--out", "out").out
    assert (
        cli("cover", photo, photo, "--targets", "out/found-targets.csv", "--json").json["targets"][0]["id"] == "face-1"
    )
