import numpy as np
import pytest

from pixelfence.verifier import CoverageContract, check_coverage
from pixelfence.verifier.coverage.following.steadiness import WeakStretches
from pixelfence.verifier.coverage.results import FrameMeasurement, TargetMeasurement
from tests.footage import blurred, box_on, codes, place, row, rows, scene, texture, treated, write_video

SIGN = (120, 92, 180, 124)


@pytest.fixture
def check(tmp_path):
    def run(frames, targets=None, source=None, **settings):
        clips = write_video(tmp_path / "a.mp4", source or scene(), crf=12), write_video(tmp_path / "b.mp4", frames)
        return check_coverage(*clips, targets, CoverageContract(**settings))

    return run


def with_sign_hidden(frames):
    """So that every frame has a region, and the generic rule is content."""
    return [treated(frame, SIGN, np.zeros_like) for frame in frames]


def flagged(result):
    return [number for one in result.exposures for number in range(one.first_frame, one.last_frame + 1)]


@pytest.mark.parametrize("bare", [[4, 5], [6, 7, 8], [1, 2]])
def test_a_track_that_is_lost_while_its_thing_is_still_there_is_for_review(check, bare):
    frames = with_sign_hidden(blurred(scene(), bare))
    result = check(frames)
    assert (result.status, codes(result), flagged(result)) == ("REVIEW", ["TRACK_LOST"], bare)
    assert check(frames, concealment=False).status == "PASS"


def test_a_track_that_ends_because_its_thing_has_left_passes(check):
    empty = [texture(1)] * 3
    assert check(with_sign_hidden(blurred(scene())[:5] + empty), source=scene()[:5] + empty).status == "PASS"


def test_a_sparse_target_file_does_not_excuse_a_lost_track_but_an_optional_target_does(check):
    frames = with_sign_hidden(blurred(scene(), {7, 8}))
    assert flagged(check(frames, rows([1, 2]))) == [7, 8]
    assert check(frames, rows([1, 2]) + [row(box_on(n), n, required="no") for n in (7, 8)]).status == "PASS"


def faded(frames, gains, color=0):
    return [np.uint8(frame * float(gain) + color * (1 - gain)) for frame, gain in zip(frames, gains, strict=True)]


@pytest.mark.parametrize("targets", [None, rows()])
@pytest.mark.parametrize("color", [0, 255])
@pytest.mark.parametrize("gains", [[0, 0.03, 0.25, 0.5, 0.75, 1, 1, 1], [1, 1, 1, 0.7, 0.4, 0.1, 0, 0]])
def test_a_fade_is_no_fault(check, gains, color, targets):
    assert check(faded(blurred(scene()), gains, color), targets).status == "PASS"


def test_a_fade_hides_neither_a_bare_frame_nor_a_cut_to_black(check):
    assert check(faded(blurred(scene(), {2}), [0, 0.12, 0.3, 0.5, 0.75, 1, 1, 1]), rows()).failed_frames == (2,)
    assert check(faded(blurred(scene()), [1, 1, 1, 0, 0, 1, 1, 1]), rows()).status == "ERROR"


def test_large_black_boxes_before_a_plain_wall_still_correspond():
    wall = np.broadcast_to(np.linspace(120, 200, 192)[:, None], (128, 192, 3)).astype(np.uint8).copy()
    wall[place(box_on(4))] = texture(3, 48, 48)
    assert check_coverage(wall, treated(wall, (20, 20, 110, 110), np.zeros_like)).status == "PASS"


def lifted(details, covered=1.0):
    """The frames that count as visible for their neighbours' sake."""
    stretches, targets = WeakStretches(0.65), {}
    for number, detail in enumerate(details, 1):
        targets[number] = TargetMeasurement.model_construct(
            id="a", state="visible" if detail > 0.65 else "covered", covered_ratio=covered, visible_detail=detail
        )
        stretches.add(FrameMeasurement.model_construct(frame=number, targets=(targets[number],)))
    return [number for number, one in targets.items() if one.state == "covered" and stretches.include(number, one)]


def test_a_treatment_at_the_limit_gets_one_verdict_along_its_track():
    assert lifted([0.7, 0.6, 0.72, 0.5, 0.68, 0.63]) == [2, 4, 6]
    assert lifted([0.6, 0.62, 0.66, 0.58, 0.6]) == [1, 2, 4, 5]


def test_missed_frames_do_not_fail_their_well_hidden_neighbours():
    assert lifted([0.45, 1, 0.45, 1, 0.45, 1, 0.45]) == []
    assert lifted([0.2, 0.8, 0.2, 0.8, 0.2, 0.8, 0.2]) == []
    assert lifted([0.45, 0.45, 0.45, 0.8, 0.45, 0.45]) == []
