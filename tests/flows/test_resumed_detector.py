"""A detector's code or model can change without any hash changing, so a resumed run keeps nothing that it found."""

from pixelfence.verifier import Detection, Detector
from tests.footage import texture
from tests.pipelines import save
from tests.staged import killed_at, run


class Plates(Detector):
    type = "plate"
    box = (20, 20, 50, 40)

    def detect(self, rgb):
        return [Detection(box=self.box, score=0.9)]


def test_a_detector_that_changed_meanwhile_is_asked_again(tmp_path, monkeypatch):
    picture = texture(1, 128, 96)
    save(tmp_path / "before.png", picture)
    picture[15:45, 15:55] = 0
    save(tmp_path / "after.png", picture)
    suite = tmp_path / "suite.yaml"
    suite.write_text(
        "schema_version: 1\nname: plates\ncases:\n"
        f"  - {{id: van, source: before.png, artifacts: after.png, coverage: {{find: '{__name__}:Plates'}}}}\n"
    )
    assert run(suite).summary.status == "PASS"
    with killed_at("run.json"):
        run(suite)
    monkeypatch.setattr(Plates, "box", (80, 60, 110, 80))
    assert run(suite, resume=True).summary.status == "FAIL"
