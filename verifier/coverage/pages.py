"""Two stills of one size correspond unless what is left of them says otherwise.

A redaction takes detail away, and on a page it may take nearly all. Another picture, or a moved one, brings its own.
"""

from __future__ import annotations

import cv2
import numpy as np

from .changes.surroundings import Surroundings
from .frames import Planes

_SAME = 8  # levels; JPEG leaves this much beside print
_UNTOUCHED = 0.2  # of the surroundings, which must be as they were
_STROKE = 40  # of the diagonal detail that print has, and that a blur, a bar's edge and JPEG's ringing lack
_NEW = 0.08  # of the reference's strokes: the corners of bars and of a mosaic's blocks
_BAR = np.ones((3, 15), np.uint8)  # pixels of one tone that no letter holds
_LABEL = np.ones((25, 1), np.uint8)  # print on a bar is lower than this


def is_redacted_copy(reference: Planes, candidate: Planes, surroundings: Surroundings) -> bool:
    """Whether the ground is the same, and the candidate has next to no strokes of its own, bars aside."""
    before, after = (frame.luma_in(np.s_[:, :]) for frame in (reference, candidate))
    free = cv2.resize(surroundings.grid, reference.size, interpolation=cv2.INTER_NEAREST) > 0
    error = cv2.absdiff(before, after)
    if not free.any() or np.mean(error[free] <= _SAME) < _UNTOUCHED:
        return False
    had, has = (cv2.Sobel(one, cv2.CV_16S, 1, 1) for one in (before, after))
    strokes = np.count_nonzero(np.abs(had) > _STROKE)
    flat = cv2.morphologyEx(after, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) <= _SAME
    bars = cv2.morphologyEx((flat & (error > 4 * _SAME)).view(np.uint8), cv2.MORPH_OPEN, _BAR)
    bars = cv2.dilate(cv2.morphologyEx(bars, cv2.MORPH_CLOSE, _LABEL), np.ones((5, 5), np.uint8)) > 0
    new = (np.abs(has) > _STROKE) & (np.abs(has - had) > np.abs(has) // 2) & free & ~bars
    is_blank = np.ptp(after) <= _SAME
    return not is_blank and np.count_nonzero(new) < _NEW * strokes
