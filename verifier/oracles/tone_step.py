"""Measure how the tone of a patch steps against its surroundings."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..imaging.filters import luma
from .closeup import Closeup
from .rim import Rim

OUTLINE = 24  # levels: a step this high is an object's outline
_ALONG = 4  # sigma, in pixels, of the stretch of edge over which texture averages out
_FEATHERED = 4  # the whole step, against the part of it that the first band shows
_BANDS = (((1, 3), (-3, -1)), ((6, 11), (-5, -1)))  # inside and outside: for a hard edge, and for a feathered one


class ToneStep(NamedTuple):
    """The patch less its surroundings, in levels, as far as most of the edge agrees."""

    brightness: float
    saturation: float  # along the surroundings' own colour
    tint: float  # the largest change of colour in one channel

    def faults(self) -> tuple[tuple[float, str], tuple[float, str]]:
        """In brightness and in colour: the levels, and how the patch stands to its surroundings."""
        light = f"is {'darker' if self.brightness < 0 else 'lighter'} than"
        color = "has lost colour against" if -self.saturation > self.tint / 2 else "has another tint than"
        return (abs(self.brightness), light), (max(abs(self.saturation), self.tint), color)


class ToneSteps:
    def __init__(self, patch: Closeup, rim: Rim) -> None:
        self._bands: list[tuple[np.ndarray, np.ndarray]] = []
        for inside, outside in _BANDS:
            (was_in, was_out), (now_in, now_out) = (
                [rim.band(rgb, *band, _ALONG) for band in (inside, outside)] for rgb in (patch.source, patch.candidate)
            )
            was, now = was_in - was_out, now_in - now_out
            went_on, goes_on = (np.abs(step).max(axis=1) < OUTLINE for step in (was, now))
            telling = goes_on | went_on
            if self._bands:  # this far in a new object may begin, and the band behind shows it better
                behind = rim.band(patch.candidate, inside[1], inside[1] + 6, _ALONG)
                telling = goes_on & (np.abs(behind - now_in).max(axis=1) < OUTLINE)
            # Where the scene went on across the edge, a step must be both there and new.
            readings = np.stack([_parts(step, now_out) for step in (now, now - was * went_on[:, None])])
            self._bands.append((readings, telling))

    def along(self, points: np.ndarray, least: float) -> ToneStep | None:
        """None unless `least` of them tell. Where the edge follows an outline before and after, a step is right."""
        steps = []
        for readings, telling in self._bands:
            told = points[telling[points]]
            if len(told) > least * len(points):
                steps.append(_agreed(readings[:, told]))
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


def _agreed(readings: np.ndarray) -> tuple[float, float, float]:
    """The median, unless a quarter of the edge steps the other way; of several readings, the least."""
    low, middle, high = np.quantile(readings, (0.25, 0.5, 0.75), axis=1)
    least = np.clip(0, middle.min(axis=0), middle.max(axis=0)) * (low[-1] * high[-1] > 0)
    return float(least[0]), float(least[1]), float(np.abs(least[2:]).max())
