"""Where no target says what to look at, tell a region that hides something from one that was drawn or unveiled.

The figures here were chosen on the first take and the tuning clips of `benchmarks.coverage`.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from ...imaging.boxes import area, grown, shared_area
from ...imaging.shapes import window
from ...outcomes import Box
from ..pairing import FramePair
from .survival import FINE_SIDE, diagonal_steps, shrunk, survival

RIM = 0.15  # of a region's box on each side, which an ellipse leaves untreated at the corners
_SMALLEST = 6  # pixels inside that rim
_KEPT, _GRAIN = 0.7, 0.5  # a share of the source's detail, and the levels that a codec takes from a plain wall
_DRAWN = 2  # times the source's contrast; a mosaic's edges add less
_LINE = 2  # times its own size, within which a dot or a stroke belongs to the letters beside it


def hides_something(pair: FramePair, regions: Sequence[Box], max_visible_detail: float) -> bool:
    """Whether, in one of them, the source had detail that is gone, and no print has taken its place."""
    size = pair.source.size

    @cache
    def inside(box: Box) -> list[np.ndarray]:
        core = window(grown(box, -RIM, size))
        return [shrunk(frame.luma_in(core), FINE_SIDE) for frame in (pair.source, pair.candidate)]

    def is_drawn(box: Box) -> bool:
        had, has = (cv2.norm(one, cv2.GaussianBlur(one, (0, 0), 1.5), cv2.NORM_L1) for one in inside(box))
        return has > _DRAWN * had

    def hides(box: Box) -> bool:
        before, after = inside(box)
        line = grown(box, _LINE, size)
        return (
            min(before.shape) >= _SMALLEST
            and diagonal_steps(after).mean() + _GRAIN < _KEPT * diagonal_steps(before).mean()
            and not any(is_drawn(other) for other in regions if area(other) >= area(box) and shared_area(line, other))
            and survival(before, after, None, parts=False) <= max_visible_detail
        )

    return any(map(hides, regions))
