"""Colour, saturation, detail and compression, as the `drift` contract holds a photograph to them."""

import io

import cv2
import numpy as np
import pytest
from PIL import Image

from benchmarks.drift.channels import encoded, resized, to_bytes
from benchmarks.drift.damage import faded
from pixelfence.verifier import check_edit
from tests.pictures import codes
from tests.verifier.change.scenery import DRIFT, EDIT, check, edited, measure, scene

RULES = ("max_color_change", "max_saturation_change", "min_detail_kept", "max_compression_damage")


@pytest.fixture(scope="module")
def photo(data):
    return np.array(Image.open(data / "photos/colorado_sign.jpg").reduce(6))


def broken(result):
    return [rule for rule in RULES if not measure(result, rule).held]


def test_an_untouched_frame_records_every_measure():
    result = check(scene(), edited(scene()))
    assert (result.status, [measure(result, rule).value for rule in RULES]) == ("PASS", [0, 0, 1, 0])


@pytest.mark.parametrize(
    ("damage", "rules"),
    [
        (lambda rgb: encoded(rgb, "JPEG", 60), []),
        (lambda rgb: encoded(rgb, "WEBP", 60), []),
        (lambda rgb: resized(rgb, 2), []),
        (lambda rgb: faded(rgb, 0.95), []),
        (lambda rgb: to_bytes(rgb + 14.0), ["max_color_change"]),
        (lambda rgb: cv2.GaussianBlur(rgb, (0, 0), 1.5), ["min_detail_kept"]),
        (lambda rgb: encoded(rgb, "JPEG", 25), ["max_compression_damage"]),
        (lambda rgb: np.rot90(encoded(np.rot90(rgb), "JPEG", 25), -1).copy(), ["max_compression_damage"]),
        (lambda rgb: rgb // 16 * 16 + 8, ["max_compression_damage"]),
    ],
    ids=["JPEG 60", "WebP 60", "half", "5% faded", "lighter", "blurred", "JPEG 25", "JPEG 25 turned", "posterized"],
)
def test_each_kind_of_damage_breaks_its_own_rule_alone(photo, damage, rules):
    assert broken(check(photo, damage(edited(photo)))) == rules


def test_colour_change_is_the_difference_of_a_uniform_cast():
    gray = np.full((256, 320, 3), 119, np.uint8)  # L* is 50.03, where a step of L* counts in full; 124 is 52.01
    assert measure(check(gray, edited(gray + np.uint8(5))), "max_color_change").value == pytest.approx(1.98, abs=0.1)


def test_a_faded_product_on_a_white_backdrop_has_lost_saturation():
    source = np.full((256, 320, 3), 250, np.uint8)
    source[128:224, 160:272] = (200, 120, 60)
    result = check(source, edited(faded(source, 0.8)))
    assert measure(result, "max_saturation_change").value == pytest.approx(0.2, abs=0.03)
    assert "COLOR_CHANGED" in codes(result)


def test_detail_kept_follows_a_known_loss_of_contrast():
    stripes = np.broadcast_to(np.sin(np.arange(320) * 2 * np.pi / 5)[:, None], (256, 320, 3))
    result = check(to_bytes(128 + 40 * stripes), edited(to_bytes(128 + 20 * stripes)))
    assert measure(result, "min_detail_kept").value == pytest.approx(0.5, abs=0.02)
    assert "DETAIL_LOST" in codes(result)


def test_blocks_that_the_source_had_already_are_no_damage(photo):
    source = encoded(photo, "JPEG", 20)
    assert broken(check(source, edited(source))) == broken(check(source, edited(photo))) == []


def test_each_measure_has_its_own_gate(photo):
    gates = {"max_compression_damage": "review", "max_local_change": "report"}
    assert check(photo, encoded(edited(photo), "JPEG", 25), gates=gates).status == "REVIEW"


@pytest.mark.parametrize("color", ["ignore", "convert"])
@pytest.mark.parametrize(("saturation", "shows"), [(1, True), (0, False)], ids=["vivid", "gray"])
def test_a_dropped_profile_counts_where_it_shows(data, color, saturation, shows):
    source, file, mask = faded(scene(), saturation), io.BytesIO(), np.zeros((256, 320), np.uint8)
    profile = Image.open(data / "colour/adobe_rgb.jpg").info["icc_profile"]
    Image.fromarray(source).save(file, "PNG", icc_profile=profile)
    mask[EDIT] = 255
    result = check_edit(file.getvalue(), edited(source), mask, DRIFT.with_values({"color": color}), hints=False)
    assert ("COLOR_CHANGED" in codes(result)) == shows
