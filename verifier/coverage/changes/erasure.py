"""The detail that a region lost beyond what a codec takes, on the scale of severity.

In a dark or busy scene, a blur differs from the source little more than the worst patch of noise does. But that
patch is a flat place gone a level off, or an edge roughened and still there, while a blur takes the pattern away.

The figures here were chosen on the tuning clips of `benchmarks.coverage`.
"""

from __future__ import annotations

import cv2
import numpy as np

from ..frames import STEP, Window
from .change import FrameChange

_WORTH_A_LOOK = 2.0  # times the noise; no treatment that erased anything differed by less
_SIGMAS, _MARGIN = (1.0, 3.0), 9  # cells: what bounds the fine and the coarse band, and how far that reaches
_CODEC_KEEPS = 0.8  # of either band, wherever that is stronger than the noise
_FINE_WEIGHT = 0.5  # a starved codec gives up the fine band first
_MIN_AREA, _SURE_AREA = 160, 1600  # pixels; a codec flattens a block or two by chance
_SCALE = 7.0  # puts the worst of codec noise just under 5, where its mean difference peaks too


def erasure(change: FrameChange, window: Window, shape: np.ndarray, difference: float, noise: float) -> float:
    """`difference` and `noise` are the region's means, in levels."""
    area = cv2.countNonZero(shape) * STEP**2
    if difference < _WORTH_A_LOOK * noise or area < _MIN_AREA:
        return 0.0
    top, left = (max(span.start - _MARGIN, 0) for span in window)
    around = np.s_[top : window[0].stop + _MARGIN, left : window[1].stop + _MARGIN]
    rows, columns = np.nonzero(shape)
    inside = rows + window[0].start - top, columns + window[1].start - left
    bands = []
    for planes in (change.source, change.candidate):
        luma = planes.grid[0][around] * np.float32(planes.gain)
        soft, softer = (cv2.GaussianBlur(luma, (0, 0), sigma)[inside] for sigma in _SIGMAS)
        bands.append((luma[inside] - soft, soft - softer))
    lost = 0.0
    for weight, before, after in zip((_FINE_WEIGHT, 1), *bands, strict=True):
        kept = np.clip(before @ after / (before @ before + 1), 0, 1)
        lost += weight * float((_CODEC_KEEPS - kept) * before.std())
    return _SCALE * lost / (noise + 1) * min(area / _SURE_AREA, 1) ** 0.5
