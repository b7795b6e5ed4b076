"""Find the straight lines that an upscaler leaves between tiles that it enlarged one by one."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from ..imaging.filters import blur
from ..outcomes import Box

_RUN = 48  # source pixels along a seam: less than the smallest tile in use
_REACH = 3  # source pixels to either side, past a slight feather
_MOST_JUMP = 12  # levels: a higher one counts as this, so that a few strong edges make no seam
_NEIGHBORS = (-3, -2, -1, 1, 2, 3)  # source pixels


class Seam(NamedTuple):
    value: float
    box: Box


def tone_seam(source: np.ndarray, reduced: np.ndarray) -> Seam:
    """The levels by which the difference between two RGB arrays of one size steps along a row or a column."""
    difference, smooth = blur(np.subtract(reduced, source, dtype=np.float32), 1), blur(source, 1)
    return _either_way(_tone_seam(difference, smooth), _tone_seam(*map(cv2.transpose, (difference, smooth))))


def broken_seam(plain: np.ndarray, candidate: np.ndarray, scale: float) -> Seam:
    """How many times as much one line of the candidate jumps as those beside it, where a plain enlargement does not."""
    turned = _broken_seam(cv2.transpose(plain), cv2.transpose(candidate), scale)
    return _either_way(_broken_seam(plain, candidate, scale), turned)


def _either_way(upright: Seam, turned: Seam) -> Seam:
    left, top, right, bottom = turned.box
    return max(upright, Seam(turned.value, (top, left, bottom, right)))


def _tone_seam(difference: np.ndarray, source: np.ndarray) -> Seam:
    found = [Seam(0, (0, 0, 1, 1))]
    for top in range(0, len(source) - _RUN + 1, _RUN // 2) if source.shape[1] > 4 * _REACH else ():
        rows = np.s_[top : top + _RUN]
        steps = difference[rows, 2 * _REACH :] - difference[rows, : -2 * _REACH]
        span = cv2.morphologyEx(source[rows], cv2.MORPH_GRADIENT, np.ones((1, 2 * _REACH + 1), np.uint8))
        # What a change of contrast or sharpness can make of the source's own steps is no seam.
        slack = span[:, _REACH:-_REACH] / 4
        sure = np.maximum(_rise(steps, slack), _rise(-steps, slack))
        x = int(sure.argmax())
        found.append(Seam(round(float(sure[x]), 2), (x, top, x + 2 * _REACH, top + _RUN)))
    return max(found)


def _rise(steps: np.ndarray, slack: np.ndarray) -> np.ndarray:
    """For each column, the step up that most rows surely make, unless a fifth of them surely step down."""
    return (np.quantile(steps - slack, 0.4, axis=0) * (np.quantile(steps + slack, 0.2, axis=0) > 0)).max(axis=1)


def _broken_seam(plain: np.ndarray, candidate: np.ndarray, scale: float) -> Seam:
    reach = round(max(_NEIGHBORS) * scale)
    if plain.shape[1] <= 2 * reach + 1 or len(plain) < _RUN * scale:
        return Seam(0, (0, 0, 1, 1))

    def standing_out(gray: np.ndarray) -> np.ndarray:
        jumps = cv2.absdiff(gray[:, 1:], gray[:, :-1])
        return np.log(cv2.reduce(np.minimum(jumps, _MOST_JUMP), 0, cv2.REDUCE_AVG, dtype=cv2.CV_32F)[0] + 0.5)

    def beyond_neighbors(lines: np.ndarray) -> np.ndarray:
        # Whole source pixels or codec blocks away, since each position within those has jumps of its own size.
        beside = [np.roll(lines, step) for step in (*(round(step * scale) for step in _NEIGHBORS), -16, 16)]
        return lines - np.max(beside, axis=0)

    was = cv2.dilate(beyond_neighbors(standing_out(plain)).clip(0), np.ones((round(2 * scale) + 1, 1), np.uint8))
    added = (beyond_neighbors(standing_out(candidate)) - 3 * was.ravel())[reach:-reach]
    x = int(added.argmax())
    return Seam(round(float(np.exp(added[x])), 2), (x + reach - 1, 0, x + reach + 3, len(plain)))
