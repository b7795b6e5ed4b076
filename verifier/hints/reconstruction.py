"""Read a source and a candidate side by side, a few pixels at a time, with the faults found so far undone."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..change.sides import Sides
from ..imaging.delta import BLACK
from ..media.picture import render, to_8bit

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # BT.601, which JPEG and WebP use
_TILE_SIDES = (32, 16, 8)  # multiples of the codecs' blocks; the smaller ones fit narrow protected areas
_TILES = 120  # 123,000 pixels: every statistic is steady at half of that, and each pass takes about a millisecond
_ENOUGH_TILES = 12
_OVERVIEW_PIXELS = 400_000  # every pixel up to 0.4 MP, every second at 1 MP, every sixth at 12 MP
_GOLDEN = (math.sqrt(5) - 1) / 2  # multiples of it spread evenly and never fall in step with a row of cells


@dataclass(frozen=True, eq=False)
class Windows:
    """A stack of equal windows of the candidate's frame: count x height x width, then 8-bit channels."""

    source_samples: np.ndarray
    candidate_samples: np.ndarray
    requested: np.ndarray
    protected: np.ndarray
    xs: np.ndarray  # count x width: each column's position in the candidate
    ys: np.ndarray  # count x height
    repaint: Repaint | None = None

    @cached_property
    def source(self) -> np.ndarray:
        """RGB over black, after any colour fault that was found."""
        shown = render(self.source_samples, BLACK)
        return self.repaint(shown, self.xs, self.ys) if self.repaint else shown

    @cached_property
    def candidate(self) -> np.ndarray:
        return render(self.candidate_samples, BLACK)

    @cached_property
    def source_luma(self) -> np.ndarray:
        return luma(self.source)

    @cached_property
    def candidate_luma(self) -> np.ndarray:
        return luma(self.candidate)

    @cached_property
    def delta(self) -> np.ndarray:
        return largest_channel(np.maximum(self.source, self.candidate) - np.minimum(self.source, self.candidate))

    def __len__(self) -> int:
        return len(self.xs)

    def only(self, kept: np.ndarray) -> Windows:
        stacks = (self.source_samples, self.candidate_samples, self.requested, self.protected, self.xs, self.ys)
        source, candidate, requested, protected, xs, ys = (stack[kept] for stack in stacks)
        return Windows(source, candidate, requested, protected, xs, ys, self.repaint)


Repaint = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""Takes a view's RGB samples, `xs` and `ys`, and returns the samples with a colour fault applied."""


