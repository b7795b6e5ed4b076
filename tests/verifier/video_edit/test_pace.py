from fractions import Fraction

import av
import pytest

from tests.clips import background, codes, harmed, speech, stain, with_ball, write_clip


def retimed(path, ticks):
    """The same packets, with each frame at its tick of 1/24 s. Lossless frames are stored in order."""
    with av.open(str(path)) as old, av.open(str(out := path.with_suffix(".mkv")), "w") as new:
        streams, ticks = [new.add_stream_from_template(stream) for stream in old.streams], iter(ticks)
        for packet in (packet for packet in old.demux() if packet.size):
            if packet.stream.type == "video":
                packet.pts = packet.dts = round(Fraction(next(ticks)) / 24 / packet.time_base)
            packet.stream = streams[packet.stream.index]
            new.mux(packet)
    return out


UNEVEN = [*(index / 2 for index in range(12)), *(6 + index * 17 / 11 for index in range(12))]  # it ends on time


@pytest.mark.parametrize("rate", [8, 72])
def test_a_picture_at_a_third_or_thrice_the_speed_is_held(check, rate):
    result = check(background(), rate=rate)
    assert (result.status, codes(result)) == ("REVIEW", ["FRAMES_OUT_OF_ORDER"])


def test_a_slide_show_is_held(check):
    assert check(background()[::8], rate=3).status == "REVIEW"


@pytest.mark.parametrize(
    ("shown", "ticks"),
    [([*range(8), *range(16, 24)], [*range(8), *range(16, 24)]), (range(24), [*range(8), *range(20, 36)])],
    ids=["frames left out", "clock stalls"],
)
def test_a_picture_that_halts_by_its_timestamps_is_held_there(check, tmp_path, shown, ticks):
    result = check(retimed(write_clip(tmp_path / "a.mp4", [background()[index] for index in shown], crf=0), ticks))
    assert (result.status, result.doubtful_frames) == ("REVIEW", (9,))


def test_a_variable_rate_that_was_made_constant_is_paired_by_time(check, tmp_path):
    source = retimed(write_clip(tmp_path / "a.mp4", with_ball(background()), crf=0), UNEVEN)
    shown = [max(index for index, tick in enumerate(UNEVEN) if tick <= due + 0.01) for due in range(24)]
    assert check([background()[index] for index in shown], source=source).findings == ()


def test_frames_that_lost_their_variable_rate_leave_the_sound_in_mid_clip(check, tmp_path):
    source = retimed(write_clip(tmp_path / "a.mp4", with_ball(background()), crf=0, sound=speech()), UNEVEN)
    result = check(write_clip(tmp_path / "b.mp4", background(), sound=speech()), source=source)
    assert codes(result) == ["SOUND_OUT_OF_STEP"]


def test_frames_that_are_spread_evenly_keep_their_own_clock(check, tmp_path):
    source = write_clip(tmp_path / "a.mp4", with_ball(background()), sound=speech())
    result = check(write_clip(tmp_path / "b.mp4", harmed(background()[::2], [7], stain), sound=speech()), source=source)
    assert (set(codes(result)), result.tracks[0].start_seconds) == ({"LOCAL_CHANGE", "SOUND_OUT_OF_STEP"}, 0.25)


@pytest.mark.parametrize(("sound", "status"), [("kept", "REVIEW"), ("replaced", "PASS"), ("ignore", "PASS")])
def test_only_new_sound_explains_a_clip_that_is_twice_as_long(check, tmp_path, sound, status):
    new = None if sound == "kept" else speech(2)
    twice = write_clip(tmp_path / "b.mp4", background() + background()[::-1], sound=new)
    assert check(twice, sound=sound).status == status
