import numpy as np
import pytest

from pixelfence.verifier.imaging.filters import luma, resized
from tests.verifier.oracles.scenes import blurred, broken, disc, judge, paste, plain, real_edit, texture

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
    (step,) = (measure for measure in result.measures if not measure.held)
    assert (step.rule, step.value, word in result.message) == ("max_brightness_step", pytest.approx(12, abs=2), True)


def test_a_feathered_edge_does_not_hide_a_darker_patch():
    weight = blurred(disc(60).astype(np.float32), 3)[..., None]
    candidate = paste(GROUND, GROUND - 15 * weight, disc(80))
    assert broken(judge("blend", SOURCE, candidate, disc(60))) == {"max_brightness_step"}


def test_a_faint_step_goes_to_review():
    assert run(GROUND - 5.0).status == "REVIEW"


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
    assert judge("blend", source, resized(resized(pasted, (352, 352)), source.shape[1::-1]), mask).status == "PASS"
    assert broken(run(0.35 * source + 0.65 * candidate, source, mask.requested)) >= {"max_ghost"}
