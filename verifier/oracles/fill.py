"""Tell generated content from a flat fill, by comparing an area with what surrounds it."""

from __future__ import annotations

import cv2
import numpy as np

from ..imaging.filters import blur, luma

PLAIN = 0.5  # detail below this is rounding: a smooth 8-bit gradient has 0.3
_DETAIL_RATIO = 0.25  # of the surroundings' calmest quarter, so that a calm part of a busy scene is no fault
_SMOOTH = 2.0  # detail below this is grain or codec noise on an even surface
_COLOR_CELL = 8  # colours in the same or a neighbouring cell of this size count as the same
_RARE = 0.002  # a colour on less of the surroundings than this is a speck


def detail(rgb: np.ndarray, within: np.ndarray) -> np.ndarray:
    """The local strength of fine texture, measured without crossing the outline of `within`."""
    gray = luma(rgb)
    return np.sqrt(blur((gray - blur(gray, 1.5, within)) ** 2, 2, within))


def pixels_alike(rgb: np.ndarray, among: np.ndarray) -> np.ndarray:
    """For each pixel, how many of those marked in `among` have about its colour."""
    cells = rgb.astype(np.uint8) // _COLOR_CELL
    counts = np.zeros((256 // _COLOR_CELL,) * 3, np.float32)
    np.add.at(counts, tuple(cells[among].T), 1)
    counts = cv2.boxFilter(counts, -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT)
    padded = np.pad(counts, ((0, 0), (0, 0), (1, 1)))
    near = padded[..., :-2] + padded[..., 1:-1] + padded[..., 2:]
    return near[cells[..., 0], cells[..., 1], cells[..., 2]]


def blends_in(rgb: np.ndarray, around: np.ndarray) -> np.ndarray:
    """The pixels whose colour is also that of an even surface in `around`."""
    return pixels_alike(rgb, around & (detail(rgb, around) < _SMOOTH)) > _RARE * np.count_nonzero(around)


def flat_fill(rgb: np.ndarray, area: np.ndarray, around: np.ndarray) -> np.ndarray:
    """The pixels of `area` that are far smoother than `around`, or plain in a colour that `around` lacks."""
    inside = detail(rgb, area)
    calm = float(np.percentile(detail(rgb, around)[around], 25)) if around.any() else 0.0
    too_smooth = inside < (_DETAIL_RATIO * calm if calm > PLAIN else 0)
    return area & (too_smooth | ((inside < PLAIN) & ~blends_in(rgb, around)))
