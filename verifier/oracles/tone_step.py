"""Measure how the tone of a patch steps against its surroundings, all the way round its edge."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..imaging.filters import blur, luma
from .closeup import Closeup

_ALONG = 4  # sigma, in pixels, of the stretch of edge over which texture averages out
_OUTLINE = 24  # levels: a step this high is an object's outline
_FEWEST = 0.25  # of the edge: less says nothing of the whole patch
_FEATHERED = 4  # the whole step, against the part of it that the first ring shows
_RINGS = (((1.1, 3), (-3, -1.1)), ((7, 11), (-5, -2)))  # inside and outside: for a hard edge, and for a feathered one


class ToneStep(NamedTuple):
    """The patch less its surroundings, in levels, as far as most of the edge agrees."""

    brightness: float
    saturation: float  # along the surroundings' own colour
    tint: float  # the largest change of colour in one channel


def tone_step(patch: Closeup) -> ToneStep | None:
    """None where the edge follows an object's outline both before and after, so that a step there is right."""
    steps = []
    for inside, outside in _RINGS:
        rings, reach = (patch.ring(*inside), patch.ring(*outside)), _ALONG + inside[0] / 2
        edge = patch.ring(1, 1.5) & (np.minimum(*(blur(ring, reach) for ring in rings)) > 0.01)
        (was_in, was_out), (now_in, now_out) = (
            [blur(rgb, reach, ring)[edge] for ring in rings] for rgb in (patch.source, patch.candidate)
        )
        was, now = was_in - was_out, now_in - now_out
        went_on, goes_on = (np.abs(step).max(axis=1) < _OUTLINE for step in (was, now))
        telling = goes_on | went_on
        if inside[0] > _ALONG:  # this far in a new object may begin, and the ring behind shows it better
            behind = blur(patch.candidate, reach, patch.ring(inside[1], 1.5 * inside[1]))[edge]
            telling = goes_on & (np.abs(behind - now_in).max(axis=1) < _OUTLINE)
        if np.count_nonzero(telling) > _FEWEST * len(telling):
            # Where the scene went on across the edge, a step must be both there and new.
            readings = (now, now - was * went_on[:, None])
            steps.append(_agreed([_parts(step[telling], now_out[telling]) for step in readings]))
        elif not steps:
            return None
    # A feathered step begins at the edge. One that does not is the shading of what was drawn.
    begun = np.abs(steps[0]) * _FEATHERED * (np.multiply(steps[0], steps[-1]) > 0)
    return ToneStep(
        *np.where(np.abs(steps[-1]) > np.abs(steps[0]), np.clip(steps[-1], -begun, begun), steps[0]).tolist()
    )


def _parts(step: np.ndarray, around: np.ndarray) -> np.ndarray:
    """For each point of the edge, the step in brightness, in saturation, and in each channel's colour."""
    gray, around_gray = (luma(colors[None])[0][:, None] for colors in (step, around))
    color, hue = step - gray, around - around_gray
    saturation = (color * hue).sum(axis=1) / (np.linalg.norm(hue, axis=1) + 1)
    return np.column_stack([gray, saturation, color])


def _agreed(readings: list[np.ndarray]) -> tuple[float, float, float]:
    """The median, unless a quarter of the edge steps the other way; of several readings, the least."""
    low, middle, high = np.stack([np.quantile(parts, (0.25, 0.5, 0.75), axis=0) for parts in readings], axis=1)
    least = np.clip(0, middle.min(axis=0), middle.max(axis=0)) * (low[-1] * high[-1] > 0)
    return float(least[0]), float(least[1]), float(np.abs(least[2:]).max())
