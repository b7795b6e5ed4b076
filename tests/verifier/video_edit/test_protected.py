from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from pixelfence.verifier import VerificationError
from pixelfence.verifier.video_edit import check as checking
from tests.clips import LOGO, background, ball, codes, harmed, stain, with_ball, write_clip, write_frames


@pytest.mark.parametrize("crf", [16, 23])
def test_a_clean_removal_passes(check, crf):
    result = check(background(), crf=crf)
    assert (result.findings, result.failed_frames, result.frame_count) == ((), (), 24)


@pytest.mark.parametrize("numbers", [(1,), (24,), tuple(range(7, 20))])
def test_a_changed_place_is_named_with_its_box_frames_and_seconds(check, monkeypatch, numbers):
    monkeypatch.setattr(checking, "_LONGEST_BATCH", 10)  # so that a track crosses batches
    result = check(harmed(background(), numbers, stain))
    [track] = result.tracks
    assert (result.status, codes(result), result.failed_frames) == ("FAIL", ["LOCAL_CHANGE"], numbers)
    assert np.abs(np.subtract(track.bbox, (200, 16, 224, 36))).max() <= 12
    assert (track.start_seconds, track.end_seconds) == pytest.approx(
        ((numbers[0] - 1) / 24, numbers[-1] / 24), abs=1e-3
    )


def test_a_bolder_change_in_the_same_tile_hides_no_other(check):
    def faint(frame, _):
        frame[LOGO] = cv2.add(frame[LOGO], (30, 30, 30, 0))
        return frame

    assert check(harmed(harmed(background(), [4], stain), [15], faint)).failed_frames == (4, 15)


@pytest.mark.parametrize(
    ("harm", "code"),
    [
        (lambda frame, _: frame[..., ::-1], "COLOR_CHANGED"),
        (lambda frame, _: cv2.add(frame, (14, 0, -14, 0)), "COLOR_CHANGED"),
        (lambda frame, _: cv2.GaussianBlur(frame, (0, 0), 2.5), "DETAIL_LOST"),
        (lambda frame, _: 0 * frame, "COLOR_CHANGED"),
    ],
)
def test_damage_to_a_whole_frame_fails_that_frame(check, harm, code):
    result = check(harmed(background(), [9, 10], harm))
    assert result.status == "FAIL" and code in codes(result)
    assert {9, 10} <= set(result.failed_frames) <= {9, 10, 11}


def test_without_a_mask_the_changes_are_listed_as_tracks(check):
    result = check(harmed(background(), range(5, 9), stain), boxes=[])
    assert (result.status, codes(result), result.failed_frames) == ("REVIEW", ["UNEXPLAINED_CHANGES"], ())
    assert [(one.first_frame, one.last_frame) for one in result.changes] == [(1, 24), (5, 8)]
    assert result.changes[0].box_on(2)[2] < result.changes[0].box_on(23)[0]
    limits = {"max_count": 1, "max_fraction": 0.2}
    assert check(background(), boxes=[], changes=limits).status == "PASS"
    assert check(harmed(background(), range(5, 9), stain), boxes=[], changes=limits).status == "FAIL"
    assert codes(check(with_ball(background()), boxes=[])) == ["REQUESTED_UNCHANGED"]


def test_the_plain_pixel_rule_is_exact_on_every_frame(check, tmp_path):
    def speck(frame, _):
        frame[3, 5, 0] ^= 1
        return frame

    source = write_frames(tmp_path / "source", with_ball(background(6)))
    options = {"source": source, "contract": "exact", "min_requested_fraction": 0.1}
    assert check(write_frames(tmp_path / "clean", background(6)), **options).status == "PASS"
    result = check(write_frames(tmp_path / "speck", harmed(background(6), [4], speck)), **options)
    assert (codes(result), result.failed_frames, result.tracks[0].bbox) == (["PROTECTED_CHANGED"], (4,), (5, 3, 6, 4))


