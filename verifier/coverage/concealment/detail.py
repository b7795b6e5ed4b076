"""Look for a target's detail in the candidate: where it was, beside that, mirrored, or as another frame has it."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from ...imaging.shapes import window
from ...outcomes import Box
from ..changes.change import FrameChange
from ..frames import STEP, resize
from ..pairing import FramePair
from ..targets import Target
from .classifier import LIMIT, exposed_odds
from .legibility import Legibility, measure_legibility
from .strength import is_weak
from .survival import FINE_SIDE, SIDE, fine_detail, shrunk, survival, usual_detail
from .swapped import is_unveiled
from .views import views

_MIN_SEARCHED = 10  # pixels; anything smaller is found somewhere nearby by chance
CERTAIN = 0.8  # the most that the classifier scores, so that a limit above this leaves correlation to decide
NEAR_LIMIT = 0.85  # of the limit on visible detail: from here, the classifier's opinion is too close to call
# The classifier's log odds, and what they score. Even odds are at the default limit, and its own `LIMIT` is near that.
_ODDS, _SCORES = (-8, -3.5, LIMIT, 0, 4), (0, 0.35, NEAR_LIMIT * 0.65, 0.65, CERTAIN)
_COLORFUL = 4.0  # levels of detail, from which a target's color could spell it without its brightness
_INTACT = 0.85  # color has so few samples that a mosaic of it scores up to 0.8 by chance
_MOST, _SMOOTHED = 0.92, 0.3  # a quantile of detail, and the share of it that even a starved codec keeps
_FOUND = 0.4  # correlation at which another place is worth scoring
_ALREADY_THERE = 0.2  # how much better than the source it must match there, or it is only a pattern that repeats


class Concealment(NamedTuple):
    visible_detail: float
    """From 0 to 1: the highest of correlation, the classifier's opinion and legibility. Each can fail a target."""
    hidden_odds: float
    """The classifier's, as a logarithm. 0 where it was not asked."""
    matchable: bool
    """Whether it holds text that a blur or a mosaic has left open to guessing."""
    opinion: float = 0
    """The classifier's part of `visible_detail`."""
    weak: bool = False
    """Whether it is under a blur or a mosaic that is fine for its size."""


def measure_concealment(pair: FramePair, change: FrameChange, target: Target) -> Concealment:
    shape = target.shape()
    score = max(_correlated_detail(pair, target.box, shape), _detail_in_color(pair, target.box, shape))
    text = Legibility() if target.type.lower() == "face" else measure_legibility(pair, target.box, shape)
    odds = None if score >= CERTAIN else max(map(exposed_odds, views(change, target.box, shape)), default=None)
    opinion = 0 if odds is None else float(np.interp(odds, _ODDS, _SCORES))
    patches = (frame.luma_in(window(target.box)) for frame in (pair.source, pair.candidate))
    weak = score < CERTAIN and not text.is_print and is_weak(*patches)
    return Concealment(round(max(score, opinion, text.visible_detail), 4), -(odds or 0), text.matchable, opinion, weak)


def _detail_in_color(pair: FramePair, box: Box, shape: np.ndarray | None) -> float:
    """What a filter left that was applied to the luma alone."""
    place, score = window((box[0] // STEP, box[1] // STEP, box[2] // STEP, box[3] // STEP)), 0.0
    for planes in ((pair.source.red, pair.candidate.red), (pair.source.blue, pair.candidate.blue)):
        before, after = (plane[place] for plane in planes)
        if min(before.shape) < _MIN_SEARCHED // STEP or (had := usual_detail(before, _MOST)) < _COLORFUL:
            continue
        if usual_detail(after, _MOST) >= had / 2:
            counted = None if shape is None else resize(shape.view(np.uint8), before.shape[::-1]) > 0
            score = max(score, survival(before, after, counted, parts=False))
    return score if score >= _INTACT else 0


def _correlated_detail(pair: FramePair, box: Box, shape: np.ndarray | None) -> float:
    before, after = pair.source.luma_in(window(box)), pair.candidate.luma_in(window(box))
    fine = shrunk(before, FINE_SIDE), shrunk(after, FINE_SIDE)
    small = shrunk(fine[0], SIDE), shrunk(fine[1], SIDE)
    scores = [survival(*fine, None) if shape is None else survival(before, after, shape)]
    if usual_detail(small[1], _MOST) < _SMOOTHED * usual_detail(small[0], _MOST):
        return scores[0]  # the box holds too little detail to be the target's, wherever from
    if is_unveiled(*small):
        return 1.0
    if min(before.shape) >= _MIN_SEARCHED:
        if (moved := _moved(pair, box)) is not None:
            scores.append(survival(before, moved, shape, parts=False))
        if (other := _other_moment(pair, box)) is not None:
            scores.append(survival(other, after, shape, parts=False))
        if (flip := _flip(*small)) is not None:
            scores.append(survival(before, cv2.flip(after, flip), shape, parts=False))
    return max(scores)


def _flip(before: np.ndarray, after: np.ndarray) -> int | None:
    """OpenCV's code for the mirroring or half turn that makes the two alike, if any does."""
    first, second = (
        fine_detail(cv2.resize(one, (SIDE // 2, SIDE // 2), interpolation=cv2.INTER_AREA)) for one in (before, after)
    )
    likeness = {code: abs(float(np.vdot(first, cv2.flip(second, code)))) for code in (-1, 0, 1)}
    best = max(likeness, key=lambda code: likeness[code])
    return best if likeness[best] > _FOUND * cv2.norm(first) * cv2.norm(second) else None


def _moved(pair: FramePair, box: Box) -> np.ndarray | None:
    """The candidate's patch that now holds the target's content, if within half its size of where it was."""
    width, height = box[2] - box[0], box[3] - box[1]
    reach = min(width, height) // 2
    scale = min(SIDE / (2 * reach), 1)

    def detail(luma: np.ndarray) -> np.ndarray:
        return fine_detail(cv2.resize(luma.astype(np.float32), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))

    template, around = detail(pair.source.luma_in(window(box))), pair.candidate.luma_round(box, reach, reach)
    _, best, _, (column, row) = cv2.minMaxLoc(np.abs(cv2.matchTemplate(detail(around), template, cv2.TM_CCORR_NORMED)))
    if best < _FOUND:
        return None
    x, y = (min(round(index / scale), 2 * reach) for index in (column, row))
    place = np.s_[y : y + height, x : x + width]
    already = cv2.matchTemplate(detail(pair.source.luma_round(box, reach, reach)[place]), template, cv2.TM_CCORR_NORMED)
    return around[place] if best > abs(already[0, 0]) + _ALREADY_THERE else None


def _other_moment(pair: FramePair, box: Box) -> np.ndarray | None:
    """The box in the neighbouring frame that the candidate is most like, if that still shows the same thing."""
    own, after = pair.source.luma[window(box)], pair.candidate.luma[window(box)]
    others = [neighbor.luma[window(box)] for neighbor in pair.neighbors.values()]
    nearest = min(others, key=lambda other: cv2.norm(other, after, cv2.NORM_L1), default=None)
    if nearest is None or 2 * cv2.norm(nearest, after, cv2.NORM_L1) > cv2.norm(own, after, cv2.NORM_L1):
        return None
    return nearest if cv2.norm(nearest, own, cv2.NORM_L1) < own.size * cv2.meanStdDev(own)[1][0, 0] else None
