import numpy as np
import pytest

from benchmarks.oracles.files import exported
from pixelfence.verifier.imaging.blankness import BLANK_SHARE, blankness
from tests.verifier.oracles.scenes import SIDE, blurred, disc, paste, plain, real_edit, texture

GROUND = texture(1)
SOURCE = paste(GROUND, texture(2, (200, 60, 50), 30), disc())
RANDOM = np.random.default_rng(0).normal(size=(SIDE, SIDE, 3))


def share(fill, source=SOURCE, filled=None):
    return blankness(paste(source, fill, disc(50) if filled is None else filled), source, disc(50)).share


@pytest.mark.parametrize(
    ("fill", "kind"),
    [
        (0, "one flat colour"),
        ((110, 130, 90), "one flat colour"),
        (texture(3, (140, 120, 160), 4), "one flat colour"),
        (128 + 50 * RANDOM, "noise"),
        (128 + 25 * RANDOM[..., :1], "noise"),
        (128 + 400 * blurred(RANDOM, 2), "noise"),
    ],
    ids=["black", "the mean colour", "mottled", "coloured noise", "gray noise", "blobs"],
)
def test_a_blank_fill_is_named_and_located(fill, kind):
    found = blankness(paste(SOURCE, fill, disc(50)), SOURCE, disc(50))
    assert (found.share > 0.8, found.kind, found.box) == (True, kind, pytest.approx((31, 31, 130, 130), abs=4))


def checkerboard(square, dark=204, side=SIDE):
    rows, columns = np.indices((side, side, 1))[:2] // square
    return np.where((rows + columns) % 2, dark, 255).repeat(3, axis=2).astype(np.uint8)


@pytest.mark.parametrize(("square", "dark"), [(3, 204), (8, 204), (10.6, 235), (16, 150)])
def test_a_painted_checkerboard_is_blank_unless_it_carries_one_on(square, dark):
    board = checkerboard(square, dark)
    found = blankness(exported(paste(SOURCE, blurred(board, 0.7), disc(50))), SOURCE, disc(50))
    assert (found.kind, found.share > 0.7) == ("a checkerboard", True)
    assert share(board, paste(board, SOURCE, disc())) < BLANK_SHARE


@pytest.mark.parametrize("square", [8, 13, 40])
def test_a_checkerboard_is_seen_behind_the_subject_of_a_large_picture(square):
    source, area = (samples.repeat(7, 0).repeat(7, 1) for samples in (SOURCE, ~disc()))
    assert blankness(paste(source, checkerboard(square, side=7 * SIDE), area), source, area).share > 0.7


def test_gray_stripes_are_no_checkerboard():
    assert share(np.where(np.indices((SIDE, SIDE, 1)).sum(axis=0) % 16 < 8, 150, 250)) < 0.6


def test_content_and_no_change_are_not_blank():
    assert [share(texture(3)), share(texture(3, (20, 40, 220), 30)), share(SOURCE)] == [0, 0, 0]
    assert blankness(GROUND, SOURCE, disc(0)).box is None


def test_a_fill_like_its_surroundings_is_not_blank():
    on_a_wall = paste(plain(240), SOURCE, disc())
    assert (share(240, on_a_wall), share(225, on_a_wall) > BLANK_SHARE) == (0, True)
    static = paste(128 + 30 * RANDOM, SOURCE, disc())
    assert share(128 + 30 * RANDOM[::-1], static) == 0


def test_a_flat_shape_may_be_recoloured_but_not_painted_over():
    card = paste(plain(240), (200, 30, 30), disc(30))
    assert [share((30, 30, 200), card, disc(radius)) > BLANK_SHARE for radius in (30, 40, 50)] == [False, True, True]


def test_neither_a_loose_mask_nor_a_good_part_hides_a_blank():
    assert share(0, filled=disc(25)) > BLANK_SHARE
    small = np.roll(disc(10), (65, 65), (0, 1))
    assert blankness(paste(paste(SOURCE, texture(3), disc()), 0, small), SOURCE, disc() | small).share > 0.9


def test_noise_stays_noise_in_a_large_picture():
    source, area = (np.repeat(np.repeat(samples, 9, 0), 9, 1) for samples in (SOURCE, disc(70)))
    candidate = paste(source, np.random.default_rng(0).integers(64, 192, (*area.shape, 1), np.uint8), area)
    assert blankness(candidate, source, area).share > 0.9


@pytest.mark.parametrize("folder", ["lama_street", "sd15_kitchen", "imagen2_volleyball"])
def test_a_real_fill_is_not_blank(data, folder):
    source, candidate, mask = real_edit(data, folder)
    assert blankness(candidate.rgb8(), source.rgb8(), mask.requested).share < BLANK_SHARE
