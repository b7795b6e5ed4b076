"""The releases in which a measure moved to a new level, and stayed."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ....verifier.outcomes import Record
from .scale import margin, offsets_of, scaled, unscaled
from .series import History

_DEVIATIONS = 5  # normal noise reaches this about once in two million figures
_FEWEST_MOVES = 4  # with fewer, a step cannot be told from noise by the median
_LEVEL_RELEASES = 5  # a level is the mean of its first releases, so that it does not follow a slow trend
_MEDIAN_MOVE = 0.954  # between two draws of normal noise, in standard deviations
_SERIES_AT_ONCE = 20_000  # bounds memory


class MeasureStep(Record):
    suite: str
    case: str
    boundary: str
    rule: str
    release: str  # its name
    run_id: str
    before: float
    after: float
    limit: float
    worse: bool
    gradual: bool  # it crept there, and this is the release in which it got too far
    fixture_changed: bool  # or the contract, so the editor may not be the cause


def find_steps(history: History) -> list[MeasureStep]:
    """Those for the worse first, and the largest of them first."""
    every = range(len(history.series))
    found = [step for first in every[::_SERIES_AT_ONCE] for step in _steps(history, every[first:][:_SERIES_AT_ONCE])]
    return [step for _, step in sorted(found, key=lambda entry: (entry[0] < 0, -abs(entry[0])))]


def _steps(history: History, indexes: range) -> Iterator[tuple[float, MeasureStep]]:
    values = history.values(indexes)
    # Each row's figures are moved to its front, so that a case which skips releases has no gaps.
    releases = np.argsort(np.isnan(values), axis=1, kind="stable")
    values = np.take_along_axis(values, releases, axis=1)
    offsets = offsets_of([history.gauges[index] for index in indexes])
    scores = scaled(values, offsets[:, None])
    noise = _noise(scores, [history.series[index].rule for index in indexes])
    level, count = scores[:, 0].copy(), np.ones(len(scores))
    for column in range(1, scores.shape[1]):
        reach = margin(releases=count, noise=_DEVIATIONS * noise)
        away = scores[:, column] - level
        following = scores[:, min(column + 1, scores.shape[1] - 1)] - level
        left = np.abs(away) > reach
        stepped = left & ~(following * np.sign(away) < reach / 2)
        for row in np.flatnonzero(stepped).tolist():
            series, now, then = history.series[indexes[row]], releases[row, column], releases[row, column - 1]
            readings = history.readings_of(series.case, now)
            gradual = abs(scores[row, column] - scores[row, column - 1]) < abs(away[row]) / 2
            yield (
                away[row],
                MeasureStep(
                    **series._asdict(),
                    release=history.releases[now].name,
                    run_id=readings.run_id,
                    before=unscaled(level[row], offsets[row]) if gradual else values[row, column - 1],
                    after=values[row, column],
                    limit=history.gauges[indexes[row]].limit,
                    worse=bool(away[row] > 0),
                    gradual=bool(gradual),
                    fixture_changed=readings.fixtures[series.case]
                    != history.readings_of(series.case, then).fixtures[series.case],
                ),
            )
        joins = (np.abs(away) <= reach) & (count < _LEVEL_RELEASES)
        count = np.where(stepped, 1, count + joins)
        level = np.where(stepped, scores[:, column], np.where(joins, level + away / count, level))


def _noise(scores: np.ndarray, rules: list[str]) -> np.ndarray:
    """From the moves between releases, less their trend. No series counts as steadier than is usual for its rule."""
    moves = np.diff(scores, axis=1)
    counts = np.count_nonzero(~np.isnan(moves), axis=1)
    enough, noise = counts >= _FEWEST_MOVES, np.zeros(len(scores))
    if not enough.any():
        return noise

    def median(rows: np.ndarray) -> np.ndarray:
        return np.take_along_axis(np.sort(rows, axis=1), counts[:, None] // 2, axis=1)

    noise[enough] = median(np.abs(moves - median(moves)))[enough, 0] / _MEDIAN_MOVE
    names = np.array(rules)
    for rule in set(names[enough]):
        same = names == rule
        noise[same] = np.maximum(noise[same], np.median(noise[same & enough]))
    return noise