@dataclass(frozen=True, eq=False)
class Reconstruction:
    """A fault is undone by doing it to the source, which leaves the candidate's samples and block grid intact."""

    source: np.ndarray  # `Picture.pixels`, or a reduced copy of them
    candidate: np.ndarray
    zones: Sides | None
    source_size: tuple[int, int]  # before any reduction
    matrix: np.ndarray | None = None  # 2x3, from a position in the candidate to its place in the full-size source
    opaque_only: bool = False  # leave out what an alpha fault already explains
    repaint: Repaint | None = None

    @property
    def size(self) -> tuple[int, int]:
        return self.candidate.shape[1], self.candidate.shape[0]

    @property
    def interpolated(self) -> bool:
        """Whether the candidate's pixels fall between the source's, so that the two cannot be exactly equal."""
        if self.matrix is None:
            return False
        return not (np.array_equal(self.matrix, self.matrix.round()) and np.abs(self.matrix[:, :2]).sum() == 2)

    @property
    def unmoved_zones(self) -> Sides | None:
        """Of a picture that moved inside its frame: the edit may have been pasted in afterwards, where the mask is."""
        return self.zones if self.matrix is not None and self.size == self.source_size else None

    @cached_property
    def tiles(self) -> Windows:
        """Wholly protected squares at full resolution, spread over the frame and aligned with codec blocks."""
        views = []
        for side in _TILE_SIDES:
            views.append(self.tiles_of(side))
            if len(views[-1]) >= _ENOUGH_TILES:
                break
        return max(views, key=len)

    def tiles_of(self, side: int) -> Windows:
        width, height = self.size
        step = side * max(1, max(width, height) // (side * 128))  # at most 256 cells a side to choose from
        if min(width, height) < 6 * side <= 96:  # in a very small frame, let them overlap
            step = 8
        lefts, tops = np.arange(0, width - side + 1, step), np.arange(0, height - side + 1, step)
        free = np.ones((len(tops), len(lefts)), bool)
        for across, down in ((0, 0), (0, side - 1), (side - 1, 0), (side - 1, side - 1)):
            xs, ys = (lefts + across)[None], (tops + down)[None]
            free &= self._zones_at(xs, ys)[1][0]
            if self.unmoved_zones:
                free &= self.unmoved_zones.protected[ys.T, xs]
            if self.opaque_only and self.matrix is None:
                free &= opaque(self.source[ys.T, xs]) & opaque(self.candidate[ys.T, xs])
        rows, columns = np.nonzero(free)
        if len(rows) > _TILES:
            turns = np.arange(_TILES)
            chosen = np.unique(((turns + turns * _GOLDEN % 1) * len(rows) / _TILES).astype(int))
            rows, columns = rows[chosen], columns[chosen]
        view = self._view(lefts[columns, None] + np.arange(side), tops[rows, None] + np.arange(side))
        return view.only(view.protected.min(axis=(1, 2)))

    @property
    def stride(self) -> int:
        return math.ceil(math.sqrt(math.prod(self.size) / _OVERVIEW_PIXELS))

    @cached_property
    def overview(self) -> Windows:
        """The whole frame as one window, of every `stride`th pixel."""
        return self._view(*(np.arange(0, length, self.stride)[None] for length in self.size))

    def _view(self, xs: np.ndarray, ys: np.ndarray) -> Windows:
        candidate = to_8bit(_cut(self.candidate, xs, ys))
        source = to_8bit(_cut(self.source, xs, ys) if self.matrix is None or not len(xs) else self._warp(xs, ys))
        requested, protected = self._zones_at(xs, ys, _cut)
        if self.opaque_only:
            solid = opaque(source) & opaque(candidate)
            requested, protected = requested & solid, protected & solid
        return Windows(source, candidate, requested, protected, xs, ys, self.repaint)

    def _in_source(self, xs: np.ndarray, ys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        assert self.matrix is not None
        across, down = xs[:, None, :].astype(np.float32), ys[:, :, None].astype(np.float32)
        (xx, xy, x0), (yx, yy, y0) = self.matrix.tolist()
        return (xx * across + x0) + xy * down, (yx * across + y0) + yy * down

    def _warp(self, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
        import cv2

        across, down = self._in_source(xs, ys)
        across = (across + 0.5) * (self.source.shape[1] / self.source_size[0]) - 0.5
        down = (down + 0.5) * (self.source.shape[0] / self.source_size[1]) - 0.5
        gray = self.source.strides[2] == 0  # OpenCV would copy the repeated plane three times
        method = cv2.INTER_CUBIC if self.interpolated else cv2.INTER_NEAREST
        image, width = self.source[..., 0] if gray else self.source, xs.shape[1]
        warped = cv2.remap(
            image, across.reshape(-1, width), down.reshape(-1, width), method, borderMode=cv2.BORDER_REPLICATE
        ).reshape(*across.shape, -1)
        return np.repeat(warped, 3, axis=-1) if gray else warped

    def _zones_at(
        self, xs: np.ndarray, ys: np.ndarray, read: Callable[..., np.ndarray] | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Requested and protected. What the source does not cover is neither."""
        read = read or (lambda image, xs, ys: image[ys[:, :, None], xs[:, None, :]])
        shape, zones = (len(xs), ys.shape[1], xs.shape[1]), self.zones
        if self.matrix is None:
            if zones is None:
                return np.zeros(shape, bool), np.ones(shape, bool)
            return read(zones.requested, xs, ys), read(zones.protected, xs, ys)
        width, height = self.source_size
        across, down = self._in_source(xs, ys)
        margin = 3 if self.interpolated else 0  # Lanczos reads this far, and resamplers disagree past the edge
        covered = (across >= margin) & (across <= width - 1 - margin) & (down >= margin) & (down <= height - 1 - margin)
        if zones is None:
            return np.zeros(shape, bool), covered
        place = (down + 0.5).astype(np.intp) * width + (across + 0.5).astype(np.intp)
        requested, protected = (
            np.take(zone, place, mode="clip") & covered for zone in (zones.requested, zones.protected)
        )
        return requested, protected


def luma(rgb: np.ndarray) -> np.ndarray:
    return (rgb.reshape(-1, 3).astype(np.float32) @ _LUMA).reshape(rgb.shape[:-1])


def largest_channel(samples: np.ndarray) -> np.ndarray:
    """Ten times faster than `max(axis=-1)` over three channels."""
    return np.maximum(np.maximum(samples[..., 0], samples[..., 1]), samples[..., 2])


def opaque(samples: np.ndarray) -> np.ndarray:
    if samples.shape[-1] == 3:
        return np.ones(samples.shape[:-1], bool)
    return samples[..., 3] == np.iinfo(samples.dtype).max


def _cut(image: np.ndarray, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    """Evenly spaced windows, by slices: several times faster than index arrays."""
    stack = np.empty((len(xs), ys.shape[1], xs.shape[1], *image.shape[2:]), image.dtype)
    if not len(xs):
        return stack
    across, down = (int(line[0, 1] - line[0, 0]) if line.shape[1] > 1 else 1 for line in (xs, ys))
    for window, left, top in zip(stack, xs[:, 0].tolist(), ys[:, 0].tolist(), strict=True):
        part = image[top : top + ys.shape[1] * down : down, left : left + xs.shape[1] * across : across]
        if across > 1 and image.ndim == 3:
            for channel in range(image.shape[2]):  # long inner loops, not loops of three
                window[..., channel] = part[..., channel]
        else:
            window[...] = part
    return stack
