"""Decide whether a placed picture shows a target. The source and the candidate say how either answer would look."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import cv2
import numpy as np

from ...imaging.boxes import grown
from ...imaging.shapes import window
from ...outcomes import Box
from ..concealment.survival import survival, usual_detail
from ..frames import resize
from .placing import Placement

Showing = Literal["exposed", "redacted", "unexplained"]

_SAME_SCENE = 0.8  # likeness; two moments of one fixed shot stay above it
_SMALLEST, _SMALLEST_DETAIL = 3, 10  # pixels across a target: to hold anything of it, and to correlate its detail
_CONTEXT = 0.15  # of a target on each side, which gives a plain fill an edge to be found by
_CLEARLY = 0.5  # of the other's squared error
_APART = 3.0  # levels by which the treatment must change a target at this size, for the two to be told apart
_AS_TREATED = 0.15  # of visible detail, by which a small copy of a treatment may seem weaker than the treatment
_MOVED_LEVELS, _MOVED_SHARE = 24, 0.005  # what differs outside the targets in the same moment: a codec's worst
_DETAIL_LOST = 0.6


def judge(
    placed: Placement, source: np.ndarray, candidate: np.ndarray | None, boxes: Sequence[Box], limit: float
) -> tuple[Showing, int | None]:
    """Also which of `boxes` shows. `limit` is the contract's on visible detail."""
    size = min(placed.picture.shape[1], source.shape[1]), min(len(placed.picture), len(source))
    scales = np.tile(np.divide(size, source.shape[::-1]), 2)
    shown, before = (resize(np.ascontiguousarray(one), size).astype(np.float32) for one in (placed.picture, source))
    after = None if candidate is None else resize(candidate, size).astype(np.float32)
    valid = np.ones(size[::-1], bool) if placed.valid is None else resize(placed.valid.view(np.uint8), size) > 0
    places, free = [grown(box * scales, 0, size) for box in boxes], valid.copy()
    for place in places:
        free[window(grown(place, 0.5, size))] = False
    sample = free if free.sum() > valid.sum() / 10 else valid
    toned = _toned(shown, before, sample)
    moved = cv2.blur(np.abs(toned - before), (3, 3))[sample] > _MOVED_LEVELS
    same_moment = moved.size > 0 and moved.mean() <= _MOVED_SHARE
    state: Showing = "redacted" if same_moment or (places and placed.likeness >= _SAME_SCENE) else "unexplained"
    sharpness = min((usual_detail(toned, 0.75) + 1) / (usual_detail(before, 0.75) + 1), 1)
    for index, place in enumerate(places):
        if min(place[2] - place[0], place[3] - place[1]) < _SMALLEST or valid[window(place)].mean() < 0.25:
            continue
        showing = _shows(toned, before, after, place, limit)
        if showing:
            return "exposed", index
        had, has = (usual_detail(one[window(place)], 0.75) for one in (before, toned))
        if showing is None and not (same_moment and has <= _DETAIL_LOST * sharpness * had):
            state = "unexplained"
    return state, None


def _toned(shown: np.ndarray, before: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """With the source's brightness and contrast, and its sign: a map may be its negative."""
    own, wanted = shown[sample], before[sample]
    if not own.size or min(own.std(), wanted.std()) < _APART:
        return shown
    sign = -1 if np.vdot(own - own.mean(), wanted) < 0 else 1
    return (shown - own.mean()) * (sign * wanted.std() / own.std()) + wanted.mean()


def _shows(shown: np.ndarray, before: np.ndarray, after: np.ndarray | None, place: Box, limit: float) -> bool | None:
    """None if it is like neither the bare target nor the treated one."""
    size = shown.shape[1], shown.shape[0]
    own, context, near = (window(grown(place, share, size)) for share in (0, _CONTEXT, 1))
    bare = before[own]
    _, _, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(shown[near], bare, cv2.TM_CCOEFF_NORMED))
    patches = shown[own], shown[near][y : y + len(bare), x : x + bare.shape[1]]
    detail = max(survival(bare, one, None) for one in patches) if min(bare.shape) >= _SMALLEST_DETAIL else 0
    if after is None:
        untouched = cv2.norm(shown[own], bare) < _CLEARLY * cv2.norm(bare - bare.mean()) and bare.std() > _APART
        return True if detail > limit or (untouched and not detail) else None
    as_bare, as_treated = (cv2.matchTemplate(shown[near], one[context], cv2.TM_SQDIFF).min() for one in (before, after))
    apart = cv2.norm(before[context], after[context], cv2.NORM_L2SQR)
    if apart < _APART**2 * before[context].size:  # the candidate itself is bare there, or the target is too small
        return True if detail > limit else False if as_treated < 4 * _APART**2 * before[context].size else None
    if as_bare < _CLEARLY * min(as_treated, apart):
        return True
    if as_treated < _CLEARLY * min(as_bare, apart):
        return detail > max(limit, survival(bare, after[own], None) + _AS_TREATED)
    return True if detail > limit else None
