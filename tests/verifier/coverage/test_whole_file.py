import base64
import io
import random
import struct
from fractions import Fraction

import av
import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageOps, PngImagePlugin, TiffImagePlugin

from pixelfence.verifier import CoverageContract, VerificationError, check_coverage
from pixelfence.verifier.coverage.whole_file.heif import _Items
from pixelfence.verifier.media.containers import iso_boxes
from tests.footage import blurred, box_on, codes, row, rows, scene, texture, treated, write_video

BOX = box_on(1)
BARE, HIDDEN = Image.fromarray(scene()[0]), Image.fromarray(treated(scene()[0], BOX))
NOISE = random.Random(0).randbytes(4000)


def saved(image, format="JPEG", **options):
    image.save(buffer := io.BytesIO(), format, **{"quality": 92} | options)
    return buffer.getvalue()


def small(image):
    return image.resize((96, 64), Image.Resampling.BOX)


def exif(thumbnail):
    """An empty first directory, and a second one that points at the thumbnail."""
    data = saved(thumbnail)
    tags = struct.pack("<H" + "HHII" * 2 + "I", 2, 513, 4, 1, 44, 514, 4, 1, len(data), 0)
    return b"Exif\0\0II*\0" + struct.pack("<IHI", 8, 0, 14) + tags + data


def in_text_chunk(picture):
    (info := PngImagePlugin.PngInfo()).add_text("Raw profile type exif", f"\nexif\n1\n{exif(picture).hex()}", zip=True)
    return saved(HIDDEN, "PNG", pnginfo=info)


def preview_page(picture):
    with TiffImagePlugin.AppendingTiffWriter(buffer := io.BytesIO(), True) as pages:
        for page, kind in ((HIDDEN, 0), (small(picture), 1)):
            page.save(pages, "TIFF", tiffinfo={254: kind})
            pages.newFrame()
        return buffer.getvalue()


def heic(picture):
    """The thumbnail's item is pointed at that of another file, which is how an editor leaves a stale one."""
    files = []
    for image in (HIDDEN, picture):
        (file := pillow_heif.from_pillow(image)).info["thumbnails"] = [96]
        file.save(buffer := io.BytesIO(), quality=90)
        data = buffer.getvalue()
        items = next(_Items(data, *rest) for kind, *rest in iso_boxes(data, 0, len(data)) if kind == b"meta")
        files.append((data, items.extents[max(items.extents)][0]))
    (data, (start, end)), (other, extent) = files
    thumbnail, size = other[slice(*extent)], data.index(b"mdat") - 4
    data = data[:start].replace((end - start).to_bytes(4), len(thumbnail).to_bytes(4), 1) + thumbnail
    return data[:size] + (len(data) - size).to_bytes(4) + data[size + 4 :]


def motion_photo(picture):
    frames = [np.roll(picture, step, axis=0) for step in range(-2, 3)]
    return saved(HIDDEN) + b"MotionPhoto_Data" + write_video(io.BytesIO(), frames, format="mp4").getvalue()


CARRIERS = {
    "thumbnail": lambda picture: saved(HIDDEN, exif=exif(small(picture))),
    "turned thumbnail": lambda picture: saved(HIDDEN, exif=exif(small(picture).rotate(90, expand=True))),
    "thumbnail with bars": lambda picture: saved(HIDDEN, exif=exif(ImageOps.pad(picture, (96, 96)))),
    "cropped thumbnail": lambda picture: saved(HIDDEN, exif=exif(picture.crop((0, 10, 110, 120)))),
    "png": lambda picture: saved(HIDDEN, "PNG", exif=exif(small(picture))),
    "webp": lambda picture: saved(HIDDEN, "WEBP", exif=exif(small(picture))),
    "avif": lambda picture: saved(HIDDEN, "AVIF", speed=10, exif=exif(small(picture))),
    "text chunk": in_text_chunk,
    "xmp": lambda picture: saved(HIDDEN, xmp=b'<x GImage:Data="%s"/>' % base64.b64encode(saved(picture))),
    "mpo": lambda picture: saved(HIDDEN, "MPO", save_all=True, append_images=[picture]),
    "gain map": lambda picture: saved(HIDDEN) + saved(ImageOps.invert(small(picture).convert("L")), xmp=b"hdrgm:"),
    "motion photo": motion_photo,
    "after a gif": lambda picture: saved(HIDDEN, "GIF") + saved(picture, "PNG"),
    "default image": lambda picture: saved(picture, "PNG", save_all=True, default_image=True, append_images=[HIDDEN]),
    "preview page": preview_page,
    "heic": heic,
}


