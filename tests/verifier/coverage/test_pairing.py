import cv2
import numpy as np
import pytest

from pixelfence.verifier import CoverageContract, VerificationError, check_coverage
from pixelfence.verifier.coverage.pairing import read_pairs
from tests.footage import HEIGHT, WIDTH, blurred, codes, rows, scene, treated, write_video


@pytest.fixture
def check(tmp_path):
    def run(frames, targets=None, encoding=None, **settings):
        reference = write_video(tmp_path / "reference.mp4", scene(), crf=12)
        candidate = write_video(tmp_path / "candidate.mp4", frames, **(encoding or {}))
        return check_coverage(reference, candidate, targets, CoverageContract(**settings))

    return run


def test_raw_frames_appended_at_the_end_are_an_error(check):
    with pytest.raises(
        VerificationError, match=r"has 10 frames but .* has 8\. No slip was seen up to frame 8"
    ) as error:
        check(blurred(scene()) + scene()[:2], rows())
    assert error.value.code == "FRAME_COUNT_MISMATCH"


def test_a_dropped_frame_says_where_the_streams_part(check):
    frames = [treated(frame, (150, 4, 180, 24)) for frame in scene()]
    with pytest.raises(VerificationError, match="They part at frame 4"):
        check(frames[:3] + frames[4:], rows())


def test_a_declared_offset_is_used_and_recorded(check, tmp_path):
    frames = blurred(scene(), skip={6})
    result = check(frames[:2] + frames, rows(), frame_offset=2)
    assert result.failed_frames == (6,)
    assert result.transforms[0].parameters["unchecked_candidate_frames"] == 2
    ((number, before, after),) = read_pairs(
        tmp_path / "reference.mp4", tmp_path / "candidate.mp4", result.contract, [6]
    )
    assert number == 6
    assert np.abs(before.astype(int) - after).mean() < 6
    assert check(frames[2:], rows(), frame_offset=-2).failed_frames == (6,)


@pytest.mark.parametrize("offset", [1, 8, -8])
def test_an_offset_does_not_excuse_other_differences_in_length(check, offset):
    with pytest.raises(VerificationError) as error:
        check(blurred(scene()) + (scene()[:3] if offset == 1 else []), frame_offset=offset)
    assert error.value.code == "FRAME_COUNT_MISMATCH"


def test_scaling_is_opt_in_and_is_not_mistaken_for_a_blur(check):
    small = [cv2.resize(one, (WIDTH // 2, HEIGHT // 2), interpolation=cv2.INTER_AREA) for one in blurred(scene(), {2})]
    with pytest.raises(VerificationError, match=r"96x64 but .* 192x128"):
        check(small)
    result = check(small, rows(), {"crf": 16}, allow_scaling=True)
    assert (result.failed_frames, result.transforms[0].kind) == ((2,), "scale")


def test_a_changed_rate_is_reported_as_such(check):
    result = check(blurred(scene()), encoding={"rate": 25})
    assert (result.status, codes(result)) == ("PASS", ["FRAME_RATE_CHANGED"])
    assert (result.reference_rate, result.candidate_rate) == (10, 25)


def test_exposure_is_timed_by_the_references_own_timestamps(tmp_path):
    ticks = [0, 40, 80, 500, 540, 900, 940, 980]
    reference = write_video(tmp_path / "reference.mkv", scene(), ticks=ticks)
    result = check_coverage(reference, write_video(tmp_path / "out.mkv", blurred(scene(), {4, 5}), ticks=ticks))
    (exposure,) = result.exposures
    assert (exposure.first_frame, exposure.last_frame, exposure.start_seconds, exposure.end_seconds) == (4, 5, 0.5, 0.9)
    assert codes(result) == ["UNPROCESSED_FRAMES"]
