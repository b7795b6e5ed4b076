"""95% intervals for a share of requests, where the requests of one case tend to go wrong together."""

from __future__ import annotations

import math
from collections.abc import Sequence

_Z = 1.959963984540054  # the normal distribution's 97.5th percentile

Cluster = tuple[int, int]
"""One case's violations, and its requests."""


def wilson(rate: float, size: float) -> tuple[float, float]:
    """Wilson's score interval. `size` may be an effective sample size, and so no whole number."""
    pull = _Z**2 / size
    center = (rate + pull / 2) / (1 + pull)
    reach = _Z * math.sqrt((rate * (1 - rate) + pull / 4) / size) / (1 + pull)
    return (center - reach if rate > 0 else 0.0), (center + reach if rate < 1 else 1.0)


def clustered_interval(clusters: Sequence[Cluster]) -> tuple[float, float]:
    """Wilson's interval at the effective sample size, after Korn and Graubard (Survey Methodology, 1998).

    With one request a case this is the plain interval. So it is with a single case, and then speaks of that case alone.
    """
    count, total = sum(bad for bad, _ in clusters), sum(size for _, size in clusters)
    rate, cases = count / total, len(clusters)
    if cases in (1, total):
        return wilson(rate, total)
    from scipy.special import stdtrit

    fewest = total**2 / sum(size**2 for _, size in clusters)  # Kish's size, if every repeat of a case agreed
    variance = cases / (cases - 1) * sum((bad - rate * size) ** 2 for bad, size in clusters) / total**2
    independent = min(rate * (1 - rate) / variance, total) if variance else total
    low, high = wilson(rate, max(independent * (_Z / float(stdtrit(cases - 1, 0.975))) ** 2, fewest))
    # However often these cases are repeated, they cannot rule out a rare kind of case that always goes the other way.
    return min(low, wilson(1, fewest)[0]), max(high, wilson(0, fewest)[1])


def size_for_precision(rate: float, precision: float) -> int:
    """The independent requests at which Wilson's interval around `rate` reaches `precision` to either side."""
    spread = rate * (1 - rate)
    # The half-width's equation is a quadratic in the size; this is its positive root.
    linear = spread - 2 * precision**2
    root = (linear + math.sqrt(linear**2 + precision**2 * (1 - 4 * precision**2))) / (2 * precision**2)
    return math.ceil(_Z**2 * root)
