import numpy as np
import pytest

from tests.verifier.hints.pictures import EDITED, HEIGHT, MASK, SOURCE, WIDTH, box, hints_of, painted, quantized

ALPHA = np.broadcast_to(quantized((np.arange(WIDTH) - 30) * 8.0), (HEIGHT, WIDTH))  # clear on the left, then a ramp
OPACITY = ALPHA[..., None] / 255
CUT_OUT = np.dstack([SOURCE, ALPHA])


@pytest.mark.parametrize("flat", [EDITED, quantized(EDITED * OPACITY + 255 * (1 - OPACITY))], ids=["cut", "on white"])
def test_lost_transparency_is_one_fault(flat):
    hints = hints_of(flat, CUT_OUT)
    assert list(hints) == ["alpha_dropped"]
    assert hints["alpha_dropped"].evidence["transparent_fraction"] == pytest.approx((ALPHA < 255).mean(), abs=1e-5)


def test_transparency_that_only_marks_the_mask_was_not_dropped():
    source = np.dstack([SOURCE, np.where(MASK, 0, 255).astype(np.uint8)])
    assert list(hints_of(painted(box(20, 30, 50, 50), EDITED), source)) == ["local_redraw"]


@pytest.mark.parametrize(
    ("color", "fringe"),
    [(EDITED * OPACITY, "dark"), (EDITED / np.maximum(OPACITY, 0.004), "light")],
    ids=["dark", "light"],
)
def test_color_scaled_by_alpha_is_a_fringe(color, fringe):
    hints = hints_of(np.dstack([quantized(color), ALPHA]), CUT_OUT)
    assert list(hints) == ["alpha_premultiplied"]
    assert f"{fringe} fringe" in hints["alpha_premultiplied"].message


def test_a_background_that_became_transparent_is_not_taken_for_drift():
    alpha = np.where(box(80, 40, 260, 200), 255, 0).astype(np.uint8)
    assert not {"regenerated", "color_shift"} & set(hints_of(np.dstack([EDITED, alpha])))
