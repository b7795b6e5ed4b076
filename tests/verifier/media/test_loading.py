import io
import struct
import sys

import imagecodecs
import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageFile, ImageOps

from pixelfence.verifier import Code, Status, VerificationError, check_edit
from pixelfence.verifier.media import decode, encode_png, load_picture, read_header
from tests.pictures import STRICT, chunk, edit, oriented, png, refusal, saved, strict

RNG = np.random.default_rng(1)
RGBA = RNG.integers(1, 256, (24, 32, 4), dtype=np.uint8)
RGB = np.ascontiguousarray(RGBA[..., :3])
DEEP = RNG.integers(0, 65536, (24, 32, 4), dtype=np.uint16)
BLOCKS = np.kron(RNG.integers(0, 256, (2, 3, 1), dtype=np.uint8), np.ones((32, 32, 3), np.uint8))
OPTIONS = {"WEBP": {"lossless": True}, "JPEG": {"quality": 95}, "AVIF": {"quality": 95, "speed": 10}}


def pixels(data):
    return decode(bytes(data), "file").pixels


def distance(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(int) - second).max()


def heic(samples, mode, **options):
    file = io.BytesIO()
    pillow_heif.from_bytes(mode, samples.shape[1::-1], samples.tobytes()).save(file, quality=-1, **options)
    return file.getvalue()


@pytest.fixture(params=["by libpng", "apart"])
def inflated(request, monkeypatch):
    """Small files take the path of large ones too, in blocks small enough that they fill several."""
    if request.param == "apart":
        monkeypatch.setattr("pixelfence.verifier.media.png._INFLATED_APART", range(2**27))
        monkeypatch.setattr("pixelfence.verifier.media.png._BLOCK", 97)


def test_a_large_png_is_read_exactly_and_refused_when_damaged():
    samples = RNG.integers(0, 9, (700, 600, 3), dtype=np.uint8)
    file = png(samples)
    assert np.array_equal(pixels(file), samples)
    taller = file[:8] + chunk("IHDR", struct.pack(">IIBBBBB", 600, 701, 8, 2, 0, 0, 0)) + file[33:]
    for damaged in (file[:-5000], file[:9000] + bytes([file[9000] ^ 1]) + file[9001:], taller):
        assert refusal(pixels, damaged).code == Code.UNREADABLE_MEDIA


