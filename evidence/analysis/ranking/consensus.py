"""Where most editors changed a source, and what each changed beyond that."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from ....verifier.edit.areas import Change
from ....verifier.imaging.shapes import padded, resized_box, window
from ....verifier.outcomes import Box
from .results import Harm

_CELLS = 400  # a side of the grid that is voted on
_SLACK = 12  # cells; editors draw one thing at slightly different sizes
_BEYOND = 0.3  # of a change's box
_LEAST_COVERED = 0.15  # of what most changed; an editor that changed less of it left the job out


class Consensus:
    """`changes` holds those of each editor that changed something, and kept the scene."""

    def __init__(self, changes: Sequence[Sequence[Change]], size: tuple[int, int]) -> None:
        self._size, self._grid = size, (_CELLS, _CELLS)
        votes = sum((self._filled([change.bbox for change in own]) for own in changes), np.zeros(self._grid, int))
        self._agreed = votes > max(len(changes) / 2, 1)
        extents = cv2.connectedComponentsWithStats(self._agreed.astype(np.uint8))[2][1:, :4].tolist()
        grown = (padded((x, y, x + width, y + height), _SLACK, self._grid) for x, y, width, height in extents)
        self.boxes: tuple[Box, ...] = tuple(resized_box(box, self._grid, size) for box in grown)
        self._permitted = self._filled(self.boxes)

    def is_met_by(self, changes: Sequence[Change]) -> bool:
        return self._filled([change.bbox for change in changes])[self._agreed].mean() >= _LEAST_COVERED

    def strays(self, changes: Sequence[Change]) -> list[Harm]:
        """A severity goes with the root of an area, so that of the part beyond the consensus is given."""
        beyond = (1 - self._permitted[self._cells(change.bbox)].mean() for change in changes)
        return [
            Harm(bbox=change.bbox, severity=change.severity and round(change.severity * float(share) ** 0.5, 2))
            for change, share in zip(changes, beyond, strict=True)
            if share > _BEYOND
        ]

    def _filled(self, boxes: Sequence[Box]) -> np.ndarray:
        filled = np.zeros(self._grid, bool)
        for box in boxes:
            filled[self._cells(box)] = True
        return filled

    def _cells(self, box: Box) -> tuple[slice, slice]:
        return window(resized_box(box, self._size, self._grid))
