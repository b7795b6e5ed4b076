"""How coarse a blur or a mosaic is, against the size of what it hides."""

from __future__ import annotations

import cv2
import numpy as np

from .survival import shrunk

_ON_GRID = 0.75  # the share of a mosaic's changes along a line that fall on its grid
_MIN_BLOCK, _MIN_EDGES = 3, 2.5
_FAINTEST_EDGE = 2.0  # levels: a starved codec leaves its own grid on a blur
_FINE_BLOCKS = 8.5  # across a face, from which each eye and the mouth have blocks of their own
_SIDE = 32  # samples across a target while a blur is fitted
_SIGMAS = _SIDE / np.array([4, 7, 10, 14, 20])
_WEAK_SIGMA = _SIDE / 12  # which leaves about as much as those blocks do
_RELATED, _FITS = 0.5, 0.9  # correlations: of a mosaic's layout, and of a blur with the fitted one
_LAYOUT = (6, 6)


def is_weak(before: np.ndarray, after: np.ndarray) -> bool:
    """Whether `after` is a mosaic or a blur of `before` that would leave a face of this size its features."""
    if min(before.shape) < _MIN_BLOCK * _FINE_BLOCKS:
        return False
    small = shrunk(before, _SIDE), shrunk(after, _SIDE)
    if likeness(*(cv2.resize(one, _LAYOUT, interpolation=cv2.INTER_AREA) for one in small)) < _RELATED:
        return False
    if block := mosaic_block(after):
        return min(after.shape) / block >= _FINE_BLOCKS
    scale = min(small[0].shape) / _SIDE
    if likeness(features(small[0]), seen := features(small[1])) < _RELATED:
        return False
    fits = [likeness(features(cv2.GaussianBlur(small[0], (0, 0), sigma * scale)), seen) for sigma in _SIGMAS]
    return max(fits) >= _FITS and _SIGMAS[np.argmax(fits)] <= _WEAK_SIGMA


def features(small: np.ndarray) -> np.ndarray:
    """What is about the size of an eye, if this is a face. The rim, where a treatment ends, is left out."""
    side = min(small.shape)
    band = cv2.GaussianBlur(small, (0, 0), side / 24) - cv2.GaussianBlur(small, (0, 0), side / 10)
    rim = side // 10 + 1
    return band[rim:-rim, rim:-rim]


def likeness(first: np.ndarray, second: np.ndarray) -> float:
    first, second = first - first.mean(), second - second.mean()
    return float(np.vdot(first, second)) / (cv2.norm(first) * cv2.norm(second) + 1e-6)


def mosaic_block(luma: np.ndarray) -> float | None:
    """In pixels, if it has plain edges on a grid both ways."""
    samples = luma.astype(np.float32)
    across = block_size(samples, _FAINTEST_EDGE)
    down = across and block_size(samples.T, _FAINTEST_EDGE)
    return max(across, down) if across and down else None


def block_size(shown: np.ndarray, faintest: float = 0) -> float | None:
    """In pixels, if the rows change only at even steps, as a mosaic's do."""
    steps = np.square(np.diff(shown, axis=1)).mean(axis=0)
    if len(steps) < 3 * _MIN_BLOCK or steps.max() <= faintest**2:
        return None
    places = np.flatnonzero(steps > steps.mean() / 4)
    weights = np.sqrt(steps[places])
    if weights.sum() ** 2 <= _MIN_EDGES * np.square(weights).sum():
        return None
    spectrum = np.abs(np.fft.rfft(np.bincount(places, weights, len(steps)), 8 * len(steps))) / weights.sum()
    counts = np.arange(len(spectrum)) / 8  # of blocks along the line
    on_grid = (spectrum >= _ON_GRID) & (counts >= _MIN_EDGES) & (counts <= len(steps) / (_MIN_BLOCK - 0.1))
    return float(len(steps) / counts[on_grid.argmax()]) if on_grid.any() else None
