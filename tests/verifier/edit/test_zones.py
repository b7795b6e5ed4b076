from functools import partial

import cv2
import numpy as np
import pytest

from pixelfence.verifier import Code, Status, check_edit
from pixelfence.verifier.edit.zones import divide
from pixelfence.verifier.imaging.masks import Mask
from tests.pictures import codes, edit, refusal, strict

check = partial(check_edit, hints=False)
LOGO = {"name": "logo", "box": [7, 2, 10, 4]}


def test_a_halo_by_width_is_every_pixel_within_that_distance():
    levels = np.zeros((30, 40), np.uint8)
    levels[3, 20] = 255
    zones = divide(Mask(levels, "mask"), strict(halo=5))
    y, x = np.mgrid[:30, :40]
    assert np.array_equal(~zones.protected, (x - 20) ** 2 + (y - 3) ** 2 <= 25)
    assert (zones.halo.astype(int) + zones.protected + zones.requested == 1).all()


def test_a_halo_by_grid_is_every_cell_that_the_mask_touches():
    levels, expected = np.zeros((30, 40), np.uint8), np.zeros((30, 40), bool)
    levels[15:17, 35], expected[:, 32:] = 255, True
    assert np.array_equal(~divide(Mask(levels, "mask"), strict(halo={"grid": 16})).protected, expected)


@pytest.mark.parametrize(("peak", "requested"), [(255, [0, 0, 0, 1]), (250, [0, 0, 1, 1])])
def test_a_feather_halo_is_the_gray_of_the_mask(peak, requested):
    zones = divide(Mask(np.array([[0, 1, 200, peak]], np.uint8), "mask"), strict(halo={"feather": True}))
    assert (zones.protected[0].tolist(), zones.requested[0].tolist()) == ([1, 0, 0, 0], requested)


def test_the_halo_is_counted_apart_under_its_own_limits_and_gate():
    source, candidate, mask = edit()
    candidate[2:6, 7] += 20
    result = check(source, candidate, mask, strict(halo=1))
    assert (result.status, result.halo.pixels, result.halo.changed, result.protected_pixels) == ("PASS", 16, 4, 64)
    assert codes(check(source, candidate, mask, strict(halo={"width": 1, "max_delta": 19}))) == [Code.HALO_CHANGED]
    gated = strict(halo={"width": 1, "max_fraction": 0.2, "gate": "review"})
    assert check(source, candidate, mask, gated).status is Status.REVIEW
    candidate[2, 8] += 1
    assert codes(check(source, candidate, mask, strict(halo=1))) == [Code.PROTECTED_CHANGED]


def test_a_change_in_the_halo_is_no_proof_of_the_edit():
    source, _, mask = edit()
    candidate = source + (mask == 0)[..., None] * np.uint8(50)
    assert check(source, candidate, mask, strict(halo=2)).requested_changed == 0


def test_a_halo_that_leaves_nothing_protected_is_an_error():
    assert refusal(check, *edit(), strict(halo=20)).code == Code.MASK_ONE_SIDED


@pytest.mark.parametrize(
    "allowance",
    [
        {"halo": 2},
        {"channel_tolerance": 50},
        {"max_protected_fraction": 1},
        {"gates": {"max_protected_fraction": "report"}},
        {"registration": {"max_shift": 2}},
    ],
)
def test_no_allowance_loosens_a_strict_region(allowance):
    source, candidate, mask = edit()
    candidate[3, 8, 0] += 1
    result = check(source, candidate, mask, strict(strict_regions=[LOGO], **allowance))
    assert (result.status, Code.STRICT_REGION_CHANGED in codes(result)) == (Status.FAIL, True)
    assert (result.strict_regions[0].pixels, result.strict_regions[0].changed_bbox) == (6, (8, 3, 9, 4))


def test_a_strict_region_inside_the_mask_is_protected():
    result = check(*edit(), strict(strict_regions=[{"name": "price", "polygon": [[3, 2], [5, 2], [5, 3], [3, 3]]}]))
    assert (result.requested_pixels, result.protected_changed, result.strict_regions[0].changed) == (14, 2, 2)


@pytest.mark.parametrize(
    ("shape", "code"),
    [
        ({"box": [8, 2, 13, 4]}, Code.INVALID_CONTRACT),
        ({"polygon": [[0, 0], [0.2, 0], [0, 0.2]]}, Code.INVALID_CONTRACT),
        ({"box": [2, 1, 8, 7]}, Code.MASK_ONE_SIDED),
    ],
)
def test_a_misplaced_strict_region_is_an_error(shape, code):
    assert refusal(check, *edit(), strict(strict_regions=[{"name": "logo", **shape}])).code == code


@pytest.mark.parametrize("share", [0.001, 0.6, 1], ids=["specks", "noise", "a wash"])
def test_faint_gray_away_from_the_edge_grows_no_halo(share):
    levels = (np.random.default_rng(0).random((200, 200)) < share).astype(np.uint8)
    levels[90:110, 90:110] = 255
    allowed = ~divide(Mask(levels, "mask"), strict(halo={"feather": True, "width": 4})).protected
    assert allowed[84:116, 84:116].sum() == allowed.sum()


@pytest.mark.parametrize("sigma", [1, 6, 25])
def test_a_blurred_mask_keeps_its_whole_feather_even_round_a_thin_stroke(sigma):
    drawn = np.zeros((400, 400), np.float32)
    drawn[100:220, 60:160] = drawn[100:300, 300 : 300 + max(sigma, 3)] = 255
    levels = np.rint(cv2.GaussianBlur(drawn, (0, 0), sigma)).astype(np.uint8)
    assert np.array_equal(~divide(Mask(levels, "mask"), strict(halo={"feather": True})).protected, levels > 0)
