"""One upright frame, as RGB for people and as luma and chroma for measuring."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

import cv2
import numpy as np

from ..outcomes import Box

STEP = 2  # change is mapped at half size: video keeps its colour there, and most codec noise averages out
BT601 = "bt601"  # the matrix of OpenCV's YCrCb
YCGCO = "ycgco"
_THUMBNAIL_SIDE = 320  # a car's movement in one frame still shows, and comparing two takes microseconds
# Limited range spends 219 levels on luma from 16, and 224 on chroma round 128 (ITU-R BT.601).
_LUMA_GAIN, _CHROMA_GAIN = 255 / 219, 255 / 224

Window = tuple[slice, slice]
Halves = dict[tuple[str, int], np.ndarray]
"""Reduced planes by name and step, which every copy of a frame shares."""


@dataclass(frozen=True, eq=False)
class Planes:
    """8-bit samples as the decoder left them: `luma` at full size, `red` and `blue` at half size, rounded up.

    Stretching limited range over a whole frame costs as much as comparing it, so only what is cut out is stretched.
    """

    luma: np.ndarray
    red: np.ndarray
    blue: np.ndarray
    limited: bool = False
    step: int = STEP
    """Pixels across one cell of the grid on which change is mapped: `STEP`, or twice that."""
    shift: int = 0
    """Stored levels that are added to luma when it is read."""
    halves: Halves = field(default_factory=dict, repr=False)

    @classmethod
    def from_rgb(cls, rgb: np.ndarray) -> Planes:
        luma, red, blue = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb))
        return cls(luma, halve(red), halve(blue))

    @property
    def size(self) -> tuple[int, int]:
        return self.luma.shape[1], self.luma.shape[0]

    @property
    def gain(self) -> float:
        """Levels of full range in one stored level."""
        return _LUMA_GAIN if self.limited else 1.0

    @cached_property
    def grid(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Y, Cr and Cb of each cell, in stored levels."""
        luma, red, blue = (self._by(name, self.step) for name in ("luma", "red", "blue"))
        return self._shifted(luma), red, blue

    @property
    def finer(self) -> np.ndarray:
        """Luma with two samples across each cell, in stored levels."""
        return self._shifted(self._by("luma", self.step // 2))

    @cached_property
    def thumbnail(self) -> np.ndarray:
        """Luma in full range."""
        step = self.step
        while max(self.size) > _THUMBNAIL_SIDE * step:
            step *= 2
        return self._full_luma(self._shifted(self._by("luma", step)))

    def cells(self, box: Box) -> Window:
        left, top, right, bottom = box
        return slice(top // self.step, -(-bottom // self.step)), slice(left // self.step, -(-right // self.step))

    def luma_in(self, window: Window) -> np.ndarray:
        """In full range."""
        return self._full_luma(self._shifted(self.luma[window]))

    def luma_round(self, box: Box, across: int, down: int) -> np.ndarray:
        """`box` and that many pixels on each side, in full range. Past the frame's edge, its last pixels repeat."""
        left, top, right, bottom = box[0] - across, box[1] - down, box[2] + across, box[3] + down
        inside = self.luma_in(np.s_[max(top, 0) : bottom, max(left, 0) : right])
        beyond = (max(extent, 0) for extent in (-top, bottom - self.size[1], -left, right - self.size[0]))
        return cv2.copyMakeBorder(inside, *beyond, borderType=cv2.BORDER_REPLICATE)

    def rgb_in(self, box: Box) -> np.ndarray:
        """Near enough for a detector, whatever the matrix."""
        part = self.cropped(box).in_full_range()
        colors = (resize(np.ascontiguousarray(plane), part.size) for plane in (part.red, part.blue))
        return cv2.cvtColor(cv2.merge([np.ascontiguousarray(part.luma), *colors]), cv2.COLOR_YCrCb2RGB)

    def grid_in(self, cells: Window) -> np.ndarray:
        """Y, Cr and Cb in full range, as channels."""
        luma, red, blue = (plane[cells] for plane in self.grid)
        return cv2.merge([self._full_luma(luma), self._full_chroma(red), self._full_chroma(blue)])

    def in_full_range(self) -> Planes:
        if not self.limited:
            return self
        luma = self._full_luma(self._shifted(self.luma))
        return Planes(luma, self._full_chroma(self.red), self._full_chroma(self.blue), step=self.step)

    def brightened(self, levels: float) -> Planes:
        return replace(self, shift=round(levels / self.gain))

    def coarser(self) -> Planes:
        return replace(self, step=2 * STEP)

    def resized(self, size: tuple[int, int]) -> Planes:
        half = ((size[0] + 1) // STEP, (size[1] + 1) // STEP)
        return Planes(resize(self.luma, size), resize(self.red, half), resize(self.blue, half), self.limited)

    def cropped(self, box: Box) -> Planes:
        left, top, right, bottom = box
        x, y = left // STEP, top // STEP
        half = np.s_[y : y + (bottom - top + 1) // STEP, x : x + (right - left + 1) // STEP]
        return Planes(self.luma[top:bottom, left:right], self.red[half], self.blue[half], self.limited)

    def _by(self, name: str, step: int) -> np.ndarray:
        if step == (1 if name == "luma" else STEP):
            return getattr(self, name)
        if (name, step) not in self.halves:
            self.halves[name, step] = halve(self._by(name, step // 2))
        return self.halves[name, step]

    def _shifted(self, samples: np.ndarray) -> np.ndarray:
        return cv2.add(samples, np.full((4, 1), self.shift, float)) if self.shift else samples

    def _full_luma(self, samples: np.ndarray) -> np.ndarray:
        return _stretched(samples, _LUMA_GAIN, -16 * _LUMA_GAIN) if self.limited else samples

    def _full_chroma(self, samples: np.ndarray) -> np.ndarray:
        return _stretched(samples, _CHROMA_GAIN, 128 - 128 * _CHROMA_GAIN) if self.limited else samples


class Frame(Protocol):
    @property
    def size(self) -> tuple[int, int]: ...

    @property
    def seconds(self) -> float | None:
        """Since the first frame."""

    @property
    def matrix(self) -> str | None:
        """How `planes` derives luma from colour, if the file says."""

    def rgb(self) -> np.ndarray:
        """The stored colour, whatever the alpha."""
        ...

    def alpha(self) -> np.ndarray | None:
        """None if it is opaque."""

    def planes(self) -> Planes: ...


@dataclass(frozen=True, eq=False)
class RgbFrame:
    samples: np.ndarray
    seconds: float | None = None
    matrix: str | None = BT601
    opacity: np.ndarray | None = None

    @property
    def size(self) -> tuple[int, int]:
        return self.samples.shape[1], self.samples.shape[0]

    def rgb(self) -> np.ndarray:
        return self.samples

    def alpha(self) -> np.ndarray | None:
        return None if self.opacity is None or self.opacity.min() == 255 else self.opacity

    def planes(self) -> Planes:
        return Planes.from_rgb(self.samples)


def halve(samples: np.ndarray) -> np.ndarray:
    """Means of 2x2 blocks. An odd last row or column is repeated."""
    height, width = samples.shape[:2]
    if height % 2 or width % 2:
        samples = cv2.copyMakeBorder(samples, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    return cv2.resize(samples, ((width + 1) // 2, (height + 1) // 2), interpolation=cv2.INTER_AREA)


def thumbnail_of(cells: np.ndarray) -> np.ndarray:
    while max(cells.shape) > _THUMBNAIL_SIDE:
        cells = halve(cells)
    return cells


def sampling_stride(cells: np.ndarray, count: int) -> int:
    """What takes about `count` of them. It is odd, so as not to keep step with codec blocks."""
    return max(int((cells.size / count) ** 0.5), 1) | 1


def resize(samples: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    shrinking = size[0] * size[1] < samples.shape[0] * samples.shape[1]
    return cv2.resize(samples, size, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC)


def _stretched(samples: np.ndarray, gain: float, offset: float) -> np.ndarray:
    samples = np.ascontiguousarray(samples) if samples.strides[1] > 1 else samples
    return cv2.addWeighted(samples, gain, samples, 0, offset)
