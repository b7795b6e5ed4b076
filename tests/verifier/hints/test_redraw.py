import numpy as np

from tests.verifier.hints.pictures import EDITED, MASK, SOURCE, box, compressed, hints_of, noisy, painted

DAMAGED = painted(box(20, 30, 50, 50), EDITED)


def test_one_changed_pixel_is_placed_exactly():
    hint = hints_of(painted(box(300, 7, 301, 8), EDITED))["local_redraw"]
    assert hint.evidence == {"places": 1, "left": 300, "top": 7, "right": 301, "bottom": 8}


def test_the_largest_place_comes_first():
    hint = hints_of(painted(box(250, 180, 300, 230), DAMAGED))["local_redraw"]
    assert hint.evidence == {"places": 2, "left": 250, "top": 180, "right": 300, "bottom": 230}


def test_the_fault_that_failed_the_contract_comes_first():
    assert list(hints_of(noisy(DAMAGED))) == ["regenerated", "local_redraw"]
    assert list(hints_of(noisy(DAMAGED), channel_tolerance=20)) == ["local_redraw", "regenerated"]
    drift = {"max_protected_fraction": 1, "max_local_change": 4}
    assert list(hints_of(compressed(DAMAGED), **drift)) == ["local_redraw"]


def test_a_redrawn_logo_on_a_blank_page_is_local():
    logo = box(10, 10, 100, 80)[..., None]
    page = np.where(logo, SOURCE, np.uint8(255))
    assert list(hints_of(painted(MASK, np.where(logo, SOURCE[::-1], page)), page)) == ["local_redraw"]


def test_scattered_pixels_are_no_place():
    specks = np.random.default_rng(0).random(MASK.shape) < 0.0005
    assert hints_of(painted(specks, EDITED)) == {}
