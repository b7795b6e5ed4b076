import numpy as np
import pytest

from pixelfence.verifier.media import encode_png
from tests.verifier.oracles.scenes import SIDE, blurred, broken, disc, judge, paste, plain, real_edit, texture

GROUND = texture(1)
SOURCE = paste(GROUND, texture(2, (200, 60, 50), 30), disc())
REMOVED = paste(SOURCE, texture(3), disc())


def run(candidate, source=SOURCE, **settings):
    files = {"object_mask": encode_png(disc())}
    return judge("object_removal", source, candidate, disc(60), files=files, object_mask="object.png", **settings)


def test_new_content_in_the_objects_place_passes():
    assert run(REMOVED).status == "PASS"


def test_what_remains_is_measured_and_located():
    result = run(paste(REMOVED, SOURCE, np.indices((SIDE, SIDE))[1] < SIDE // 2))
    assert (result.status, result.measures[0].value) == ("FAIL", pytest.approx(0.5, abs=0.1))
    assert result.boxes[0].bbox == pytest.approx((41, 41, 80, 120), abs=5)


@pytest.mark.parametrize("kept", [SOURCE, SOURCE * 0.5, 255 - SOURCE], ids=["no-op", "darkened", "inverted"])
def test_the_object_in_any_tone_remains(kept):
    assert "max_remaining_fraction" in broken(run(paste(SOURCE, kept, disc())))


def test_one_of_two_objects_that_was_only_mirrored_is_still_there():
    other = paste(texture(4), texture(5, (40, 60, 200), 30), disc())
    source, area = np.hstack([SOURCE, other]), np.hstack([disc(50), disc(50)])
    mirrored = np.hstack([REMOVED, paste(other, other[:, ::-1], disc(50))])
    assert "still there, mirrored" in judge("object_removal", source, mirrored, area).message


def test_a_faded_object_never_passes():
    assert run(paste(SOURCE, 0.3 * SOURCE + 0.7 * REMOVED, disc())).status != "PASS"
    flat_object = paste(GROUND, (250, 20, 20), disc())
    assert "outline" in run(paste(GROUND, 0.3 * flat_object + 0.7 * GROUND, disc()), flat_object, fill="any").message


@pytest.mark.parametrize("radius", [40, 60], ids=["the object", "the whole loose mask"])
def test_a_flat_fill_fails_unless_any_fill_is_allowed(radius):
    candidate = paste(SOURCE, (110, 130, 90), disc(radius))
    assert broken(run(candidate)) == {"max_flat_fraction"}
    assert run(candidate, fill="any").status == "PASS"


def test_on_a_plain_wall_only_the_walls_colour_is_content():
    source = paste(plain(240), (30, 60, 200), disc())
    assert run(plain(240), source).status == "PASS"
    assert "max_remaining_fraction" in broken(run(source, source))
    assert "max_flat_fraction" in broken(run(paste(source, 0, disc()), source))
    assert "plainly blurred" in run(paste(source, blurred(source, 12), disc(60)), source).message


def test_erasing_to_transparency_is_no_content():
    assert "transparency" in run(np.dstack([REMOVED, ~disc() * np.uint8(255)])).message


def test_an_object_that_cannot_be_seen_goes_to_review():
    assert run(plain(240), plain(240)).status == "REVIEW"


def test_an_object_mask_drawn_on_a_preview_needs_a_fit():
    settings = {"object_mask": "small.png", "files": {"object_mask": encode_png(disc()[::2, ::2])}}
    assert "fit: scale" in judge("object_removal", SOURCE, REMOVED, **settings).message
    assert judge("object_removal", SOURCE, REMOVED, fit="scale", **settings).status == "PASS"


@pytest.mark.parametrize("move", [lambda a: a[:, ::-1], lambda a: np.roll(a, 12, axis=1)], ids=["mirrored", "moved"])
def test_the_same_object_elsewhere_is_not_gone(move):
    candidate = paste(texture(3), move(SOURCE), move(disc()))
    for result in (run(candidate), judge("object_removal", SOURCE, candidate, disc(60))):
        assert (result.status, "the object is still there" in result.message) == ("FAIL", True)


def test_one_of_two_equal_objects_may_go():
    twin = np.roll(disc(15), 45, axis=1)
    left = paste(GROUND, np.roll(SOURCE, 45, axis=1), twin)
    assert judge("object_removal", paste(left, SOURCE, disc(15)), left, disc(18)).status == "PASS"


def test_without_an_object_mask_the_background_inside_a_loose_mask_may_stay():
    def status(candidate):
        return judge("object_removal", SOURCE, candidate, disc(60)).status

    assert [status(GROUND), status(SOURCE)] == ["PASS", "FAIL"]
    assert status(paste(GROUND, SOURCE, np.indices((SIDE, SIDE))[0] < 60)) == "FAIL"


def test_it_needs_to_know_where_the_object_is():
    assert judge("object_removal", SOURCE, REMOVED).status == "ERROR"
    assert "not supplied" in judge("object_removal", SOURCE, REMOVED, object_mask="object.png").message


@pytest.mark.parametrize("folder", ["lama_rocket", "lama_street", "imagen2_volleyball"])
def test_real_removals_pass_and_a_blur_in_their_place_fails(data, folder):
    source, candidate, mask = real_edit(data, folder)
    assert judge("object_removal", source, candidate, mask).status == "PASS"
    smeared = paste(source.rgb8(), blurred(source.rgb8(), 8), mask.requested)
    assert judge("object_removal", source, smeared, mask).status == "FAIL"


def test_a_stump_in_colours_that_the_surroundings_have_too_does_not_pass():
    rows = np.indices((SIDE, SIDE))[0]
    ground = paste(GROUND, SOURCE[70:86, 70:86].mean(axis=(0, 1)), rows > 145)
    source = paste(ground, SOURCE, disc())
    assert judge("object_removal", source, ground, disc(60)).status == "PASS"
    assert judge("object_removal", source, paste(ground, source, rows < 62), disc(60)).status != "PASS"
