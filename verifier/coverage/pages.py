"""Two stills of one size correspond unless what is left of them says otherwise.

A redaction takes detail away, and on a page it may take nearly all. Another picture, or a moved one, brings its own.
"""

from __future__ import annotations

from typing import Literal

import cv2
import numpy as np

from .changes.surroundings import Surroundings
from .frames import Planes

Page = Literal["redacted", "another"]

_SAME = 8  # levels; JPEG leaves this much beside print
_UNTOUCHED = 0.2  # of the surroundings, which must be as they were
_STROKE = 40  # of the diagonal detail that print has, and that a blur, a bar's edge and JPEG's ringing lack
_NEW = 0.08  # of the source's strokes: the corners of bars and of a mosaic's blocks
_MOST = 0.6  # of the strokes that are left to compare; another page's print meets a fifth of them by chance
_BAR = np.ones((3, 15), np.uint8)  # pixels of one tone that no letter holds
_LABEL = np.ones((25, 1), np.uint8)  # print on a bar is lower than this


def compare_strokes(source: Planes, candidate: Planes, surroundings: Surroundings) -> Page | None:
    """On the same ground, bars aside: next to none of the candidate's own, or others in place of most. Else None."""
    before, after = (frame.luma_in(np.s_[:, :]) for frame in (source, candidate))
    free = cv2.resize(surroundings.grid, source.size, interpolation=cv2.INTER_NEAREST) > 0
    error = cv2.absdiff(before, after)
    if not free.any() or np.mean(error[free] <= _SAME) < _UNTOUCHED or np.ptp(after) <= _SAME:
        return None
    had, has = (cv2.Sobel(one, cv2.CV_16S, 1, 1) for one in (before, after))
    flat = cv2.morphologyEx(after, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) <= _SAME
    bars = cv2.morphologyEx((flat & (error > 4 * _SAME)).view(np.uint8), cv2.MORPH_OPEN, _BAR)
    left = free & ~(cv2.dilate(cv2.morphologyEx(bars, cv2.MORPH_CLOSE, _LABEL), np.ones((5, 5), np.uint8)) > 0)
    strokes, differs = np.abs(had) > _STROKE, np.abs(has - had)
    new = (np.abs(has) > _STROKE) & (differs > np.abs(has) // 2) & left
    gone = strokes & (differs > np.abs(had) // 2) & left
    if new.sum() < _NEW * strokes.sum():
        return "redacted"
    return "another" if min(new.sum(), gone.sum()) > _MOST * (strokes & left).sum() else None