def test_every_pngsuite_file_matches_its_expected_decode(data, inflated):
    expected = sorted((data / "pngsuite/rgba16le").iterdir())
    assert len(expected) == 160
    for file in expected:
        picture = load_picture(data / "pngsuite/png" / f"{file.name.split('.')[0]}.png")
        found = np.full((picture.height, picture.width, 4), 65535)
        found[..., : picture.pixels.shape[2]] = picture.pixels.astype(int) * (65535 // picture.peak)
        assert np.array_equal(found.ravel(), np.fromfile(file, "<u2")), file.name


@pytest.mark.parametrize(("kind", "samples"), [("PNG", RGBA), ("TIFF", RGBA), ("WEBP", RGBA), ("BMP", RGB)])
def test_lossless_formats_are_read_exactly_whatever_their_extension(kind, samples, tmp_path):
    (tmp_path / "image.jpg").write_bytes(saved(samples, kind, **OPTIONS.get(kind, {})))
    picture = load_picture(tmp_path / "image.jpg")
    assert picture.header.format == kind
    assert np.array_equal(picture.pixels, samples)


@pytest.mark.parametrize(
    ("kind", "options"), [("JPEG", {}), ("JPEG", {"progressive": True}), ("WEBP", {}), ("AVIF", {}), ("GIF", {})]
)
def test_lossy_formats_are_read_closely(kind, options):
    assert distance(pixels(saved(BLOCKS, kind, quality=95, **options)), BLOCKS) <= 6


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA"])
@pytest.mark.parametrize("compression", ["raw", "tiff_lzw", "packbits"])
def test_a_tiff_of_any_mode_equals_its_png(mode, compression):
    image = Image.fromarray(RGB if mode == "P" else RGBA).convert(mode)
    assert np.array_equal(pixels(saved(image, "TIFF", compression=compression)), pixels(saved(image, "PNG")))


@pytest.mark.parametrize("mode", ["RGB", "L"])
@pytest.mark.parametrize(
    "options", [{}, {"progressive": True}, {"subsampling": 0}, {"subsampling": 1}, {"keep_rgb": True}], ids=str
)
def test_a_jpeg_has_the_samples_that_pillow_gives(mode, options):
    file = saved(Image.fromarray(RGB[:23, :31]).convert(mode), "JPEG", **options)
    assert np.array_equal(pixels(file), np.asarray(Image.open(io.BytesIO(file)).convert("RGB")))


def test_a_thumbnails_end_does_not_pass_for_that_of_a_jpeg_that_is_cut_short():
    file = saved(RGB, "JPEG", comment=saved(RGB, "JPEG"))
    assert refusal(pixels, file[:-200]).code == Code.UNREADABLE_MEDIA


def test_a_jpeg_compressed_tiff_is_read():
    for mode in ("RGB", "YCbCr"):
        file = saved(Image.fromarray(BLOCKS).convert(mode), "TIFF", compression="jpeg", quality=95)
        assert distance(pixels(file), BLOCKS) <= 6


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("mode", ["RGB", "L", "YCbCr"])
def test_a_jpeg_compressed_tiff_is_turned_once(mode, orientation):
    image = Image.fromarray(BLOCKS).convert(mode)
    found = pixels(oriented(image, orientation, "TIFF", compression="jpeg", quality=95))
    assert np.abs(found.astype(int) - np.asarray(image.convert("RGB"))).mean() < 3


@pytest.mark.parametrize("compression", [None, "lzw"])
def test_a_big_endian_bigtiff_is_read(compression):
    def big(samples, **options):
        return imagecodecs.tiff_encode(samples.copy(), bigtiff=True, byteorder=">", compression=compression, **options)

    assert np.array_equal(pixels(big(RGB, photometric="rgb")), RGB)
    assert np.array_equal(pixels(big(DEEP, photometric="rgb", extrasample=2)), DEEP)
    palette = np.tile(np.arange(256, dtype=np.uint16)[::-1] * 257, (3, 1))
    assert np.array_equal(pixels(big(RGB[..., 0], photometric="palette", colormap=palette))[..., 0], 255 - RGB[..., 0])
    assert refusal(pixels, big(np.stack([RGB, RGB]), photometric="rgb")).code == Code.MULTIPLE_FRAMES


def test_16_bit_tiffs_keep_their_low_bits():
    color = np.ascontiguousarray(DEEP[..., :3])
    planes = np.ascontiguousarray(np.moveaxis(color, 2, 0))
    gray = np.ascontiguousarray(DEEP[..., 0])
    assert np.array_equal(pixels(imagecodecs.tiff_encode(color, photometric="rgb")), color)
    assert np.array_equal(pixels(imagecodecs.tiff_encode(planes, photometric="rgb", planarconfig="separate")), color)
    assert np.array_equal(pixels(imagecodecs.tiff_encode(DEEP, photometric="rgb", extrasample=2)), DEEP)
    assert np.array_equal(pixels(imagecodecs.tiff_encode(gray, photometric=0))[..., 0], 65535 - gray)


def test_a_premultiplied_tiff_renders_as_stored():
    stored = RGBA.copy()
    stored[..., :3] = RGBA[..., :3].astype(int) * RGBA[..., 3:] // 255
    picture = decode(bytes(imagecodecs.tiff_encode(stored, photometric="rgb", extrasample=1)), "file")
    assert np.array_equal(picture.over((0, 0, 0)), stored[..., :3])


def test_a_float_tiff_is_refused_rather_than_rounded():
    error = refusal(pixels, imagecodecs.tiff_encode(RNG.random((8, 8), np.float32)))
    assert (error.code, "32-bit" in error.message) == (Code.UNREADABLE_MEDIA, True)


@pytest.mark.parametrize("depth", [10, 12])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_deep_avif_keeps_every_bit(depth, channels):
    samples = np.ascontiguousarray(DEEP[..., :channels] >> (16 - depth)).squeeze()
    picture = decode(bytes(imagecodecs.avif_encode(samples, level=100, speed=10, bitspersample=depth)), "file")
    assert picture.header.depth == depth
    assert np.array_equal(picture.pixels[..., :channels].squeeze(), np.rint(samples / (2**depth - 1) * 65535))


def test_10_bit_heic_spans_the_whole_range_so_full_alpha_is_opaque():
    picture = decode(heic(np.full((64, 64, 4), 65535, np.uint16), "RGBA;16"), "file")
    assert (picture.header.depth, picture.has_transparency) == (10, False)
    assert picture.pixels.min() > 65400


def test_heic_is_turned_upright_once():
    exif = Image.Exif()
    exif[0x0112] = 6
    stored = np.ascontiguousarray(np.rot90(BLOCKS))
    assert distance(pixels(heic(stored, "RGB", exif=exif.tobytes())), BLOCKS) <= 3


def test_heic_without_its_extra_says_how_to_install_it(monkeypatch):
    file = heic(BLOCKS, "RGB")
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    error = refusal(pixels, file)
    assert (error.code, ".[heic]" in error.message) == (Code.MISSING_EXTRA, True)


@pytest.mark.parametrize(
    ("name", "kind", "size", "depth", "color"),
    [
        ("display_p3.jpg", "JPEG", (384, 512), 8, 'ICC profile "Display P3"'),
        ("cmyk_no_profile.jpg", "JPEG", (510, 532), 8, "CMYK"),
        ("srgb_icc_exif.png", "PNG", (403, 302), 8, 'ICC profile "sRGB IEC61966-2.1"'),
        ("srgb_icc_exif.avif", "AVIF", (403, 302), 8, 'ICC profile "sRGB IEC61966-2.1"'),
        ("p3_pq_10bit.avif", "AVIF", (1024, 428), 10, "cICP 12/16 (HDR, PQ)"),
    ],
)
def test_real_files_are_read_as_one_picture(data, name, kind, size, depth, color):
    picture = load_picture(data / "colour" / name)
    header = picture.header
    assert (header.format, picture.size, header.depth, str(header.color)) == (kind, size, depth, color)


def test_a_phone_heic_has_its_upright_size_and_profile(data):
    header = read_header((data / "colour/display_p3.heic").read_bytes(), "file")
    assert (header.size, header.frames, str(header.color)) == ((3024, 4032), 1, 'ICC profile "Display P3"')


def test_a_cmyk_jpeg_looks_as_it_does_in_pillow(data):
    file = data / "colour/cmyk_no_profile.jpg"
    assert distance(load_picture(file).pixels, np.asarray(Image.open(file).convert("RGB"))) <= 1


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "TIFF", "AVIF"])
def test_orientation_is_applied_once(kind, orientation):
    file = oriented(BLOCKS, orientation, kind, **OPTIONS.get(kind, {}))
    loaded = Image.open(io.BytesIO(file))
    loaded.load()
    assert read_header(file, "file").size == (96, 64)
    for image in (file, Image.open(io.BytesIO(file)), loaded, ImageOps.exif_transpose(loaded)):
        assert distance(load_picture(image).pixels, BLOCKS) <= 6


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_palette_tiff_is_turned_upright_too(orientation):
    assert np.array_equal(pixels(oriented(Image.fromarray(BLOCKS).quantize(), orientation, "TIFF")), BLOCKS)


