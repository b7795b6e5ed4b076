"""One upright frame, as RGB for people and as luma and chroma for measuring."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import cv2
import numpy as np

from ..outcomes import Box

STEP = 2  # change is mapped at half size: video keeps its colour there, and most codec noise averages out
BT601 = "bt601"  # the matrix of OpenCV's YCrCb
_THUMBNAIL_SIDE = 320  # a car's movement in one frame still shows, and comparing two takes microseconds
# Limited range spends 219 levels on luma from 16, and 224 on chroma round 128 (ITU-R BT.601).
_LUMA_GAIN, _CHROMA_GAIN = 255 / 219, 255 / 224

Window = tuple[slice, slice]


@dataclass(frozen=True, eq=False)
class Planes:
    """8-bit samples as the decoder left them: `luma` at full size, `red` and `blue` at half size, rounded up.

    Stretching limited range over a whole frame costs as much as comparing it, so only what is cut out is stretched.
    """

    luma: np.ndarray
    red: np.ndarray
    blue: np.ndarray
    limited: bool = False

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
    def half(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Y, Cr and Cb at half size, as stored."""
        return halve(self.luma), self.red, self.blue

    @cached_property
    def thumbnail(self) -> np.ndarray:
        """Luma in full range."""
        return self._full_luma(thumbnail_of(self.half[0]))

    def luma_in(self, window: Window) -> np.ndarray:
        """In full range."""
        return self._full_luma(self.luma[window])

    def half_in(self, window: Window) -> np.ndarray:
        """Y, Cr and Cb in full range, as channels."""
        luma, red, blue = (plane[window] for plane in self.half)
        return cv2.merge([self._full_luma(luma), self._full_chroma(red), self._full_chroma(blue)])

    def in_full_range(self) -> Planes:
        if not self.limited:
            return self
        return Planes(self._full_luma(self.luma), self._full_chroma(self.red), self._full_chroma(self.blue))

    def resized(self, size: tuple[int, int]) -> Planes:
        half = ((size[0] + 1) // STEP, (size[1] + 1) // STEP)
        return Planes(resize(self.luma, size), resize(self.red, half), resize(self.blue, half), self.limited)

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

    def rgb(self) -> np.ndarray: ...

    def planes(self) -> Planes: ...


@dataclass(frozen=True, eq=False)
class RgbFrame:
    samples: np.ndarray
    seconds: float | None = None
    matrix: str | None = BT601

    @property
    def size(self) -> tuple[int, int]:
        return self.samples.shape[1], self.samples.shape[0]

    def rgb(self) -> np.ndarray:
        return self.samples

    def planes(self) -> Planes:
        return Planes.from_rgb(self.samples)


def halve(samples: np.ndarray) -> np.ndarray:
    """Means of 2x2 blocks. An odd last row or column is repeated."""
    height, width = samples.shape[:2]
    if height % 2 or width % 2:
        samples = cv2.copyMakeBorder(samples, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    return cv2.resize(samples, ((width + 1) // 2, (height + 1) // 2), interpolation=cv2.INTER_AREA)


def thumbnail_of(half: np.ndarray) -> np.ndarray:
    while max(half.shape) > _THUMBNAIL_SIDE:
        half = halve(half)
    return half


def half_window(box: Box) -> Window:
    left, top, right, bottom = box
    return slice(top // STEP, -(-bottom // STEP)), slice(left // STEP, -(-right // STEP))


def resize(samples: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    shrinking = size[0] * size[1] < samples.shape[0] * samples.shape[1]
    return cv2.resize(samples, size, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC)


def _stretched(samples: np.ndarray, gain: float, offset: float) -> np.ndarray:
    samples = np.ascontiguousarray(samples) if samples.strides[1] > 1 else samples
    return cv2.addWeighted(samples, gain, samples, 0, offset)
