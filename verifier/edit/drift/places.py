"""Turn a map of scores into boxes."""

from __future__ import annotations

import cv2
import numpy as np

from ..areas import LocalChange
from .residual import CELL

MAX_LOCAL_CHANGES = 50  # as for components: nobody reads further
_JOIN = np.ones((3, 3), np.uint8)  # cells up to 8 px apart are one change, such as the strokes of one word
_OUTLINE = 0.6  # of a change's peak; the fainter skirt round a bold change is left out of its box


def find_places(scores: np.ndarray, limit: float, size: tuple[int, int]) -> tuple[list[LocalChange], int]:
    """The highest-scoring places above the limit, and how many there are in all."""
    over = scores > limit
    if not over.any():
        return [], 0
    count, labels, extents, _ = cv2.connectedComponentsWithStats(cv2.dilate(over.view(np.uint8), _JOIN))
    peaks = np.zeros(count, np.float32)
    np.maximum.at(peaks, labels[over].astype(np.intp), scores[over])
    places = []
    for label in np.lexsort((extents[1:, 0], extents[1:, 1], -peaks[1:]))[:MAX_LOCAL_CHANGES] + 1:
        left, top, width, height = extents[label, :4].tolist()
        near = np.s_[top : top + height, left : left + width]
        core = (labels[near] == label) & over[near] & (scores[near] > min(_OUTLINE * peaks[label], 3 * limit))
        x, y, width, height = cv2.boundingRect(core.view(np.uint8))
        left, top = left + x, top + y
        bbox = left * CELL, top * CELL, min((left + width) * CELL, size[0]), min((top + height) * CELL, size[1])
        places.append(LocalChange(bbox=bbox, score=round(float(peaks[label]), 2)))
    return places, count - 1
