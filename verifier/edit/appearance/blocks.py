"""The sample of the protected area that every measure of appearance reads."""

from __future__ import annotations

import numpy as np

from ..drift.rendering import Patches, draw, views
from ..survey import Survey

BLOCK = 16  # pixels a side: two of a codec's blocks, and wide enough for an autoencoder's errors to cancel
_DRAWS = 1200  # with twice as many, no measure of the benchmark's pairs moves by a tenth of its limit


def sample_blocks(survey: Survey) -> list[Patches]:
    """Blocks of one grid, for each rendering. Each has one more row and column, so that it holds BLOCK steps."""
    zone = survey.zones.protected
    corners = np.stack(np.divmod(draw(zone, _DRAWS), zone.shape[1])) // BLOCK * BLOCK
    top, left = np.unique(corners, axis=1)
    return [view.squares(zone, top, left, BLOCK + 1) for view in views(survey.source, survey.candidate)]
