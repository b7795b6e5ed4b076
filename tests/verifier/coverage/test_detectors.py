import cv2
import numpy as np
import pytest

from pixelfence.verifier import CoverageContract, VerificationError, check_coverage
from pixelfence.verifier.coverage.check import measure_coverage
from pixelfence.verifier.coverage.detectors.faces import Faces
from pixelfence.verifier.coverage.sources import read_frames
from tests.footage import blurred, box_on, codes, row, scene, texture, treated, write_video
from tests.verifier.coverage.test_legibility import page

PLUGIN = """
from pixelfence.verifier.coverage.detectors.protocol import Detection, Detector
from tests.footage import box_on

class Plates(Detector):
    type, scores = "plate", [0.95] * 8
    def detect(self, rgb): ...
    def scan(self, frames):
        for number, (_, score) in enumerate(zip(frames, self.scores), 1):
            yield [Detection(box_on(number), score)] if score else []

class Blinking(Plates): scores = [0.9, 0.9, 0.9, 0, 0, 0.9, 0.9, 0.9]
class Early(Plates): scores = [0.9] * 3 + [0] * 5
class Unsure(Plates): scores = [0.5] * 8
class Fleeting(Plates): scores = [0, 0, 0, 0.99, 0, 0, 0, 0]
class Lazy(Plates): scores = [0.9]
class Broken(Detector):
    def detect(self, rgb): raise OSError("no weights at https://example.com/a?token=secret")
class Inverted(Detector):
    def detect(self, rgb): return [Detection((30, 30, 10, 10))]
"""


@pytest.fixture
def check(tmp_path, monkeypatch):
    (tmp_path / "plates.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(tmp_path)

    def run(detector, bare=(), targets=None, source=None):
        frames = source or scene()
        clips = write_video(tmp_path / "a.mp4", frames, crf=12), write_video(tmp_path / "b.mp4", blurred(frames, bare))
        run.clips = clips
        return measure_coverage(*clips, targets, CoverageContract(find=detector))

    return run


def test_detections_are_linked_into_a_track_that_bridges_a_blink(check):
    result = check("plates:Blinking", bare={4}).result
    assert (result.status, result.failed_frames, [target.id for target in result.targets]) == (
        "FAIL",
        (4,),
        ["plate-1"],
    )
    assert (result.found[0].tracks, result.found[0].frames) == (1, 6)


def test_a_frame_with_nothing_in_it_needs_no_processing(check):
    assert check("plates:Early", range(4, 9), source=scene()[:3] + [texture(1)] * 5).result.status == "PASS"


@pytest.mark.parametrize("detector", ["plates:Unsure", "plates:Fleeting"])
def test_a_doubtful_or_fleeting_detection_left_bare_is_for_review_also_when_passed_back(check, detector):
    assert check(detector).result.status == "PASS"
    coverage = check(detector, bare={4})
    assert (coverage.result.status, codes(coverage.result)) == ("REVIEW", ["DOUBTFUL_TARGET"])
    again = check_coverage(*check.clips, b"".join(coverage.found.csv_chunks()), CoverageContract(require="targets"))
    assert (again.findings, again.targets) == (coverage.result.findings, coverage.result.targets)


def test_a_declared_target_overrules_a_found_one_and_adds_to_them(check):
    assert (
        check("plates:Plates", {4}, [row(box_on(1)), row(box_on(4), 4, "host", required="no")]).result.status == "PASS"
    )
    assert check("plates:Plates", {4}, [row((150, 4, 180, 24), 2)]).result.failed_frames == (2, 4)


@pytest.mark.parametrize(
    ("detector", "cause"),
    [
        ("face", "`faces`"),
        ("absent:Plates", "PYTHONPATH"),
        ("plates:box_on", "is no detector"),
        ("plates:Broken", "OSError: no weights at https://example.com/a)"),
        ("plates:Inverted", "left, top, right and bottom"),
        ("plates:Lazy", "every frame"),
    ],
)
def test_a_detector_that_cannot_answer_is_an_error(check, detector, cause):
    with pytest.raises(VerificationError) as error:
        check(detector)
    assert error.value.code == "DETECTOR_ERROR"
    assert cause in error.value.message


def test_a_missing_or_wrong_model_says_how_to_get_one(tmp_path, monkeypatch):
    monkeypatch.setenv("PIXELFENCE_HOME", str(tmp_path))
    (tmp_path / "page.onnx").write_text("<html>")
    for model in (None, str(tmp_path / "absent.onnx"), str(tmp_path / "page.onnx")):
        with pytest.raises(VerificationError, match="pixelfence models download") as error:
            check_coverage(scene()[0], scene()[0], contract=CoverageContract(find="faces", face_model=model))
        assert error.value.code == "MISSING_MODEL"


def test_a_small_face_is_followed_back_to_the_frame_on_which_it_appears(data):
    room = next(read_frames(data / "reported/classroom/source.mp4"))[1]
    empty = np.full((256, 1600, 3), 128, np.uint8)
    (peopled := empty.copy())[:, :480] = room
    found = list(Faces(str(data / "models/yunet_n_dynamic.onnx")).scan([empty] * 3 + [peopled] * 4))
    assert [sum(face.score > 0.8 for face in faces) for faces in found] == [0, 0, 0, 4, 4, 4, 4]


def test_text_is_found_and_must_be_filled():
    frame, contract, ink = page(), CoverageContract(find="text"), (39, 123, 244, 141)
    assert check_coverage(frame, treated(frame, ink, np.zeros_like), contract=contract).status == "PASS"
    weak = treated(frame, ink, lambda patch: cv2.GaussianBlur(patch, (0, 0), 2.5))
    assert "TARGET_STILL_VISIBLE" in codes(check_coverage(frame, weak, contract=contract))


def test_a_large_bare_face_in_profile_fails_and_a_leaf_that_scores_alike_is_for_review(data):
    street = next(read_frames(data / "anonymized/city.jpg"))[1]
    profile = cv2.resize(street[110:180, 300:370], (320, 320), interpolation=cv2.INTER_CUBIC)
    bowed = cv2.warpAffine(profile, cv2.getRotationMatrix2D((160, 160), -30, 1), (320, 320))
    contract = CoverageContract(find="faces", face_model=str(data / "models/yunet_n_dynamic.onnx"))
    assert check_coverage(bowed, bowed, None, contract).status == "FAIL"
    herbs = next(read_frames(data / "requests/magicbrush-broth/source.png"))[1]
    assert codes(check_coverage(herbs, herbs, None, contract)) == ["DOUBTFUL_TARGET"]
