import cv2
import numpy as np
import pytest
from scipy.signal import correlate

from pixelfence.verifier import check_coverage
from pixelfence.verifier.coverage.changes.change import map_change
from pixelfence.verifier.coverage.concealment.classifier import LAYERS, WEIGHTS, exposed_odds
from pixelfence.verifier.coverage.concealment.survival import survival
from pixelfence.verifier.coverage.concealment.views import ClassifierView, views
from pixelfence.verifier.coverage.frames import Planes
from tests.footage import blur, box_on, codes, place, row, rows, scene, texture, treated, write_video

FRAME, BOX = scene()[0], box_on(1)


def slow_odds(maps, facts):
    weights = {name: stored.astype(float) for name, stored in np.load(WEIGHTS).items()}
    for index, (side, stride, channels) in enumerate(LAYERS):
        padded, kernels = np.pad(maps, [(1, 1), (1, 1), (0, 0)]), weights[f"kernel{index}"].T
        planes = [correlate(padded, kernel.reshape(side, side, -1), "valid", "direct") for kernel in kernels]
        assert len(planes) == channels
        shift = weights[f"bias{index}"] + facts @ weights[f"facts{index}"]
        maps = np.maximum(np.dstack(planes)[::stride, ::stride] + shift, 0)
    pooled = np.concatenate([maps.max(axis=(0, 1)), maps.mean(axis=(0, 1)), facts])
    return (np.maximum(pooled @ weights["hidden"] + weights["hidden_bias"], 0) @ weights["out"] + weights["out_bias"])[
        0
    ]


@pytest.mark.parametrize("width", [40, 72])
def test_the_network_computes_what_plain_convolutions_do(width):
    rng = np.random.default_rng(width)
    maps, facts = rng.uniform(-1, 1, (40, width, 7)).astype(np.float32), rng.normal(size=4).astype(np.float32)
    assert exposed_odds(ClassifierView(maps, facts)) == pytest.approx(slow_odds(maps, facts), rel=1e-3, abs=1e-3)


def test_a_hole_whose_fine_detail_is_gone_is_found_where_correlation_sees_nothing():
    def holed(patch):
        sticker = texture(7, 48, 48)
        sticker[10:36, 10:36] = cv2.GaussianBlur(patch, (0, 0), 1.5)[10:36, 10:36]
        return sticker

    frame = FRAME // 4
    candidate = treated(frame, BOX, holed)
    assert survival(frame[place(BOX)][..., 1], candidate[place(BOX)][..., 1], None) < 0.65
    assert "TARGET_STILL_VISIBLE" in codes(check_coverage(frame, candidate, [row(BOX)]))


@pytest.mark.parametrize("tint", [lambda p: p * 0.4 + 77, lambda p: 255 - p], ids=["translucent", "inverted"])
def test_a_dark_target_shows_through_a_tint_under_heavy_compression(tmp_path, tint):
    frames = [frame // 4 for frame in scene()]
    tinted = [treated(frame, box_on(n), tint if n == 5 else np.zeros_like) for n, frame in enumerate(frames, 1)]
    source, candidate = (
        write_video(tmp_path / "a.mp4", frames, crf=14),
        write_video(tmp_path / "b.mp4", tinted, crf=35),
    )
    assert check_coverage(source, candidate, rows()).failed_frames == (5,)


@pytest.mark.parametrize(
    "box", [(60, 10, 84, 100), (10, 50, 100, 74), (4, 50, 188, 74), (0, 0, 40, 40), (152, 88, 192, 128)]
)
def test_tall_wide_and_cornered_targets_are_judged_alike(box):
    assert check_coverage(FRAME, treated(FRAME, box, blur), [row(box)]).status == "PASS"
    assert codes(check_coverage(FRAME, treated(FRAME, box, lambda p: p // 3), [row(box)]))[-1] == "TARGET_STILL_VISIBLE"


def test_a_blank_target_is_uncovered_rather_than_visible():
    frame = treated(FRAME, BOX, lambda patch: np.full_like(patch, 90))
    assert codes(check_coverage(frame, frame, [row(BOX)])) == ["NO_PROCESSING_DETECTED", "UNCOVERED_TARGETS"]


@pytest.mark.parametrize("turned", [False, True])
def test_a_long_target_is_seen_in_pieces_without_its_blank_ones(turned):
    line = texture(1, 280, 20)
    line[:, 70:140] = 200
    frame = Planes.from_rgb(np.ascontiguousarray(line.swapaxes(0, 1)) if turned else line)
    change = map_change(frame, frame, np.zeros_like(frame.red))
    assert [one.maps.shape for one in views(change, (0, 0, *frame.size), None)] == [(40, 72, 7)] * 3


def test_a_target_of_ten_pixels_shows_through_a_tint():
    box = (100, 60, 110, 70)
    tinted = cv2.GaussianBlur(treated(FRAME, box, lambda patch: patch * 0.4), (0, 0), 0.5)
    assert "TARGET_STILL_VISIBLE" in codes(check_coverage(FRAME, tinted, [row(box)]))