def test_camera_files_in_eight_orientations_show_one_scene(data):
    scenes = [load_picture(file).pixels[::8, ::8].astype(int) for file in sorted((data / "exif").glob("*.jpg"))]
    assert len(scenes) == 8
    assert all(np.median(np.abs(scene - scenes[0])) < 4 for scene in scenes)


@pytest.mark.parametrize("kind", ["PNG", "GIF", "WEBP", "TIFF", "AVIF"])
def test_several_frames_are_never_judged_by_the_first(kind):
    file = saved(RGB, kind, save_all=True, append_images=[Image.fromarray(255 - RGB)])
    for image in (file, Image.open(io.BytesIO(file))):
        assert refusal(load_picture, image).code == Code.MULTIPLE_FRAMES


def test_an_animated_png_with_one_frame_behind_a_poster_is_refused():
    file = saved(RGB, "PNG", save_all=True, default_image=True, append_images=[Image.fromarray(255 - RGB)])
    assert refusal(pixels, file).code == Code.MULTIPLE_FRAMES


def test_a_tiff_that_starts_with_a_thumbnail_is_not_judged_by_it():
    assert "thumbnail" in refusal(pixels, saved(RGB, "TIFF", tiffinfo={254: 1})).message


def test_the_pixel_limit_is_checked_from_the_header():
    def sized(width, height):
        return png(RGB)[:8] + chunk("IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)) + png(RGB)[33:]

    jpeg = bytearray(saved(RGB, "JPEG"))
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, 60_000, 60_000)
    assert refusal(pixels, sized(60_000, 60_000)).code == refusal(pixels, jpeg).code == Code.LIMIT_EXCEEDED
    assert read_header(sized(11_648, 8_736), "file").size == (11_648, 8_736)  # a 102 MP camera


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.png").open("wb") as file:
        file.truncate(3 * 2**30)
    assert refusal(load_picture, tmp_path / "huge.png").code == Code.LIMIT_EXCEEDED


@pytest.mark.parametrize("lenient_host", [False, True])
@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "TIFF", "AVIF", "GIF", "BMP"])
def test_a_truncated_file_is_an_error_and_prints_nothing(kind, lenient_host, monkeypatch, capfd):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", lenient_host)
    file = saved(RGB, kind, **OPTIONS.get(kind, {}))
    for share in (0.3, 0.6, 0.9):
        assert refusal(pixels, file[: int(len(file) * share)]).code == Code.UNREADABLE_MEDIA
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("content", "words"),
    [(b"", "is empty"), (b"<html>", "is not an image"), (b"version https://git-lfs.github.com", "git lfs pull")],
)
def test_what_is_no_image_is_named(content, words, tmp_path):
    (tmp_path / "a.png").write_bytes(content)
    assert words in refusal(load_picture, tmp_path / "a.png").message


