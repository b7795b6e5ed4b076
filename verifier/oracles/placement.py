"""Find where a picture lies on a larger one."""

from __future__ import annotations

from itertools import product

import cv2
import numpy as np

_SEARCHED_SIDE = 1024  # every offset is tried up to this size, and a larger canvas is halved first
_SMALLEST_SIDE = 64
_SLACK = 2


def find_offset(source: np.ndarray, canvas: np.ndarray) -> tuple[int, int]:
    """The left and top at which they differ least. Both are uint8 RGB, and the source fits."""
    height, width = source.shape[:2]
    if max(canvas.shape) <= _SEARCHED_SIDE or min(height, width) < _SMALLEST_SIDE:
        mean = source.mean(axis=(0, 1), dtype=np.float32)  # keeps the sums small enough to be precise
        x, y = cv2.minMaxLoc(cv2.matchTemplate(canvas - mean, source - mean, cv2.TM_SQDIFF))[2]
    else:
        x, y = (2 * half for half in find_offset(cv2.pyrDown(source), cv2.pyrDown(canvas)))
    lefts, tops = (
        range(max(near - _SLACK, 0), min(near + _SLACK, room) + 1)
        for near, room in ((x, canvas.shape[1] - width), (y, canvas.shape[0] - height))
    )
    return min(product(lefts, tops), key=lambda at: cv2.norm(source, canvas[at[1] :, at[0] :][:height, :width]))
