import cv2
import numpy as np
import pytest

from pixelfence.verifier import Contract, check_edit
from tests.pictures import codes

SIDE, CENTER = 256, (100, 128)
SOURCE = np.dstack([np.add.outer(np.linspace(0, 30, SIDE), np.linspace(0, 30, SIDE)) + low for low in (150, 130, 90)])


def disc(radius, center=CENTER):
    return cv2.circle(np.zeros((SIDE, SIDE)), center, radius, 1, -1)[..., None]


def judged(candidate, mask, contract="drift"):
    source, candidate = (np.rint(side).clip(0, 255).astype(np.uint8) for side in (SOURCE, candidate))
    limits = Contract.from_file(contract).with_values({"max_blank_fraction": None})
    return check_edit(source, candidate, (mask[..., 0] * 255).astype(np.uint8), limits, hints=False)


def edited(weight):
    return SOURCE + weight * (40, 50, 60)


BAND = disc(50) - disc(40)
RINGS = {
    "brightness": -12,
    "colour": np.array([9, -5, 0]),
    "grain": np.random.default_rng(0).normal(0, 9, (SIDE, SIDE, 1)).clip(-13, 13),
}


@pytest.mark.parametrize("contract", ["feathered", "drift", "instruction"])
@pytest.mark.parametrize("quality", RINGS)
def test_a_faint_ring_round_the_mask_is_held(quality, contract):
    result = judged(edited(disc(40)) + BAND * RINGS[quality], disc(40), contract)
    assert (result.status, codes(result)) == ("REVIEW", ["HALO_CHANGED"])
    assert f"a ring round the mask, within [36, 64, 165, 193], differs in {quality}" in result.violations[0]


def test_so_is_one_on_a_product_whose_background_was_replaced():
    result = judged(edited(1 - disc(50)) - 12 * BAND, 1 - disc(50))
    assert (result.status, codes(result)) == ("REVIEW", ["HALO_CHANGED"])


def test_a_clean_part_does_not_hide_the_ring_round_a_smaller_one():
    mask = disc(60) + disc(18, (215, 128))
    ring = disc(26, (215, 128)) - disc(18, (215, 128))
    assert (judged(edited(mask), mask).status, judged(edited(mask) - 12 * ring, mask).status) == ("PASS", "REVIEW")


@pytest.mark.parametrize(
    "candidate",
    [
        edited(disc(40)),
        edited(cv2.GaussianBlur(disc(50), (0, 0), 2)[..., None]),
        edited(cv2.GaussianBlur(disc(40), (0, 0), 4)[..., None]),
        edited(disc(40)) - 12 * BAND * (np.arange(SIDE) > 145)[:, None, None],
    ],
    ids=["pasted", "carried on", "feathered", "a shadow below"],
)
def test_what_a_clean_edit_leaves_is_no_ring(candidate):
    assert judged(candidate, disc(40)).status == "PASS"
