"""Estimate how far a whole picture has been shifted and zoomed."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from .sections import Registration

_SEARCH_SIDE = 384  # the coarsest level's longer side is at most this
_SCALE_STEP_PIXELS = 2  # zooms tried at the coarsest level move its edges this far apart
_SAMPLE_POINTS = 20_000  # fixes three parameters to about a hundredth of a pixel
_FEWEST_POINTS = 64  # on fewer, some motion fits by chance
_STEPS = 12
_CONVERGED = 0.005  # in pixels
_WHOLE_PIXEL = 0.06  # resampled photographs are located to about 0.03 px, so anything nearer is a whole number
_CLEAR_GAIN = 0.9  # a motion must remove a tenth of the mismatch; noise and drift alone gain a few percent
_SEPARATE = 1e-3  # keeps a flat picture's equations solvable


@dataclass(frozen=True)
class Motion:
    """What is at p in the source is at `centre + (p - centre) * scale + (dx, dy)` in the candidate."""

    dx: float = 0
    dy: float = 0
    scale: float = 1

    @property
    def is_whole(self) -> bool:
        return self.scale == 1 and self.dx % 1 == 0 and self.dy % 1 == 0

    def within(self, limits: Registration) -> bool:
        zoom = round(abs(self.scale - 1), 9)
        return max(abs(self.dx), abs(self.dy)) <= limits.max_shift and zoom <= limits.max_scale

    def apply(self, x: np.ndarray, y: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
        centre_x, centre_y = (shape[1] - 1) / 2, (shape[0] - 1) / 2
        return centre_x + (x - centre_x) * self.scale + self.dx, centre_y + (y - centre_y) * self.scale + self.dy

    def matrix(self, shape: tuple[int, ...]) -> np.ndarray:
        x, y = self.apply(np.zeros(1), np.zeros(1), shape)
        return np.array([[self.scale, 0, x[0]], [0, self.scale, y[0]]])


@dataclass(frozen=True, eq=False)
class _Level:
    before: np.ndarray
    after: np.ndarray
    trusted: np.ndarray


def estimate_motion(before: np.ndarray, after: np.ndarray, trusted: np.ndarray, limits: Registration) -> Motion:
    """From two gray images, judged on `trusted` source pixels. The search starts within `limits` but may end beyond.

    The answer is no motion unless one clearly fits better, and whole pixels unless a fraction does.
    """
    levels = [_Level(before, after, trusted)]
    while max(levels[-1].before.shape) > _SEARCH_SIDE and min(levels[-1].before.shape) >= 32:
        levels.append(_halved(levels[-1]))
    starts = dict.fromkeys([Motion(), _search(levels[-1], limits, 2 ** (len(levels) - 1))])
    for level in reversed(levels):
        fit = _Fit(level)
        best = min((fit.refine(start, zoom=limits.max_scale > 0) for start in starts), key=fit.cost)
        if level is levels[0]:
            best = _simplified(best, limits, max(before.shape) / 2)
            return best if fit.cost(best) < _CLEAR_GAIN * fit.cost(Motion()) else Motion()
        # Fine texture vanishes from coarse levels, so standing still is tried afresh at each.
        starts = dict.fromkeys([Motion(), Motion(best.dx * 2, best.dy * 2, best.scale)])
    return Motion()


def _halved(level: _Level) -> _Level:
    size = (level.before.shape[1] // 2, level.before.shape[0] // 2)
    before, after, trusted = (
        cv2.resize(plane, size, interpolation=cv2.INTER_AREA)
        for plane in (level.before, level.after, level.trusted * np.uint8(255))
    )
    return _Level(before, after, trusted > 127)


def _search(level: _Level, limits: Registration, shrunk: int) -> Motion:
    """Phase correlation at each zoom that the limits allow."""
    height, width = shape = level.before.shape
    weight = cv2.blur(level.trusted.astype(np.float32), (5, 5)) * np.outer(np.hanning(height), np.hanning(width))

    def spectrum(plane: np.ndarray) -> np.ndarray:
        return np.fft.rfft2((plane - cv2.blur(plane, (9, 9)).astype(np.float32)) * weight)

    reference = spectrum(level.before).conj()
    dy, dx = np.fft.fftfreq(height, 1 / height).round(), np.fft.fftfreq(width, 1 / width).round()
    allowed = np.maximum.outer(np.abs(dy), np.abs(dx)) <= limits.max_shift / shrunk + 1
    tries = int(np.ceil(limits.max_scale * max(shape) / 2 / _SCALE_STEP_PIXELS))
    peaks = []
    for scale in np.linspace(1 - limits.max_scale, 1 + limits.max_scale, 2 * tries + 1).tolist():
        cross = spectrum(resample(level.after, Motion(scale=scale), cv2.INTER_LINEAR)) * reference
        surface = np.where(allowed, np.fft.irfft2(cross / (np.sqrt(np.abs(cross)) + 1e-6), shape), -np.inf)
        row, column = np.unravel_index(surface.argmax(), shape)
        peaks.append((surface[row, column], Motion(float(dx[column]) * scale, float(dy[row]) * scale, scale)))
    return max(peaks, key=lambda peak: peak[0])[1]


def resample(plane: np.ndarray, motion: Motion, interpolation: int) -> np.ndarray:
    """Undo a motion. Beyond the frame, its edge is repeated."""
    return cv2.warpAffine(
        np.ascontiguousarray(plane),
        motion.matrix(plane.shape),
        (plane.shape[1], plane.shape[0]),
        flags=interpolation | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )


class _Fit:
    """Robust Gauss-Newton on a seeded sample of the source's trusted edges."""

    def __init__(self, level: _Level) -> None:
        # Blurred, so that interpolating between pixels, which smooths noise, is no gain in itself.
        before, self.after = (cv2.GaussianBlur(plane, (5, 5), 1) for plane in (level.before, level.after))
        clear = cv2.erode(level.trusted.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0  # of what the blur brings in
        edges = clear & (cv2.morphologyEx(before, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 1)
        edges[:2] = edges[-2:] = edges[:, :2] = edges[:, -2:] = False
        stride = max(1, int(np.count_nonzero(edges)) // (_SAMPLE_POINTS * 50))
        y, x = np.nonzero(edges[::stride])
        chosen = np.sort(np.random.default_rng(0).choice(y.size, min(y.size, _SAMPLE_POINTS), replace=False))
        y, x = y[chosen] * stride, x[chosen]
        self.x, self.y, self.values = x, y, before[y, x].astype(float)
        self.slope_x = (before[y, x + 1].astype(float) - before[y, x - 1]) / 2
        self.slope_y = (before[y + 1, x].astype(float) - before[y - 1, x]) / 2

    def residuals(self, motion: Motion) -> tuple[np.ndarray, np.ndarray]:
        """At the points that stay in the frame, and which those are."""
        height, width = self.after.shape
        x, y = motion.apply(self.x, self.y, self.after.shape)
        inside = (x >= 0) & (x <= width - 1) & (y >= 0) & (y <= height - 1)
        found = ndimage.map_coordinates(self.after, [y[inside], x[inside]], output=float, order=1, mode="nearest")
        return found - self.values[inside], inside

    def cost(self, motion: Motion) -> float:
        """Infinite once most of the evidence has left the frame: pushing damage out of view is no fit."""
        residuals, inside = self.residuals(motion)
        if residuals.size < max(inside.size / 2, _FEWEST_POINTS):
            return np.inf
        return float(np.abs(residuals - np.median(residuals)).mean())

    def refine(self, start: Motion, *, zoom: bool) -> Motion:
        height, width = self.after.shape
        radius, motion = max(height, width) / 2, start
        outward = (self.slope_x * (self.x - (width - 1) / 2) + self.slope_y * (self.y - (height - 1) / 2)) / radius
        # The last unknown is a change of brightness, which would otherwise read as movement along a gradient.
        slopes = np.stack([self.slope_x, self.slope_y, outward * zoom, np.ones_like(outward)], axis=1)
        for _ in range(_STEPS):
            residuals, inside = self.residuals(motion)
            if not residuals.size:
                return start
            off = residuals - np.median(residuals)
            weighted = slopes[inside].T / (1 + (off / (3 * np.abs(off).mean() + 0.5)) ** 2)  # Cauchy weights
            step = np.linalg.solve(weighted @ slopes[inside] + _SEPARATE * np.eye(4), weighted @ residuals).tolist()
            motion = Motion(motion.dx - step[0], motion.dy - step[1], motion.scale - step[2] / radius)
            if max(map(abs, step[:3])) < _CONVERGED:
                break
        return min((start, motion), key=self.cost)


def _simplified(motion: Motion, limits: Registration, radius: float) -> Motion:
    """Values that the estimate cannot tell from a whole pixel, from no zoom or from a limit become exactly that."""

    def nearest(value: float, marks: tuple[float, ...], unit: float) -> float:
        return next((float(mark) for mark in marks if abs(value - mark) * unit <= _WHOLE_PIXEL), round(value, 5))

    dx, dy = (nearest(d, (round(d), limits.max_shift, -limits.max_shift), 1) for d in (motion.dx, motion.dy))
    return Motion(dx, dy, nearest(motion.scale, (1, 1 + limits.max_scale, 1 - limits.max_scale), radius))
