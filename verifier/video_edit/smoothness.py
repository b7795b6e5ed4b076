"""A fill that is blurred all over. A codec has taken the fine texture by which `blend` would tell that in a still."""

from __future__ import annotations

import numpy as np

from ..imaging.filters import blur, luma
from ..oracles import OracleInput
from ..oracles.closeup import Closeup

MOST_LACKING = 0.49  # the tuning clips' own fills lack up to 0.3, and blurred ones from 0.54
_CALMER, _SOME_DETAIL = 1.6, 1.2  # a factor, and levels
_FEWEST = 100  # pixels


def detail_lacking(given: OracleInput) -> float:
    """The share of strong detail that the fill lacks, where it is also calmer than most of what lies round it."""
    if given.mask is None or not given.mask.requested.any():
        return 0.0
    patch = Closeup.of(given, given.mask.requested)
    inside, around = patch.depth > 8, (patch.depth < -4) & (patch.depth > -24)
    if min(np.count_nonzero(inside), np.count_nonzero(around)) < _FEWEST:
        return 0.0
    was, now = (blur(np.abs(gray - blur(gray, 2)), 2.5) for gray in map(luma, (patch.source, patch.candidate)))
    (calm, strong), (usual, beside) = (np.quantile(now[where], (0.5, 0.9)) for where in (inside, around))
    expected = min(beside, np.quantile(was[inside], 0.9))
    return float(1 - strong / expected) if usual > _CALMER * calm and expected > _SOME_DETAIL else 0.0
