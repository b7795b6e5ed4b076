"""Jumps in tone, of the whole frame or of a fill, and fills that flicker."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..edit.contract import Contract
from ..measures import Measure
from ..outcomes import Code, Gate
from .fills import Fill
from .residual import Residual
from .tracks import OpenTrack, TrackLog

_MOST_JUMP = 2.0  # stored levels; a codec's keyframe moves the tone by under 1
_MOST_UNSTEADY = 3.0  # times the surroundings' unsteadiness, with `_CALM` added to that
_CALM = 1.5  # levels that nobody sees
_SURE = 1.3  # times a limit
_SPEECH = 2.0  # times as unsteady as another fill may be, a mouth is
_PAUSE = 4  # frames between two steps of one flicker
_FEWEST_STEPS = 3  # fewer are a jump or a flash


def note_tone_jump(previous: Residual, frame: Residual, log: TrackLog) -> None:
    jump = round(previous.tone_step(frame), 2)
    gate = _gate(jump / _MOST_JUMP)
    log.measure(Measure(rule="tone_jump", value=jump, limit=_MOST_JUMP, held=jump <= _MOST_JUMP, gate=gate))
    if jump > _MOST_JUMP:
        message = f"the tone of the whole frame jumps by {jump:.1f} levels, and the source's does not"
        log.add(log.everywhere(frame.number, frame.number, Code.TONE_JUMP, gate, message, jump))


def note_unsteadiness(fill: Fill, contract: Contract, log: TrackLog) -> None:
    """Steps into and out of frames that lack the edit have their finding already."""
    steps = fill.steps()
    limit = _MOST_UNSTEADY * (_SPEECH if contract.sound == "replaced" else 1)
    ratios = steps["unsteady"] / (steps["surroundings"] + _CALM) * (steps["cut"] == 0)
    for track in log.tracks:
        if track.code is Code.REQUESTED_UNCHANGED and track.near(fill.step(0).box, log.size):
            ratios[(steps["number"] >= track.first) & (steps["number"] <= track.last + 1)] = 0
    worst = float(np.median(np.lib.stride_tricks.sliding_window_view(np.pad(ratios, 2), 5), axis=1).max())
    found = list(_unsteady(fill, ratios, limit, log))
    flickers = [track for track in found if track.code is Code.FLICKER]
    value = round(max((track.score for track in flickers), default=min(worst, limit)), 2)
    log.measure(Measure(rule="flicker", value=value, limit=limit, held=not flickers, gate=_gate(value / limit)))
    log.tracks += found


def _unsteady(fill: Fill, ratios: np.ndarray, limit: float, log: TrackLog) -> Iterator[OpenTrack]:
    over = np.flatnonzero(ratios > limit)
    for group in np.split(over, np.flatnonzero(np.diff(over) > _PAUSE) + 1) if len(over) else ():
        first, last, ratio = int(group[0]), int(group[-1]), float(np.median(ratios[group]))
        step = fill.step(first)
        if len(group) > 1:
            how = "flickers" if len(group) >= _FEWEST_STEPS else "flashes"
            message = (
                f"the fill at {{}} {how}: it changes {ratio:.1f} times as much as its surroundings do, beyond motion"
            )
            yield fill.track(range(first, last), log, Code.FLICKER, _gate(ratio / limit), message, ratio)
        elif step.shift > limit * (step.surroundings + _CALM):
            message = f"the tone of the fill at {{}} jumps by {step.shift:.1f} levels, and its surroundings' does not"
            yield track_of(
                fill, range(first, first + 1), log, Code.TONE_JUMP, _gate(ratio / limit), message, step.shift
            )


def _gate(over: float) -> Gate:
    return "review" if 1 < over <= _SURE else "block"
