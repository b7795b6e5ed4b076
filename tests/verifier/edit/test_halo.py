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


@pytest.mark.parametrize("contract", ["feathered", "drift", "instruction"])
@pytest.mark.parametrize(("before", "after"), [(True, True), (True, False), (False, True)])
def test_a_word_that_came_or_went_beside_the_mask_is_held(contract, before, after):
    def card(worded):
        picture = SOURCE.copy()
        picture[60:100, 10:110] = 240
        return cv2.putText(picture, "nuts" * worded, (36, 86), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 0, 0))

    limits = Contract.from_file(contract).with_values({"max_blank_fraction": None})
    result = check_edit(card(before), edited(card(after)), None, limits, boxes=[(24, 24, 88, 72)], hints=False)
    assert codes(result) == ["HALO_CHANGED"] * (before != after)


def test_a_blot_beside_the_mask_that_is_too_small_to_fail_is_held():
    candidate = SOURCE.copy()
    candidate[EDIT], candidate[72:86, 30:44] = (20, 200, 40), (255, 0, 255)
    result = check(SOURCE, candidate)
    assert (result.status, codes(result)) == ("REVIEW", ["HALO_CHANGED"])
