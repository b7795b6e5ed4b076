"""Find the frames on which one part of the mask lacks its edit.

A part may hold no edit for good reason: the thing left its box, a caption ended, or a mouth closed as the source's did.
It is a fault when the candidate, and not the source, made the edit go.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .tracks import spans_of

_DROP = 0.35  # of the edit's strength on the frame beside it
_ABRUPT, _LATELY = 0.6, 4  # that frame has this share of the most strength in so many before it; a mouth closes slowly
_FAINT = 0.15  # of its usual strength: an edit that is already this weak has little to lose
_PLAIN = 2.5  # the boldness under which a part looks as the protected area does
_CAUSED = 0.35  # the share of a drop that the candidate must have made
BRIEF = 0.5  # seconds for which a mouth may match the source's
_WAVERS = 0.2  # of its usual strength: an edit that changes this much from frame to frame may reach nothing by itself


class Gap(NamedTuple):
    indices: range  # among the part's steps
    sure: bool


def find_gaps(steps: np.ndarray, rate: float, *, marked: bool, speech: bool) -> Iterator[Gap]:
    """`marked`: a moving mask says on which frames there is something to edit. `speech`: the sound was replaced."""
    strength, plain = steps["strength"], steps["boldness"] < _PLAIN
    usual = float(np.quantile(strength, 0.75) if plain.mean() < 0.7 else strength.max())
    missing, undone = np.zeros((2, len(steps)), bool)
    for found, by_mask in ((missing, marked), (undone, False)):  # a mask may be wider in time than the job
        after, before = (_dropped(steps, usual, by_mask, way) for way in (1, -1))
        # A part that still holds something bold has lost an edit only if that comes back.
        found |= ((after | before) & plain) | (after & before)
    between = np.abs(np.diff(strength))[~(missing[1:] | missing[:-1])]
    wavers = len(between) > _LATELY and np.median(between) > _WAVERS * usual
    for first, last in spans_of(np.flatnonzero(missing).tolist()):
        brief = last - first < BRIEF * rate
        if not (brief and wavers):
            yield Gap(range(first, last + 1), sure=bool(undone[first : last + 1].any()) and not (speech and brief))
    for first, last in () if speech else spans_of(np.flatnonzero(plain & (strength < _FAINT * usual)).tolist()):
        doubted = marked or (last - first >= BRIEF * rate and _faded(steps, first, last, usual) > _ABRUPT * usual)
        if doubted and not missing[first : last + 1].any():
            yield Gap(range(first, last + 1), sure=False)


def _dropped(steps: np.ndarray, usual: float, marked: bool, way: int) -> np.ndarray:
    """The frames after an abrupt drop that the candidate made, until the edit is back; or those before a rise."""
    strength, caused = steps["strength"], steps["undone" if way > 0 else "done"]
    stirred = (steps["stirred"] - np.median(steps["stirred"])).clip(0)
    dropped, level = np.zeros(len(steps), bool), 0.0
    for index in range(len(steps))[::way][1:]:
        own, beside, join = strength[index], strength[index - way], max(index, index - way)
        if not level and beside > _FAINT * usual and own < _DROP * beside:
            lately = strength[max(index - _LATELY, 0) : index] if way > 0 else strength[index + 1 : index + 1 + _LATELY]
            blamed = marked or (max(caused[join], stirred[join] / beside) > _CAUSED and not steps["cut"][join])
            level = beside if blamed and beside >= _ABRUPT * lately.max() else 0
        level = level if own < _DROP * level else 0
        dropped[index] = level > 0
    return dropped


def _faded(steps: np.ndarray, first: int, last: int, usual: float) -> float:
    """The strength that the candidate took away before a stretch, or brought after it. At a cut, nobody can tell."""
    if steps["cut"][first] or steps["cut"][last + 1 : last + 2].any():
        return np.inf
    whole = np.flatnonzero(steps["strength"] >= usual)
    start, end = whole[whole < first].max(initial=0), whole[whole > last].min(initial=len(steps))
    following = steps[last + 1 : end + 1]
    taken = steps["undone"][start + 1 : first + 1] @ steps["strength"][start:first]
    return float(max(taken, following["done"] @ following["strength"]))
