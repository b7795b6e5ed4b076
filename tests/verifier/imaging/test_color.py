import itertools
import struct

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageCms

from pixelfence.verifier import Code, Status, check_edit
from pixelfence.verifier.imaging.color import convert_pair
from pixelfence.verifier.imaging.delta import pixel_delta
from pixelfence.verifier.media import load_picture
from tests.pictures import edit, gama, iccp, png, refusal, saved, strict

P3 = bytes([12, 13, 0, 1])
RAMP = np.arange(256, dtype=np.uint8)[None]


def delta(source, candidate):
    before, after, _ = convert_pair(load_picture(source), load_picture(candidate))
    return pixel_delta(before.pixels, after.pixels)


def encoded(light):
    return np.rint(255 * np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)).astype("u1")


def printer_profile():
    """A CMYK profile in which every ink darkens the paper by a quarter of L*, and none has a hue."""
    corners = [(round(255 * (1 - sum(inks) / 4)), 128, 128) for inks in itertools.product((0, 1), repeat=4)]
    table = b"mft1" + bytes([0, 0, 0, 0, 4, 3, 2, 0]) + struct.pack(">9i", *(np.eye(3, dtype=int).ravel() << 16))
    table += bytes(range(256)) * 4 + bytes(itertools.chain(*corners)) + bytes(range(256)) * 3
    header = struct.pack(
        ">I4xI12s12x4s28x3I48x", 144 + len(table), 0x02100000, b"prtrCMYKLab ", b"acsp", 63190, 65536, 54061
    )
    return header + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table


def test_a_gamma_file_matches_a_browsers_rendering_of_it(data):
    files = data / "colour/gray_gamma16.png", data / "colour/gray_gamma16_as_srgb_by_chrome.png"
    assert pixel_delta(*(load_picture(file).pixels for file in files)).max() > 20
    # That rendering was encoded with a plain power of 2.2, which leaves sRGB's curve by up to 9 levels in shadows.
    assert (delta(*files) <= 2).mean() > 0.96
    assert delta(*files).max() <= 9
    assert delta(files[0], png(load_picture(files[1]).pixels, gAMA=gama(1 / 2.2))).mean() < 1.2


@pytest.mark.parametrize(
    ("chunks", "shown"),
    [
        ({"gAMA": gama(0.625)}, [0, 4, 21, 42, 93, 156, 215]),
        ({"cICP": bytes([1, 1, 0, 1])}, [0, 0, 2, 11, 54, 121, 197]),
    ],
)
def test_grays_come_out_as_on_a_canvas_in_chromium_156(chunks, shown):
    stored = np.array([[1, 4, 12, 24, 64, 128, 200]], np.uint8)
    assert delta(png(stored, **chunks), np.array([shown], np.uint8)).max() == 1


@pytest.mark.parametrize("name", ["adobe_rgb.jpg", "display_p3.jpg"])
def test_a_photograph_matches_pillows_conversion_of_it_inside_the_gamut(data, name):
    with Image.open(data / "colour" / name) as image:
        profile = ImageCms.ImageCmsProfile(ImageCms.core.profile_frombytes(image.info["icc_profile"]))
        shown = np.asarray(ImageCms.profileToProfile(image, profile, ImageCms.createProfile("sRGB"), 1))
    inside = ((shown > 0) & (shown < 255)).all(axis=2)
    assert inside.mean() > 0.5
    assert delta(data / "colour" / name, shown)[inside].max() <= 2


def test_a_linear_16_bit_file_is_close_to_its_srgb_export(data):
    files = data / "colour/rec2020_linear_16bit.png", data / "colour/rec2020_linear_16bit_srgb_twin.png"
    assert np.median(delta(*files)) <= 2


def test_cicp_chrm_and_icc_agree_on_one_space(data):
    colors = np.random.default_rng(0).integers(0, 256, (20, 20, 3), dtype=np.uint8)
    profile = load_picture(data / "colour/display_p3.jpg").header.color.icc
    points = struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000)
    assert delta(png(colors, cICP=P3), png(colors, iCCP=iccp(profile))).max() == 1
    assert delta(png(colors, cICP=P3), png(colors, cHRM=points)).max() <= 1
    assert delta(png(colors, cICP=P3), colors).max() > 30


