"""The pair that hints ask about, with the check's fit and map or else ones that are made when first needed."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..change.sides import Sides
from ..imaging.delta import BLACK, pixel_delta
from ..media import Picture
from ..media.picture import render, to_8bit

if TYPE_CHECKING:  # these import OpenCV, which a local change in an exact picture does without
    from ..change.frame import FrameFit
    from ..change.map import ChangeMap

LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # BT.601, which JPEG and WebP use
_SQUARES = 120  # every statistic is steady at half of that
_FLAT = 5  # levels of range in a square: a flatter one survives shifts and compression, so it proves nothing
_OVERVIEW_PIXELS = 400_000  # every pixel up to 0.4 MP, every second at 1 MP, every sixth at 12 MP


@dataclass(frozen=True, eq=False)
class Squares:
    """Wholly protected squares on the grid of a codec's blocks: count x side x side, then 8-bit RGB over black."""

    source: np.ndarray
    candidate: np.ndarray
    corners: np.ndarray  # count x 2: left and top

    def __len__(self) -> int:
        return len(self.corners)

    @cached_property
    def delta(self) -> np.ndarray:
        return largest_difference(self.source, self.candidate)

    @cached_property
    def lumas(self) -> tuple[np.ndarray, np.ndarray]:
        before, after = (side.reshape(-1, 3).astype(np.float32) @ LUMA for side in (self.source, self.candidate))
        return before.reshape(self.delta.shape), after.reshape(self.delta.shape)

    @cached_property
    def exact_share(self) -> float:
        """Of the textured ones. With none to tell by, a fault counts as local."""
        if not len(self):
            return 1
        exact, ranges = ~self.delta.any(axis=(1, 2)), np.ptp(self.source[..., 1], axis=(1, 2))
        textured = ranges >= max(float(np.median(ranges)), _FLAT)
        return float(exact[textured].mean() if textured.sum() >= 4 else exact.mean())

    @cached_property
    def mean_delta(self) -> float:
        return round(float(self.delta.mean()), 2)

    def changed_fraction(self, tolerance: int) -> float:
        return round(float((self.delta > tolerance).mean()), 4)

    def remainder(self, tolerance: int) -> dict[str, float]:
        if not len(self):
            return {}
        return {"remaining_fraction": self.changed_fraction(tolerance), "remaining_mean_delta": self.mean_delta}


@dataclass(frozen=True, eq=False)
class AskedPair:
    """A fault is undone by doing it to the source, which leaves the candidate's samples and block grid intact."""

    source: Picture
    candidate: Picture
    zones: Sides
    interpolated: bool = False  # the pixels of one fall between the other's, so the two cannot be exactly equal
    known_delta: np.ndarray | None = None
    known_map: Callable[[], ChangeMap] | None = None
    unmoved: Sides | None = None  # of a picture that moved: the edit may have been pasted in afterwards
    seen: np.ndarray | None = None  # the pixels that undoing a fault has not left out

    def undone(self, **changes: Any) -> AskedPair:
        """What the check measured was of the pair with its fault, and no longer holds."""
        return replace(self, known_delta=None, known_map=None, **changes)

    @property
    def stride(self) -> int:
        return math.ceil(math.sqrt(math.prod(self.candidate.size) / _OVERVIEW_PIXELS))

    @property
    def every(self) -> tuple[slice, slice]:
        """The index of an overview of the frame."""
        return np.s_[:: self.stride, :: self.stride]

    @cached_property
    def delta(self) -> np.ndarray:
        return pixel_delta(self.source.pixels, self.candidate.pixels) if self.known_delta is None else self.known_delta

    @cached_property
    def trusted(self) -> np.ndarray:
        return self.zones.protected & self.unmoved.protected if self.unmoved else self.zones.protected

    @cached_property
    def frame(self) -> FrameFit:
        from ..change.frame import fit_frame
        from ..change.rendering import views

        if self.known_map:
            return self.known_map().fits[0][0]
        return fit_frame(views(self.source, self.candidate)[0], self.trusted)

    @cached_property
    def squares(self) -> Squares:
        """The smaller sides fit narrow protected areas."""
        found = []
        for side in (side for side in (32, 16, 8) if side <= min(self.source.size)):
            found.append(self._squares(side))
            if len(found[-1]) >= _SQUARES / 10:
                break
        nothing = np.zeros((0, 8, 8, 3), np.uint8)
        return max(found, key=len, default=Squares(nothing, nothing, np.zeros((0, 2), int)))

    def _squares(self, side: int) -> Squares:
        free = sliding_window_view(self.trusted, (side, side))[::side, ::side]
        cells = np.argwhere(free[..., :: side - 1, :: side - 1].all(axis=(2, 3)))
        top, left = np.random.default_rng(0).permutation(cells)[:_SQUARES].T * side
        inside, before, after = (
            np.moveaxis(sliding_window_view(image, (side, side), axis=(0, 1)), (-2, -1), (2, 3))[top, left]
            for image in (self.trusted, self.source.pixels, self.candidate.pixels)
        )
        # A cut-out is no fault of the whole frame.
        kept = (inside & (opaque(before) == opaque(after))).all(axis=(1, 2))
        before, after = (np.ascontiguousarray(to_8bit(render(stack[kept], BLACK))) for stack in (before, after))
        return Squares(before, after, np.column_stack([left, top])[kept])


def largest_difference(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of any channel. Ten times faster than `max(axis=-1)`."""
    apart = np.maximum(first, second) - np.minimum(first, second)
    return np.maximum(np.maximum(apart[..., 0], apart[..., 1]), apart[..., 2])


def opaque(samples: np.ndarray) -> np.ndarray:
    if samples.shape[-1] == 3:
        return np.ones(samples.shape[:-1], bool)
    return samples[..., 3] == np.iinfo(samples.dtype).max
