import numpy as np
import pytest
from scipy import ndimage

from tests.verifier.hints.pictures import (
    EDITED,
    MASK,
    SOURCE,
    box,
    compressed,
    hints_of,
    noisy,
    painted,
    quantized,
)

AWAY = ndimage.distance_transform_edt(~MASK)


@pytest.mark.parametrize("reach", [1, 4, 25, 70])
def test_a_grown_mask_is_a_band_of_that_reach(reach):
    hints = hints_of(painted(reach >= AWAY))
    assert list(hints) == ["edge_band"]
    assert hints["edge_band"].evidence["reach"] == reach


def test_the_reach_is_a_halo_that_passes():
    on_grid = painted(box(112, 80, 192, 160))
    reach = hints_of(on_grid)["edge_band"].evidence["reach"]
    assert hints_of(on_grid, halo={"width": reach}) == {}
    assert "edge_band" in hints_of(on_grid, halo={"width": reach - 2})


def test_a_band_is_measured_under_compression():
    hints = hints_of(compressed(painted(AWAY <= 10)))
    assert list(hints) == ["recompressed", "edge_band"]
    assert hints["edge_band"].evidence["reach"] == pytest.approx(10, abs=1)


def test_a_change_inside_an_allowed_halo_is_not_named():
    damaged = painted((AWAY <= 5) | box(20, 30, 50, 50))
    assert list(hints_of(damaged, halo={"width": 8})) == ["local_redraw"]


def test_a_patch_that_only_touches_the_mask_is_no_band():
    assert list(hints_of(painted(MASK | box(190, 100, 220, 125)))) == ["local_redraw"]


@pytest.mark.parametrize(("dx", "dy"), [(2, 0), (-14, 9), (90, -70)])
def test_an_edit_beside_its_mask_is_an_offset(dx, dy):
    hints = hints_of(painted(np.roll(MASK, (dy, dx), (0, 1))))
    assert list(hints) == ["mask_offset"]
    assert (hints["mask_offset"].evidence["dx"], hints["mask_offset"].evidence["dy"]) == (dx, dy)


def test_an_edit_of_everything_but_the_mask_is_an_inverted_mask():
    assert list(hints_of(painted(~MASK))) == ["mask_inverted"]
    assert list(hints_of(np.where(MASK[..., None], SOURCE, SOURCE[:, ::-1]))) == ["mask_inverted"]
    assert next(iter(hints_of(compressed(painted(~MASK))))) == "mask_inverted"


def test_the_source_itself_is_a_no_op_even_when_compression_meets_the_requested_fraction():
    assert list(hints_of(SOURCE)) == ["no_op"]
    assert list(hints_of(compressed(SOURCE))) == ["no_op", "recompressed"]


@pytest.mark.parametrize(
    "candidate",
    [painted(box(120, 90, 140, 110)), noisy(quantized(SOURCE + 7.0 * MASK[..., None])), compressed(EDITED)],
    ids=["partial", "faint under drift", "compressed"],
)
def test_an_edit_that_did_happen_is_no_no_op(candidate):
    assert "no_op" not in hints_of(candidate)


def test_an_area_that_changed_as_boldly_as_all_the_rest_is_no_no_op():
    blotches = np.random.default_rng(0).normal(0, 40, (31, 41, 3)).repeat(8, 0).repeat(8, 1)
    assert "no_op" not in hints_of(quantized(SOURCE + blotches[: len(SOURCE), : SOURCE.shape[1]]))


@pytest.mark.parametrize("margin", [0, 8])
def test_a_patch_pasted_at_the_corner_is_named_with_where_it_belongs(margin):
    patch, candidate = EDITED[90 - margin : 150 + margin, 120 - margin : 190 + margin], SOURCE.copy()
    candidate[: patch.shape[0], : patch.shape[1]] = patch
    hints = hints_of(candidate)
    assert list(hints) == ["mask_offset"]
    assert hints["mask_offset"].evidence == {"dx": margin - 120, "dy": margin - 90, "corner": True}
