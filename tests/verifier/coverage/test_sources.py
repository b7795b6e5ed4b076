import av
import numpy as np
import pytest
from PIL import Image

from pixelfence.verifier import VerificationError, check_coverage
from pixelfence.verifier.coverage.sources import open_source, probe_media, read_frames
from tests.footage import HEIGHT, WIDTH, blurred, box_on, codes, place, row, rows, scene, write_video


def error_of(*arguments):
    with pytest.raises(VerificationError) as caught:
        check_coverage(*arguments)
    return caught.value


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("sources") / "source.mp4", scene(), crf=12)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("hevc.mp4", {"codec": "libx265"}),
        ("vp9.webm", {"codec": "libvpx-vp9"}),
        ("av1.mkv", {"codec": "libsvtav1"}),
        ("ten-bit.mp4", {"pixels": "yuv420p10le"}),
        ("ten-bit-full.mkv", {"pixels": "yuv444p10le", "full": True}),
        ("full.mp4", {"full": True}),
        ("bt709.mov", {"matrix": 1}),
        ("stream.ts", {}),
        ("old.avi", {"codec": "mpeg4"}),
    ],
)
def test_every_encoding_gives_the_one_exposed_frame_and_no_global_change(tmp_path, source, name, settings):
    candidate = write_video(tmp_path / name, blurred(scene(), skip={5}), **settings).rename(tmp_path / "blob")
    result = check_coverage(source, candidate, rows())
    assert (result.status, result.failed_frames) == ("FAIL", (5,))
    assert abs(result.worst_frames[0].brightness_change) < 2
    assert np.abs(next(read_frames(candidate, [5]))[1].astype(int) - scene()[4]).mean() < 9


