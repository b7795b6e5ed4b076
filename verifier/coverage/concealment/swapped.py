"""Notice a candidate that is the original of its source, which is what swapped arguments look like."""

from __future__ import annotations

import cv2
import numpy as np

from .strength import likeness
from .survival import usual_detail

_GAINED = 3  # times the source's fine detail; a blur or a mosaic loses more than this, and no codec adds as much
# Quantiles of fine detail, and the levels below which each is rounding and codec noise. Print is mostly paper.
_DETAIL = (0.5, 1.5), (0.92, 12)
_LAYOUT = (4, 4)  # cells; coarser than any mosaic, so that a patch and its mosaic agree
_SAME_LAYOUT = 0.8  # correlation; a sticker's layout has nothing to do with what it hides
_BOX_SPREAD = 2  # levels: a solid box, which has no layout to compare


def is_unveiled(before: np.ndarray, after: np.ndarray) -> bool:
    """True when `before` is a blur, a mosaic or a solid box where `after` has detail. Both are `shrunk` luma."""
    if all(usual_detail(after, share) < max(_GAINED * usual_detail(before, share), least) for share, least in _DETAIL):
        return False
    first, second = (cv2.resize(patch, _LAYOUT, interpolation=cv2.INTER_AREA) for patch in (before, after))
    return bool(first.std() < _BOX_SPREAD) or likeness(first, second) > _SAME_LAYOUT