@pytest.mark.parametrize("carrier", CARRIERS)
def test_another_picture_in_a_still_fails_if_it_shows_a_target_and_passes_if_it_is_redacted(carrier):
    exposed, redacted = (check_coverage(BARE, CARRIERS[carrier](picture), [row(BOX)]) for picture in (BARE, HIDDEN))
    assert (exposed.status, codes(exposed), exposed.failed_frames) == ("FAIL", ["HIDDEN_ORIGINAL"], ())
    assert (redacted.status, [item.state for item in redacted.carried]) == ("PASS", ["redacted"])


def test_without_targets_what_was_covered_is_looked_for_unless_concealment_is_off():
    candidate = CARRIERS["thumbnail"](BARE)
    assert codes(check_coverage(BARE, candidate)) == ["HIDDEN_ORIGINAL"]
    assert check_coverage(BARE, candidate, contract=CoverageContract(concealment=False)).status == "PASS"


def test_a_thumbnail_may_be_redacted_in_another_way():
    boxed = Image.fromarray(treated(scene()[0], BOX, np.zeros_like))
    assert check_coverage(BARE, CARRIERS["thumbnail"](boxed), [row(BOX)]).status == "PASS"


def test_the_tail_of_the_file_that_was_overwritten_is_the_original():
    old, new = saved(BARE, "PNG", compress_level=0), saved(HIDDEN.quantize(64), "PNG")
    assert "HIDDEN_ORIGINAL" in codes(check_coverage(old, new + old[len(new) :], [row(BOX)]))
    assert "UNEXPLAINED_DATA" in codes(check_coverage(BARE, new + old[len(new) :], [row(BOX)]))


@pytest.mark.parametrize(
    ("candidate", "status"),
    [
        pytest.param(saved(HIDDEN) + NOISE, "REVIEW", id="noise"),
        pytest.param(saved(HIDDEN, comment=NOISE), "REVIEW", id="segment"),
        pytest.param(saved(HIDDEN) + saved(BARE)[:-3000], "REVIEW", id="damaged"),
        pytest.param(CARRIERS["thumbnail"](Image.fromarray(texture(9))), "REVIEW", id="foreign"),
        pytest.param(
            saved(HIDDEN, xmp=b'<x GCamera:HdrPlusMakernote="%s"/>' % base64.b64encode(NOISE)), "PASS", id="note"
        ),
        pytest.param(
            saved(HIDDEN, xmp=b'<x GCamera:HDRPMakerNote="%s"/>' % base64.b64encode(NOISE)), "PASS", id="pixel"
        ),
        pytest.param(saved(HIDDEN, xmp=b'<x GCamera:Other="%s"/>' % base64.b64encode(NOISE)), "REVIEW", id="xmp"),
        pytest.param(saved(HIDDEN) + bytes(50_000), "PASS", id="padding"),
        pytest.param(saved(HIDDEN, comment=str(list(NOISE)).encode()), "PASS", id="text"),
        pytest.param(saved(HIDDEN, icc_profile=None) + NOISE[:200], "PASS", id="small"),
    ],
)
def test_only_data_of_a_pictures_size_needs_explaining(candidate, status):
    assert check_coverage(BARE, candidate, [row(BOX)]).status == status


@pytest.mark.parametrize(
    ("name", "located"), [("display_p3.jpg", True), ("srgb_icc_exif.avif", True), ("adobe_rgb.jpg", False)]
)
def test_a_real_cameras_file_is_accounted_for_and_its_location_is_reported(data, name, located):
    found = codes(check_coverage(data / "colour" / name, data / "colour" / name))
    assert found == ["NO_PROCESSING_DETECTED"] + ["LOCATION_KEPT"] * located


def test_damage_to_what_a_file_carries_raises_nothing_unforeseen():
    rng = random.Random(1)
    for carrier in ("thumbnail", "avif", "preview page", "heic", "text chunk"):
        whole = CARRIERS[carrier](HIDDEN)
        for _ in range(8):
            data = bytearray(whole)
            data[rng.randrange(16, 400)] = rng.choice([0, 1, 255])
            try:
                assert check_coverage(BARE, bytes(data), [row(BOX)]).frame_count == 1
            except VerificationError as error:
                assert error.code in {"UNREADABLE_MEDIA", "SIZE_MISMATCH", "LIMIT_EXCEEDED", "MULTIPLE_FRAMES"}


