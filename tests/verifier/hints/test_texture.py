import cv2
import numpy as np
import pytest
from PIL import Image

from pixelfence.verifier.edit.check import check_edit
from pixelfence.verifier.edit.contract import Contract
from tests.verifier.hints.pictures import (
    EDITED,
    HEIGHT,
    MASK,
    SOURCE,
    WIDTH,
    compressed,
    hints_of,
    noisy,
    painted,
    resized,
    scenery,
)


@pytest.mark.parametrize("quality", [40, 75, 92])
def test_jpeg_and_its_quality_are_read_from_the_pixels_alone(quality):
    hints = hints_of(compressed(EDITED, quality=quality))
    assert list(hints) == ["recompressed"]
    assert hints["recompressed"].evidence["quality"] == pytest.approx(quality, abs=2)


@pytest.mark.parametrize("kind", ["JPEG", "WEBP"])
def test_a_codec_that_evens_out_the_grain_of_wood_is_no_blocky_resize(kind):
    wood = noisy(SOURCE[:, :1].repeat(WIDTH, axis=1), 2)
    assert list(hints_of(compressed(painted(MASK, wood), kind, 70), wood)) == ["recompressed"]


def test_webp_is_read_from_the_pixels_alone():
    assert list(hints_of(compressed(EDITED, "WEBP"))) == ["recompressed"]


@pytest.mark.parametrize("quality", [70, 80, 90])
def test_a_jpeg_source_saved_again_is_recompressed(quality):
    source = compressed(SOURCE, quality=80)
    assert "recompressed" in hints_of(compressed(painted(MASK, source), quality=quality), source)


def test_a_jpeg_sources_own_blocks_are_not_held_against_another_fault():
    source = compressed(SOURCE, quality=70)
    assert list(hints_of(cv2.GaussianBlur(painted(MASK, source), (0, 0), 0.6), source)) == ["resampled"]


@pytest.mark.parametrize("method", ["NEAREST", "BOX", "BILINEAR", "LANCZOS"])
def test_a_round_trip_through_a_smaller_size_is_resampling(method):
    small = resized(EDITED, (216, 160), Image.Resampling[method])
    assert list(hints_of(resized(small, (WIDTH, HEIGHT), Image.Resampling[method]))) == ["resampled"]


@pytest.mark.parametrize(
    "candidate", [noisy(EDITED), noisy(cv2.GaussianBlur(EDITED, (0, 0), 1)), scenery(7)], ids=["noise", "soft", "other"]
)
def test_detail_that_no_filter_explains_is_regenerated(candidate):
    assert list(hints_of(candidate)) == ["regenerated"]


def causes(source, candidate, mask, contract):
    return [hint.cause for hint in check_edit(source, candidate, mask, Contract.from_file(contract)).hints]


@pytest.mark.parametrize("contract", ["exact", "drift"])
@pytest.mark.parametrize("zoom", [1, 0.99])
def test_a_frame_that_was_redrawn_slightly_warped_is_regenerated_first(contract, zoom):
    y, x = np.indices((HEIGHT, WIDTH), np.float32)
    warped = cv2.remap(EDITED, x * zoom + np.sin(y / 50), y * zoom + np.sin(x / 60), cv2.INTER_CUBIC)
    assert causes(SOURCE, noisy(warped), MASK, contract)[0] == "regenerated"


@pytest.mark.parametrize("contract", ["exact", "drift", "instruction"])
@pytest.mark.parametrize("mask", [MASK, None], ids=["mask", "no mask"])
def test_another_picture_is_regenerated_even_if_a_flattening_tone_would_fit_it(contract, mask):
    assert causes(SOURCE, scenery(7) // 4, mask, contract) == ["regenerated"]


def test_a_black_frame_is_a_change_of_color_and_no_missing_edit():
    assert list(hints_of(SOURCE * 0)) == ["color_shift"]


def test_without_a_mask_a_fault_of_the_whole_frame_is_named():
    assert causes(SOURCE, compressed(EDITED), None, "exact")[0] == "recompressed"


def test_drift_that_was_then_saved_as_jpeg_is_both():
    assert list(hints_of(compressed(noisy(EDITED, 6), quality=90))) == ["regenerated", "recompressed"]


@pytest.mark.parametrize(("folder", "zoom"), [("city.png", 0.75), ("dog.png", 0.75), ("earth_night.jpg", 2)])
def test_a_lossless_resize_by_a_simple_ratio_is_no_codec(data, folder, zoom):
    source = np.asarray(Image.open(data / "photos" / folder).convert("RGB").crop((0, 0, 512, 512)))
    mask = np.pad(np.ones((64, 64), bool), 224)
    other = resized(source ^ mask[..., None] * np.uint8(128), (int(512 * zoom),) * 2, int(zoom < 1))
    assert list(hints_of(other, source, mask)) == ["resize"]
    assert "recompressed" not in hints_of(resized(other, (512, 512)), source, mask)
