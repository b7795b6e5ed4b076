import cv2
import numpy as np
import pytest

from benchmarks.oracles.files import exported
from pixelfence.verifier.imaging.filters import resized
from pixelfence.verifier.media import load_picture
from tests.verifier.oracles.scenes import broken, judge, plain


@pytest.fixture
def pair(data):
    """A photograph is the perfect enlargement of its own reduction."""
    photo = np.array(load_picture(data / "photos" / "guitar.png").rgb8())
    return resized(photo, (192, 192)), photo


def test_true_detail_passes_even_as_a_jpeg_or_at_an_odd_scale(pair):
    source, photo = pair
    for candidate in (photo, exported(photo), resized(photo, (500, 500))):
        assert judge("upscale", source, candidate).findings == ()


@pytest.mark.parametrize("kind", [cv2.INTER_NEAREST, cv2.INTER_LINEAR, cv2.INTER_LANCZOS4])
@pytest.mark.parametrize("grain", [0, 4])
def test_a_plain_enlargement_fails_and_grain_is_no_detail(pair, kind, grain):
    larger = cv2.resize(pair[0], (576, 576), interpolation=kind) + np.random.default_rng(0).normal(
        0, grain, (576, 576, 1)
    )
    result = judge("upscale", pair[0], larger.clip(0, 255).astype(np.uint8))
    assert (result.status, "plain enlargement" in result.message) == ("FAIL", True)


def test_an_invented_object_is_located_in_the_candidate(pair):
    source, photo = pair
    photo[300:348, 120:168] = (20, 200, 40)
    result = judge("upscale", source, photo)
    assert "max_local_change" in broken(result)
    assert result.boxes[0].bbox == pytest.approx((120, 300, 168, 348), abs=36)


def test_a_colour_shift_is_measured(pair):
    source, photo = pair
    result = judge("upscale", source, cv2.add(photo, (10, 0, 0, 0)))
    assert {m.rule: m.value for m in result.measures if not m.held}["max_color_shift"] == pytest.approx(10, abs=1.5)


@pytest.mark.parametrize("turned", [False, True])
def test_a_seam_between_tiles_is_located(pair, turned):
    source, photo = pair
    photo[:, 288:] = cv2.add(photo[:, 288:], (7, 7, 7, 0))
    result = judge("upscale", *(cv2.transpose(each) if turned else each for each in (source, photo)))
    assert "seam_step" in broken(result)
    assert next(box.bbox for box in result.boxes if box.label == "seam")[turned] == pytest.approx(288, abs=18)


def test_a_hairline_between_tiles_breaks_the_picture(pair):
    source, photo = pair
    photo[:, 288] = cv2.add(photo[:, 288], 12)
    assert "seam_break" in broken(judge("upscale", source, photo))


@pytest.mark.parametrize(
    ("size", "settings", "said"),
    [((160, 160), {}, "not enlarged"), ((320, 400), {}, "aspect ratio"), ((320, 320), {"scale": 4}, "4 times")],
)
def test_a_wrong_size_fails(size, settings, said):
    result = judge("upscale", plain(90), resized(plain(90), size), **settings)
    assert (result.status, said in result.message) == ("FAIL", True)


@pytest.mark.parametrize("size", [(160, 160), (3, 2), (60, 1)])
def test_a_source_with_no_edge_goes_to_review(size):
    source = resized(plain(90), size)
    assert judge("upscale", source, source.repeat(2, 0).repeat(2, 1)).status == "REVIEW"
