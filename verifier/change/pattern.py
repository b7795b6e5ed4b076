"""A grid, stripes or a halftone over the whole frame. The eye finds one that is far fainter than noise."""

from __future__ import annotations

import cv2
import numpy as np

from .rendering import Patches, Rendering

_SIDE, _SQUARES = 64, 24  # so periods of up to 32 px are seen
_FINEST = np.abs(np.fft.fftfreq(_SIDE)) > 0.42
_WINDOW = np.outer(*[np.hanning(_SIDE)] * 2).astype(np.float32)


def added_pattern(view: Rendering, zone: np.ndarray, patches: Patches) -> float:
    """Levels of the frequencies that stand out of the difference nearly everywhere, and that the source lacks."""
    height, width = zone.shape
    if min(height, width) < 2 * _SIDE:
        return 0.0
    chosen = np.linspace(0, len(patches.x) - 1, _SQUARES).astype(int)
    top, left = (
        ((at[chosen] + 1) * length / 2 - _SIDE / 2).clip(0, length - _SIDE).astype(int)
        for at, length in ((patches.y, height), (patches.x, width))
    )
    squares, shape = view.squares(zone, top, left, _SIDE), (-1, _SIDE, _SIDE)
    weight = squares.inside.reshape(shape) * _WINDOW

    def spectrum(rgb: np.ndarray) -> np.ndarray:
        luma = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).reshape(shape)
        mean = (luma * weight).sum((1, 2), keepdims=True) / (weight.sum((1, 2), keepdims=True) + 1)
        return np.fft.fft2((luma - mean) * weight)

    before, after = spectrum(squares.source), spectrum(squares.candidate)
    moved = after - before
    # What any one filter makes of the source, such as a wall's bricks softened or shifted, was not added.
    filtered = before * (moved * before.conj()).sum(0) / (np.square(np.abs(before)).sum(0) + 1)
    power = np.quantile(np.minimum(np.abs(moved), np.abs(moved - filtered)) ** 2, 0.25, axis=0).astype(np.float32)
    floor = cv2.medianBlur(np.pad(power[::2, ::2], 2, "wrap"), 5)[2:-2, 2:-2].repeat(2, 0).repeat(2, 1)
    peaks = (power - floor) * (power > 8 * floor)
    # Interlacing combs whatever moves: every other row differs, as no other column does.
    gained = (np.square(np.abs(after)) - 2 * np.square(np.abs(before))).mean(axis=0)
    combed = gained[_FINEST].sum() - max(gained[:, _FINEST].sum(), 0)
    return float(np.sqrt(max(peaks.sum(), combed) / np.square(_WINDOW).sum()) / _SIDE)
