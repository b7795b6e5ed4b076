"""The sound is protected too: it is the source's own and in step, unless the contract says otherwise."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import numpy as np

from ..coverage.sources import Source
from ..edit.contract import SoundMode
from ..outcomes import Code, Finding, Gate
from .listening import RATE, Tape, sound_formats
from .results import SoundResult, SoundSpan
from .shelf import video_file

MOST_DELAY = 0.045  # seconds; ITU-R BT.1359 finds sound noticeable from this far ahead of its picture
_WINDOW = 4096  # samples: a quarter of a second, so that one lost word shows
_SEARCH = 2 * RATE  # samples either way
_FFT = 512
_TAPER = np.hanning(_FFT).astype(np.float32)
# Bins are pooled more and more from 2 kHz up, where codecs keep a noise's loudness and not its wave.
_BANDS = np.r_[0:64, 64:128:4, 128:224:16]
_QUIET = 0.002  # of full scale, or -54 dB; a difference under this is not heard
_MOST_ERROR = 0.4  # of the spectrum's size. AAC at 48 kbit/s leaves up to 0.3, and half the volume 0.5
_EDGE = 0.1  # seconds at either end that encoders pad, fade or cut
_SHORTER, _LONGER = 0.25, 1.0  # seconds by which sound may end before and after its picture
_FULL_RATE = 32_000  # samples a second; fewer lose treble that the comparison is too coarse to hear
_MOST_SPANS = 100
_WAY_OUT = "If that is meant, add --sound replaced or --sound ignore"


class Timing(NamedTuple):
    """Of the candidate's picture."""

    seconds: float  # its length
    shared: float  # how much of that runs forward through the source
    start: float  # the source's time at its first frame
    slip: float  # the furthest that it runs ahead of the source's clock in that time


@dataclass
class Heard:
    result: SoundResult
    findings: list[Finding] = field(default_factory=list)

    def note(self, code: Code, message: str, gate: Gate = "block") -> None:
        self.findings.append(Finding(code=code, message=message, gate=gate))


def check_sound(source: Source, candidate: Source, mode: SoundMode, timing: Timing) -> Heard:
    heard = Heard(SoundResult(mode=mode))
    if mode == "ignore":
        return heard
    had, has = (sound_formats(video_file(clip)) for clip in (source, candidate))
    if mode == "replaced":
        _check_replaced(heard, candidate, bool(has), timing.seconds)
        return heard
    for track in range(max(len(had), len(has))):
        which = f"sound track {track + 1}" if max(len(had), len(has)) > 1 else "sound"
        if track >= len(has):
            if _extent(source, track)[1]:
                heard.note(
                    Code.SOUND_LOST,
                    f"the source has {which}, and the candidate has none. If that is meant, add --sound ignore",
                )
        elif track >= len(had):
            if _extent(candidate, track)[1]:
                heard.note(Code.SOUND_CHANGED, f"the candidate has {which} that the source has not. {_WAY_OUT}")
        else:
            (channels, rate), (new_channels, new_rate) = had[track], has[track]
            _check_kept(heard, (source, candidate), track, channels if channels == new_channels else 1, timing, which)
            wider = source if channels > new_channels else candidate
            if new_channels != channels and _channels_differ(wider, track, max(channels, new_channels)):
                heard.note(Code.SOUND_CHANGED, f"the {which} had {channels} channels, and has {new_channels}", "review")
            seconds, _ = _extent(candidate, track)
            if seconds - _LONGER > timing.seconds and seconds - _LONGER > _extent(source, track)[0]:
                lengths = f"the {which} lasts {seconds:.2f} s and the picture {timing.seconds:.2f} s"
                heard.note(Code.SOUND_CHANGED, f"{lengths}. {_WAY_OUT}")
            if new_rate < min(rate, _FULL_RATE) and _extent(source, track)[1]:
                heard.note(Code.SOUND_CHANGED, f"the {which} was cut from {rate} Hz to {new_rate} Hz", "review")
    return heard


def _tape(clip: Source, track: int, channels: int = 1) -> closing[Tape]:
    path = video_file(clip)
    assert path
    return closing(Tape(path, clip.name, track, channels))


def _pieces(tape: Tape) -> Iterator[np.ndarray]:
    for start in count(0, RATE):
        if tape.ended:
            return
        yield tape.read(start, start + RATE)
        tape.forget(start)


def _extent(clip: Source, track: int) -> tuple[float, bool]:
    """Its length in seconds, and whether anything can be heard."""
    with _tape(clip, track) as tape:
        loudest = max(float(piece.std()) for piece in _pieces(tape))
        return tape.seconds, loudest > _QUIET / 2


def _channels_differ(clip: Source, track: int, channels: int) -> bool:
    with _tape(clip, track, channels) as tape:
        return any(piece.std(axis=0).mean() > _MOST_ERROR * piece.std() + _QUIET for piece in _pieces(tape))


def _check_replaced(heard: Heard, candidate: Source, present: bool, picture: float) -> None:
    seconds, audible = _extent(candidate, 0) if present else (0, False)
    lengths = f"the sound lasts {seconds:.2f} s and the picture {picture:.2f} s"
    if not audible:
        heard.note(
            Code.SOUND_LOST, f"the sound was to be replaced, and the candidate {'is silent' if present else 'has none'}"
        )
    elif seconds < picture - _SHORTER:
        heard.note(Code.SOUND_LOST, lengths)
    elif seconds > picture + _LONGER:
        heard.note(Code.SOUND_OUT_OF_STEP, lengths)
    heard.result = heard.result.model_copy(update={"candidate_seconds": round(seconds, 3) if present else None})


