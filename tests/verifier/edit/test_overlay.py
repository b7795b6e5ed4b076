import numpy as np

from pixelfence.verifier.edit.check import compare_inputs
from pixelfence.verifier.edit.overlay import FAILING, MARKER, MASK_OUTLINE, crop_boxes, draw_overlay
from tests.pictures import STRICT, edit, strict


def places(overlay, color):
    return np.argwhere((overlay == color).all(axis=2))


def test_only_failing_pixels_are_marked_and_the_mask_is_outlined():
    source, candidate, mask = edit()
    overlay = draw_overlay(compare_inputs(source, candidate, mask, STRICT)[0])
    assert (overlay.shape, overlay.dtype) == ((8, 12, 3), np.uint8)
    assert (len(places(overlay, FAILING)), len(places(overlay, MASK_OUTLINE))) == (0, 12)
    candidate[6, 10] += 9
    candidate[0, 0] += 2
    comparison, _ = compare_inputs(source, candidate, mask, strict(channel_tolerance=2), hints=False)
    assert places(draw_overlay(comparison), FAILING).tolist() == [[6, 10]]


def test_a_crop_of_drift_is_its_worst_part_and_not_the_whole_picture():
    source = np.zeros((600, 800), np.uint8)
    candidate, mask = source + 1, source.copy()
    candidate[300, 790], mask[:9, :9] = 9, 255
    assert crop_boxes(compare_inputs(source, candidate, mask, STRICT, hints=False)[0]) == [(576, 176, 800, 424)]


def test_one_pixel_of_a_large_picture_is_boxed_and_cropped():
    source = np.full((600, 3200), 200, np.uint8)
    candidate, mask = source.copy(), source * 0
    candidate[:50, :50], mask[:50, :50] = 0, 255
    candidate[300, 2000] += 1
    comparison, _ = compare_inputs(source, candidate, mask, STRICT, hints=False)
    shrunk = places(draw_overlay(comparison)[::4, ::4], MARKER)
    assert len(shrunk) >= 50
    assert np.abs(shrunk.mean(axis=0) * 4 - (300, 2000)).max() < 8
    assert crop_boxes(comparison) == [(1976, 276, 2025, 325)]
