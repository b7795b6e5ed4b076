import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from pixelfence.verifier import Code, Status, check_edit
from tests.pictures import codes, edit, strict

MASK = np.zeros((120, 160), bool)
MASK[40:80, 50:100] = True


@pytest.fixture(scope="module")
def scene():
    noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(120, 160, 3)), (2, 2, 0))
    return np.clip(128 + noise * 280, 0, 255).astype(np.uint8)


def edited(scene):
    return np.where(MASK[..., None], scene + np.uint8(128), scene)


def moved(image, dx, dy, scale=1.0, order=3):
    centre = (np.array(image.shape[:2]) - 1) / 2
    offset = centre - (centre + np.array([dy, dx])) / scale
    matrix = np.diag([1 / scale, 1 / scale, 1])
    floats = ndimage.affine_transform(image.astype(float), matrix, (*offset, 0), order=order, mode="nearest")
    return np.rint(floats).clip(0, np.iinfo(image.dtype).max).astype(image.dtype)


def check(source, candidate, limits, **values):
    return check_edit(source, candidate, MASK, strict(registration=limits, **values), hints=False)


def test_a_whole_pixel_shift_is_undone_exactly_and_its_border_is_counted(scene):
    result = check(scene, moved(edited(scene), 3, -2), {"max_shift": 3})
    border = 120 * 160 - 118 * 157
    assert (result.status, result.protected_pixels) == (Status.PASS, (~MASK).sum() - border)
    expected = {"dx": 3, "dy": -2, "scale": 1, "resampled": False, "unmeasured_pixels": border}
    assert result.transforms[0].parameters == expected | {"unmeasured_protected_pixels": border}


def test_damage_is_found_at_its_place_in_the_source(scene):
    candidate = edited(scene)
    candidate[100, 20] ^= 1
    assert check(scene, moved(candidate, 3, -2), {"max_shift": 4}).protected_bbox == (20, 100, 21, 101)


@pytest.mark.parametrize("motion", [(1.4, -0.5, 1), (0, 0, 1.02), (-6.3, 2.2, 0.96)])
def test_a_fraction_of_a_pixel_and_a_zoom_are_measured(scene, motion):
    limits = {"max_shift": 8, "max_scale": 0.05}
    result = check(
        scene, moved(edited(scene), *motion), limits, channel_tolerance=6, halo=4, min_requested_fraction=0.9
    )
    found = result.transforms[0].parameters
    assert (found["dx"], found["dy"], found["scale"] * 80) == pytest.approx((*motion[:2], motion[2] * 80), abs=0.1)
    assert result.status is Status.PASS


@pytest.mark.parametrize("motion", [(3, 0, 1), (0, 2.3, 1), (0, 30, 1), (0, 0, 1.03)])
def test_nothing_beyond_the_stated_maximum_is_undone(scene, motion):
    limits = {"max_shift": 2, "max_scale": 0.02}
    result = check(scene, moved(edited(scene), *motion), limits, channel_tolerance=4, halo=4)
    found = result.transforms[0].parameters
    assert Code.PROTECTED_CHANGED in codes(result)
    assert max(abs(found["dx"]), abs(found["dy"])) <= 2 and abs(found["scale"] - 1) <= 0.02


@pytest.mark.parametrize("plain_background", [False, True])
@pytest.mark.parametrize("motion", [(2, 1, 1), (0.5, 0.5, 1), (1, 0, 1.02)])
def test_a_moved_no_op_does_not_pass(scene, motion, plain_background):
    sharp = np.where(scene > 128, 230, 20).astype(np.uint8)
    if plain_background:
        sharp[~ndimage.binary_erosion(MASK, iterations=6)] = 255
    lenient = {"max_protected_fraction": 1, "min_requested_fraction": 0.05}
    result = check(sharp, moved(sharp, *motion, order=1), {"max_shift": 3, "max_scale": 0.03}, **lenient)
    assert codes(result) == [Code.REQUESTED_UNCHANGED]


def test_a_resized_no_op_does_not_pass(scene):
    candidate = Image.fromarray(scene).resize((100, 75)).resize((160, 120))
    result = check(scene, candidate, {"max_shift": 1}, max_protected_fraction=1, min_requested_fraction=0.05)
    assert codes(result) == [Code.REQUESTED_UNCHANGED]


def test_damage_at_the_edge_of_a_plain_picture_is_not_shifted_out_of_view():
    source = np.full((120, 160, 3), 200, np.uint8)
    candidate = edited(source)
    candidate[:, :3] = 0
    assert check(source, candidate, {"max_shift": 8}).protected_changed == 360


def test_a_strict_region_may_not_move(scene):
    regions = [{"name": "logo", "box": [10, 10, 30, 30]}]
    result = check(scene, moved(edited(scene), 1, 0), {"max_shift": 2}, strict_regions=regions)
    assert codes(result) == [Code.STRICT_REGION_CHANGED]


def test_depth_and_alpha_may_differ_between_the_two(scene):
    deep = np.dstack([scene, np.full(MASK.shape, 255, np.uint8)]) * np.uint16(257)
    assert check(deep, moved(edited(scene), 1, 1), {"max_shift": 2}).status is Status.PASS
    assert check(edited(scene), moved(deep, 1, 1), {"max_shift": 2}).status is Status.PASS


def test_hidden_colour_does_not_bleed_into_view(scene):
    source = np.dstack([scene, np.where(np.arange(160) < 130, 255, 0).astype(np.uint8) * np.ones_like(MASK)])
    candidate = moved(source, 0.5, 0)
    painted = candidate.copy()
    painted[..., :3][candidate[..., 3] == 0] = 255
    results = [check(source, image, {"max_shift": 2}, metrics=True) for image in (candidate, painted)]
    assert results[0].transforms[0].parameters["resampled"]
    assert results[0].metrics == results[1].metrics


def test_tiny_pictures_are_left_where_they_are():
    contract = strict(registration={"max_shift": 100, "max_scale": 0.25})
    assert check_edit(*edit(), contract).status is Status.PASS
    assert check_edit(np.array([[0, 0]]), np.array([[0, 255]]), np.array([[0, 255]]), contract).status is Status.PASS


@pytest.mark.parametrize(("ink", "status"), [(255, Status.PASS), (0, Status.REVIEW)])
def test_a_banner_in_the_gap_that_a_shift_left_is_held(scene, ink, status):
    scene = scene // 4 + 100
    candidate = np.pad(edited(scene), ((16, 0), (0, 0), (0, 0)), constant_values=255)[:120]
    candidate[2:10, 40:100] = ink
    assert check(scene, candidate, {"max_shift": 16}).status == status