@pytest.mark.parametrize(("degrees", "mirror"), [(90, False), (180, False), (270, False), (0, True), (90, True)])
def test_a_rotation_tag_is_applied(tmp_path, source, degrees, mirror):
    stored = [np.rot90(frame[:, ::-1] if mirror else frame, -degrees // 90) for frame in blurred(scene())]
    candidate = write_video(tmp_path / "turned.mp4", stored, rotation=(degrees, mirror))
    assert probe_media(candidate).size == (WIDTH, HEIGHT)
    assert check_coverage(source, candidate, rows()).status == "PASS"


@pytest.mark.parametrize("suffix", ["gif", "png", "webp"])
def test_an_animation_is_a_video(tmp_path, source, suffix):
    first, *rest = (Image.fromarray(frame) for frame in blurred(scene(), skip={3}))
    first.save(path := tmp_path / f"clip.{suffix}", save_all=True, append_images=rest, duration=100)
    result = check_coverage(source, path, rows())
    assert (probe_media(path).kind, result.failed_frames, result.candidate_rate) == ("video", (3,), 10)


def test_a_folder_is_read_in_natural_order_without_its_sidecars(tmp_path):
    for number in range(1, 12):
        Image.new("L", (8, 8), number).save(tmp_path / f"frame{number}.png")
    (tmp_path / "notes.txt").write_text("take 2")
    (tmp_path / "._frame1.png").write_bytes(b"\0")
    assert [(number, rgb[0, 0, 0]) for number, rgb in read_frames(tmp_path)] == [(n, n) for n in range(1, 12)]
    Image.new("L", (8, 9)).save(tmp_path / "frame12.png")
    assert "frame 12 is 8x9" in error_of(tmp_path, tmp_path).message


def test_a_face_made_transparent_is_still_there():
    frame = scene()[0]
    rgba = np.dstack([frame, np.full(frame.shape[:2], 255, np.uint8)])
    rgba[place(box_on(1))][..., 3] = 0
    assert "TARGET_STILL_VISIBLE" in codes(check_coverage(frame, rgba, [row(box_on(1))]))


@pytest.mark.parametrize("name", ["fast.mp4", "plain.mp4", "clip.mkv", "clip.avi"])
@pytest.mark.parametrize("kept", [0.6, 0.98])
def test_a_file_cut_short_is_an_error_even_against_itself(tmp_path, name, kept):
    path = write_video(tmp_path / name, scene(), options={"movflags": "faststart"} if name == "fast.mp4" else {})
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    error = error_of(path, path)
    assert error.code == "UNREADABLE_MEDIA"
    assert "cut short" in error.message


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile inner.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\ninner.ts\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_is_not_followed(tmp_path, monkeypatch, text):
    monkeypatch.chdir(tmp_path)
    inner = write_video(tmp_path / "inner.ts", scene())
    (tmp_path / "list.m3u8").write_text(text)
    assert "Playlists are not followed" in error_of(inner, tmp_path / "list.m3u8").message


def test_a_second_video_stream_is_not_left_unchecked(tmp_path):
    with av.open(str(path := tmp_path / "two.mkv"), "w") as container:
        for stream in [container.add_stream("ffv1", 10, width=16, height=16) for _ in range(2)]:
            container.mux(stream.encode(av.VideoFrame(16, 16)) + stream.encode())
    assert "2 video streams" in error_of(path, path).message


def test_nothing_to_read_is_an_error(tmp_path, source):
    (tmp_path / "empty").touch()
    (tmp_path / "header.y4m").write_text("YUV4MPEG2 W16 H16 F25:1\n")
    (tmp_path / "folder").mkdir()
    for name in ("empty", "header.y4m", "folder"):
        assert error_of(source, tmp_path / name).code == "UNREADABLE_MEDIA"
    assert error_of(source, tmp_path / "absent").code == "MISSING_ARTIFACT"


def test_an_apngs_default_image_is_no_frame(tmp_path, source):
    frames = [Image.fromarray(frame) for frame in blurred(scene(), skip={3})]
    frames[0].save(path := tmp_path / "clip.png", save_all=True, append_images=frames, default_image=True, duration=100)
    result = check_coverage(source, path, rows())
    assert (result.status, result.failed_frames) == ("FAIL", (3,))


def test_an_avi_with_b_frames_is_timed_in_the_order_of_display(tmp_path):
    clip = write_video(tmp_path / "clip.avi", scene())
    assert [frame.seconds for frame in open_source(clip).frames()] == pytest.approx([n / 10 for n in range(8)])


def test_joined_transport_streams_are_one_clip_with_one_clock(tmp_path, source):
    frames = blurred(scene(), skip={6})
    halves = [write_video(tmp_path / "half.ts", half).read_bytes() for half in (frames[:4], frames[4:])]
    (joined := tmp_path / "joined.ts").write_bytes(b"".join(halves))
    result = check_coverage(source, joined, rows())
    assert (result.failed_frames, result.candidate_rate) == ((6,), 10)


def retagged(source, path, settings):
    with av.open(source) as given, av.open(path, "w") as container:
        stream = container.add_stream_from_template(given.streams.video[0])
        stream.codec_context.colorspace = 2
        rewrite = av.bitstream.BitStreamFilterContext(f"h264_metadata={settings}", given.streams.video[0], stream)
        for packet in given.demux(video=0):
            for one in rewrite.filter(packet):
                one.stream = stream
                container.mux(one)
    return path


@pytest.mark.parametrize("matrix", [8, 10, 12, 14])
def test_a_rare_color_matrix_is_read(tmp_path, source, matrix):
    plain = write_video(tmp_path / "plain.mp4", blurred(scene(), skip={5}))
    candidate = retagged(plain, tmp_path / "rare.ts", f"matrix_coefficients={matrix}")
    assert next(open_source(candidate).frames()).decoded.colorspace == matrix
    assert check_coverage(source, candidate).failed_frames == (5,)
    assert next(read_frames(candidate))[1].shape == (HEIGHT, WIDTH, 3)


def test_a_rotation_inside_the_stream_holds_for_every_frame(tmp_path, source):
    stored = write_video(tmp_path / "stored.mp4", [np.rot90(frame, 2) for frame in blurred(scene())])
    candidate = retagged(stored, tmp_path / "turned.mp4", "display_orientation=insert:rotate=180")
    assert check_coverage(source, candidate, rows()).status == "PASS"
