"""Jumps in tone, of the whole frame or of a fill, and fills that flicker."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ..edit.contract import Contract
from ..measures import Measure
from ..outcomes import Code, Gate
from .fills import Fill
from .tracks import TrackLog

_MOST_JUMP = 2.0  # stored levels; a codec's keyframe moves the tone by under 1
_UNUSUAL = 5  # times the clip's usual step, which may raise that limit to twice as much
_MOST_UNSTEADY = 3.0  # times the surroundings' unsteadiness, with `_CALM` added to that
_CALM = 1.5  # levels that nobody sees
_SURE = 1.3  # times a limit
_SPEECH = 2.0  # times as unsteady as another fill may be, a mouth is
_PAUSE = 4  # frames between two steps of one flicker
_REVERSED = 0.25  # a flicker goes back on itself at most of its steps, and a thing that moves goes on
_ALONE = 2  # times the steps round it, a jump is


def note_tone_jumps(jumps: Sequence[float], log: TrackLog) -> None:
    """`jumps` has the step into each frame. A model that redraws a moving scene gives each frame a tone of its own."""
    limit = round(min(max(_MOST_JUMP, _UNUSUAL * float(np.median(jumps))), 2 * _MOST_JUMP), 2)
    worst = round(max(jumps), 2)
    log.measure(Measure(rule="tone_jump", value=worst, limit=limit, held=worst <= limit, gate=_gate(worst / limit)))
    for number, jump in enumerate(jumps, 1):
        if round(jump, 2) > limit:
            message = f"the tone of the whole frame jumps by {jump:.1f} levels, and the source's does not"
            log.add(log.everywhere(number, number, Code.TONE_JUMP, _gate(jump / limit), message, jump))


def note_unsteadiness(fill: Fill, contract: Contract, log: TrackLog) -> None:
    steps = fill.steps()
    unsteady = steps["unsteady"] / (_SPEECH if contract.sound == "replaced" else 1)
    # What the surroundings' own unsteadiness adds to a shift of most cells one way mostly cancels.
    shifts = steps["shift"] / (steps["surroundings"] / 2 + _CALM) * (steps["cut"] == 0)
    ratios = np.maximum(unsteady / (steps["surroundings"] + _CALM) * (steps["cut"] == 0), shifts)
    for gap in fill.gaps:  # the steps into and out of one have their finding already
        ratios[gap.start : gap.stop + 1] = 0
    worst = min(float(np.quantile(ratios, 0.9)), _MOST_UNSTEADY)
    for group in _groups(ratios):
        peak, ratio = int(group[ratios[group].argmax()]), float(np.quantile(ratios[group], 0.75))
        if np.count_nonzero(steps["reversal"][group[1:]] > _REVERSED) >= max(len(group) - 1, 1) / 2:
            message = (
                f"the fill at {{}} flickers: it changes {ratio:.1f} times as much as its surroundings, beyond motion"
            )
            gate, worst = _gate(ratio / _MOST_UNSTEADY), max(worst, ratio)
            if ratio > _MOST_UNSTEADY:
                log.tracks.append(fill.track(range(group[0], group[-1]), log, Code.FLICKER, gate, message, ratio))
        elif shifts[peak] > max(_MOST_UNSTEADY, _ALONE * np.sort(ratios[max(peak - 2, 0) : peak + 3])[-2]):
            levels, gate = float(steps["shift"][peak]), _gate(shifts[peak] / _MOST_UNSTEADY)
            message = f"the tone of the fill at {{}} jumps by {levels:.1f} levels, and its surroundings' does not"
            log.tracks.append(fill.track(range(peak, peak + 1), log, Code.TONE_JUMP, gate, message, levels))
    held, gate = worst <= _MOST_UNSTEADY, _gate(worst / _MOST_UNSTEADY)
    log.measure(Measure(rule="flicker", value=round(worst, 2), limit=_MOST_UNSTEADY, held=held, gate=gate))


def _groups(ratios: np.ndarray) -> Iterator[np.ndarray]:
    """The indices of large steps that lie close together. The first and last step of a flicker are half its swing."""
    over = np.flatnonzero(ratios > _MOST_UNSTEADY)
    for group in np.split(over, np.flatnonzero(np.diff(over) > _PAUSE) + 1) if len(over) else ():
        least = max(_MOST_UNSTEADY / 2, 0.4 * np.median(ratios[group]))
        beside = [
            index for index in (group[0] - 1, group[-1] + 1) if 0 <= index < len(ratios) and ratios[index] > least
        ]
        yield np.union1d(group, np.array(beside if len(group) > 1 else [], int))


def _gate(over: float) -> Gate:
    return "review" if 1 < over <= _SURE else "block"
