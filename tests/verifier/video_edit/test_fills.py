import cv2
import numpy as np
import pytest

from tests.clips import BOX, background, ball, codes, harmed, speech, with_ball, write_clip, write_frames

FILL = np.s_[BOX[1] : BOX[3], BOX[0] : BOX[2]]


def brighter(levels, where=FILL):
    def harm(frame, number):
        frame[where] = cv2.add(frame[where], (levels(number),) * 4)
        return frame

    return harm


@pytest.mark.parametrize("numbers", [(1,), (11,), (11, 12, 13), tuple(range(15, 25))])
@pytest.mark.parametrize("moving", [False, True])
def test_an_object_that_flashes_back_fails_those_frames(check, tmp_path, numbers, moving):
    mask = write_frames(tmp_path / "masks", [ball(index) for index in range(24)]) if moving else None
    result = check(harmed(background(), numbers, lambda _, number: with_ball(background())[number - 1]), mask)
    assert (result.status, codes(result), result.failed_frames) == ("FAIL", ["REQUESTED_UNCHANGED"], numbers)


@pytest.mark.parametrize(
    ("blank", "status"),
    [(None, "PASS"), ((), "PASS"), ((10, 11), "REVIEW")],
    ids=["box", "constant mask", "mask outlasts it"],
)
def test_a_caption_that_comes_and_goes_in_the_source_is_no_missing_edit(check, tmp_path, blank, status):
    def caption(frame, _):
        return cv2.putText(frame, "HELLO", (36, 100), cv2.FONT_HERSHEY_SIMPLEX, 1.1, (255, 255, 255), 4)

    source = write_clip(tmp_path / "source.mp4", harmed(background(), [*range(1, 8), *range(15, 25)], caption), crf=12)
    masks = np.zeros((24, 160, 256), bool)
    masks[:, FILL[0], FILL[1]], masks[list(blank or ())] = True, False
    mask = None if blank is None else write_frames(tmp_path / "masks", masks)
    assert check(background(), mask, source=source).status == status


def test_a_clip_that_was_only_encoded_again_fails(check):
    result = check(with_ball(background()), crf=26)
    assert (result.status, codes(result), len(result.failed_frames)) == ("FAIL", ["REQUESTED_UNCHANGED"], 24)


def test_a_part_of_the_mask_that_was_never_edited_is_named(check):
    result = check(background(), boxes=[BOX, (208, 8, 248, 40)])
    assert (result.status, codes(result)) == ("REVIEW", ["REQUESTED_UNCHANGED"])
    assert [track.bbox for track in result.tracks] == [(208, 8, 248, 40)]


@pytest.mark.parametrize("sound", ["replaced", "ignore"])
def test_a_mouth_that_matches_the_source_for_a_few_frames_is_no_fault(check, tmp_path, sound):
    def talking(openings):
        return [
            cv2.ellipse(frame, (96, 88), (26, height), 0, 0, 360, (70, 20, 20), -1)
            for frame, height in zip(background(pan=0), openings, strict=True)
        ]

    source = write_clip(tmp_path / "source.mp4", talking([2] * 24), crf=12)
    dubbed = write_clip(tmp_path / "dubbed.mp4", talking([8, 11, 13, 11, 8, 5, 3, 2, 2, 2, 3, 5] * 2), sound=speech())
    result = check(dubbed, source=source, boxes=[(60, 64, 132, 112)], sound=sound)
    assert result.findings == ()


def test_a_fill_that_flickers_fails(check):
    result = check(harmed(background(), range(8, 18), brighter(lambda number: 12 * (-1) ** number)))
    assert (codes(result), result.failed_frames) == (["FLICKER"], tuple(range(8, 18)))


@pytest.mark.parametrize(("where", "levels"), [(np.s_[:], 5), (FILL, 16)])
def test_a_jump_in_tone_is_named_at_the_join(check, where, levels):
    result = check(harmed(background(), range(13, 25), brighter(lambda _: levels, where)))
    assert (codes(result), result.failed_frames) == (["TONE_JUMP"], (13,))


def test_a_cut_in_the_source_is_neither_a_jump_nor_a_flicker(check, tmp_path):
    frames = background()[:12] + [frame // 2 for frame in background(seed=2)[12:]]
    assert check(frames, source=write_clip(tmp_path / "source.mp4", with_ball(frames), crf=12)).status == "PASS"


def test_an_oracle_sees_a_brief_gray_fill_and_names_its_frames(check):
    def gray(frame, _):
        frame[FILL] = 110
        return frame

    result = check(harmed(background(), range(10, 14), gray), options={"oracles": ["blend"]})
    [track] = [track for track in result.tracks if track.code == "ORACLE_FAILED"]
    assert (track.first_frame, track.last_frame, result.oracles[0].status) == (10, 13, "FAIL")


def test_a_fill_that_is_soft_throughout_does_not_pass_with_blend(check):
    def soft(frame, _):
        frame[FILL] = cv2.GaussianBlur(frame, (0, 0), 6)[FILL]
        return frame

    result = check(harmed(background(), range(25), soft), options={"oracles": ["blend"]})
    assert result.status != "PASS" and any("may be soft" in track.message for track in result.tracks)
    assert not any(
        "may be soft" in track.message for track in check(background(), options={"oracles": ["blend"]}).tracks
    )


def test_every_part_of_a_mask_of_many_parts_must_be_edited(check, tmp_path):
    def marked(boxes):
        frames = background(4)
        for frame in frames:
            for left, top, right, bottom in boxes:
                frame[top:bottom, left:right] = 230, 40, 40
        return frames

    boxes = [*[(x, y, x + 24, y + 24) for x in range(8, 256, 52) for y in (8, 120)][:9], (216, 120, 236, 140)]
    result = check(marked(boxes[-1:]), source=write_clip(tmp_path / "source.mp4", marked(boxes), crf=12), boxes=boxes)
    assert (result.status, [track.bbox for track in result.tracks]) == ("REVIEW", boxes[-1:])


@pytest.mark.parametrize(("frames", "status"), [(24, "REVIEW"), (3, "PASS")])
def test_a_small_part_of_a_moving_mask_is_noise_only_if_it_is_brief(check, tmp_path, frames, status):
    masks = np.zeros((24, 160, 256), bool)
    masks[:, 48:, :168] = masks[:frames, 8:28, 220:240] = True
    assert check(background(), write_frames(tmp_path / "masks", masks)).status == status


def test_an_object_that_fades_back_in_under_a_moving_mask_is_held(check, tmp_path):
    def faded(frame, number):
        share = 1 - abs(number - 12) / 11
        return cv2.addWeighted(with_ball(background())[number - 1], share, frame, 1 - share, 0)

    masks = write_frames(tmp_path / "masks", [ball(index) for index in range(24)])
    result = check(harmed(background(), range(1, 24), faded), masks)
    assert "REQUESTED_UNCHANGED" in codes(result) and 12 in (*result.doubtful_frames, *result.failed_frames)


def test_a_logo_that_fades_back_in_over_seconds_is_held(check, tmp_path):
    def marked(frame, number):
        frame[FILL] = cv2.add(frame[FILL], (min(2 * number, 60),) * 4)
        return frame

    wall = [frame // 2 for frame in background(48, pan=0)]
    source = write_clip(tmp_path / "source.mp4", [marked(frame.copy(), 30) for frame in wall], crf=12, rate=8)
    assert check(harmed(wall, range(49), marked), source=source, rate=8).status == "REVIEW"