def test_a_strict_region_is_held_on_every_frame(check):
    def tint(frame, _):
        frame[20:22, 210:212] = 255
        return frame

    region = {"name": "logo", "box": [200, 16, 224, 36], "channel_tolerance": 40}
    result = check(harmed(background(), [13], tint), crf=14, strict_regions=[region])
    assert "STRICT_REGION_CHANGED" in codes(result) and result.failed_frames == (13,)


def test_what_is_to_be_kept_is_judged_even_inside_the_mask(check):
    assert "KEPT_CHANGED" in codes(check(background(), keep=[[28, 66, 70, 110]]))


@pytest.mark.parametrize("values", [{"registration": {"max_shift": 2}}, {"metrics": True}, {"color": "convert"}])
def test_a_key_that_video_does_not_honour_is_refused(check, source, values):
    with pytest.raises(VerificationError, match="is for stills"):
        check(source, **values)


@pytest.mark.parametrize(("shape", "found"), [(Fraction(257, 256), []), (Fraction(4, 3), ["FRAME_CHANGED"])])
def test_a_picture_that_players_would_stretch_fails(check, tmp_path, shape, found):
    assert codes(check(write_clip(tmp_path / "tagged.mp4", background(), pixel_shape=shape))) == found


def test_a_resize_to_square_pixels_is_no_stretch(check, tmp_path):
    source = write_clip(tmp_path / "source.mp4", with_ball(background()), crf=12, pixel_shape=Fraction(5, 4))
    assert check([cv2.resize(frame, (320, 160)) for frame in background()], source=source).findings == ()


def test_a_faint_dark_ring_round_a_moving_mask_is_held(check, tmp_path):
    def ringed(frame, number):
        inside = ball(number - 1).view(np.uint8)
        frame[cv2.dilate(inside, np.ones((13, 13), np.uint8)) > inside] -= 7
        return frame

    wall = [frame // 4 + 100 for frame in background()]
    source = write_clip(tmp_path / "source.mp4", with_ball(wall), crf=12)
    masks = write_frames(tmp_path / "masks", [ball(index) for index in range(24)])
    assert check(wall, masks, source=source, crf=14).findings == ()
    result = check(harmed(wall, range(9, 17), ringed), masks, source=source, crf=14)
    assert (result.status, codes(result), result.doubtful_frames) == ("REVIEW", ["HALO_CHANGED"], tuple(range(9, 17)))


@pytest.mark.parametrize("gain", [219 / 255, 255 / 219])
def test_a_picture_in_the_wrong_range_is_held_however_dull_the_scene(check, tmp_path, gain):
    dull = [frame // 2 + 64 for frame in background()]
    source = write_clip(tmp_path / "source.mp4", with_ball(dull), crf=12)
    result = check([cv2.convertScaleAbs(frame, alpha=gain, beta=128 * (1 - gain)) for frame in dull], source=source)
    assert (result.status, codes(result)) == ("REVIEW", ["COLOR_CHANGED"])


@pytest.mark.parametrize(
    ("before", "after", "found"),
    [((9, 18), (9, 18), []), ((9, 18), (9, 16), ["COLOR_CHANGED"]), ((9, 1), (1, 1), ["COLOR_CHANGED"])],
)
def test_tags_for_hdr_and_wide_gamut_must_survive_even_between_bars(check, tmp_path, before, after, found):
    def tagged(name, frames, tags):
        with av.open(str(tmp_path / name), "w") as container:
            stream = container.add_stream("libx264", 24, {"crf": "14"}, width=256, height=len(frames[0]))
            stream.codec_context.color_primaries, stream.codec_context.color_trc = tags
            for frame in (*(av.VideoFrame.from_ndarray(one, "rgb24") for one in frames), None):
                container.mux(stream.encode(frame))
        return tmp_path / name

    barred = [np.pad(frame, ((16, 16), (0, 0), (0, 0))) for frame in background(6)]
    source = tagged("source.mp4", with_ball(background(6)), before)
    assert codes(check(tagged("barred.mp4", barred, after), source=source)) == found
