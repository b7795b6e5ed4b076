import cv2
import numpy as np
import pytest

from pixelfence.verifier import VerificationError
from pixelfence.verifier.video_edit import shelf
from tests.clips import BOX, applied, background, codes, harmed, stain, with_ball, write_clip, write_frames


def test_another_rate_that_keeps_the_time_is_paired_by_time(check):
    result = check(harmed(background()[::2], [5], stain), rate=12)
    assert (codes(result), result.failed_frames, result.tracks[0].start_seconds) == (["LOCAL_CHANGE"], (5,), 0.333)
    assert applied(result)["frame_rate"] == {"source_rate": 24, "candidate_rate": 12, "paired_by": "time"}


def test_another_rate_that_keeps_the_frames_is_paired_in_order(check):
    result = check(background(), rate=16)
    assert (result.status, applied(result)["frame_rate"]["paired_by"]) == ("PASS", "order")


def test_a_folder_of_every_third_frame_is_spread_over_the_clip(check, tmp_path):
    result = check(write_frames(tmp_path / "frames", background()[::3]))
    assert (result.status, applied(result)["pair_evenly"]) == ("PASS", {"step": 3})


def test_losing_more_than_a_twentieth_fails_unless_it_is_allowed(check):
    assert (
        applied(result := check(background()[:23]))["lost_frames"] == {"first": 0, "last": 1}
        and result.status == "PASS"
    )
    assert codes(result := check(background()[:22])) == ["FRAMES_LOST"]
    assert "has 22 frames" in result.findings[0].message and "has 24" in result.findings[0].message
    result = check(background()[3:], max_lost_frames=3)
    assert (result.status, applied(result)["lost_frames"]) == ("PASS", {"first": 3, "last": 0})


def test_a_frame_lost_at_the_start_of_a_slow_scene_is_found_through_a_codec(check, tmp_path):
    frames = [frame.copy() for frame in background(pan=0)]
    for index, frame in enumerate(frames):
        frame[8:40, 3 * index :][:, :32] = background(seed=2)[0][:32, :32]
    result = check(frames[1:], source=write_clip(tmp_path / "source.mp4", with_ball(frames), crf=12), crf=23)
    assert (result.status, applied(result)["lost_frames"]) == ("PASS", {"first": 1, "last": 0})


@pytest.mark.parametrize(
    ("tail", "kind"), [(np.s_[::-1], "reversed"), (np.s_[-2:4:-1], "reversed"), (np.s_[:9], "looped")]
)
def test_a_clip_that_outlasts_its_source_is_checked_to_its_end(check, monkeypatch, tail, kind):
    monkeypatch.setattr(shelf, "_HELD_PIXELS", 256 * 160 * 5)  # so that the way back takes several pieces
    frames = background() + background()[tail]
    result = check(harmed(frames, [30], stain))
    assert (applied(result)[kind], result.failed_frames) == ({"frames": len(frames) - 24}, (30,))


def test_frames_that_correspond_to_nothing_are_an_error_that_says_where(check):
    result = check(background()[:15] + background(seed=2)[15:])
    assert (result.status, codes(result), result.failed_frames) == (
        "ERROR",
        ["FRAMES_MISALIGNED"],
        tuple(range(16, 25)),
    )
    assert result.findings[0].message.startswith("frames 16-24 (0.62-1.00 s)")


@pytest.mark.parametrize(
    ("order", "wrong"),
    [
        ([*range(8), *[7] * 12, *range(20, 24)], range(9, 21)),
        ([*range(10), 11, 10, *range(12, 24)], range(11, 13)),
        ([*range(2), *range(20, 23), *range(5, 24)], range(3, 6)),
    ],
    ids=["frozen", "swapped", "from far off"],
)
def test_frames_that_are_frozen_or_out_of_order_fail(check, order, wrong):
    result = check([background()[index] for index in order])
    assert (result.status, codes(result), result.failed_frames) == ("FAIL", ["FRAMES_OUT_OF_ORDER"], tuple(wrong))


@pytest.mark.parametrize(
    "reshape",
    [
        lambda frame: cv2.resize(frame, (208, 128), interpolation=cv2.INTER_AREA),
        lambda frame: frame[:, 4:252],
        lambda frame: np.pad(frame, ((16, 16), (0, 0), (0, 0))),
    ],
    ids=["resized", "cropped", "letterboxed"],
)
def test_another_size_is_aligned_and_a_change_is_still_found(check, reshape):
    result = check(list(map(reshape, harmed(background(), [6], stain))))
    assert (codes(result), result.failed_frames, "reframe" in applied(result)) == (["LOCAL_CHANGE"], (6,), True)
    assert np.abs(np.subtract(result.tracks[0].bbox, (200, 16, 224, 36))).max() <= 14


def test_a_stretched_picture_fails(check):
    assert "RECOMPOSED" in codes(check([cv2.resize(frame, (192, 160)) for frame in background()]))


def test_a_lost_colour_tag_and_a_dilated_mask_are_recorded(check, tmp_path):
    def widened(frame, _):
        near = np.s_[BOX[1] - 12 : BOX[3] + 12, BOX[0] - 12 : BOX[2] + 12]
        frame[near] = cv2.add(frame[near], (12, 12, 12, 0))
        return frame

    def stored(frames):
        return [cv2.cvtColor(frame, cv2.COLOR_RGB2YUV_I420) for frame in frames]

    source = write_clip(tmp_path / "source.mp4", stored(with_ball(background())), crf=12, tag=1)
    result = check(stored(harmed(background(), range(25), widened)), source=source, crf=14)
    assert (result.status, applied(result)["color_tag"]) == ("PASS", {"source": "bt709", "candidate": "bt709"})
    assert 8 <= applied(result)["mask_dilation"]["pixels"] <= 16


def test_the_plain_pixel_rule_finds_no_pairing_and_no_size(check, source):
    assert "FRAME_COUNT_MISMATCH" in codes(check(background(26), contract="exact"))
    assert "FRAMES_LOST" in codes(check(background(23), contract="exact"))
    with pytest.raises(VerificationError, match="248x160 but the source is 256x160"):
        check([frame[:, :248] for frame in background()], contract="exact")


def test_a_damaged_file_is_an_error_that_names_it(check, tmp_path):
    whole = write_clip(tmp_path / "whole.mkv", background()).read_bytes()
    (tmp_path / "cut.mkv").write_bytes(whole[: len(whole) * 9 // 10])
    with pytest.raises(VerificationError, match=r"cut\.mkv is cut short.* after \d+ frames.* has 24"):
        check(tmp_path / "cut.mkv")
