"""`keep` on clips with no mask: a can slides over a plain backdrop, and the editor puts it before a wall."""

import cv2
import numpy as np
import pytest

from benchmarks.drift.channels import to_bytes
from pixelfence.verifier import Contract, check_video_edit
from tests.clips import codes, harmed, write_clip
from tests.verifier.change.scenery import scene
from tests.verifier.kept.test_keep import BOX, can, over

COUNT = 14


def shown(number, backdrop, shift=0, **look):
    thing = np.pad(can(**look), ((0, 0), (0, 160), (0, 0)))
    return over(backdrop, np.roll(thing, 3 * (number - 1) + shift, axis=1))


WALL, WHITE = scene(320, 480), np.full((320, 480, 3), 246)
SOURCE = [shown(number, WHITE) for number in range(1, COUNT + 1)]
STAGED = [shown(number, WALL, 40) for number in range(1, COUNT + 1)]


@pytest.fixture(scope="module")
def sliding(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("can") / "source.mp4", SOURCE, crf=12)


@pytest.fixture
def kept(sliding, tmp_path):
    def run(frames, keep=BOX, crf=18, **values):
        candidate = write_clip(tmp_path / "candidate.mp4", frames, crf=crf)
        contract = Contract.from_file("instruction").with_values(values)
        return check_video_edit(sliding, candidate, None, contract, keep=[keep])

    return run


def test_an_object_is_followed_through_the_source_and_the_rest_is_free(kept):
    result = kept([cv2.resize(frame, (600, 400), interpolation=cv2.INTER_CUBIC) for frame in STAGED])
    assert (result.status, [thing.status for thing in result.kept]) == ("PASS", ["PASS"])
    assert "all but what is kept" in result.not_checked


def test_harm_between_two_samples_is_found_on_its_frames(kept):
    result = kept(harmed(STAGED, [10, 11, 12], lambda _, number: shown(number, WALL, 40, logo=5)))
    assert (codes(result), result.failed_frames, result.kept_frame) == (["KEPT_CHANGED"], (10, 11, 12), 10)
    assert result.tracks[0].bbox[0] == pytest.approx(BOX[0] + 27, abs=2)


def test_a_clip_that_was_only_encoded_again_fails(kept):
    result = kept(SOURCE, crf=26)
    assert (result.status, codes(result)[0]) == ("FAIL", "REQUESTED_UNCHANGED")


def test_a_clip_that_was_only_tinted_is_held(kept):
    result = kept([to_bytes(frame * np.array([1, 0.95, 0.85])) for frame in SOURCE])
    assert (result.status, codes(result)) == ("REVIEW", ["REQUESTED_UNCHANGED"])


def test_a_brief_edit_counts(kept):
    assert kept(harmed(SOURCE, range(8, 11), lambda _, number: shown(number, WALL))).status == "PASS"


def test_the_first_frame_held_for_the_whole_clip_is_no_edit(kept):
    assert "FRAMES_OUT_OF_ORDER" in codes(kept(SOURCE[:1] * COUNT))


@pytest.mark.parametrize(
    ("values", "code"),
    [
        ({"strict_regions": [{"name": "corner", "box": [0, 0, 40, 40]}]}, "STRICT_REGION_CHANGED"),
        ({"changes": {"max_count": 1, "max_fraction": 0.01}}, "UNEXPLAINED_CHANGES"),
    ],
)
def test_strict_regions_and_limits_on_changes_still_bind(kept, values, code):
    result = kept([shown(number, WALL) for number in range(1, COUNT + 1)], **values)
    assert (result.status, codes(result)) == ("FAIL", [code])


@pytest.mark.slow
def test_a_digit_that_changes_for_one_frame_fails(kept):
    assert kept(STAGED, "text").status == "PASS"
    result = kept(harmed(STAGED, [7], lambda _, number: shown(number, WALL, 40, price="Only 8.50")), "text")
    assert (codes(result), result.failed_frames) == (["KEPT_CHANGED"], (7,))
