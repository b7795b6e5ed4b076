import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

from pixelfence.verifier import Code, Status, check_edit
from pixelfence.verifier.imaging.masks import convert_mask
from pixelfence.verifier.imaging.shapes import fill_shapes
from pixelfence.verifier.media import load_picture
from tests.pictures import STRICT, edit, oriented, png, refusal, saved
from tests.support import DATA

# One pixel near each corner, each at its own distance, so that no flip or turn maps the set onto itself.
CORNERS = np.zeros((10, 16), bool)
CORNERS[[0, 1, 7, 9], [1, 13, 0, 11]] = True
WHITE = CORNERS * np.uint8(255)
NOISE = np.random.default_rng(0).integers(0, 256, (10, 16, 3), dtype=np.uint8)
DRAWN = {
    "white": WHITE,
    "black": 255 - WHITE,
    "transparent": np.dstack([NOISE, 255 - WHITE]),
    "opaque": np.dstack([NOISE, WHITE]),
    "nonzero": CORNERS.astype(np.uint8),
}


def converted(image, size=None, **options):
    picture = load_picture(image, "mask")
    return convert_mask(picture, size or picture.size, **options)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("convention", DRAWN)
def test_corner_pixels_land_in_place_under_every_convention_and_orientation(convention, orientation):
    mask = converted(oriented(DRAWN[convention], orientation), (16, 10), convention=convention)
    assert np.array_equal(mask.requested, CORNERS)


@pytest.mark.parametrize("mode", ["1", "P", "L", "RGB", "RGBA", "LA"])
def test_white_is_the_default_for_any_opaque_file(mode):
    assert np.array_equal(converted(saved(Image.fromarray(WHITE).convert(mode), "PNG")).requested, CORNERS)


def test_a_jpeg_mask_is_cut_clear_of_its_ringing():
    assert np.array_equal(converted(saved(WHITE, "JPEG", quality=85)).requested, CORNERS)


def test_the_cut_is_at_128_at_either_depth():
    ramp = np.array([[0, 127, 128, 255]], np.uint8)
    upper = [[False, False, True, True]]
    assert converted(ramp).requested.tolist() == converted(png(ramp * np.uint16(257))).requested.tolist() == upper
    assert (~converted(ramp, convention="black").requested).tolist() == upper
    assert (~converted(np.dstack([ramp, ramp]), convention="transparent").requested).tolist() == upper


def test_a_coloured_mask_is_read_by_its_luma():
    assert np.array_equal(converted(NOISE).levels, np.asarray(Image.fromarray(NOISE).convert("L")))


@pytest.mark.parametrize(
    "file",
    [
        png(DRAWN["transparent"]),
        png(WHITE, tRNS=b"\0\xff"),
        png(WHITE * np.uint16(257), tRNS=b"\xff\xff"),
        saved(Image.fromarray(WHITE).convert("P"), "PNG", transparency=255),
        saved(Image.fromarray(WHITE).convert("1"), "PNG", transparency=1),
    ],
    ids=["alpha", "gray key", "16-bit key", "palette", "1-bit key"],
)
def test_transparency_of_any_kind_needs_a_stated_convention(file):
    assert refusal(converted, file).code == Code.MASK_AMBIGUOUS
    assert np.array_equal(converted(file, convention="transparent").requested, CORNERS)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_mask_of_zeros_and_ones_suggests_nonzero(dtype):
    file = png(CORNERS.astype(dtype))
    error = refusal(converted, file)
    assert (error.code, "`nonzero`" in error.message) == (Code.MASK_ONE_SIDED, True)
    assert np.array_equal(converted(file, convention="nonzero").requested, CORNERS)


@pytest.mark.parametrize("level", [0, 255])
def test_a_mask_must_hold_both_classes(level):
    assert refusal(converted, np.full((4, 4), level, np.uint8)).code == Code.MASK_ONE_SIDED


def test_a_mask_that_lost_its_alpha_says_so():
    assert "no transparency" in refusal(converted, WHITE, convention="transparent").message


