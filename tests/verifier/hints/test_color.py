import numpy as np
import pytest
from PIL import Image, ImageEnhance

from pixelfence.verifier.edit.zones import Zones
from pixelfence.verifier.hints import explain
from pixelfence.verifier.media import load_picture
from pixelfence.verifier.outcomes import Code
from tests.verifier.hints.pictures import (
    EDITED,
    MASK,
    SOURCE,
    WIDTH,
    box,
    compressed,
    hints_of,
    painted,
    quantized,
)


@pytest.mark.parametrize(
    ("kind", "changed"),
    [
        ("gain", EDITED * 0.97),
        ("gain", EDITED + np.array([4, 0, -4])),
        ("curve", 255 * (EDITED / 255) ** 2.2),
        ("saturation", np.asarray(ImageEnhance.Color(Image.fromarray(EDITED)).enhance(0.7))),
        ("cast", EDITED + np.linspace(-8, 8, WIDTH)[:, None] * [1, 0, -1]),
    ],
    ids=["darker", "warmer", "gamma", "paler", "ramp"],
)
def test_a_change_of_color_is_named_by_its_kind_and_leaves_little_once_undone(kind, changed):
    hints = hints_of(quantized(changed))
    assert list(hints) == ["color_shift"]
    evidence = hints["color_shift"].evidence
    assert evidence["kind"] == kind
    assert evidence["remaining_mean_delta"] < max(1, evidence["levels"] / 50)


def test_the_cause_of_the_rule_that_broke_comes_first():
    pictures = [load_picture(pixels) for pixels in (SOURCE, compressed(quantized(EDITED * 0.9), quality=30))]
    for code, cause in ((Code.COLOR_CHANGED, "color_shift"), (Code.COMPRESSION_DAMAGE, "recompressed")):
        assert explain(*pictures, Zones(MASK, ~MASK), tolerance=16, codes={code})[0].cause == cause


def test_the_evidence_gives_each_channels_change():
    evidence = hints_of(quantized(EDITED + np.array([6, 0, -3])))["color_shift"].evidence
    assert (evidence["red"], evidence["green"], evidence["blue"]) == (6, 0, -3)


def test_compression_and_a_redrawn_place_are_found_under_a_gain():
    damaged = painted(box(20, 30, 50, 50), EDITED)
    assert list(hints_of(compressed(quantized(damaged * 0.9)))) == ["color_shift", "recompressed", "local_redraw"]
