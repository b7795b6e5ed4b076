"""How far the editor widened the mask. The halo allows for that; this only records it."""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np

from ..change.planes import CELL
from ..imaging.shapes import padded, window
from ..outcomes import Transform
from .residual import Residual
from .tracks import TrackLog

_WIDEST = 16  # cells
_ALL_ROUND = 0.3  # of a ring; where a fill matches the source, a widened mask does not show


class Dilation:
    def __init__(self) -> None:
        self._changed, self._cells = np.zeros(_WIDEST + 2), np.zeros(_WIDEST + 2)  # by distance from the mask

    def add(self, frame: Residual) -> None:
        owed = frame.layout.owed_cells.view(np.uint8)
        x, y, across, down = cv2.boundingRect(owed)
        if across:
            near = window(padded((x, y, x + across, y + down), _WIDEST, owed.shape[::-1]))
            rings = (
                np.rint(cv2.distanceTransform(1 - owed[near], cv2.DIST_L2, 3)).clip(0, _WIDEST + 1).astype(int).ravel()
            )
            self._changed += np.bincount(rings, frame.stands_out(near).ravel(), _WIDEST + 2)
            self._cells += np.bincount(rings, minlength=_WIDEST + 2)

    def transforms(self, log: TrackLog) -> Iterator[Transform]:
        rings = int(np.argmin(np.append(self._changed[1:-1] > _ALL_ROUND * self._cells[1:-1], False)))
        if rings > 1:  # the first is where a codec spreads any edit
            pixels = round(rings * CELL * log.source_size[0] / log.size[0])
            message = f"the edit reaches about {pixels} px beyond the mask all round, as if the mask was dilated"
            yield Transform(kind="mask_dilation", message=message, parameters={"pixels": pixels})
