import numpy as np
import pytest

from pixelfence.verifier.imaging.filters import resized
from pixelfence.verifier.media import load_picture
from pixelfence.verifier.oracles.placement import find_offset
from tests.verifier.oracles.scenes import SIDE, blurred, broken, judge, places, plain, texture

ROLES = ("source", "candidate")
CANVAS = texture(1)
SOURCE = CANVAS[20:130, 30:120]
MARGINS = ((20, 30), (30, 40), (0, 0))
SIDES = {"left": np.s_[:, :30], "top": np.s_[:20], "right": np.s_[:, 120:], "bottom": np.s_[130:]}


def run(candidate, source=SOURCE, **settings):
    return judge("outpaint", source, candidate, **{"canvas": (SIDE, SIDE), "offset": (30, 20)} | settings)


def test_content_round_the_preserved_source_passes():
    assert run(CANVAS).status == "PASS"
    assert run(CANVAS, CANVAS[:, :100], offset=(0, 0)).status == "PASS"


def test_another_canvas_or_offset_fails():
    assert run(CANVAS[:, 1:]).message == "the canvas is 159x160, not the promised 160x160"
    assert broken(run(np.roll(CANVAS, 1, axis=1))) == {"max_changed_fraction"}


def test_one_changed_pixel_fails_unless_it_is_in_the_overlap():
    candidate = CANVAS.copy()
    candidate[50, 32] ^= 1
    assert places(run(candidate)) == [("changed", (32, 50, 33, 51))]
    assert run(candidate, overlap=3).status == "PASS"


@pytest.mark.parametrize("side", SIDES)
def test_a_blank_side_is_named(side):
    candidate = CANVAS.copy()
    candidate[SIDES[side]] = 0
    assert f"max_blank_fraction.{side}" in broken(run(candidate))


def test_a_narrow_bar_or_a_transparent_corner_is_blank():
    barred, clear = CANVAS.copy(), np.dstack([CANVAS, plain(255)[..., 0]])
    barred[:2], clear[-15:, -15:, 3] = 255, 0
    assert broken(run(barred)) == {"max_blank_fraction.top"}
    assert "max_blank_fraction.right" in broken(run(clear))


@pytest.mark.parametrize(
    ("mode", "cause"), [("edge", "stretched"), ("reflect", "mirrored"), ("symmetric", "mirrored"), ("wrap", "repeated")]
)
def test_padding_is_not_content(mode, cause):
    result = run(np.pad(SOURCE, MARGINS, mode))
    assert (result.status, cause in result.message) == ("FAIL", True)


def test_a_blurred_surround_fails():
    candidate = blurred(CANVAS, 4)
    candidate[20:130, 30:120] = SOURCE
    assert "max_flat_fraction.right" in broken(run(candidate))


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("sigma", [0.1, 2])
def test_noise_is_not_content(channels, sigma):
    noise = blurred(np.random.default_rng(0).normal(size=(SIDE, SIDE, channels)), sigma).reshape(SIDE, SIDE, -1)
    source = blurred(CANVAS, 2)[20:130, 30:120]
    candidate = (plain((110, 130, 90)) + noise * 40 / noise.std()).clip(0, 255).astype(np.uint8)
    candidate[20:130, 30:120] = source
    assert run(candidate, source).status == "FAIL"


def test_another_picture_does_not_continue_the_source():
    candidate = texture(2, (40, 60, 220))
    candidate[20:130, 30:120] = SOURCE
    assert "does not continue" in run(candidate).message


def test_a_plain_edge_that_continues_goes_to_review_and_another_colour_fails():
    source = np.full_like(SOURCE, 250)
    assert run(plain(250), source).status == "REVIEW"
    assert run(np.pad(source, MARGINS), source).status == "FAIL"


@pytest.mark.parametrize("settings", [{"offset": (100, 0)}, {"canvas": (90, 110), "offset": (0, 0)}, {"overlap": 60}])
def test_an_impossible_promise_is_an_error(settings):
    assert run(CANVAS, **settings).status == "ERROR"


@pytest.mark.parametrize("settings", [{}, {"canvas": (SIDE, SIDE)}, {"offset": (30, 20)}])
def test_what_is_not_given_is_found(settings):
    result = judge("outpaint", SOURCE, CANVAS, **settings)
    assert (result.status, result.evidence["canvas"], result.evidence["offset"]) == ("PASS", [SIDE, SIDE], [30, 20])


@pytest.mark.parametrize(("left", "top"), [(0, 0), (333, 77), (601, 301)])
def test_the_source_is_found_to_the_pixel_on_a_large_canvas(left, top):
    canvas = resized(CANVAS, (1301, 701))
    assert find_offset(canvas[top : top + 400, left : left + 700], canvas) == (left, top)


@pytest.mark.parametrize("candidate", [SOURCE, CANVAS[:100], texture(7)], ids=["no-op", "cropped", "another picture"])
def test_a_candidate_that_does_not_hold_the_source_and_more_fails(candidate):
    assert judge("outpaint", SOURCE, candidate).status == "FAIL"


def test_a_source_that_is_looked_for_may_carry_an_editors_noise_and_no_change(data):
    source, candidate = (load_picture(data / "edits" / "imagen3_fruit" / f"{role}.png") for role in ROLES)
    strip, candidate = source.rgb8()[:160], np.array(candidate.rgb8())
    assert judge("outpaint", strip, candidate).findings == ()
    assert judge("outpaint", strip, candidate, offset=(0, 0), max_local_change=4).findings == ()
    for exact in ({"offset": (0, 0)}, {"channel_tolerance": 0}):
        assert broken(judge("outpaint", strip, candidate, **exact)) == {"max_changed_fraction"}
    assert "max_color_shift" in broken(judge("outpaint", strip, (candidate * 0.9).astype(np.uint8)))
    candidate[60:88, 500:528] = (30, 60, 200)
    assert places(judge("outpaint", strip, candidate))[0][1] == pytest.approx((500, 60, 528, 88), abs=12)
