import numpy as np
import pytest
from scipy import ndimage

from pixelfence.verifier.change.covering import covering_boxes
from pixelfence.verifier.change.places import MapPlace
from pixelfence.verifier.imaging.shapes import bounding_box, window


def covered(labels):
    boxes = covering_boxes(labels, MapPlace(bounding_box(labels == 1), 0, 0, 0, label=1), 1)
    inside = np.zeros(labels.shape, bool)
    for box in boxes:
        inside[window(box)] = True
    return boxes, inside


@pytest.mark.parametrize("seed", range(10))
def test_the_boxes_hold_the_whole_place_and_are_few(seed):
    labels, _ = ndimage.label(ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(90, 130)), 4) > 0)
    boxes, inside = covered(labels)
    assert inside[labels == 1].all() and len(boxes) <= 16


def test_a_ring_is_four_boxes_that_leave_out_its_middle_and_a_plain_patch_is_one():
    labels = np.zeros((96, 96), int)
    labels[:], labels[8:88, 8:88] = 1, 0
    boxes, inside = covered(labels)
    assert len(boxes) == 4 and (inside == labels).all()
    assert covered(1 - labels)[0] == ((8, 8, 88, 88),)


def test_another_place_is_left_out_however_small():
    labels = np.zeros((96, 96), int)
    labels[10:40, 10:40], labels[22:28, 22:28], labels[24:26, 24:26] = 1, 0, 2
    assert not covered(labels)[1][labels == 2].any()
