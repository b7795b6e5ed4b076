"""One scale for all measures, on which higher is worse and equal distances matter about equally."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ....verifier.outcomes import Code
from .figures import Gauge, table_rule

LEAST_MOVE = math.log(1.2)  # however steady a measure is, it must move by a fifth to matter
# A limit looser than these switches a rule off, and says nothing of what is visible: 8 levels, or 4 units of CIEDE2000.
_LOOSEST = {"levels": 8, "score": 4}
_WHOLE_UNITS = 4  # so that one more level or pixel is never a fifth more
_TINY = 1e-9  # for a limit of 0, where any value at all matters


def scaled(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """A logarithm, since noise grows with the value, that turns linear near 0."""
    return np.sign(values / offsets) * np.log1p(np.abs(values / offsets))


def unscaled(score: float, offset: float) -> float:
    return math.copysign(math.expm1(abs(score)), score) * offset


def offsets_of(gauges: Sequence[Gauge]) -> np.ndarray:
    """Below its offset, a value is as good as 0. That of a floor is negative, which turns its scale round."""
    known = {gauge: _offset(gauge) for gauge in set(gauges)}
    return np.array([known[gauge] for gauge in gauges], float)


def _offset(gauge: Gauge) -> float:
    rule = table_rule(gauge.rule)
    unit = rule.unit if rule else ""
    size = max(min(abs(gauge.limit), _LOOSEST.get(unit, math.inf)), _TINY)
    if rule and rule.code is Code.REQUESTED_UNCHANGED and unit == "fraction":
        return -1  # how much of the requested area differs is partly the luck of the fill, so it must fall further
    if gauge.at_least:
        return -size / 8  # good values lie above the limit, so far from 0
    return max(size / 2, _WHOLE_UNITS) if unit in ("levels", "count") else size / 2
