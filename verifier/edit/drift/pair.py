"""A source and a candidate as 8-bit RGB, read piece by piece so that no second copy of a large image is made."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from ...imaging.delta import BLACK, WHITE, Color
from ...media import Picture
from ...media.picture import render, to_8bit
from ...media.strips import strips

PATCH = 5  # pixels a side: holds a shift of two pixels, or a blur of one and a half
# One patch for every 200 pixels, within these bounds: from 40 to 100 for each fitted coefficient.
_PIXELS_A_PATCH, _LEAST_PATCHES, _MOST_PATCHES = 200, 1000, 3000


@dataclass(frozen=True, eq=False)
class Patches:
    """Small squares round pixels drawn evenly from a zone."""

    source: np.ndarray  # count x PATCH² x 3, uint8
    candidate: np.ndarray
    inside: np.ndarray  # count x PATCH²: which of the pixels are in the zone
    x: np.ndarray  # of the centres, from -1 to 1 across the frame
    y: np.ndarray


@dataclass(frozen=True, eq=False)
class Pair:
    """Both pictures over one backdrop. Without a backdrop, their stored colour."""

    source: Picture
    candidate: Picture
    backdrop: Color | None

    def read(self, index: Any) -> tuple[np.ndarray, np.ndarray]:
        return self._rgb(self.source, index), self._rgb(self.candidate, index)

    def patches(self, zone: np.ndarray) -> Patches:
        height, width = zone.shape
        y, x = np.divmod(_draw(zone), width)
        dy, dx = np.indices((PATCH, PATCH)).reshape(2, -1) - PATCH // 2
        index = np.clip(y[:, None] + dy, 0, height - 1), np.clip(x[:, None] + dx, 0, width - 1)
        return Patches(*self.read(index), zone[index], (2 * x + 1) / width - 1, (2 * y + 1) / height - 1)

    def _rgb(self, picture: Picture, index: Any) -> np.ndarray:
        pixels = picture.pixels[index]
        if self.backdrop and picture.has_transparency:
            pixels = render(pixels, self.backdrop)
        pixels = np.ascontiguousarray(to_8bit(pixels))
        return pixels if pixels.shape[2] == 3 else cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB)


def views(source: Picture, candidate: Picture, *, raw_alpha: bool = False) -> list[Pair]:
    """The renderings to judge. A difference over any other backdrop lies between those over black and white."""
    if not (source.has_transparency or candidate.has_transparency):
        return [Pair(source, candidate, None)]
    return [Pair(source, candidate, backdrop) for backdrop in (BLACK, WHITE, *([None] if raw_alpha else []))]


def _draw(zone: np.ndarray) -> np.ndarray:
    """Flat positions, evenly spread by rank so that the thinnest zone is sampled as well as the widest."""
    total = int(np.count_nonzero(zone))
    count = min(total, _MOST_PATCHES, max(_LEAST_PATCHES, total // _PIXELS_A_PATCH))
    # Golden-ratio jitter keeps the samples from locking onto a codec's block grid.
    ranks = ((np.arange(count) + np.arange(count) * 0.6180339887 % 1) * (total / max(count, 1))).astype(np.int64)
    seen, drawn = 0, []
    for rows in strips(zone.shape):
        here = np.flatnonzero(zone[rows])
        drawn.append(here[ranks[(ranks >= seen) & (ranks < seen + here.size)] - seen] + rows.start * zone.shape[1])
        seen += here.size
    return np.concatenate(drawn)
