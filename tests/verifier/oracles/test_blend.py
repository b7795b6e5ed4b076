import cv2
import numpy as np
import pytest
from PIL import Image

from pixelfence.verifier.imaging.filters import luma, resized
from tests.verifier.oracles.scenes import SIDE, blurred, broken, disc, judge, paste, plain, real_edit, texture

GROUND = texture(1, (170, 150, 110), 6)
SOURCE = paste(GROUND, texture(2, (200, 60, 50), 40), disc())
FILL = texture(3, (170, 150, 110), 6)


def run(fill, source=SOURCE, area=None, **settings):
    area = disc(50) if area is None else area
    return judge("blend", source, paste(source, fill, area), area, **settings)


def test_content_in_the_tone_of_its_surroundings_passes():
    assert run(FILL).status == "PASS"
    assert run(paste(FILL, texture(4, (20, 40, 220)), disc(35))).status == "PASS"


@pytest.mark.parametrize("radius", [40, 50], ids=["tight mask", "loose mask"])
@pytest.mark.parametrize(("change", "word"), [(-12.0, "darker"), (12.0, "lighter")])
def test_a_step_in_brightness_is_measured(radius, change, word):
    result = run(FILL + change, area=disc(radius))
    step = next(measure for measure in result.measures if not measure.held)
    assert (step.rule, step.value, word in result.message) == ("max_brightness_step", pytest.approx(12, abs=2), True)


def test_a_feathered_edge_does_not_hide_a_darker_patch():
    weight = blurred(disc(60).astype(np.float32), 3)[..., None]
    candidate = paste(GROUND, GROUND - 15 * weight, disc(80))
    assert broken(judge("blend", SOURCE, candidate, disc(60))) == {"max_brightness_step"}


def test_a_faint_step_on_an_even_surface_goes_to_review():
    smooth = blurred(GROUND, 2)
    assert run(smooth - 5.0, paste(smooth, SOURCE, disc())).status == "REVIEW"


@pytest.mark.parametrize("change", [(-3, 0, 7), np.linspace(-26, 26, SIDE)[:, None]], ids=["a tint", "a ramp"])
def test_a_rough_surface_excuses_no_step(change):
    assert run(GROUND + np.array(change)).status == "REVIEW"


def test_steps_that_cancel_out_round_the_edge_fail():
    ramp = np.linspace(-45, 45, SIDE)[:, None]
    assert "max_brightness_step.stretch" in broken(run(FILL + ramp))


@pytest.mark.parametrize(("change", "word"), [(-15, "dark ring"), (15, "light ring")])
def test_a_ring_along_the_edge_is_measured(change, word):
    result = run(FILL + change * (disc(48) & ~disc(44))[..., None])
    (ring,) = (measure.value for measure in result.measures if measure.rule == "ring")
    assert (word in result.message, ring) == (True, pytest.approx(15, abs=4))


def test_lines_must_go_on_in_their_place_even_under_a_feather():
    lined = paste(GROUND, GROUND - 60.0, np.indices((SIDE, SIDE))[0] % 24 < 4)
    source, weight = paste(lined, SOURCE, disc(20)), blurred(disc(50).astype(np.float32), 3)[..., None]
    verdicts = [run(weight * np.roll(lined, by, 0) + (1 - weight) * lined, source, disc(55)) for by in (0, 8)]
    assert [broken(result) for result in verdicts] == [set(), {"lost_lines"}]


def test_a_short_hard_break_is_not_averaged_away():
    wedge = (abs(np.indices((SIDE, SIDE))[1] - 80) < 10) & (np.indices((SIDE, SIDE))[0] < 60)
    assert "break" in broken(run(paste(FILL, FILL - 100.0, wedge), GROUND))


def test_a_soft_or_a_grainy_patch_fails():
    assert broken(run(blurred(FILL, 3))) == {"softness"}
    assert broken(run(FILL + np.random.default_rng(0).normal(0, 9, (SIDE, SIDE, 1)))) == {"grain"}


@pytest.mark.parametrize("end", [0, 255])
def test_a_new_strip_may_not_fade_out_at_the_frames_side(end):
    columns = np.indices((SIDE, SIDE))[1]
    strip, weight = columns >= 90, ((columns[..., None] - 130) / 29).clip(0, 1)
    padded = paste(GROUND, end, strip)
    assert run(GROUND, padded, strip).status == "PASS"
    assert "fade" in broken(run(weight * end + (1 - weight) * GROUND, padded, strip))