@pytest.mark.parametrize(
    ("chunks", "light"),
    [
        ({"gAMA": gama(1)}, RAMP / 255),
        ({"cICP": bytes([1, 8, 0, 1])}, RAMP / 255),
        ({"cICP": bytes([9, 5, 0, 1])}, (RAMP / 255) ** 2.8),
        ({"iCCP": iccp(imagecodecs.cms_profile("gray", gamma=1.8))}, (RAMP / 255) ** 1.8),
    ],
)
def test_a_gray_ramp_follows_its_stated_curve(chunks, light):
    assert delta(png(RAMP, **chunks), encoded(light)).max() == 1


def test_limited_range_is_expanded():
    narrow, full = np.array([[16, 89, 235]], np.uint8), np.array([[0, 85, 255]], np.uint8)
    assert delta(png(narrow, cICP=bytes([1, 13, 0, 0])), full).max() <= 1


def test_inks_are_converted_by_their_profile():
    inks = Image.frombytes("CMYK", (3, 1), bytes([0, 0, 0, 0, 255, 0, 0, 0, 0, 255, 0, 255]))
    light = ((np.array([[100, 75, 50]]) + 16) / 116) ** 3
    assert delta(saved(inks, "TIFF", icc_profile=printer_profile()), encoded(light)).max() <= 2


def test_a_difference_outside_the_srgb_gamut_is_not_clipped_away():
    vivid, red = np.array([[[255, 0, 0]]], np.uint8), np.array([[[240, 20, 10]]], np.uint8)  # both clip to sRGB's red
    assert delta(png(vivid, cICP=P3), vivid).item() > 40
    points = struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000)
    assert delta(png(vivid, cICP=P3), png(red, cHRM=points)).item() >= 15


def test_a_change_to_srgb_content_keeps_its_size_and_alpha_is_kept():
    source, candidate, mask = edit(4)
    source[0, 0], candidate[0, 0] = (255, 0, 0, 255), (255, 20, 0, 255)
    source[7, 7, 3] = candidate[7, 7, 3] = 40
    linear = np.where(source <= 10, source / 255 / 12.92, ((source / 255 + 0.055) / 1.055) ** 2.4)
    linear[..., 3] = source[..., 3] / 255
    file = png(np.rint(linear * 65535).astype(np.uint16), gAMA=gama(1))
    result = check_edit(file, candidate, mask, strict(color="convert", channel_tolerance=1), hints=False)
    assert (result.status, result.protected_changed) == (Status.FAIL, 1)
    assert result.max_protected_delta in {20, 21}
    assert [transform.kind for transform in result.transforms] == ["color"]


def test_one_space_needs_no_conversion():
    source, candidate, mask = edit()
    result = check_edit(png(source, cICP=P3), png(candidate, cICP=P3), mask, strict(color="convert"))
    assert (result.status, result.transforms) == (Status.PASS, ())


@pytest.mark.parametrize("color", ["match", "convert"])
def test_hdr_against_sdr_is_refused(data, color):
    source, candidate, mask = edit()
    profile = load_picture(data / "colour/hlg_cicp_16bit.png").header.color.icc
    for chunks in ({"cICP": bytes([9, 16, 0, 1])}, {"iCCP": iccp(profile)}):
        error = refusal(check_edit, png(source, **chunks), candidate, mask, strict(color=color), hints=False)
        assert (error.code, "tone mapping" in error.message) == (Code.COLOR_MISMATCH, True)


@pytest.mark.parametrize(
    "chunks",
    [
        {"iCCP": iccp(b"not a profile")},
        {"iCCP": iccp(imagecodecs.cms_profile("adobergb")[:200])},
        {"iCCP": iccp(imagecodecs.cms_profile("gray", gamma=1.8))},
        {"iCCP": iccp(printer_profile())},
        {"gAMA": gama(0)},
        {"gAMA": gama(0.00001)},
        {"cHRM": bytes(32)},
        {"cHRM": struct.pack(">8I", 31270, 32900, *[30000] * 6)},
        {"cICP": bytes([99, 13, 0, 1])},
    ],
)
def test_signalling_that_means_nothing_is_refused_quietly(chunks, capfd):
    source, candidate, _ = edit()
    assert refusal(delta, png(source, **chunks), candidate).code == Code.COLOR_MISMATCH
    assert capfd.readouterr().err == ""


def test_inks_without_a_profile_are_refused():
    assert "without a profile" in refusal(delta, Image.new("CMYK", (2, 2)), Image.new("RGB", (2, 2))).message
