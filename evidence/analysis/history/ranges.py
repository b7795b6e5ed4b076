"""The range that each measure kept in its good releases. docs/benchmarks/history.md measures these settings."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .scale import margin

_FIRST = 5  # good releases that anchor a range, so that a slow trend cannot take it along
_RECENT = 20  # good releases that a measure must stay near as well, and that show its noise
_FALSE_ALARMS = 0.01  # of releases, in theory. The promise is 5%, which leaves room for noise that is not normal
_PRIOR_MOVES = 4  # Student's t on fewer moves is so wide that a second good release would blind the gate
_MOST_DEGREES = 10  # of Student's t, since real noise has longer tails than normal noise
_FEWEST_MOVES = 8  # with fewer, a single repair would be taken for noise
_ONE_DEVIATION = 0.16  # the share of normal noise that lies further down than one standard deviation


class Breach(NamedTuple):
    position: int  # among the figures given
    usual: float
    bound: float


class _Window:
    """The latest figures of each numbered series or, if it is `fixed`, the first."""

    def __init__(self, size: int, *, fixed: bool = False) -> None:
        self._size, self._fixed = size, fixed
        self._added, self._figures = np.zeros(0, int), np.zeros((0, size))

    def reserve(self, count: int) -> None:
        if (more := count - len(self._added)) > 0:
            self._added, self._figures = np.pad(self._added, (0, more)), np.pad(self._figures, ((0, more), (0, 0)))

    def add(self, series: np.ndarray, scores: np.ndarray) -> None:
        if self._fixed:
            room = self._added[series] < self._size
            series, scores = series[room], scores[room]
        self._figures[series, self._added[series] % self._size] = scores
        self._added[series] += 1

    def clear(self, series: np.ndarray) -> None:
        self._added[series], self._figures[series] = 0, 0

    def counts(self, series: np.ndarray) -> np.ndarray:
        return np.minimum(self._added[series], self._size)

    def sums(self, series: np.ndarray) -> np.ndarray:
        return self._figures[series].sum(axis=1)

    def moves(self, series: np.ndarray) -> np.ndarray:
        """From each figure to the next, with NaN where there are too few."""
        places = self._added[series, None] + np.arange(-self._size, 0)
        return np.diff(np.where(places >= 0, self._figures[series[:, None], places % self._size], np.nan), axis=1)


class Ranges:
    """Figures are on the common scale, and each belongs to a numbered series."""

    def __init__(self) -> None:
        self._first, self._recent = _Window(_FIRST, fixed=True), _Window(_RECENT)
        self._seen = _Window(_RECENT)  # flagged figures too, or a lucky start would hide the noise for good

    def admit(self, series: np.ndarray, scores: np.ndarray) -> None:
        self._first.add(series, scores)
        self._recent.add(series, scores)

    def restart(self, series: np.ndarray) -> None:
        self._first.clear(series)
        self._recent.clear(series)

    def breaches(self, series: np.ndarray, scores: np.ndarray, rules: np.ndarray) -> list[Breach]:
        """The next release's figures that are worse than their range. `rules` numbers those that share their noise."""
        for window in (self._first, self._recent, self._seen):
            window.reserve(series.max(initial=-1) + 1)
        self._seen.add(series, scores)
        counts = np.stack([self._first.counts(series), self._recent.counts(series)])
        sizes = np.maximum(counts, 1)
        means = np.stack([self._first.sums(series), self._recent.sums(series)]) / sizes
        suspects = np.flatnonzero((counts[0] > 0) & (scores > (means + margin(releases=sizes)).min(axis=0)))
        if not len(suspects):
            return []
        noise = self._reach(series, rules, suspects)
        bounds = means[:, suspects] + margin(releases=sizes[:, suspects], noise=noise)
        return [
            Breach(position, means[bound.argmin(), position], bound.min())
            for position, bound in zip(suspects.tolist(), bounds.T, strict=True)
            if scores[position] > bound.min()
        ]

    def _reach(self, series: np.ndarray, rules: np.ndarray, suspects: np.ndarray) -> np.ndarray:
        """How far noise could take each suspect: its own, or what is usual for its rule, whichever is more."""
        from scipy.special import stdtrit

        chance = 1 - _FALSE_ALARMS / len(series)
        moves = self._recent.moves(series[suspects])
        known = np.count_nonzero(~np.isnan(moves), axis=1)
        trend = np.nansum(moves, axis=1) / np.maximum(known, 1) * (known > 1)  # or a trend would pass for noise
        own = np.sqrt(np.nansum((moves - trend[:, None]) ** 2, axis=1) / np.maximum(2 * known, 1))
        seen = _noise_downwards(self._seen.moves(series[suspects]))
        for rule in np.unique(rules[suspects]):
            shared = _noise_downwards(self._seen.moves(series[rules == rule]).reshape(1, -1))
            seen = np.maximum(seen, shared * (rules[suspects] == rule))
        degrees = np.minimum(known + _PRIOR_MOVES, _MOST_DEGREES)
        return np.maximum(stdtrit(degrees, chance) * own, stdtrit(_MOST_DEGREES, chance) * seen)


def _noise_downwards(moves: np.ndarray) -> np.ndarray:
    """For each row. Chance moves a measure down as often as up, so moves down show noise that no regression adds to."""
    counts = np.count_nonzero(~np.isnan(moves), axis=1)
    down = np.take_along_axis(np.sort(moves, axis=1), (counts[:, None] * _ONE_DEVIATION).astype(int), axis=1)[:, 0]
    return np.where(counts >= _FEWEST_MOVES, np.maximum(-down, 0) / np.sqrt(2), 0)
