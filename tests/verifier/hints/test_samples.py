import numpy as np
import pytest
from PIL import Image

from tests.verifier.hints.pictures import EDITED, SOURCE, box, compressed, hints_of, painted


@pytest.mark.parametrize(("order", "name"), [((2, 1, 0), "BGR"), ((1, 2, 0), "GBR")])
def test_swapped_channels_are_named_in_their_order(order, name):
    hints = hints_of(EDITED[..., order])
    assert list(hints) == ["channels_swapped"]
    assert hints["channels_swapped"].evidence == {"order": name, "remaining_fraction": 0, "remaining_mean_delta": 0}


def test_compression_is_found_under_a_swap():
    assert list(hints_of(compressed(EDITED[..., ::-1]))) == ["channels_swapped", "recompressed"]


@pytest.mark.parametrize("dither", [Image.Dither.NONE, Image.Dither.FLOYDSTEINBERG])
def test_a_palette_is_named_with_its_size(dither):
    image = Image.fromarray(EDITED)
    hints = hints_of(np.asarray(image.quantize(palette=image.quantize(64), dither=dither).convert("RGB")))
    assert list(hints) == ["quantized"]
    assert 55 <= hints["quantized"].evidence["colors"] <= 64


def test_dropped_low_bits_are_counted():
    assert hints_of(EDITED & 0b11111000)["quantized"].evidence["bits"] == 5


def test_turning_gray_is_no_palette():
    assert list(hints_of(np.asarray(Image.fromarray(EDITED).convert("L")))) == ["color_shift"]


def test_truncation_is_told_from_rounding_both_ways():
    flips = np.random.default_rng(0).integers(0, 2, EDITED.shape, np.uint8)
    assert "one level at most" in hints_of(EDITED ^ flips)["rounding"].message
    hints = hints_of(EDITED - np.minimum(EDITED, flips))
    assert (list(hints), hints["rounding"].evidence["higher_fraction"]) == (["rounding"], 0)


def test_a_redrawn_place_comes_before_rounding():
    flips = np.random.default_rng(0).integers(0, 2, EDITED.shape, np.uint8)
    assert list(hints_of(painted(box(20, 30, 28, 38), EDITED ^ flips))) == ["local_redraw", "rounding"]


def test_sixteen_bits_saved_as_eight_are_rounding():
    assert list(hints_of(EDITED, SOURCE * np.uint16(257) ^ np.uint16(20))) == ["rounding"]
