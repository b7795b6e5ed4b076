"""Hold a copy of the source to it, through an editor's noise."""

from __future__ import annotations

from typing import Annotated

import numpy as np
from pydantic import Field

from ..change.frame import FrameFit
from ..change.map import map_change
from ..change.places import find_places
from ..change.rendering import views
from ..imaging.shapes import resized_box
from ..media import Picture
from ..outcomes import Box
from .judging import Judging

Score = Annotated[float, Field(gt=0, le=1000)]

_MOST_SHIFT = 1  # pixels; resamplers disagree by half of one on where a pixel lies
_MOST_PLACES = 10


def judge_copy(source: Picture, copy: Picture, at: Box, limits: tuple[float, float], judging: Judging) -> FrameFit:
    """`copy` has the source's size and stands for the box `at` of the candidate. `limits` are local, then colour."""
    change = map_change(views(source, copy), np.ones((source.height, source.width), bool))
    frames = [frame for frame, _ in change.fits]
    judging.at_most("max_local_change", round(float(change.scores.max()), 2), limits[0], "part of the source changed")
    for place in find_places(change.scores, change.contrast, limits[0], source.size).found[:_MOST_PLACES]:
        left, top, right, bottom = resized_box(place.bbox, source.size, (at[2] - at[0], at[3] - at[1]))
        judging.point("changed", (at[0] + left, at[1] + top, at[0] + right, at[1] + bottom))
    moved = round(max(frame.tone.mean_move for frame in frames), 2)
    judging.at_most("max_color_shift", moved, limits[1], "the source's colours shifted")
    if frames[0].shift > _MOST_SHIFT:
        judging.fail(f"the source's detail moved by {frames[0].shift:.1f} pixels")
    return frames[0]
