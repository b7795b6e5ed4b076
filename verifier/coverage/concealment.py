"""Look for a target's detail in the candidate: where it was, beside that, mirrored, or as another frame has it."""

from __future__ import annotations

import cv2
import numpy as np

from ..outcomes import Box
from ..shapes import window
from .faint import doubt, veiled
from .frames import Planes
from .pairing import Pair
from .survival import SIDE, fine_detail, survival
from .swapped import is_unveiled

_MIN_SEARCHED = 10  # pixels; anything smaller is found somewhere nearby by chance
_FOUND = 0.4  # correlation at which another place is worth scoring
_ALREADY_THERE = 0.2  # how much better than the reference it must match there, or it is only a pattern that repeats


def visible_detail(pair: Pair, box: Box, shape: np.ndarray | None, noise: float) -> float:
    before, after = pair.reference.luma_in(window(box)), pair.candidate.luma_in(window(box))
    if is_unveiled(before, after):
        return 1.0
    in_place = survival(before, after, shape, noise=noise) + doubt(before, after, shape, noise)
    scores = [min(in_place, 1), veiled(before, after, shape, noise)]
    if min(before.shape) >= _MIN_SEARCHED:
        if (moved := _moved(pair, box)) is not None:
            scores.append(survival(before, moved, shape, parts=False))
        if (other := _other_moment(pair, box)) is not None:
            scores.append(survival(other, after, shape, parts=False))
        if (flip := _flip(before, after)) is not None:
            scores.append(survival(before, cv2.flip(after, flip), shape, parts=False))
    return max(scores)


def _flip(before: np.ndarray, after: np.ndarray) -> int | None:
    """OpenCV's code for the mirroring or half turn that makes the two alike, if any does."""
    first, second = (
        fine_detail(cv2.resize(one, (SIDE // 2, SIDE // 2), interpolation=cv2.INTER_AREA).astype(np.float32))
        for one in (before, after)
    )
    likeness = {code: abs(float(np.vdot(first, cv2.flip(second, code)))) for code in (-1, 0, 1)}
    best = max(likeness, key=lambda code: likeness[code])
    return best if likeness[best] > _FOUND * cv2.norm(first) * cv2.norm(second) else None


def _moved(pair: Pair, box: Box) -> np.ndarray | None:
    """The candidate's patch that now holds the target's content, if within half its size of where it was."""
    width, height = box[2] - box[0], box[3] - box[1]
    reach = min(width, height) // 2
    scale = min(SIDE / (2 * reach), 1)

    def detail(luma: np.ndarray) -> np.ndarray:
        return fine_detail(cv2.resize(luma.astype(np.float32), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))

    template, around = detail(pair.reference.luma_in(window(box))), _around(pair.candidate, box, reach)
    _, best, _, (column, row) = cv2.minMaxLoc(np.abs(cv2.matchTemplate(detail(around), template, cv2.TM_CCORR_NORMED)))
    if best < _FOUND:
        return None
    x, y = (min(round(index / scale), 2 * reach) for index in (column, row))
    place = np.s_[y : y + height, x : x + width]
    already = cv2.matchTemplate(detail(_around(pair.reference, box, reach)[place]), template, cv2.TM_CCORR_NORMED)
    return around[place] if best > abs(already[0, 0]) + _ALREADY_THERE else None


def _around(frame: Planes, box: Box, reach: int) -> np.ndarray:
    """Past the frame's edge, its last pixels repeat."""
    left, top, right, bottom = box[0] - reach, box[1] - reach, box[2] + reach, box[3] + reach
    inside = frame.luma_in(np.s_[max(top, 0) : bottom, max(left, 0) : right])
    beyond = (max(extent, 0) for extent in (-top, bottom - frame.size[1], -left, right - frame.size[0]))
    return cv2.copyMakeBorder(inside, *beyond, borderType=cv2.BORDER_REPLICATE)


def _other_moment(pair: Pair, box: Box) -> np.ndarray | None:
    """The box in the neighbouring frame that the candidate is most like, if that still shows the same thing."""
    own, after = pair.reference.luma[window(box)], pair.candidate.luma[window(box)]
    others = [neighbor.luma[window(box)] for neighbor in pair.neighbors.values()]
    nearest = min(others, key=lambda other: cv2.norm(other, after, cv2.NORM_L1), default=None)
    if nearest is None or 2 * cv2.norm(nearest, after, cv2.NORM_L1) > cv2.norm(own, after, cv2.NORM_L1):
        return None
    return nearest if cv2.norm(nearest, own, cv2.NORM_L1) < own.size * cv2.meanStdDev(own)[1][0, 0] else None
