"""Find the object inside a mask that was drawn loosely, from what the edit took away."""

from __future__ import annotations

from functools import cached_property

import cv2
import numpy as np

from ..imaging.filters import blur, color_distance, distance_to, fitted_size, luma, resized
from .closeup import Closeup
from .fill import pixels_alike

# Lengths are pixels at the working size. The thresholds separate the tuning trials of benchmarks/oracles.
WINDOW = 4  # sigma of the window in which structure is compared
SAME_STRUCTURE = 0.8
SAME_COLOR = 10
_FOREIGN, _OWN = 3, 2  # times commoner than round the mask: in all of it, and in what went
_STANDS_OUT = 12  # levels
_FLOOD_SIDE = 128


class ObjectOutline:
    def __init__(self, patch: Closeup) -> None:
        self._patch = patch
        before, after = (structure(rgb, patch.area) for rgb in (patch.source, patch.candidate))
        alike = 2 * blur(before * after, WINDOW) > SAME_STRUCTURE * blur(before**2 + after**2, WINDOW)
        near, far = (color_distance(blur(patch.source, sigma), blur(patch.candidate, sigma)) for sigma in (1.5, WINDOW))
        self._kept = patch.area & ((near < SAME_COLOR) | (alike & (far < 2 * SAME_COLOR)))
        self._gone = patch.area & ~self._kept & (near > 2 * SAME_COLOR)

    @cached_property
    def foreign(self) -> np.ndarray:
        """The parts of the area whose colours, in the source, are rare round it."""
        return self._patch.area & (self._colored_like(self._patch.area, _FOREIGN) > 0.5)

    def body(self) -> np.ndarray:
        """What stayed as it was is background, unless it is a thing in colours of its own."""
        return _solid(self._patch.area & (~self._kept | (self.foreign & (self._heights > _STANDS_OUT))))

    def stump(self) -> tuple[float, np.ndarray]:
        """The largest thing that stayed, touches what went and has its colours; and its size against what went."""
        away = distance_to(self._gone)
        thing = (self._colored_like(self._gone, _OWN) > 0.4) & (blur(self._heights, 2) >= _STANDS_OUT / 2)
        _, parts = cv2.connectedComponents(_solid(self._kept & thing & (away > 2)).view(np.uint8))
        stumps = (parts == label for label in np.unique(parts[away < 2 * WINDOW]) if label)
        largest = max(stumps, key=np.count_nonzero, default=np.zeros_like(thing))
        return np.count_nonzero(largest) / max(np.count_nonzero(self._gone | largest), 1), largest

    def _colored_like(self, part: np.ndarray, times: float) -> np.ndarray:
        """The share of the pixels near each one whose colours are commoner in `part` than outside the area."""
        source, area = self._patch.source, self._patch.area
        inside, outside = (pixels_alike(source, among) / max(np.count_nonzero(among), 1) for among in (part, ~area))
        return blur(inside > times * outside, 2, area)

    @cached_property
    def _heights(self) -> np.ndarray:
        """Levels by which each pixel is lighter or darker, in some channel, than any way to it from outside the area.

        A thing has a way up or down all round it. A floor, a rail or a branch that runs into the area has none.
        """
        area, square = self._patch.area, np.ones((3, 3), np.uint8)
        size = fitted_size((0, 0, *area.shape[::-1]), _FLOOD_SIDE)
        inside = cv2.dilate(resized(area, size).view(np.uint8), square)[..., None]
        small = resized(self._patch.candidate, size)
        heights = []
        for ground in (small, 255 - small):
            flood, risen = None, ground * (1 - inside)
            while flood is None or not np.array_equal(flood, risen):
                flood, risen = risen, np.minimum(cv2.dilate(risen, square), ground)
            heights.append((ground - flood).max(axis=2))
        return resized(np.maximum(*heights), (area.shape[1], area.shape[0]))


def structure(rgb: np.ndarray, area: np.ndarray) -> np.ndarray:
    gray = luma(rgb)
    return blur(gray, 0.8, area) - blur(gray, 3, area)


def _solid(pixels: np.ndarray) -> np.ndarray:
    return cv2.morphologyEx(pixels.view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8)).view(bool)
