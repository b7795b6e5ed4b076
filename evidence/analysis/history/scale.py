"""One scale for all measures, on which higher is worse and equal distances matter about equally.

Whether a measure got worse is always `margin`'s to say: for a waiver, a comparison, a range and a step in a history.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ....verifier.outcomes import Code
from .figures import Gauge, table_rule

LEAST_SLACK = 0.2  # however steady a measure is, it must move by a fifth to matter
# A limit looser than these switches a rule off, and says nothing of what is visible: 8 levels, or 4 units of CIEDE2000.
_LOOSEST = {"levels": 8, "score": 4}
_WHOLE_UNITS = 4  # so that one more level or pixel is never a fifth more
_TINY = 1e-9  # for a limit of 0, where any value at all matters


def margin(slack: float = LEAST_SLACK, releases: ArrayLike = math.inf, noise: ArrayLike = 0) -> np.ndarray:
    """How far a score may rise above a level and be no worse. With a `slack` of 1, its measure may double.

    A level that is the mean of few `releases` is less sure. `noise` is how far chance alone could take one figure.
    """
    doubt = 1 + 1 / np.asarray(releases, float)
    return np.maximum(math.log1p(slack) * doubt, np.multiply(noise, np.sqrt(doubt)))


def has_worsened(gauge: Gauge, before: float, after: float, slack: float) -> bool:
    """For a broken measure. One that has an end cannot keep doubling, so it moves from a quarter of its scale."""
    rule = table_rule(gauge.rule)
    if gauge.at_least:
        level, rise = abs(gauge.limit) / 4, before - after
    else:
        is_share = rule.unit == "fraction" if rule else "fraction" in gauge.rule or "share" in gauge.rule
        level, rise = min(abs(before), 1 / 4 if is_share else math.inf), after - before
    was, now = scaled(np.array([level, level + rise]), np.array(_TINY))
    return bool(now - was > margin(slack))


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
