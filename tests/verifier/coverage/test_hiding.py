import cv2
import numpy as np
import pytest

from pixelfence.verifier import CoverageContract, check_coverage
from pixelfence.verifier.coverage.sources import read_frames
from tests.footage import blur, blurred, box_on, codes, row, scene, texture, treated, write_video

FRAME, BOX = scene()[0], box_on(1)


def stamped(frame, scale=0.5, thickness=1):
    return cv2.putText(frame.copy(), "12:41:07", (8, 120), cv2.FONT_HERSHEY_SIMPLEX, scale, (255, 255, 255), thickness)


def mosaic(patch):
    small = cv2.resize(patch, (4, 4), interpolation=cv2.INTER_AREA)
    return cv2.resize(small, patch.shape[1::-1], interpolation=cv2.INTER_NEAREST)


HIDES_NOTHING = {
    "timestamp": stamped(FRAME),
    "bold timestamp": stamped(FRAME, 1.3, 5),
    "timestamp on a bar": stamped(treated(FRAME, (4, 104, 90, 126), np.zeros_like)),
    "outline": cv2.rectangle(FRAME.copy(), BOX[:2], BOX[2:], (0, 255, 0), 3),
    "translucent box": treated(FRAME, BOX, lambda patch: patch * 0.4),
    "negative": treated(FRAME, BOX, lambda patch: 255 - patch),
}


@pytest.mark.parametrize("change", HIDES_NOTHING)
def test_a_change_that_takes_no_detail_away_passes_only_as_an_overlay(change):
    result = check_coverage(FRAME, HIDES_NOTHING[change])
    assert (result.status, codes(result)) == ("REVIEW", ["NOTHING_HIDDEN"])
    assert check_coverage(FRAME, HIDES_NOTHING[change], contract=CoverageContract(concealment=False)).status == "PASS"


@pytest.mark.parametrize("treatment", [blur, mosaic, np.zeros_like])
def test_a_treatment_passes_beside_a_timestamp_and_never_with_the_arguments_swapped(treatment):
    hidden = treated(FRAME, box_on(18), treatment)
    assert check_coverage(FRAME, stamped(hidden)).status == "PASS"
    assert codes(check_coverage(hidden, FRAME)) == ["NOTHING_HIDDEN"]


@pytest.mark.parametrize("treatment", [blur, mosaic, np.zeros_like])
def test_a_plate_that_is_mostly_flat_does_not_pass_with_the_arguments_swapped(treatment):
    plate, frame = (20, 40, 130, 76), FRAME.copy()
    frame[40:76, 20:130] = 235
    cv2.putText(frame, "PX 4071", (30, 64), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (0, 0, 0), 2, cv2.LINE_AA)
    assert "TARGET_STILL_VISIBLE" in codes(check_coverage(treated(frame, plate, treatment), frame, [row(plate)]))


def test_a_timestamp_does_not_stand_in_for_a_lost_blur(tmp_path):
    frames = [stamped(frame) for frame in blurred(scene(), skip={1, 2})]
    result = check_coverage(write_video(tmp_path / "a.mp4", scene(), crf=12), write_video(tmp_path / "b.mp4", frames))
    assert [(one.first_frame, one.last_frame) for one in result.exposures if "NOTHING_HIDDEN" in one.codes] == [(1, 2)]


def test_a_target_decides_a_sticker():
    sticker = treated(FRAME, BOX, lambda _: texture(7, 48, 48))
    assert codes(check_coverage(FRAME, sticker)) == ["NOTHING_HIDDEN"]
    assert "NOTHING_HIDDEN" not in codes(check_coverage(FRAME, sticker, [row(BOX)]))


def test_a_detector_that_finds_nothing_does_not_pass_swapped_arguments(data):
    contract = CoverageContract(find="faces", face_model=str(data / "models/yunet_n_dynamic.onnx"))
    assert codes(check_coverage(treated(FRAME, BOX), FRAME, contract=contract)) == ["NOTHING_HIDDEN"]
    assert check_coverage(FRAME, FRAME, contract=contract).status == "PASS"


@pytest.mark.parametrize(
    ("scene", "source", "candidate"),
    [("signer", "source", "timestamp"), ("classroom", "blurred", "source"), ("classroom", "mosaic", "source")],
)
def test_real_footage_with_nothing_hidden_does_not_pass(data, scene, source, candidate):
    frames = (next(read_frames(data / f"reported/{scene}/{name}.mp4", [3]))[1] for name in (source, candidate))
    assert codes(check_coverage(*frames)) == ["NOTHING_HIDDEN"]
