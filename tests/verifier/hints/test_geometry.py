import io

import cv2
import numpy as np
import pytest
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from tests.verifier.hints.pictures import (
    EDITED,
    HEIGHT,
    MASK,
    SOURCE,
    WIDTH,
    box,
    compressed,
    hints_of,
    painted,
    resized,
    scenery,
)


def warped(zoom, dx, dy, border=cv2.BORDER_REPLICATE):
    """Zoomed about the middle, then moved."""
    matrix = np.array([[zoom, 0, dx + (1 - zoom) * (WIDTH - 1) / 2], [0, zoom, dy + (1 - zoom) * (HEIGHT - 1) / 2]])
    return cv2.warpAffine(EDITED, matrix, (WIDTH, HEIGHT), flags=cv2.INTER_LANCZOS4, borderMode=border)


def shown(hint):
    return [hint.evidence[edge] for edge in ("left", "top", "right", "bottom")]


@pytest.mark.parametrize(
    ("dx", "dy", "border"),
    [
        (1, 0, cv2.BORDER_CONSTANT),
        (-3, 5, cv2.BORDER_REPLICATE),
        (81, -60, cv2.BORDER_WRAP),
        (0, 60, cv2.BORDER_REFLECT),
    ],
)
def test_a_shift_is_measured_exactly_whatever_fills_the_border(dx, dy, border):
    hints = hints_of(warped(1, dx, dy, border))
    assert list(hints) == ["shift"]
    assert hints["shift"].evidence == {"dx": dx, "dy": dy, "remaining_fraction": 0, "remaining_mean_delta": 0}


def test_half_a_pixel_is_a_shift_too():
    hint = hints_of(warped(1, -0.5, 0))["shift"]
    assert hint.message == "The picture moved 0.5 px left."


def test_an_edit_pasted_after_the_shift_is_not_taken_for_a_second_fault():
    assert list(hints_of(painted(MASK, np.roll(SOURCE, (4, 9), (0, 1))))) == ["shift"]


def test_what_still_differs_after_a_shift_is_named_too():
    damaged = painted(box(20, 30, 50, 50), EDITED)
    hints = hints_of(np.roll(damaged, 6, axis=1))
    assert list(hints) == ["shift", "local_redraw"]
    assert shown(hints["local_redraw"]) == [26, 30, 56, 50]
    assert hints["shift"].evidence["remaining_fraction"] > 0


@pytest.mark.parametrize("zoom", [1.02, 0.9, 1.4])
def test_a_zoom_is_measured(zoom):
    hints = hints_of(warped(zoom, 0, 0))
    assert list(hints) == ["scale"]
    assert hints["scale"].evidence["scale"] == pytest.approx(zoom, abs=0.002)


def test_a_crop_and_a_resize_to_the_same_multiple_of_8_are_told_apart():
    cropped, squeezed = hints_of(EDITED[1:241, 2:322]), hints_of(resized(EDITED, (320, 240)))
    assert (list(cropped), list(squeezed)) == (["crop"], ["resize"])
    assert shown(cropped["crop"]) == [2, 1, 322, 241]
    assert squeezed["resize"].evidence["scale_x"] == pytest.approx(320 / WIDTH, abs=1e-3)
    assert squeezed["resize"].message == "The picture was resized from 325x243 to 320x240, a multiple of 16."


def test_padding_is_a_crop_that_reaches_past_the_source():
    hint = hints_of(np.pad(EDITED, ((4, 9), (0, 11), (0, 0))))["crop"]
    assert "padded" in hint.message
    assert shown(hint) == [0, -4, WIDTH + 11, HEIGHT + 9]


def test_a_square_thumbnail_is_a_resize_and_a_crop():
    hints = hints_of(resized(EDITED[:, 41:284], (128, 128)))
    assert list(hints) == ["resize", "crop"]
    assert shown(hints["crop"]) == pytest.approx([41, 0, 284, HEIGHT], abs=1)


@pytest.mark.parametrize("size", [(WIDTH, HEIGHT), (520, 388)], ids=["the source's size", "another"])
def test_an_enlarged_crop_round_the_mask_is_named(size):
    hints = hints_of(resized(EDITED[71:168, 90:220], size))
    assert list(hints) == ["crop"]
    assert "enlarged crop" in hints["crop"].message
    assert shown(hints["crop"]) == pytest.approx([90, 71, 220, 168], abs=1)


@pytest.mark.parametrize("kind", ["JPEG", "WEBP", "PNG"])
def test_an_orientation_in_xmp_alone_is_said_to_be(kind):
    packet, chunks = '<rdf:Description tiff:Orientation="6"/>', PngInfo()
    chunks.add_itxt("XML:com.adobe.xmp", packet)
    Image.fromarray(SOURCE).save(file := io.BytesIO(), kind, xmp=packet.encode(), pnginfo=chunks, quality=95)
    hint = hints_of(np.rot90(EDITED, -1), file.getvalue())["orientation"]
    assert ("XMP alone" in hint.message, hint.evidence["xmp_orientation"]) == (True, 6)


@pytest.mark.parametrize(
    ("method", "exif"),
    [
        *(("FLIP_LEFT_RIGHT", 2), ("ROTATE_180", 3), ("FLIP_TOP_BOTTOM", 4), ("TRANSPOSE", 5)),
        *(("ROTATE_270", 6), ("TRANSVERSE", 7), ("ROTATE_90", 8)),
    ],
)
def test_each_turn_is_named_by_the_exif_orientation_that_does_it(method, exif):
    hints = hints_of(np.asarray(Image.fromarray(EDITED).transpose(Image.Transpose[method])))
    assert list(hints) == ["orientation"]
    assert hints["orientation"].evidence["exif_orientation"] == exif


def test_a_slight_tilt_has_its_angle_and_direction():
    tilted = np.asarray(Image.fromarray(EDITED).rotate(2, Image.Resampling.BICUBIC))  # Pillow turns counterclockwise
    hint = hints_of(tilted)["orientation"]
    assert hint.evidence["degrees"] == pytest.approx(-2, abs=0.05)
    assert "counterclockwise" in hint.message


def test_a_shift_is_found_under_compression():
    hints = hints_of(compressed(np.roll(EDITED, 3, axis=0), quality=60))
    assert list(hints) == ["shift", "recompressed"]
    assert (hints["shift"].evidence["dx"], hints["shift"].evidence["dy"]) == (0, 3)


def test_an_unrelated_picture_of_another_size_gets_no_hint():
    assert hints_of(scenery(7, 300, 200)) == {}
