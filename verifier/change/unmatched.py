"""What only one of the two pictures shows is change too."""

from __future__ import annotations

import cv2
import numpy as np

from ..imaging.filters import seen as rendered
from ..media import Picture
from .network import EDGE
from .places import Places, find_places
from .planes import CELL, touched

FAINT = 48  # levels of contrast; anything that was put there to be seen has more
_BOLDER = 2  # times the contrast of the frame's busier places
_DEEPEST_TRIM = 3  # cells; rounding a size to a multiple of 16 takes up to 8 px from a side


def unmatched_places(picture: Picture, seen: np.ndarray) -> Places:
    """The things in the border beyond `seen`. One that only carries the picture's own texture on held nothing."""
    square = np.ones((_DEEPEST_TRIM,) * 2, np.uint8)
    lost = cv2.morphologyEx((~touched(seen)).view(np.uint8), cv2.MORPH_OPEN, square, borderValue=0)
    contrast = np.zeros(lost.shape, np.float32)
    if lost.any():
        spread = cv2.morphologyEx(cv2.blur(rendered(picture), (2, 2)), cv2.MORPH_GRADIENT, np.ones((CELL + 1,) * 2))
        contrast += cv2.resize(spread, lost.shape[::-1], interpolation=cv2.INTER_AREA).max(axis=2)
    bound = max(FAINT, _BOLDER * float(np.quantile(contrast, 0.75)))
    return find_places(EDGE * contrast * lost / bound, contrast, EDGE, picture.size)
