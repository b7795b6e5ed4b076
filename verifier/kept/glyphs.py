"""Compare the strokes of one line of print with those of its copy."""

from __future__ import annotations

import cv2
import numpy as np

from ..change.network import EDGE
from ..imaging.filters import resized
from ..outcomes import Box
from .locating import Crops, carried

_HEIGHT = 32  # pixels across a line as it is compared; the lengths below are at this size
_STROKE = 11  # nothing wider is ink, so the ground may change behind the print
_BLURS = (0.5, 1, 1.5)  # print that is softer than this is no longer well formed
_MOST_LEFT = 0.22  # of the ink's contrast; it scores 4


def compare_strokes(pair: Crops, line_height: float, size: tuple[int, int]) -> tuple[float, Box]:
    """A score, and the glyph of the source that has it. `line_height` is in the source's pixels."""
    factor = _HEIGHT / line_height * pair.to_source[0, 0]
    shape = max(round(pair.shown.shape[1] * factor), 4), max(round(pair.shown.shape[0] * factor), 4)
    how = cv2.INTER_CUBIC if factor > 1 else cv2.INTER_AREA
    before, after = (cv2.resize(side.astype(np.float32), shape, interpolation=how) for side in pair[:2])
    colors = before.reshape(-1, 3) - np.median(before, axis=(0, 1))
    axis = np.linalg.eigh(colors.T @ colors)[1][:, -1].astype(np.float32)
    axis *= 1 if ((colors @ axis) ** 3).sum() > 0 else -1  # ink is the rarer colour
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (_STROKE, _STROKE))
    old, new = (cv2.morphologyEx(side @ axis, cv2.MORPH_TOPHAT, disc) for side in (before, after))
    new = cv2.GaussianBlur(new, (0, 0), _BLURS[0]) * resized(pair.shown, shape)
    left = min((_left(cv2.GaussianBlur(old, (0, 0), width), new) for width in _BLURS), key=np.mean)
    _, peak, _, (x, y) = cv2.minMaxLoc(left)
    reach = _HEIGHT // 3
    glyph = [round(edge / factor) for edge in (x - reach, y - reach, x + reach, y + reach)]
    return EDGE * peak / _MOST_LEFT, carried((glyph[0], glyph[1], glyph[2], glyph[3]), pair.to_source, size)


def _left(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Ink that one has where the other has none, even a pixel away, as a share of the ink's contrast."""
    contrast = max(float(np.quantile(old, 0.98)), 16)
    window, floor = (3 * _HEIGHT,) * 2, (contrast / 20) ** 2
    gain = np.sqrt((cv2.blur(old * old, window) + floor) / (cv2.blur(new * new, window) + floor))
    new = new * gain.clip(0.4, 2.5)
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    beyond = np.maximum(np.maximum(old - cv2.dilate(new, cross), new - cv2.dilate(old, cross)), 0)
    return cv2.GaussianBlur(beyond, (0, 0), 1.2) / contrast
