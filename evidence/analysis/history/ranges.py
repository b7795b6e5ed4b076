"""The range that each measure kept in its good releases. docs/benchmarks/history.md measures these settings."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .scale import LEAST_MOVE

_FIRST = 5  # good releases that anchor a range, so that a slow drift cannot take it along
_RECENT = 20  # good releases that a measure must stay near as well, and that show its noise
_FALSE_ALARMS = 0.01  # of releases under normal noise. The promise is 5%, and real noise has longer tails
_PRIOR_MOVES = 4  # Student's t on fewer moves is so wide that a second good release would blind the gate
_POOLED_MOVES = 8  # the fewest from which a rule's noise is taken
_ONE_DEVIATION = 0.16  # the share of normal noise that lies further down than one standard deviation


class Breach(NamedTuple):
    position: int  # among the figures given
    usual: float
    bound: float


class Ranges:
    """Figures are on the common scale, and each belongs to a numbered series."""

    def __init__(self) -> None:
        self._count = np.zeros(0, int)
        self._first, self._recent = np.zeros((0, _FIRST)), np.zeros((0, _RECENT))

    def admit(self, series: np.ndarray, scores: np.ndarray) -> None:
        self._grow(series)
        count = self._count[series]
        early = count < _FIRST
        self._first[series[early], count[early]] = scores[early]
        self._recent[series, count % _RECENT] = scores
        self._count[series] += 1

    def restart(self, series: np.ndarray) -> None:
        self._count[series], self._first[series], self._recent[series] = 0, 0, 0

    def breaches(self, series: np.ndarray, scores: np.ndarray, rules: np.ndarray) -> list[Breach]:
        """The figures that are worse than their range. Those with the same number in `rules` share their noise."""
        self._grow(series)
        count = self._count[series]
        sizes = np.clip(count, 1, np.array([[_FIRST], [_RECENT]]))
        means = np.stack([self._first[series].sum(axis=1), self._recent[series].sum(axis=1)]) / sizes
        least = LEAST_MOVE * (1 + 1 / sizes)
        suspects = np.flatnonzero((count > 0) & (scores > (means + least).min(axis=0)))
        if not len(suspects):
            return []
        from scipy.special import stdtrit

        chance = 1 - _FALSE_ALARMS / len(series)
        moves = np.diff(self._in_order(series[suspects]), axis=1)
        known = np.count_nonzero(~np.isnan(moves), axis=1)
        own = np.sqrt(np.nansum(moves**2, axis=1) / np.maximum(2 * known, 1))
        reach = stdtrit(known + _PRIOR_MOVES, chance) * own
        for rule in np.unique(rules[suspects]):
            shared = self._shared_noise(series[rules == rule], scores[rules == rule])
            reach = np.maximum(reach, (rules[suspects] == rule) * stdtrit(_RECENT, chance) * shared)
        bounds = means[:, suspects] + np.maximum(least[:, suspects], reach * np.sqrt(1 + 1 / sizes[:, suspects]))
        return [
            Breach(position, means[bound.argmin(), position], bound.min())
            for position, bound in zip(suspects.tolist(), bounds.T, strict=True)
            if scores[position] > bound.min()
        ]

    def _shared_noise(self, series: np.ndarray, scores: np.ndarray) -> float:
        """Chance moves a measure down as often as up, so the moves down show noise that no regression adds to."""
        moves = np.diff(np.column_stack([self._in_order(series), scores]), axis=1)
        moves = moves[~np.isnan(moves)]
        return max(-np.quantile(moves, _ONE_DEVIATION), 0) / np.sqrt(2) if len(moves) >= _POOLED_MOVES else 0

    def _in_order(self, series: np.ndarray) -> np.ndarray:
        """Recent figures, with the newest last and NaN before the first."""
        places = self._count[series, None] + np.arange(-_RECENT, 0)
        return np.where(places >= 0, self._recent[series[:, None], places % _RECENT], np.nan)

    def _grow(self, series: np.ndarray) -> None:
        if (more := series.max(initial=-1) + 1 - len(self._count)) > 0:
            self._count = np.pad(self._count, (0, more))
            self._first, self._recent = (np.pad(kept, ((0, more), (0, 0))) for kept in (self._first, self._recent))