def test_a_missing_file_and_a_folder_are_missing_artifacts(tmp_path):
    assert {refusal(load_picture, path).code for path in (tmp_path, tmp_path / "a")} == {Code.MISSING_ARTIFACT}


@pytest.mark.filterwarnings("ignore")
def test_damaged_files_raise_only_verification_errors_and_print_nothing(capfd, inflated):
    profile = imagecodecs.cms_profile("srgb")
    seeds = [oriented(RGB, 6, kind, icc_profile=profile) for kind in ("PNG", "JPEG", "WEBP", "TIFF", "AVIF")]
    seeds += [saved(RGB, "GIF"), saved(RGB, "BMP"), saved(RGB, "TIFF", compression="tiff_lzw"), heic(BLOCKS, "RGB")]
    seeds += [saved(Image.fromarray(RGB).convert("P"), "TIFF", compression="tiff_adobe_deflate")]
    seeds += [png(RGB, cICP=bytes([12, 13, 0, 1]), gAMA=b"\0\0\xb1\x8f", cHRM=bytes(range(32)), acTL=bytes(8))]
    rng, refused = np.random.default_rng(2), 0
    for seed in seeds:
        for _ in range(60):
            file = bytearray(seed)
            for at in rng.integers(0, rng.choice([64, min(len(file), 700), len(file)]), rng.integers(1, 4)):
                file[at] = rng.choice([0, 1, 255, rng.integers(256)])
            try:
                header = read_header(bytes(file), "file")
                assert str(header.color) and header.color.is_srgb in {True, False}
                if header.width * header.height < 10**6:
                    assert decode(bytes(file), "file").size == header.size
            except VerificationError:
                refused += 1
    assert 100 < refused < 600
    assert capfd.readouterr().err == ""


def test_every_form_of_input_gives_one_result(tmp_path):
    source, candidate, mask = edit()
    candidate[0, 0, 1] += 9
    expected = check_edit(source, candidate, mask, STRICT)

    def on_disk(samples):
        file = tmp_path / f"{samples.sum()}.png"
        file.write_bytes(png(samples))
        return file

    def strided(samples):
        return np.repeat(samples, 2, axis=1)[:, ::2]

    forms = (png, on_disk, lambda s: str(on_disk(s)), Image.fromarray, lambda s: Image.open(on_disk(s)))
    for form in (*forms, np.asfortranarray, strided, lambda s: s.astype(np.int64), lambda s: memoryview(png(s))):
        assert check_edit(form(source), form(candidate), form(mask), STRICT) == expected
    assert check_edit(source / 255, candidate / 255, mask > 0, STRICT).max_protected_delta == 9


def test_an_unloaded_pillow_image_keeps_its_16_bits_and_stays_usable():
    image = Image.open(io.BytesIO(png(DEEP)))
    assert np.array_equal(load_picture(image).pixels, DEEP)
    assert np.array_equal(np.asarray(image), DEEP >> 8)


def test_a_pillow_image_edited_after_opening_is_read_as_edited():
    source, _, mask = edit()
    image = Image.open(io.BytesIO(png(source)))
    image.putpixel((0, 0), (255, 255, 255))
    assert check_edit(source, image, mask, STRICT).protected_changed == 1


def test_one_pillow_image_may_be_both_source_and_candidate():
    source, _, mask = edit()
    image = Image.open(io.BytesIO(saved(source, "JPEG")))
    assert check_edit(image, image, mask, strict(min_requested_fraction=0)).status is Status.PASS


@pytest.mark.parametrize(
    "array",
    [RGB / 1.0, RGB.astype(int) - 9, np.full((4, 4), np.nan), np.zeros((3, 8, 8)), np.zeros((0, 4)), [[1]], None],
)
def test_an_array_of_unknown_meaning_is_refused(array):
    assert refusal(load_picture, array).code == Code.UNREADABLE_MEDIA


def test_the_pixel_hash_follows_pixels_and_not_files():
    opaque = np.dstack([RGB, np.full(RGB.shape[:2], 255, np.uint8)])
    same = [saved(RGB, "BMP"), encode_png(opaque), png(RGB * np.uint16(257)), oriented(RGB, 6)]
    assert len({load_picture(file).pixel_sha256 for file in same}) == 1
    others = [RGB, RGBA, RGB.reshape(32, 24, 3), RGB * np.uint16(257) - 1, Image.frombytes("CMYK", (32, 24), RGBA)]
    assert len({load_picture(image).pixel_sha256 for image in others}) == 5
