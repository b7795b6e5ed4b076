"""Straight steps in the difference, as a pasted crop or a tile leaves. The eye follows one through far more noise."""

from __future__ import annotations

import cv2
import numpy as np

from .planes import CHROMA, MEDIUM, Cells, decode

_RUN = 24  # cells; longer than a codec's largest block
_BOLD = 12  # levels; a higher step counts as this, so that a few strong edges make none


def straight_steps(cells: Cells) -> np.ndarray:
    """For each cell, the levels by which the difference surely steps along the row or the column through it."""
    texture, whole = decode(cv2.max(cells.planes[MEDIUM], cells.planes[CHROMA])), (cells.cover == 1).view(np.uint8)
    return np.maximum(*(_steps(cells.moves, whole, texture, across) for across in ((1, 0), (0, 1))))


def _steps(moves: np.ndarray, whole: np.ndarray, texture: np.ndarray, across: tuple[int, int]) -> np.ndarray:
    """Texture hides a step, and a change of sharpness makes one of the source's own edges, so it counts against."""

    def along(plane: np.ndarray) -> np.ndarray:
        return cv2.blur(plane, (1, _RUN) if across[0] else (_RUN, 1), borderType=cv2.BORDER_CONSTANT)

    def squared(vectors: np.ndarray) -> np.ndarray:
        return cv2.transform(vectors * vectors, np.ones((1, 3)))

    sides = np.ones((1 + 2 * across[1], 1 + 2 * across[0]), np.uint8)
    whole = cv2.erode(whole, sides, borderType=cv2.BORDER_CONSTANT, borderValue=0)
    steps = cv2.copyTo(cv2.Sobel(moves, -1, *across, ksize=1), whole).clip(-_BOLD, _BOLD)
    size = squared(along(steps))
    chance = 2 * np.sqrt(np.maximum(along(squared(steps)) - size, 0) / _RUN)
    return np.maximum(np.sqrt(size) - chance - along(cv2.dilate(texture, sides)), 0) * whole
