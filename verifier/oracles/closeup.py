"""An edited area with its surroundings, reduced to a size at which lengths in pixels mean the same for any picture."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..imaging.filters import distance_to, fitted_size, resized, seen
from ..imaging.shapes import bounding_box, padded, window
from ..outcomes import Box
from .protocol import OracleInput

WORKING_SIDE = 640
AROUND = 16  # how far the surroundings reach


@dataclass(frozen=True)
class Closeup:
    box: Box  # in the picture's pixels
    source: np.ndarray
    candidate: np.ndarray
    area: np.ndarray

    @classmethod
    def of(cls, given: OracleInput, area: np.ndarray) -> Closeup:
        tight = bounding_box(area) or (0, 0, *given.source.size)
        box = padded(tight, max(2 * AROUND, max(tight[2] - tight[0], tight[3] - tight[1]) // 8), given.source.size)
        size = fitted_size(box, WORKING_SIDE)
        source, candidate = (resized(seen(picture, box), size) for picture in (given.source, given.candidate))
        return cls(box, source, candidate, resized(area[window(box)], size))

    @cached_property
    def depth(self) -> np.ndarray:
        """The distance from the area's edge: 1 and up inside it, -1 and down outside."""
        return np.where(self.area, distance_to(~self.area), -distance_to(self.area))

    def ring(self, start: float, stop: float) -> np.ndarray:
        return (self.depth >= start) & (self.depth <= stop)

    @cached_property
    def around(self) -> np.ndarray:
        return self.ring(-AROUND, -2.1)  # resampling and codecs smear the edit over the first two pixels
