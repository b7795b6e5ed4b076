"""A picture's brightness at any smaller size."""

from __future__ import annotations

import cv2
import numpy as np

from ...media.picture import render, to_8bit
from ...media.strips import strips
from .matrices import Size

_BACKDROP = (128, 128, 128)  # under transparency, so that both dark and light content shows


class Pyramid:
    def __init__(self, pixels: np.ndarray) -> None:
        self.size: Size = pixels.shape[1], pixels.shape[0]
        gray: np.ndarray = np.empty(pixels.shape[:2], np.uint8)
        for rows in strips(gray.shape):
            gray[rows] = cv2.cvtColor(to_8bit(render(pixels[rows], _BACKDROP)), cv2.COLOR_RGB2GRAY)
        self._levels: list[np.ndarray] = [gray]
        while min(gray.shape) >= 4:
            gray = cv2.resize(gray, (gray.shape[1] // 2, gray.shape[0] // 2), interpolation=cv2.INTER_LINEAR)
            self._levels.append(gray)

    def at(self, size: Size) -> np.ndarray:
        larger = [level for level in self._levels if level.shape[1] >= size[0] and level.shape[0] >= size[1]]
        nearest = (larger or self._levels[:1])[-1]
        return nearest if nearest.shape[::-1] == size else cv2.resize(nearest, size, interpolation=cv2.INTER_AREA)


def sampled(pixels: np.ndarray, size: Size) -> np.ndarray:
    """An image at another size, by nearest neighbour."""
    rows, columns = (
        ((np.arange(new) + 0.5) * old / new).astype(int) for old, new in zip(pixels.shape[:2], size[::-1], strict=True)
    )
    return pixels.take(rows, axis=0).take(columns, axis=1)
