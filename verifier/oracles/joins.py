"""Measure what tells a patch from the picture along its edge. What the source shows there too does not count."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from ..imaging.filters import blur, luma
from .closeup import Closeup
from .rim import Rim
from .tone_step import OUTLINE

_ALONG = 8  # sigma, in pixels
_INSIDE, _OUTSIDE = (5, 15), (-13, -3)  # steps across the edge, clear of a feather and of a codec's smear
_UNNOTICED = 8  # levels of a jump: texture that was generated again makes as much
_LINE, _SAME_LINE = 3, 0.7  # levels that make a line, and how alike it stays from one step to the next
_HALF_RING = 8  # steps from the middle of a ring to its clean sides
_DETAILED = 1.25  # levels of fine detail: with less, a surface looks the same sharp or soft


def follows_outline(patch: Closeup, rim: Rim) -> bool:
    """Most of the edge parts two things, before and after. Nothing has to go on across it then."""
    steps = (rim.band(rgb, 2, 6, _ALONG) - rim.band(rgb, -6, -2, _ALONG) for rgb in (patch.source, patch.candidate))
    parted = np.minimum(*(np.abs(step).max(axis=1) for step in steps)) > OUTLINE
    return int(np.count_nonzero(parted)) > 0.6 * len(rim.points)


def breaks(patch: Closeup, rim: Rim) -> np.ndarray:
    """For each point, the levels by which the picture jumps at the edge, beyond what it does just beside it."""

    def jumps(rgb: np.ndarray, starts: tuple[int, ...]) -> np.ndarray:
        pairs = ([rim.band(rgb, step, step + 1, 1.5) for step in (start, start + 3)] for start in starts)
        return np.fmax.reduce([rim.smoothed(np.abs(a - b).max(axis=1), _ALONG) for a, b in pairs])

    usual = np.fmax(jumps(patch.candidate, (-5, 1)), jumps(patch.source, (-5, -2, 1, 4, 7)))
    return np.fmax(jumps(patch.candidate, (-2,)) - 1.5 * usual - _UNNOTICED, 0)


def lost_lines(patch: Closeup, rim: Rim) -> np.ndarray:
    """For each point, the share of a line that ran across the edge which no longer goes on there. NaN for no line.

    A feather hides a break at the edge itself, so this looks past one.
    """

    def lines(rgb: np.ndarray, step: int) -> np.ndarray:
        near, wide = (rim.band(rgb, step, step + 2, along) for along in (2, 10))
        return near - wide

    def shared(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return rim.smoothed((first * second).mean(axis=1), _ALONG)

    def alike(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return 2 * shared(first, second) / (shared(first, first) + shared(second, second) + 1)

    was = [lines(patch.source, step) for step in range(-3, 12, 2)]
    strong = np.minimum(*(shared(line, line) for line in (was[0], was[-1]))) > _LINE**2
    crosses = strong & (np.min([alike(*pair) for pair in pairwise(was)], axis=0) > _SAME_LINE)
    step = rim.band(patch.candidate, 11, 13, 10) - rim.band(patch.source, 11, 13, 10)
    covered = np.abs(step).max(axis=1) > 2 * OUTLINE  # by a new object
    return np.where(crosses & ~covered, 1 - alike(was[-1], lines(patch.candidate, 11)).clip(0), np.nan)


def ring(patch: Closeup, rim: Rim) -> float:
    """Levels by which a line along most of the edge is lighter than both its sides, or, below 0, darker."""
    was, now = (
        np.array([rim.band(gray, step, step + 2, 2)[:, 0] for step in range(-14, 17)])
        for gray in map(luma, (patch.source, patch.candidate))
    )
    found = [0.0]
    for middle in range(_HALF_RING, len(now) - _HALF_RING):
        sides = [middle - _HALF_RING, middle + _HALF_RING]
        readings = np.vstack([now[middle] - now[sides], now[middle] - was[middle]])
        readings = readings[:, np.isfinite(readings).all(axis=0)]
        if readings.shape[1] > len(rim.points) / 4:
            medians = np.median(readings, axis=1)
            found.append(float(np.clip(0, medians.min(), medians.max())))
    return max(found, key=abs)


def texture(patch: Closeup, rim: Rim) -> tuple[np.ndarray, np.ndarray]:
    """For each point, the share of fine detail that the patch lacks, and the levels of grain that it adds.

    NaN where the edge is an outline, since two things need not have one texture.
    """
    fine_was, fine_now = (np.abs(gray - blur(gray, 1)) for gray in map(luma, (patch.source, patch.candidate)))

    def lines(fine: np.ndarray, band: tuple[int, int]) -> list[np.ndarray]:
        return [rim.band(fine, step, step + 2, _ALONG)[:, 0] for step in range(*band, 2)]

    def usual(fine: np.ndarray, band: tuple[int, int]) -> np.ndarray:
        return rim.band(fine, *band, _ALONG)[:, 0]

    step = rim.band(patch.candidate, *_INSIDE, _ALONG) - rim.band(patch.candidate, *_OUTSIDE, _ALONG)
    one_surface = np.abs(step).max(axis=1) < 2 * OUTLINE
    # Texture is everywhere, so it shows in the calmest line of a band. An outline that passes through does not.
    expected = np.minimum(np.fmin.reduce(lines(fine_now, _OUTSIDE)), usual(fine_was, _INSIDE))
    lost = 1 - usual(fine_now, _INSIDE) / (expected + 1e-6)
    added = np.fmin.reduce(lines(fine_now, _INSIDE)) - 1.5 * usual(fine_now, _OUTSIDE)
    return np.where(one_surface & (expected > _DETAILED), lost, np.nan), np.where(one_surface, added, np.nan)
