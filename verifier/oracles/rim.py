"""The edge of a patch, laid out straight: a row for each point along it, and a column for each step across it."""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np

from ..imaging.filters import blur
from .closeup import Closeup

_REACH = 18  # pixels to either side
_MOST_OUTLINES = 32  # the longest
_GAP = 24  # rows between two outlines, so that averaging along one takes in nothing of the next
_SHORTEST_STRETCH = 48


class Rim:
    """Step 0 is the patch's outermost pixel, and step -1 the first one outside. The frame's side is no edge."""

    def __init__(self, patch: Closeup) -> None:
        outlines, _ = cv2.findContours(patch.area.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
        longest = sorted(outlines, key=len, reverse=True)[:_MOST_OUTLINES]
        x, y = np.concatenate([np.pad(line[:, 0], ((0, _GAP), (0, 0)), constant_values=-1) for line in longest]).T
        self._on_edge = (x >= 0) & (patch.depth[y, x] < 1.5)
        self.points = np.flatnonzero(self._on_edge)
        soft = blur(patch.area, 2)
        inward = np.stack([cv2.Sobel(soft, cv2.CV_32F, dx, 1 - dx)[y, x] for dx in (0, 1)])
        inward /= np.hypot(*inward) + 1e-9
        steps = np.arange(-_REACH, _REACH)
        places = np.rint(np.stack([y, x])[..., None] + inward[..., None] * steps).astype(int)
        self._shape = patch.area.shape
        self._places = tuple(np.clip(axis, 0, length - 1) for axis, length in zip(places, self._shape, strict=True))
        # A step across may leave the frame, or come out on the other side of a thin part.
        deep_enough = patch.depth[self._places] / (steps + 0.5) > 0.5
        self._valid = self._on_edge[:, None] & (places == self._places).all(axis=0) & deep_enough

    def band(self, samples: np.ndarray, start: int, stop: int, along: float) -> np.ndarray:
        """For each point, the mean of the steps from `start` up to `stop`, smoothed along the edge. NaN if none."""
        columns = np.s_[:, start + _REACH : stop + _REACH]
        valid = self._valid[columns][..., None]
        values = np.atleast_3d(samples)[self._places[0][columns], self._places[1][columns]]
        sums = np.column_stack([(values * valid).sum(axis=1), valid.mean(axis=1) * (stop - start)])
        return self._mean(sums, along)

    def smoothed(self, values: np.ndarray, along: float) -> np.ndarray:
        """One value for each point, averaged along the edge without its NaNs."""
        return self._mean(np.column_stack([np.nan_to_num(values), np.isfinite(values)]), along)[:, 0]

    def _mean(self, sums: np.ndarray, along: float) -> np.ndarray:
        sums = cv2.GaussianBlur(sums.astype(np.float32), (1, 0), 0, sigmaY=along)
        return sums[:, :-1] / np.where(self._on_edge[:, None] & (sums[:, -1:] > 0.3), sums[:, -1:], np.nan)

    def stretches(self) -> Iterator[np.ndarray]:
        """The points of each quarter of the edge, and of those that overlap two of them."""
        points = self.points
        length = max(len(points) // 4, _SHORTEST_STRETCH)
        for start in range(0, len(points), length // 2) if len(points) > length else ():
            yield np.roll(points, -start)[:length]

    def drawn(self, points: np.ndarray) -> np.ndarray:
        """Those points, as pixels of the closeup."""
        pixels = np.zeros(self._shape, bool)
        pixels[tuple(axis[points, _REACH - 3 : _REACH + 3] for axis in self._places)] = True
        return pixels
