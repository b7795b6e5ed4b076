import cv2
import numpy as np
import pytest

from pixelfence.verifier import Contract, check_edit
from tests.pictures import codes
from tests.verifier.change.scenery import EDIT, check, compare, edited, measure, scene

SOURCE = scene()
BAR = np.s_[73:87, 30:80]
FOREIGN = "halo.max_foreign_area"


@pytest.mark.parametrize("color", [(255, 0, 255), (0, 0, 0), (255, 255, 255)])
def test_a_bar_beside_the_mask_is_foreign_and_is_what_gets_marked(color):
    candidate = SOURCE.copy()
    candidate[EDIT], candidate[BAR] = (20, 200, 40), color
    found = compare(SOURCE, candidate)
    assert codes(found.result) == ["HALO_CHANGED"]
    assert measure(found.result, FOREIGN).value == found.failing().sum() == found.failing()[BAR].sum() == 14 * 50
    assert "[30, 73, 80, 87]" in found.result.violations[0]


def test_an_edit_that_carries_on_into_the_halo_is_not():
    candidate = edited(SOURCE)
    candidate[50:87, 30:80] = (255, 0, 255)
    assert measure(check(SOURCE, candidate), FOREIGN).value == 0


def test_a_blend_of_the_edit_is_not():
    weight = np.zeros(SOURCE.shape[:2])
    weight[EDIT] = 1
    weight = cv2.GaussianBlur(weight, (0, 0), 5)[..., None]
    candidate = np.rint(SOURCE * (1 - weight) + np.array([255, 0, 255]) * weight).astype(np.uint8)
    assert measure(check(SOURCE, candidate), FOREIGN).value == 0


def test_the_strong_half_of_a_feather_may_hold_anything():
    mask = np.zeros(SOURCE.shape[:2], np.uint8)
    mask[EDIT], mask[72:90, 24:88] = 255, 200
    candidate = edited(SOURCE)
    candidate[BAR] = (255, 0, 255)
    assert check_edit(SOURCE, candidate, mask, Contract.from_file("feathered")).status == "PASS"
