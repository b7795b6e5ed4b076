"""A quick look at every frame. It ranks frames and cells for the map of change, and feeds the rules over time.

Nothing here says that a protected place changed: only the map does.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..coverage.frames import Planes, halve
from .framing import ClipLayout, Shot

_FEWEST = 24  # with fewer protected cells, a frame says nothing of tone or noise
_PRIOR = np.diag([1, 1, 1, 0]).astype(np.float32)  # levels²; a channel that varies less than this keeps its gain
_FLOOR, _BY_TEXTURE = 2.0, 0.08  # levels; a codec's error grows with the contrast round a cell
_LEAST_NOISE = 0.35  # of heat: what a good codec leaves, so that rounding does not stand out from a lossless pair
_EDITED = 2.5  # times the protected area's noise, above which a cell of the mask counts as edited
_ROUNDING = 0.1  # levels of fine contrast that even a blank frame has
_SQUARE = np.ones((3, 3), np.uint8)
_SUM = np.ones((1, 3), np.float32)


@dataclass(frozen=True, eq=False)
class Residual:
    """Arrays have a value for each cell of the map. Colours are Y, Cr and Cb, in stored levels."""

    shot: Shot
    before: np.ndarray
    after: np.ndarray
    tone: np.ndarray  # 3 x 4: takes the source's colours to the candidate's, over most of the protected area
    samples: np.ndarray  # the source's colours that it was fitted to, each with a 1 appended
    error: np.ndarray  # levels that the tone leaves, in colour and in detail
    heat: np.ndarray  # the error, allowing for texture
    noise: float  # the heat that nine tenths of the protected cells stay under
    loudest: float  # and that all but one in 200 do
    detail: float  # the candidate's fine contrast over the source's
    grain: float  # levels by which their fine detail differs

    @property
    def number(self) -> int:
        return self.shot.number

    @property
    def layout(self) -> ClipLayout:
        return self.shot.layout

    @cached_property
    def expected(self) -> np.ndarray:
        """The source in the candidate's tone."""
        return cv2.transform(self.before, self.tone)

    def stands_out(self, cells: tuple[slice, slice]) -> np.ndarray:
        return self.heat[cells] > _EDITED * self.noise

    def tone_step(self, other: Residual) -> float:
        """Levels between their tones on a quarter of the frame. Across a cut, each tone only fits its own colours."""
        if not (len(self.samples) and len(other.samples)):
            return 0.0
        gaps = (np.abs(one.samples[::4] @ (self.tone - other.tone).T).max(axis=1) for one in (self, other))
        return min(rank(gap, 0.75) for gap in gaps)


def residual_of(shot: Shot, previous: Residual | None) -> Residual:
    (was, before), (now, after) = _reduced(shot.before), _reduced(shot.after)
    at = shot.layout.sampled_cells
    at = at if len(at) >= _FEWEST else at[:0]
    samples = np.column_stack([before.reshape(-1, 3)[at], np.ones(len(at), np.float32)])
    tone = _fit(samples, after.reshape(-1, 3)[at]) if len(at) else previous.tone if previous else np.eye(3, 4)
    # The tone says little of a colour that only the edited thing has, so a cell may also have stayed as it was.
    moved = cv2.min(*(cv2.transform(cv2.absdiff(after, side), _SUM) for side in (before, cv2.transform(before, tone))))
    had, has = (cv2.subtract(side, cv2.blur(side, (3, 3)), dtype=cv2.CV_16S) for side in (was, now))
    fine = halve(cv2.convertScaleAbs(cv2.subtract(had, has), alpha=4))
    error = cv2.scaleAdd(fine.astype(np.float32), 1 / 4, moved.astype(np.float32))
    spread = cv2.min(*(cv2.morphologyEx(side, cv2.MORPH_GRADIENT, _SQUARE) for side in (before, after)))
    spread = cv2.transform(spread, _SUM)
    heat = cv2.blur(error, (2, 2)) / (np.float32(_BY_TEXTURE) * spread + np.float32(_FLOOR))
    if not len(at):
        noise, loudest = (previous.noise, previous.loudest) if previous else (1.0, 2.0)
        return Residual(shot, before, after, tone, samples, error, heat, noise, loudest, 1, 0)
    halves = shot.layout.protected_halves
    contrasts = [cv2.norm(side, cv2.NORM_L2, halves) + _ROUNDING * halves.size**0.5 for side in (had, has)]
    noise = max(rank(heat.take(at), 0.9), _LEAST_NOISE)
    loudest = min(max(rank(heat.take(at), 0.995), 2 * _LEAST_NOISE), _EDITED * noise)
    grain = float(fine.take(at).mean()) / 4
    return Residual(shot, before, after, tone, samples, error, heat, noise, loudest, contrasts[1] / contrasts[0], grain)


def _reduced(planes: Planes) -> tuple[np.ndarray, np.ndarray]:
    """Luma at half size, and each cell's colour."""
    luma, red, blue = planes.grid
    return luma, cv2.merge([halve(plane) for plane in (luma, red, blue)])


def _fit(samples: np.ndarray, after: np.ndarray) -> np.ndarray:
    middle = np.append(samples[:, :3].mean(axis=0), 0).astype(np.float32)
    design, change = samples - middle, after - samples[:, :3]
    miss, slopes = change - middle_of(change), np.zeros((4, 3), np.float32)
    for _ in range(3):
        size = np.abs(miss) @ _SUM[0]
        weighted = design.T / (1 + np.square(size / (2 * rank(size, 0.5) + 1)))
        normal = weighted @ design
        slopes = cv2.solve(normal + _PRIOR * normal[3, 3], weighted @ change)[1]
        miss = change - design @ slopes
    tone = np.eye(3, 4) + slopes.T
    tone[:, 3] -= middle @ slopes
    return tone


def rank(values: np.ndarray, share: float) -> float:
    """A quantile, at a tenth of the cost of NumPy's."""
    return float(np.sort(values)[int(share * (len(values) - 1))])


def middle_of(colors: np.ndarray) -> np.ndarray:
    """Each channel's median."""
    return np.sort(colors.T)[:, len(colors) // 2]
