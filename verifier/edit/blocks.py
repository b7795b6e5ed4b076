"""The sample of the protected area that every measure of appearance reads."""

from __future__ import annotations

import cv2
import numpy as np

from ..change.planes import CELL
from ..change.rendering import Patches, draw
from .survey import Survey

BLOCK = 16  # pixels a side: two of a codec's blocks, and wide enough for an autoencoder's errors to cancel
_DRAWS = 1200  # every block of a picture of 0.3 MP
_LEAST_QUIET = 0.7  # of the blocks; when more of them stand out, the change is the frame's


def sample_blocks(survey: Survey) -> list[Patches]:
    """Blocks of one grid, for each rendering. Each has one more row and column, so that it holds BLOCK steps."""
    zone = survey.zones.protected
    corners = np.stack(np.divmod(draw(zone, _DRAWS), zone.shape[1])) // BLOCK * BLOCK
    top, left = np.unique(corners, axis=1)
    if not top.size:
        return []
    if (limit := survey.limits.get("max_local_change")) and survey.changes is None:
        # One removed object can hold all the frame's vivid colour, or all its detail. It is reported as a place.
        scores = survey.change().scores
        reach = np.ones((BLOCK // CELL + 2,) * 2, np.uint8)  # a block's cells, and one more on each side
        quiet = cv2.dilate(scores, reach, anchor=(1, 1))[top // CELL, left // CELL] <= limit
        if quiet.mean() > _LEAST_QUIET:
            top, left = top[quiet], left[quiet]
    return [view.squares(zone, top, left, BLOCK + 1) for view in survey.views()]
