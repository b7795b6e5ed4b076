"""The parts of the model: tone, optics, cells and places."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from benchmarks.drift.channels import encoded, to_bytes
from pixelfence.verifier.change import planes
from pixelfence.verifier.change.map import map_change
from pixelfence.verifier.change.optics import added_grain, fit_optics
from pixelfence.verifier.change.rendering import Rendering
from pixelfence.verifier.change.tone import fit_tone
from pixelfence.verifier.imaging.shapes import grow
from pixelfence.verifier.media import load_picture
from tests.pictures import codes
from tests.verifier.change.scenery import EDIT, check, drifted, edited, lightened, near, scene

SOURCE = scene()
EVERYWHERE = np.ones(SOURCE.shape[:2], bool)


def pair(candidate):
    return Rendering(load_picture(SOURCE, "source"), load_picture(candidate, "candidate"), None)


def page(digits):
    image = Image.new("RGB", (400, 320), "white")
    for row, line in enumerate(digits):
        ImageDraw.Draw(image).text((10, 100 + 22 * row), "".join(map(str, line)), "black", ImageFont.load_default(15))
    return np.array(image)


def test_tone_recovers_a_curve_and_a_cast_despite_a_large_change():
    toned = to_bytes(255 * (SOURCE / 255) ** 0.92 * (1.02, 1, 0.98) + np.linspace(-4, 4, 320)[:, None])
    tone = fit_tone(pair(lightened(toned, (100, 100, 180, 180), 50)).patches(EVERYWHERE))
    assert np.abs(tone.apply(SOURCE, 0, 0, (320, 256)).astype(int) - toned).mean() < 0.8


def test_one_recoloured_object_is_not_explained_as_a_tone_curve():
    source = np.full((256, 320, 3), 250, np.uint8)
    source[150:190, 200:240] = (200, 30, 40)
    (change,) = check(source, lightened(edited(source), (200, 150, 240, 190), (-14, 0, 0))).local_changes
    assert near(change.bbox, (200, 150, 240, 190), slack=12)  # its vivid edge is excused as ringing


def test_optics_measure_a_known_shift_and_a_known_blur():
    moved = cv2.warpAffine(SOURCE, np.array([[1, 0, 0.5], [0, 1, 0]]), (320, 256), borderMode=cv2.BORDER_REFLECT)
    assert fit_optics(pair(moved).patches(EVERYWHERE)).shift == pytest.approx(0.5, abs=0.05)
    kept = np.exp(-2 * (np.pi * 0.8 / 6) ** 2)  # a Gaussian's response at a period of 6 pixels
    optics = fit_optics(pair(cv2.GaussianBlur(SOURCE, (0, 0), 0.8)).patches(EVERYWHERE))
    assert optics.detail_lost == pytest.approx(1 - kept, abs=0.05)


def test_added_grain_is_the_standard_deviation_of_the_noise():
    noisy = to_bytes(SOURCE + np.random.default_rng(0).normal(0, 10, SOURCE.shape))
    assert added_grain(pair(noisy).patches(EVERYWHERE)) == pytest.approx(10, abs=0.5)


def test_grain_dropped_by_a_codec_is_no_blur():
    grainy = to_bytes(128 + np.random.default_rng(0).normal(0, 4, (256, 320, 1)).repeat(3, axis=2))
    assert check(grainy, encoded(edited(grainy), "WEBP", 60)).status == "PASS"


def test_cells_and_scores_do_not_depend_on_the_tiling(monkeypatch):
    both = pair(drifted(SOURCE))
    whole = map_change([both], EVERYWHERE)
    monkeypatch.setattr(planes, "_TILE", 60)
    np.testing.assert_allclose(map_change([both], EVERYWHERE).scores, whole.scores, atol=0.1)


def test_one_changed_digit_is_found_and_so_is_a_page_of_them():
    digits = np.random.default_rng(0).integers(10, size=(9, 40))
    one = digits.copy()
    digits[4, 0], one[4, 0] = 3, 8
    same, single, every = (
        check(page(digits), encoded(edited(page(shown)), "JPEG", 60)) for shown in (digits, one, (digits + 1) % 10)
    )
    assert same.status == "PASS"
    assert [near(change.bbox, (10, 192, 19, 203)) for change in single.local_changes] == [True]
    assert codes(every) == ["LOCAL_CHANGE"]


@pytest.mark.parametrize(("levels", "status"), [(2, "PASS"), (4, "REVIEW"), (40, "FAIL")])
def test_a_leak_all_round_the_mask_is_excused_only_while_faint(levels, status):
    requested = np.zeros_like(EVERYWHERE)
    requested[EDIT] = True
    assert check(SOURCE, to_bytes(edited(SOURCE) - float(levels) * grow(requested, 28)[..., None])).status == status


@pytest.mark.parametrize("halo", [18, 60])
def test_a_change_just_outside_the_halo_is_found(halo):
    box = (88 + halo, 40, 102 + halo, 54)
    (change,) = check(SOURCE, drifted(lightened(edited(SOURCE), box, -20)), halo=halo).local_changes
    assert near(change.bbox, box)


@pytest.mark.parametrize("box", [(0, 250, 320, 256), (40, 250, 60, 256), (314, 0, 320, 256)])
def test_the_sides_of_the_frame_are_guarded_like_its_middle(box):
    assert check(SOURCE, drifted(lightened(edited(SOURCE), box, -30))).status == "FAIL"


def test_a_large_faint_change_is_more_severe_than_a_bold_speck():
    speck, subject = (280, 30, 288, 38), (100, 130, 220, 230)
    result = check(SOURCE, drifted(lightened(lightened(edited(SOURCE), speck, 120), subject, 25)))
    first, second = result.local_changes
    assert near(first.bbox, subject, 12) and near(second.bbox, speck, 12)
    assert first.severity > 3 * second.severity


def test_two_bodies_that_hang_together_by_a_thread_are_two_places():
    candidate = edited(SOURCE)
    for box in ((60, 130, 130, 200), (130, 163, 190, 166), (190, 130, 260, 200)):
        candidate = lightened(candidate, box, 50)
    assert len(check(SOURCE, candidate).local_changes) == 2