def copied(source, path, *, skipped=0, art=None, sound=False, location=None):
    """As `ffmpeg -c copy` does it: frames before time zero go behind an edit list."""
    with av.open(str(source)) as given, av.open(str(path), "w") as container:
        stream = container.add_stream_from_template(given.streams.video[0])
        container.metadata.update({"location": location} if location else {})
        if art is not None:
            container.add_attachment("cover.jpg", "image/jpeg", saved(Image.fromarray(art)))
        if sound:
            audio, frame = (
                container.add_stream("aac", 8000),
                av.AudioFrame.from_ndarray(np.zeros((2, 4096), "f"), "fltp"),
            )
            frame.sample_rate = 8000
            container.mux(audio.encode(frame) + audio.encode())
        for packet in given.demux(video=0):
            if packet.dts is not None:
                shift = int(Fraction(skipped, 10) / packet.time_base)
                packet.pts, packet.dts, packet.stream = packet.pts - shift, packet.dts - shift, stream
                container.mux(packet)
    return path


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    return write_video(folder / "a.mp4", scene(), crf=12), write_video(folder / "b.mp4", blurred(scene()))


def test_cover_art_is_judged_against_the_frame_that_it_shows(tmp_path, clips):
    result = check_coverage(clips[0], copied(clips[1], tmp_path / "bare.mkv", art=scene()[5]), rows())
    assert (codes(result), result.carried[0].frame) == (["HIDDEN_ORIGINAL"], 6)
    redacted = copied(clips[1], tmp_path / "redacted.mkv", art=blurred(scene())[5])
    assert check_coverage(clips[0], redacted, rows()).status == "PASS"


@pytest.mark.parametrize(("bare", "status"), [({2}, "FAIL"), ((), "PASS")])
def test_frames_behind_an_edit_list_are_checked(tmp_path, bare, status):
    source = write_video(tmp_path / "a.mp4", scene()[3:], crf=12)
    cut = copied(write_video(tmp_path / "b.mp4", blurred(scene(), bare)), tmp_path / "cut.mp4", skipped=3)
    result = check_coverage(source, cut, [row(box_on(number + 3), number) for number in range(1, 6)])
    assert (result.status, result.failed_frames, len(result.carried)) == (status, (), 1)


def test_media_data_that_no_track_plays_is_for_review(tmp_path, clips):
    (path := tmp_path / "slack.mp4").write_bytes(clips[1].read_bytes() + (8 + len(NOISE)).to_bytes(4) + b"mdat" + NOISE)
    assert codes(check_coverage(clips[0], path, rows())) == ["UNEXPLAINED_DATA"]


def test_sound_and_location_are_reported_and_pass(tmp_path, clips):
    kept = check_coverage(clips[0], copied(clips[1], tmp_path / "b.mp4", sound=True, location="+48.85+002.29/"), rows())
    assert (kept.status, codes(kept)) == ("PASS", ["LOCATION_KEPT", "SOUND_KEPT"])
    assert "48.85" not in kept.model_dump_json()
    assert codes(check_coverage(copied(clips[0], tmp_path / "a.mp4", sound=True), clips[1], rows())) == ["SOUND_LOST"]


def test_lost_sound_is_gated_without_concealment_too(tmp_path, clips):
    contract = CoverageContract(concealment=False, gates={"sound_lost": "block"})
    result = check_coverage(copied(clips[0], tmp_path / "a.mp4", sound=True), clips[1], rows(), contract)
    assert (result.status, codes(result)) == ("FAIL", ["SOUND_LOST"])


def test_each_file_of_a_folder_is_searched(tmp_path):
    for folder, second in (("a", saved(BARE)), ("b", CARRIERS["thumbnail"](BARE))):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "1.jpg").write_bytes(saved(BARE if folder == "a" else HIDDEN))
        (tmp_path / folder / "2.jpg").write_bytes(second)
    result = check_coverage(tmp_path / "a", tmp_path / "b", [row(BOX, 1), row(BOX, 2)])
    assert [(item.where, item.state) for item in result.carried] == [("the EXIF thumbnail of 2.jpg", "exposed")]
