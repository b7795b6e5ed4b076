import cv2
import numpy as np
import pytest

from pixelfence.verifier import check_coverage
from tests.footage import (
    HEIGHT,
    WIDTH,
    blur,
    blurred,
    box_on,
    codes,
    place,
    row,
    rows,
    scene,
    texture,
    treated,
    write_video,
)

FRAME, BOX = scene()[0], box_on(1)
ZOOM = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), 0, 1.04)


@pytest.mark.parametrize("targets", [None, [row(BOX)]])
@pytest.mark.parametrize(
    ("candidate", "cause"),
    [
        (np.roll(FRAME, 1, axis=1), "moved by (1, 0)"),
        (np.roll(FRAME, -2, axis=0), "moved by (0, -2)"),
        (np.roll(FRAME, 20, axis=1), "moved by about (20, "),
        (cv2.warpAffine(FRAME, ZOOM, (WIDTH, HEIGHT)), "the picture"),
        (FRAME[:, ::-1], "something else"),
        (texture(9), "something else"),
        (np.zeros_like(FRAME), "blank"),
    ],
)
def test_a_frame_that_does_not_correspond_is_an_error(candidate, cause, targets):
    result = check_coverage(FRAME, candidate, targets)
    assert (result.status, result.failed_frames) == ("ERROR", (1,))
    assert cause in result.findings[-1].message


@pytest.mark.parametrize("delay", [1, 3, -1])
def test_a_late_or_early_video_is_not_taken_for_a_processed_one(tmp_path, delay):
    frames = scene()
    source = write_video(tmp_path / "source.mp4", frames)
    candidate = write_video(tmp_path / "candidate.mp4", [frames[np.clip(i - delay, 0, 7)] for i in range(8)])
    assert "FRAMES_MISALIGNED" in codes(check_coverage(source, candidate))
    assert check_coverage(source, candidate, rows()).failed_frames == tuple(range(1, 9))


def test_one_foreign_frame_is_named(tmp_path):
    frames = blurred(scene())
    frames[5] = texture(9)
    result = check_coverage(write_video(tmp_path / "a.mp4", scene()), write_video(tmp_path / "b.mp4", frames), rows())
    assert (result.status, result.failed_frames) == ("ERROR", (6,))


def test_a_frame_blurred_all_over_still_corresponds():
    assert check_coverage(FRAME, cv2.GaussianBlur(FRAME, (0, 0), 6), [row(BOX)]).status == "PASS"


def test_a_target_that_fills_the_frame_can_pass_and_fail():
    face, whole = texture(3, 64, 64), [row((0, 0, 64, 64))]
    assert check_coverage(face, blur(face), whole).status == "PASS"
    for unhidden in (face, np.roll(face, 3, axis=1), face[:, ::-1]):
        assert check_coverage(face, unhidden, whole).status != "PASS"


def test_a_line_painted_out_as_it_appears_is_no_slip(tmp_path):
    page = np.full_like(FRAME, 250)
    page[:30] = FRAME[:30]
    typed = cv2.putText(page.copy(), "secret", (20, 90), cv2.FONT_HERSHEY_SIMPLEX, 1, (0, 0, 0), 2)
    source = write_video(tmp_path / "a.mp4", [page] * 3 + [typed] * 3)
    result = check_coverage(source, write_video(tmp_path / "b.mp4", [page] * 6))
    assert (result.status, result.failed_frames) == ("FAIL", (1, 2, 3))


def test_two_night_scenes_do_not_correspond_for_being_mostly_black():
    first, second = (np.where(texture(seed) > 195, 255, 0).astype(np.uint8) for seed in (1, 2))
    assert check_coverage(first, second).status == "ERROR"


def test_the_only_detail_on_a_flat_page_may_be_redacted():
    page = np.full_like(FRAME, 250)
    page[place(BOX)] = FRAME[place(BOX)]
    redacted = page.copy()
    redacted[place(BOX)] = 0
    assert check_coverage(page, redacted).status == check_coverage(page, redacted, [row(BOX)]).status == "PASS"


def test_a_dim_smooth_scene_does_not_correspond_to_another_dark_one():
    dusk = np.broadcast_to(np.linspace(6, 14, WIDTH)[:, None], FRAME.shape).astype(np.uint8)
    lights = np.where(texture(2) > 195, 60, 10).astype(np.uint8)
    assert check_coverage(dusk, lights).status == check_coverage(lights, dusk).status == "ERROR"


def test_a_black_box_that_fits_a_dark_spot_in_another_frame_is_no_slip(tmp_path):
    frames = [texture(1) // 2 + 64 for _ in range(8)]
    boxed = [frame.copy() for frame in frames]
    for number, (frame, hidden) in enumerate(zip(frames, boxed, strict=True), 1):
        left, top, right, bottom = box = box_on(number)
        frame[place(box)] = 220
        if number == 5:
            frame[top + 10 : top + 18, left + 20 : left + 26] = 0
        hidden[top - 6 : bottom + 6, left - 6 : right + 6] = 0
    result = check_coverage(write_video(tmp_path / "a.mp4", frames), write_video(tmp_path / "b.mp4", boxed))
    assert "FRAMES_MISALIGNED" not in codes(result)


def test_a_mosaic_a_little_larger_than_the_only_thing_is_no_move():
    page, card = np.full((288, 512, 3), 250, np.uint8), (200, 80, 296, 200)
    page[place(card)] = texture(3, 96, 120) // 3
    hidden = page.copy()
    small = cv2.resize(page[place(card)], (5, 6), interpolation=cv2.INTER_AREA)
    hidden[76:204, 196:300] = cv2.resize(small, (104, 128), interpolation=cv2.INTER_NEAREST)
    assert check_coverage(page, hidden).status == "PASS"
    zoomed = page.copy()
    zoomed[76:204, 196:300] = cv2.resize(page[place(card)], (104, 128))
    assert check_coverage(page, zoomed).status == check_coverage(page, np.roll(page, 4, axis=0)).status == "ERROR"


def test_a_padded_box_is_no_slip_to_a_frame_in_which_the_target_was_nearer(tmp_path):
    frames, boxes = [], [(72 - grown, 40 - grown, 120 + grown, 88 + grown) for grown in (0, 0, 0, 0, 0, 10)]
    for box in boxes:
        frames.append(texture(1) // 2 + 100)
        frames[-1][place(box)] = texture(2, box[2] - box[0], box[3] - box[1]) // 16
    boxed = [treated(frame, boxes[-1], lambda patch: np.full_like(patch, 8)) for frame in frames]
    clips = write_video(tmp_path / "a.mp4", frames), write_video(tmp_path / "b.mp4", boxed)
    result = check_coverage(*clips, [row(box, number) for number, box in enumerate(boxes, 1)])
    assert not {1, 2} & set(result.failed_frames)
