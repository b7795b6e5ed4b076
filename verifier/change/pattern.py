"""A grid, stripes or square pixels over the whole frame. The eye finds those where they are far fainter than noise."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from .rendering import Patches, Rendering

_SIDE, _SQUARES = 64, 24  # so periods of up to 32 px are seen
_FINEST = np.abs(np.fft.fftfreq(_SIDE)) > 0.42
_WINDOW = np.outer(*[np.hanning(_SIDE)] * 2).astype(np.float32)


class LumaSquares(NamedTuple):
    """Stacks of the source's luma, the candidate's and the zone."""

    before: np.ndarray
    after: np.ndarray
    inside: np.ndarray


def squares_of(view: Rendering, zone: np.ndarray, patches: Patches) -> LumaSquares | None:
    height, width = zone.shape
    if min(height, width) < 2 * _SIDE:
        return None
    chosen = np.linspace(0, len(patches.x) - 1, _SQUARES).astype(int)
    top, left = (
        ((at[chosen] + 1) * length / 2 - _SIDE / 2).clip(0, length - _SIDE).astype(int)
        for at, length in ((patches.y, height), (patches.x, width))
    )
    found = view.squares(zone, top, left, _SIDE)
    lumas = (cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32) for rgb in (found.source, found.candidate))
    return LumaSquares(*(plane.reshape(-1, _SIDE, _SIDE) for plane in (*lumas, found.inside)))


def added_jaggies(squares: LumaSquares) -> float:
    """The share of the contrast that was gathered on some rows and some columns, as repeating pixels does."""
    shares = []
    for axis in (1, 2):
        weight = np.delete(squares.inside, 0, axis)
        had, has = ((np.abs(np.diff(luma, axis=axis)) * weight).mean(axis=3 - axis) for luma in squares[:2])
        was, now = (np.median(np.abs(np.diff(jumps, 2)), axis=1).mean() / 2 for jumps in (had, has))
        shares.append((now - 2 * was) / (has.mean() + 1))
    return max(float(min(shares)), 0)


def added_pattern(squares: LumaSquares) -> float:
    """Levels of the frequencies that stand out of the difference nearly everywhere, and that the source lacks."""
    weight = squares.inside * _WINDOW

    def spectrum(luma: np.ndarray) -> np.ndarray:
        mean = (luma * weight).sum((1, 2), keepdims=True) / (weight.sum((1, 2), keepdims=True) + 1)
        return np.fft.fft2((luma - mean) * weight)

    before, after = spectrum(squares.before), spectrum(squares.after)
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
