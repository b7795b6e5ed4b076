"""Compare two pictures as wholes, at thumbnail size: whether anything changed, and whether they show one scene."""

from __future__ import annotations

import cv2
import numpy as np

from ..imaging.filters import blur, color_distance, fitted_size, resized

_CHANGE_SIDE = 128  # resampling, codecs and autoencoders leave little at this size, and brush strokes a lot
_VISIBLE = 8  # levels
_LAYOUT_SIDE = 64
_SLACK = 3  # pixels at that size by which an editor may reframe the scene


def restyled_fraction(source: np.ndarray, candidate: np.ndarray) -> float:
    before, after = (blur(rgb, 1.5) for rgb in _thumbnails(source, candidate, _CHANGE_SIDE))
    return float((color_distance(before, after) > _VISIBLE).mean())


def contrast(rgb: np.ndarray) -> float:
    """The range of the most varied channel, without its extremes."""
    small = resized(rgb, fitted_size((0, 0, *rgb.shape[1::-1]), _CHANGE_SIDE))
    return float(np.ptp(np.quantile(small, (0.002, 0.998), axis=(0, 1)), axis=0).max())


def layout_match(source: np.ndarray, candidate: np.ndarray) -> float | None:
    """The correlation of the edges, whatever their colours and strength. None where the source has none."""
    before, after = (edges(rgb) for rgb in _thumbnails(source, candidate, _LAYOUT_SIDE))
    if min(before.shape[:2]) <= 4 * _SLACK or before.std() < 0.1:
        return None
    before, after = (found / (blur(np.linalg.norm(found, axis=2), 3)[..., None] + 0.5) for found in (before, after))
    inner = before[_SLACK:-_SLACK, _SLACK:-_SLACK]
    return float(cv2.matchTemplate(after, inner, cv2.TM_CCOEFF_NORMED).max())


def edges(rgb: np.ndarray) -> np.ndarray:
    """Each edge as a vector at twice its angle, so that dark on light and light on dark are the same."""
    smooth = blur(rgb, 1)
    across, down = (cv2.Sobel(smooth, cv2.CV_32F, dx, 1 - dx, scale=1 / 8) for dx in (1, 0))
    doubled = np.dstack([(across**2 - down**2).mean(axis=2), (2 * across * down).mean(axis=2)])
    return doubled / np.sqrt(np.linalg.norm(doubled, axis=2, keepdims=True) + 1e-3)


def _thumbnails(source: np.ndarray, candidate: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    size = fitted_size((0, 0, *source.shape[1::-1]), side)
    return resized(source, size), resized(candidate, size)
