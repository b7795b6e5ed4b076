import numpy as np
import pytest

from pixelfence.verifier.coverage.sources import open_source
from pixelfence.verifier.video_edit.sound import Timing, check_sound
from tests.clips import SOUND_RATE, background, codes, read_sound, speech, with_ball, write_clip

SPEECH = speech(3)
NOISE = np.random.default_rng(1).normal(0, 0.1, SPEECH.shape)
NOTE = 0.3 * np.sin(np.arange(3 * SOUND_RATE) * 2 * np.pi * 440 / SOUND_RATE)[None]
TINY = [np.zeros((16, 16, 3), np.uint8)] * 3


def delayed(sound, seconds):
    count = round(abs(seconds) * SOUND_RATE)
    return np.pad(sound, ((0, 0), (count, 0))) if seconds > 0 else sound[:, count:]


@pytest.fixture
def hear(tmp_path):
    def run(before, after, mode="kept", name="b.mp4", **options):
        clips = (
            write_clip(tmp_path / "a.mp4", TINY, rate=1, sound=before),
            write_clip(tmp_path / name, TINY, rate=1, sound=after, **options),
        )
        return check_sound(*map(open_source, clips), mode, Timing(3, 3, 0, 0))

    return run


@pytest.mark.parametrize("sound", [SPEECH, NOISE, NOTE], ids=["speech", "noise", "note"])
@pytest.mark.parametrize(("name", "codec"), [("b.mp4", "aac"), ("b.mkv", "libopus"), ("b.mkv", "libmp3lame")])
def test_the_sources_own_sound_passes_through_any_codec(hear, sound, name, codec):
    assert hear(sound, sound, name=name, codec=codec, bits=48_000).findings == []


def test_real_speech_passes_and_is_told_from_other_speech(hear, data):
    one, other = (
        read_sound(data / f"video-edits/{name}/candidate.mp4")[:, SOUND_RATE * 2 :]
        for name in ("wav2lip_mona", "musetalk_avatar")
    )
    assert hear(one, one, bits=32_000).findings == []
    assert "SOUND_CHANGED" in codes(hear(one, other))


@pytest.mark.parametrize(
    ("seconds", "found"), [(0.04, []), (0.05, ["SOUND_OUT_OF_STEP"]), (-0.5, ["SOUND_OUT_OF_STEP"])]
)
def test_sound_may_be_45_ms_off(hear, seconds, found):
    heard = hear(SPEECH, delayed(SPEECH, seconds))
    assert (codes(heard), heard.result.delay_ms) == (found, pytest.approx(1000 * seconds, abs=1))


def test_sound_that_is_late_by_its_timestamps_is_late(hear):
    heard = hear(SPEECH, SPEECH, late=0.5)
    assert (codes(heard), heard.result.delay_ms) == (["SOUND_OUT_OF_STEP"], pytest.approx(500, abs=30))


@pytest.mark.parametrize(
    ("before", "after", "found"),
    [
        (SPEECH, None, ["SOUND_LOST"]),
        (SPEECH, 0 * SPEECH, ["SOUND_LOST"]),
        (SPEECH, speech(3, seed=2), ["SOUND_CHANGED"]),
        (SPEECH, SPEECH / 2, ["SOUND_CHANGED"]),
        (np.vstack([SPEECH, NOTE]), np.vstack([NOTE, SPEECH]), ["SOUND_CHANGED"]),
        (None, SPEECH, ["SOUND_CHANGED"]),
        (SPEECH, speech(6), ["SOUND_CHANGED"]),
        (speech(6), speech(6), []),
        (SPEECH, np.vstack([SPEECH, 0 * SPEECH]), ["SOUND_CHANGED"]),
        (0 * SPEECH, None, []),
        (np.vstack([SPEECH, SPEECH]), SPEECH, []),
    ],
    ids=[
        "none",
        "silent",
        "other",
        "quieter",
        "sides swapped",
        "added",
        "outlasts",
        "both outlast",
        "one side",
        "silence dropped",
        "mono",
    ],
)
def test_lost_and_changed_sound_fail(hear, before, after, found):
    assert codes(hear(before, after)) == found


def test_a_gap_is_named_by_its_seconds(hear):
    gap = SPEECH * (np.abs(np.arange(SPEECH.shape[1]) / SOUND_RATE - 1.5) > 0.3)
    spans = hear(SPEECH, gap).result.spans
    assert (spans[0].start_seconds, spans[-1].end_seconds) == pytest.approx((1.2, 1.8), abs=0.26)


@pytest.mark.parametrize(
    ("after", "found"), [(NOTE, []), (None, ["SOUND_LOST"]), (0 * NOTE, ["SOUND_LOST"]), (speech(2), ["SOUND_LOST"])]
)
def test_replaced_sound_must_be_there_and_last_as_long_as_the_picture(hear, after, found):
    assert codes(hear(SPEECH, after, "replaced")) == found
    assert hear(SPEECH, after, "ignore").findings == []


def test_a_source_that_holds_each_picture_does_not_make_the_sound_late(check, tmp_path):
    held = [frame for frame in with_ball(background(8, pan=6)) for _ in range(3)]
    source = write_clip(tmp_path / "a.mp4", held, sound=speech())
    assert (
        check(write_clip(tmp_path / "b.mp4", background(8, pan=6), rate=8, sound=speech()), source=source).findings
        == ()
    )


def test_a_picture_at_another_speed_leaves_the_sources_sound_behind(check, tmp_path):
    source = write_clip(tmp_path / "a.mp4", with_ball(background()), sound=speech())
    assert check(write_clip(tmp_path / "b.mp4", background(), sound=speech()), source=source).status == "PASS"
    faster = write_clip(tmp_path / "c.mp4", background(), rate=30, sound=speech())
    assert codes(check(faster, source=source)) == ["SOUND_OUT_OF_STEP"]


@pytest.mark.parametrize(("hertz", "gates"), [(44_100, []), (16_000, ["review"])])
def test_sound_that_lost_its_treble_to_a_low_sample_rate_is_held(hear, hertz, gates):
    assert [finding.gate for finding in hear(SPEECH, SPEECH, hertz=hertz, bits=64_000).findings] == gates