def test_an_unknown_convention_is_not_guessed():
    assert refusal(converted, WHITE, convention="alpha").code == Code.USAGE


@pytest.mark.parametrize(("size", "advice"), [((32, 20), "fit: scale"), ((10, 16), "EXIF"), ((32, 9), "letterbox")])
def test_a_mask_of_another_size_is_refused_with_the_likely_cause(size, advice):
    error = refusal(converted, WHITE, size)
    assert (error.code, advice in error.message) == (Code.MASK_MISMATCH, True)


def test_scale_enlarges_each_preview_pixel():
    mask = converted(WHITE, (48, 30), fit="scale")
    assert np.array_equal(mask.requested, np.kron(CORNERS, np.ones((3, 3), bool)))
    assert mask.levels.flags.c_contiguous


@pytest.mark.parametrize("turned", [False, True])
def test_letterbox_drops_the_padding(turned):
    preview, expected = np.pad(WHITE, ((3, 3), (0, 0))), np.kron(CORNERS, np.ones((2, 2), bool))
    preview, expected = (preview.T, expected.T) if turned else (preview, expected)
    assert np.array_equal(converted(preview, expected.shape[::-1], fit="letterbox").requested, expected)


def test_a_fit_is_stated_in_the_result():
    source, candidate, mask = edit()
    result = check_edit(source, candidate, np.kron(mask, np.ones((2, 2), np.uint8)), STRICT, mask_fit="scale")
    assert (result.status, [transform.kind for transform in result.transforms]) == (Status.PASS, ["mask_fit"])


def test_a_box_and_the_polygon_of_its_corners_agree():
    options = {"size": (12, 8), "name": "mask", "code": Code.INVALID_SUITE}
    box = fill_shapes([(3, 2, 7, 6)], [], **options)
    assert np.array_equal(box, edit()[2] > 0)
    assert np.array_equal(fill_shapes([], [((3, 2), (7, 2), (7, 6), (3, 6))], **options), box)
    assert "outside the 12x8 source" in refusal(fill_shapes, [(3, 2, 13, 6)], [], **options).message


def test_a_polygon_holds_the_pixels_whose_centres_it_holds():
    triangle = fill_shapes([], [((0, 0), (8.2, 0), (0, 8.2))], (12, 10), name="mask", code=Code.INVALID_SUITE)
    y, x = np.mgrid[:10, :12]
    assert np.array_equal(triangle, x + y + 1 < 8.2)


@pytest.mark.parametrize("convention", [None, "black", "nonzero"])
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_a_photograph_is_no_mask_even_with_a_mark_on_it(mode, convention):
    photograph = Image.open(DATA / "photos/dog.png").convert(mode)
    photograph.paste("white", (100, 100, 300, 300))
    error = refusal(converted, np.asarray(photograph), convention=convention)
    assert (error.code, "photograph" in error.message) == (Code.MASK_AMBIGUOUS, True)


def test_a_photograph_may_carry_a_mask_as_its_alpha_or_as_a_cut_out():
    photograph, marked = np.asarray(Image.open(DATA / "photos/dog.png")) | 1, np.zeros((576, 576, 1), np.uint8)
    marked[100:500, 100:500] = 255
    for file, convention in ((np.dstack([photograph, marked]), "opaque"), (photograph & marked, "nonzero")):
        assert np.array_equal(converted(file, convention=convention).requested, marked[..., 0] > 0)


@pytest.mark.parametrize("quality", [30, 95])
@pytest.mark.parametrize("blur", [0, 3, 20])
@pytest.mark.parametrize("color", [(255, 255, 255), (0, 255, 255)])
def test_a_soft_compressed_or_coloured_mask_is_no_photograph(color, blur, quality):
    drawn = Image.new("RGB", (300, 200))
    ImageDraw.Draw(drawn).line([(20, 20), (280, 60), (30, 120), (250, 190)], color, 40)
    assert converted(saved(drawn.filter(ImageFilter.GaussianBlur(blur)), "JPEG", quality=quality)).requested[40, 150]
