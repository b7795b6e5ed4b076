"""Small image filters and statistics. Samples are float32, in 8-bit units."""

from __future__ import annotations

import math

import cv2
import numpy as np

from ..media import Picture
from ..outcomes import Box
from .shapes import window

GRAY = (128, 128, 128)  # under transparency, so that both dark and light content shows


def seen(picture: Picture, box: Box | None = None, backdrop: tuple[int, int, int] = GRAY) -> np.ndarray:
    """A part of a picture as it looks over a backdrop, in uint8 RGB."""
    part = Picture(picture.pixels[window(box)], picture.header, picture.name) if box else picture
    return part.over(backdrop)


def resized(samples: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    if samples.shape[1::-1] == size:
        return samples
    if samples.dtype == np.bool_:
        return resized(samples.astype(np.uint8) * np.uint8(255), size) >= 128
    shrinks = size[0] < samples.shape[1]
    return cv2.resize(samples, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def fitted_size(box: Box, longest: int) -> tuple[int, int]:
    """The box's size, shrunk if need be so that no side is over `longest`."""
    width, height = box[2] - box[0], box[3] - box[1]
    factor = min(1, longest / max(width, height))
    return max(1, round(width * factor)), max(1, round(height * factor))


def luma(rgb: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(np.ascontiguousarray(rgb, np.float32), cv2.COLOR_RGB2GRAY)


def blur(samples: np.ndarray, sigma: float, within: np.ndarray | None = None) -> np.ndarray:
    """A Gaussian blur. With `within`, only those pixels are averaged, so nothing leaks across their outline."""
    if within is None:
        return cv2.GaussianBlur(np.ascontiguousarray(samples, np.float32), (0, 0), sigma)
    weight = within.astype(np.float32)
    weights = weight, np.maximum(blur(weight, sigma), 1e-12)
    if samples.ndim > 2:  # NumPy is slow to broadcast over a short last axis
        weights = [cv2.merge([plane] * samples.shape[2]) for plane in weights]
    return blur(samples * weights[0], sigma) / weights[1]


def distance_to(pixels: np.ndarray) -> np.ndarray:
    """How far each pixel is from the nearest marked one. The frame's edge is not a mark."""
    if not pixels.any():
        return np.full(pixels.shape, np.inf, np.float32)
    return cv2.distanceTransform((~pixels).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)


def counted_median(counts: np.ndarray) -> int:
    """The lower median, from how often each of 0, 1, 2 and so on occurs. Counting is quicker than sorting."""
    running = counts.cumsum()
    return int(running.searchsorted(running[-1] / 2))


def median_color(samples: np.ndarray, within: np.ndarray) -> np.ndarray:
    """Of each of the first three channels. Both arrays are uint8."""
    counts = (cv2.calcHist([samples], [channel], within, [256], [0, 256]) for channel in range(3))
    return np.array([counted_median(one) for one in counts], float)


def color_distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.abs(np.subtract(first, second, dtype=np.float32)).max(axis=-1)


def correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Pearson's, and 0 when either has no variation to speak of."""
    if not first.size:
        return 0.0
    a, b = first.astype(float) - first.mean(), second.astype(float) - second.mean()
    powers = float((a * a).mean()), float((b * b).mean())
    return float((a * b).mean()) / math.sqrt(powers[0] * powers[1]) if min(powers) > 1e-4 else 0.0


def fraction(pixels: np.ndarray, of: np.ndarray) -> float:
    return int(np.count_nonzero(pixels & of)) / max(int(np.count_nonzero(of)), 1)
