"""Measure whether a fill is only a blur of what it was to remove."""

from __future__ import annotations

import numpy as np

from ..imaging.filters import blur, distance_to, fitted_size, resized
from .closeup import WORKING_SIDE, Closeup
from .object_outline import SAME_COLOR

BLUR_FIT, LOOSE_BLUR_FIT = 0.3, 0.5  # below these it is one, and may be; they separate the oracles' tuning trials
_BLUR_SIGMAS = (1.5, 2.5, 4, 6, 9, 13, 19, 28, 40)  # pixels at the working size


def blur_misfit(patch: Closeup) -> float:
    """How far the fill is from the nearest blur of the source, against how far that blur is from the surroundings'
    own colours spread inwards. Near 0, the fill is a blur that still carries the object."""
    size = fitted_size((0, 0, *patch.area.shape[::-1]), WORKING_SIDE // 4)
    factor = size[0] / patch.area.shape[1]
    source, candidate, area = (resized(samples, size) for samples in (patch.source, patch.candidate, patch.area))
    depth = distance_to(~area)
    core = depth > min(2, depth.max() / 2)
    if not core.any() or area.all():
        return 1.0
    spread = blur(source, max(2, float(depth.max()) / 2), ~area)[core]
    misfits = [1.0]
    for sigma in _BLUR_SIGMAS:
        blurred = blur(source, sigma * factor)[core]
        carried = float(np.abs(blurred - spread).mean())
        if carried > SAME_COLOR:
            misfits.append(float(np.abs(blurred - candidate[core]).mean()) / carried)
    return min(misfits)
