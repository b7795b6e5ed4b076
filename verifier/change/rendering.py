"""A source and a candidate as 8-bit RGB, read piece by piece so that no second copy of a large image is made."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from ..imaging.delta import BLACK, WHITE, Color
from ..media import Picture
from ..media.picture import render, to_8bit
from ..media.strips import strips

PATCH = 5  # pixels a side: holds a shift of two pixels, or a blur of one and a half
# One patch for every 200 pixels, within these bounds: from 40 to 100 for each fitted coefficient.
_PIXELS_A_PATCH, _LEAST_PATCHES, _MOST_PATCHES = 200, 1000, 3000


@dataclass(frozen=True, eq=False)
class Patches:
    """Small squares round pixels drawn evenly from a zone."""

    source: np.ndarray  # count x side² x 3, uint8
    candidate: np.ndarray
    inside: np.ndarray  # count x side²: which of the pixels are in the zone
    x: np.ndarray  # of the centres, from -1 to 1 across the frame
    y: np.ndarray

    def means(self) -> tuple[np.ndarray, np.ndarray]:
        """The colour of each patch's part of the zone, in the source and in the candidate."""
        share = (self.inside / self.inside.sum(axis=1, keepdims=True)).astype(np.float32)[:, None]
        return (share @ self.source.astype(np.float32))[:, 0], (share @ self.candidate.astype(np.float32))[:, 0]


@dataclass(frozen=True, eq=False)
class Rendering:
    """Both pictures over one backdrop. Without a backdrop, their stored colour."""

    source: Picture
    candidate: Picture
    backdrop: Color | None

    def read(self, index: Any) -> tuple[np.ndarray, np.ndarray]:
        return self._rgb(self.source, index), self._rgb(self.candidate, index)

    def showing(self, before: np.ndarray, after: np.ndarray) -> Rendering:
        """Two arrays of 8-bit RGB in place of the pictures."""
        source = replace(self.source, pixels=before, inks=None)
        return Rendering(source, replace(self.candidate, pixels=after, inks=None), None)

    def patches(self, zone: np.ndarray) -> Patches:
        count = min(_MOST_PATCHES, max(_LEAST_PATCHES, int(np.count_nonzero(zone)) // _PIXELS_A_PATCH))
        y, x = np.divmod(draw(zone, count), zone.shape[1])
        return self.squares(zone, y - PATCH // 2, x - PATCH // 2, PATCH)

    def squares(self, zone: np.ndarray, top: np.ndarray, left: np.ndarray, side: int) -> Patches:
        height, width = zone.shape
        dy, dx = np.indices((side, side)).reshape(2, -1)
        index = np.clip(top[:, None] + dy, 0, height - 1), np.clip(left[:, None] + dx, 0, width - 1)
        return Patches(*self.read(index), zone[index], (2 * left + side) / width - 1, (2 * top + side) / height - 1)

    def _rgb(self, picture: Picture, index: Any) -> np.ndarray:
        pixels = picture.pixels[index]
        if self.backdrop and picture.has_transparency:
            pixels = render(pixels, self.backdrop)
        pixels = np.ascontiguousarray(to_8bit(pixels))
        return pixels if pixels.shape[2] == 3 else cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB)


def views(source: Picture, candidate: Picture, *, raw_alpha: bool = False) -> list[Rendering]:
    """The renderings to judge. A difference over any other backdrop lies between those over black and white."""
    if not (source.has_transparency or candidate.has_transparency):
        return [Rendering(source, candidate, None)]
    return [Rendering(source, candidate, backdrop) for backdrop in (BLACK, WHITE, *([None] if raw_alpha else []))]


def draw(zone: np.ndarray, most: int) -> np.ndarray:
    """Flat positions, evenly spread by rank so that the thinnest zone is sampled as well as the widest."""
    total = int(np.count_nonzero(zone))
    count = min(total, most)
    # Golden-ratio jitter keeps the samples from locking onto a codec's block grid.
    ranks = ((np.arange(count) + np.arange(count) * 0.6180339887 % 1) * (total / max(count, 1))).astype(np.int64)
    seen, drawn = 0, []
    for rows in strips(zone.shape):
        here = np.flatnonzero(zone[rows])
        drawn.append(here[ranks[(ranks >= seen) & (ranks < seen + here.size)] - seen] + rows.start * zone.shape[1])
        seen += here.size
    return np.concatenate(drawn)