def _check_kept(
    heard: Heard, clips: tuple[Source, Source], track: int, channels: int, timing: Timing, which: str
) -> None:
    spans: list[SoundSpan] = []
    delay, largest, audible, offset = 0, 0, False, round(timing.start * RATE)
    first, last = round(_EDGE * RATE), round(max(timing.shared - _EDGE, 2 * _EDGE) * RATE)
    with _tape(clips[0], track, channels) as source, _tape(clips[1], track, channels) as candidate:
        for start in (min(start, max(last - _WINDOW, first)) for start in range(first, last, _WINDOW)):
            source.forget(start + offset)
            candidate.forget(start - _SEARCH)
            before = source.read(start + offset, start + offset + _WINDOW)
            around = candidate.read(start - _SEARCH, start + _SEARCH + _WINDOW)
            loud = bool(before.std() > _QUIET)
            code, delay = _compare(before, around, delay)
            audible, largest = audible or loud, max(largest, delay * (loud and code is None), key=abs)
            code = code or (Code.SOUND_OUT_OF_STEP if loud and abs(delay) > MOST_DELAY * RATE else None)
            begin, end = round(start / RATE, 2), round((start + _WINDOW) / RATE, 2)
            if (
                code
                and spans
                and spans[-1].code is code
                and (begin <= spans[-1].end_seconds or len(spans) > _MOST_SPANS)
            ):
                spans[-1] = spans[-1].model_copy(update={"end_seconds": end})
            elif code:
                spans.append(SoundSpan(code=code, start_seconds=begin, end_seconds=end))
    late = abs(largest) > MOST_DELAY * RATE
    if late:  # what a delay pushes past either end is no second fault
        margin = (abs(largest) + _WINDOW) / RATE + _EDGE
        spans = [
            one
            for one in spans
            if one.code is Code.SOUND_OUT_OF_STEP
            or (one.end_seconds > margin and one.start_seconds < timing.shared - margin)
        ]
    messages = {
        Code.SOUND_LOST: f"the {which} is missing",
        Code.SOUND_CHANGED: f"the {which} is not the source's",
        Code.SOUND_OUT_OF_STEP: f"the {which} is {abs(largest) * 1000 // RATE} ms {'late' if largest > 0 else 'early'}",
    }
    for code in dict.fromkeys(span.code for span in spans):
        own = [f"{one.start_seconds:.1f}-{one.end_seconds:.1f} s" for one in spans if one.code is code]
        advice = f". {_WAY_OUT}" if code is Code.SOUND_CHANGED else ""
        heard.note(code, f"{messages[code]} at {', '.join(own[:4])}{', ...' * (len(own) > 4)}{advice}")
    if audible and not spans and abs(timing.slip) > MOST_DELAY:
        how = f"{abs(timing.slip):.2f} s {'ahead of' if timing.slip > 0 else 'behind'}"
        heard.note(Code.SOUND_OUT_OF_STEP, f"the picture plays at another speed, and gets {how} its {which}")
    known = heard.result
    delay_ms = max(known.delay_ms or 0, round(largest / RATE * 1000, 1), key=abs)
    heard.result = known.model_copy(update={"delay_ms": delay_ms, "spans": (*known.spans, *spans)})


def _compare(before: np.ndarray, around: np.ndarray, delay: int) -> tuple[Code | None, int]:
    """What is wrong with a window, and its delay in samples. The last window's delay holds for as long as it fits."""
    expected = _spectrum(before)

    def at(delay: int) -> np.ndarray:
        return around[:, _SEARCH + delay : _SEARCH + delay + _WINDOW]

    def error(delay: int) -> float:
        found = _spectrum(at(delay))
        size = max(float(np.linalg.norm(expected)), float(np.linalg.norm(found)))
        return float(np.linalg.norm(found - expected)) / (size + _QUIET / _MOST_ERROR)

    if before.std() <= _QUIET:
        return None if min(error(delay), error(0)) <= _MOST_ERROR else Code.SOUND_CHANGED, delay
    if (
        _likeness(before, at(delay)) < 0.9
        and (found := _best_delay(before.mean(axis=0), around.mean(axis=0), delay)) is not None
    ):
        delay = found if error(found) <= min(error(delay), _MOST_ERROR) else delay
    if error(delay) <= _MOST_ERROR:
        return None, delay
    return Code.SOUND_LOST if at(delay).std() < before.std() / 10 else Code.SOUND_CHANGED, delay


def _likeness(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.vdot(first, second) / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-9))


def _best_delay(before: np.ndarray, around: np.ndarray, known: int) -> int | None:
    """A steady note fits in many places, and then the one nearest to the known delay is taken."""
    length = 1 << len(around).bit_length()
    products = np.fft.irfft(np.fft.rfft(around, length) * np.fft.rfft(before, length).conj())[: 2 * _SEARCH + 1]
    energy = np.r_[0, np.cumsum(np.square(around, dtype=float))]
    alike = products / (
        np.sqrt(energy[_WINDOW:] - energy[:-_WINDOW] + _WINDOW * _QUIET**2 / 100) * np.linalg.norm(before) + 1e-9
    )
    if alike.max() < 0.5:
        return None
    fitting = np.flatnonzero(alike >= alike.max() - 0.01) - _SEARCH
    return int(fitting[np.abs(fitting - known).argmin()])


def _spectrum(samples: np.ndarray) -> np.ndarray:
    """Scaled so that its norm is about the samples' root mean square."""
    slices = np.lib.stride_tricks.sliding_window_view(samples, _FFT, axis=1)[:, :: _FFT // 2]
    power = np.square(np.abs(np.fft.rfft(slices * _TAPER)))[..., 1:241]
    return np.sqrt(np.add.reduceat(power, _BANDS, axis=2) * 2 / (_FFT * np.vdot(_TAPER, _TAPER) * slices[..., 0].size))
