"""Notice a candidate that is the original of its source, which is what swapped arguments look like."""

from __future__ import annotations

import cv2
import numpy as np

from .survival import usual_detail

_GAINED = 3  # times the source's fine detail; a blur or a mosaic loses more than this, and no codec adds as much
_DETAIL = 1.5  # levels: below this, a patch's typical fine detail is rounding and codec noise
_LAYOUT_SIDE = 4  # cells; coarser than any mosaic, so that a patch and its mosaic agree
_SAME_LAYOUT = 0.8  # correlation; a sticker's layout has nothing to do with what it hides
_BOX_SPREAD = 2  # levels: a solid box, which has no layout to compare


def is_unveiled(before: np.ndarray, after: np.ndarray) -> bool:
    """True when `before` is a blur, a mosaic or a solid box where `after` has detail. Both are luma patches."""
    if usual_detail(after, 0.5) < max(_GAINED * usual_detail(before, 0.5), _DETAIL):
        return False
    first, second = (_shrunk(patch, _LAYOUT_SIDE, _LAYOUT_SIDE).ravel() for patch in (before, after))
    if first.std() < _BOX_SPREAD:
        return True
    return bool(second.std() > 0 and np.corrcoef(first, second)[0, 1] > _SAME_LAYOUT)


def _shrunk(luma: np.ndarray, width: int, height: int) -> np.ndarray:
    return cv2.resize(luma.astype(np.float32), (width, height), interpolation=cv2.INTER_AREA)
