import re

import cv2
import numpy as np
import pytest

from pixelfence.verifier import CoverageContract, VerificationError, check_coverage
from pixelfence.verifier.coverage.pairing import read_pairs
from tests.footage import HEIGHT, WIDTH, blurred, codes, rows, scene, texture, treated, write_video


@pytest.fixture
def check(tmp_path):
    def run(frames, targets=None, encoding=None, **settings):
        source = write_video(tmp_path / "source.mp4", scene(), crf=12)
        candidate = write_video(tmp_path / "candidate.mp4", frames, **(encoding or {}))
        return check_coverage(source, candidate, targets, CoverageContract(**settings))

    return run


def test_raw_frames_appended_at_the_end_are_an_error_that_keeps_the_frames_that_paired(check):
    result = check(blurred(scene(), skip={3}) + scene()[:2], rows())
    assert (result.status, codes(result)[0], result.failed_frames) == ("ERROR", "FRAME_COUNT_MISMATCH", (3,))
    assert re.search(r"has 10 frames but .* has 8\. No slip was seen up to frame 8", result.findings[0].message)


def test_a_dropped_frame_says_where_the_streams_part(check):
    frames = [treated(frame, (150, 4, 180, 24)) for frame in scene()]
    assert "They part at frame 4" in check(frames[:3] + frames[4:], rows()).findings[0].message


def test_a_declared_offset_is_used_and_recorded(check, tmp_path):
    frames = blurred(scene(), skip={6})
    result = check(frames[:2] + frames, rows(), frame_offset=2)
    assert result.failed_frames == (6,)
    assert result.transforms[0].parameters["unchecked_candidate_frames"] == 2
    ((number, before, after),) = read_pairs(tmp_path / "source.mp4", tmp_path / "candidate.mp4", result.contract, [6])
    assert number == 6
    assert np.abs(before.astype(int) - after).mean() < 6
    assert check(frames[2:], rows(), frame_offset=-2).failed_frames == (6,)


def test_an_offset_does_not_excuse_other_differences_in_length(check):
    assert codes(check(blurred(scene()) + scene()[:3], frame_offset=1))[0] == "FRAME_COUNT_MISMATCH"


@pytest.mark.parametrize("pair_by", ["order", "time"])
@pytest.mark.parametrize("offset", [8, -8])
def test_an_offset_that_leaves_nothing_to_compare_is_an_error(check, offset, pair_by):
    with pytest.raises(VerificationError, match="leaves nothing to compare"):
        check(blurred(scene()), frame_offset=offset, pair_by=pair_by)


def test_a_bare_frame_that_an_offset_leaves_out_is_a_hidden_original(check):
    assert codes(check(scene()[:1] + blurred(scene()), rows(), frame_offset=1)) == ["HIDDEN_ORIGINAL"]
    assert check([texture(9), *blurred(scene())], rows(), frame_offset=1).status == "PASS"


@pytest.mark.parametrize(
    ("shown", "encoding"),
    [
        pytest.param([1, 2, 4, 5, 6, 8], {"rate": 7}, id="slower"),
        pytest.param([1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7, 8, 8], {"rate": 20}, id="faster"),
        pytest.param([1, 2, 5, 8], {"ticks": [0, 100, 400, 700]}, id="variable"),
        pytest.param([4, 5, 6, 7], {}, id="trimmed"),
    ],
)
def test_frames_are_paired_by_time(check, shown, encoding):
    frames = blurred(scene(), skip={3, 5})
    result = check([frames[number - 1] for number in shown], rows(), encoding, pair_by="time")
    assert (result.status, set(result.failed_frames)) == ("FAIL", {3, 5} & set(shown))
    assert (result.first_frame, result.last_frame, result.frame_count) == (shown[0], shown[-1], len(set(shown)))


def test_one_bare_copy_of_a_repeated_frame_fails_it(check):
    frames = [frame for frame in blurred(scene()) for _ in range(2)]
    frames[7] = scene()[3]
    assert check(frames, rows(), {"rate": 20}, pair_by="time").failed_frames == (4,)


def test_by_time_no_candidate_frame_goes_unaccounted_for(check):
    result = check(blurred(scene()) + scene()[:5], rows(), pair_by="time")
    assert (result.status, codes(result)[0]) == ("ERROR", "FRAME_COUNT_MISMATCH")
    assert "FRAMES_MISALIGNED" in codes(check([*blurred(scene())[:7], texture(9)], rows(), pair_by="time"))


@pytest.mark.parametrize("bars", [[(32, 32), (0, 0)], [(0, 0), (20, 20)], [(0, 48), (0, 0)]])
def test_scaling_finds_the_picture_inside_a_letterbox(check, bars):
    frames = [np.pad(frame, [*bars, (0, 0)]) for frame in blurred(scene(), skip={2})]
    result = check(frames, rows(), allow_scaling=True)
    (top, _), (left, _) = bars
    assert (result.status, result.failed_frames) == ("FAIL", (2,))
    assert result.transforms[0].parameters["inside"] == [left, top, left + WIDTH, top + HEIGHT]


def test_bars_that_show_something_are_not_passed(check):
    frames = [
        np.vstack([frame[:32], hidden, frame[48:80]]) for frame, hidden in zip(scene(), blurred(scene()), strict=True)
    ]
    assert codes(check(frames, rows(), allow_scaling=True)) == ["UNEXPLAINED_DATA"]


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


def test_exposure_is_timed_by_the_sources_own_timestamps(tmp_path):
    ticks = [0, 40, 80, 500, 540, 900, 940, 980]
    source = write_video(tmp_path / "source.mkv", scene(), ticks=ticks)
    result = check_coverage(source, write_video(tmp_path / "out.mkv", blurred(scene(), {4, 5}), ticks=ticks))
    (exposure,) = result.exposures
    assert (exposure.first_frame, exposure.last_frame, exposure.start_seconds, exposure.end_seconds) == (4, 5, 0.5, 0.9)
    assert codes(result) == ["UNPROCESSED_FRAMES"]


@pytest.mark.parametrize(
    ("kept", "lost"), [([0, 1], True), ([0, 10], True), (range(14), False), (range(0, 20, 2), False)]
)
def test_losing_most_of_the_clip_is_for_review(tmp_path, kept, lost):
    frames = scene(20)
    hidden = blurred(frames)
    source = write_video(tmp_path / "a.mkv", frames, ticks=range(0, 800, 40), rate=25)
    candidate = write_video(tmp_path / "b.mkv", [hidden[i] for i in kept], ticks=[40 * i for i in kept], rate=25)
    result = check_coverage(source, candidate, rows(range(1, 21)), CoverageContract(pair_by="time"))
    assert (result.status, "FRAMES_LOST" in codes(result)) == ("REVIEW" if lost else "PASS", lost)