def test_a_gray_patch_that_follows_an_outline_does_not_pass():
    assert "gray" in run(texture(5, (60, 60, 60), 30), area=disc()).message


@pytest.mark.parametrize("place", [np.s_[80:83, 5:150], np.s_[1:-1, 1:-1], np.s_[::3, ::3], np.s_[:, 3:]])
def test_a_mask_of_any_shape_gets_a_verdict(place):
    area = np.zeros((SIDE, SIDE), bool)
    area[place] = True
    assert run(np.zeros_like(FILL), GROUND, area).status in {"FAIL", "REVIEW"}


def test_lost_colour_fails():
    assert "lost colour" in run(0.5 * FILL + 0.5 * luma(FILL)[..., None]).message


@pytest.mark.parametrize("share", [0.2, 0.35, 0.6])
def test_the_share_of_the_original_that_shows_through_is_measured(share):
    result = run(share * SOURCE + (1 - share) * FILL)
    assert [m.value for m in result.measures if m.rule == "max_ghost" and not m.held] == [
        pytest.approx(share, abs=0.03)
    ]


def test_an_object_recoloured_within_its_outline_passes():
    source = paste(GROUND, texture(2, (200, 60, 50), 10), disc())
    for area in (disc(), disc(50)):
        assert run(paste(source, source[..., ::-1], disc()), source, area).status == "PASS"


@pytest.mark.parametrize("fill", [0, 255, (170, 150, 110), np.random.default_rng(0).integers(0, 256, FILL.shape)])
def test_a_blank_fill_and_noise_fail(fill):
    assert "max_blank_fraction" in broken(run(fill))


def test_on_a_plain_wall_only_the_walls_colour_is_no_blank():
    source = paste(plain(240), (30, 60, 200), disc())
    assert [run(level, source).status for level in (240, 0)] == ["PASS", "FAIL"]
    assert judge("blend", source, np.dstack([source, ~disc() * np.uint8(255)]), disc()).status == "FAIL"


def test_it_needs_a_patch_to_judge():
    assert "no mask" in judge("blend", SOURCE, FILL).message
    assert run(FILL, area=disc(3)).status == "REVIEW"


@pytest.mark.parametrize("folder", ["lama_street", "imagen2_volleyball", "sd15_kitchen"])
def test_a_real_paste_back_passes_at_any_size_and_its_ghost_fails(data, folder):
    source, candidate, mask = real_edit(data, folder)
    source, candidate = source.rgb8(), candidate.rgb8()
    pasted = paste(source, candidate, mask.requested)
    assert judge("blend", source, pasted, mask).status == "PASS"
    assert judge("blend", source, resized(resized(pasted, (352, 352)), source.shape[1::-1]), mask).findings == ()
    assert broken(run(0.35 * source + 0.65 * candidate, source, mask.requested)) >= {"max_ghost"}


def test_grain_is_seen_in_a_patch_that_ends_on_an_outline():
    ground, thing = plain(220), plain(90) + np.linspace(0, 40, SIDE).astype(np.uint8)[:, None]
    source, grain = paste(ground, (160, 160, 160), disc(60)), np.random.default_rng(0).normal(0, 5, (SIDE, SIDE, 1))
    assert "grain" not in broken(run(thing, source, disc(60)))
    assert "grain" in broken(run(thing + grain, source, disc(60)))


def test_a_new_background_may_end_on_the_subjects_outline(data):
    assert judge("blend", *real_edit(data, "brushnet_cake", "black")).findings == ()


def test_a_patch_that_is_blurred_all_over_does_not_pass(data):
    source = np.array(Image.open(data / "colour/cmyk_no_profile.jpg").convert("RGB"))
    area = cv2.circle(np.zeros(source.shape[:2], np.uint8), (150, 150), 70, 1, -1) > 0
    candidate = np.where(area[..., None], cv2.GaussianBlur(source, (0, 0), 6), source)
    assert "blurred all over" in str(judge("blend", source, candidate, area).findings)


def test_a_trait_that_is_meant_can_be_allowed_and_the_others_still_count():
    soft, grainy = blurred(FILL, 3), FILL + np.random.default_rng(0).normal(0, 9, (SIDE, SIDE, 1))
    assert "set `allow: [softness]`" in run(soft).message
    assert (run(soft, allow=["softness"]).status, broken(run(grainy, allow=["softness"]))) == ("PASS", {"grain"})
