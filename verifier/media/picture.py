"""A decoded, upright image."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .header import Header
from .strips import strips


@dataclass(frozen=True, eq=False)
class Picture:
    """`pixels` is height x width x 3 (RGB) or 4 (straight alpha), uint8 or uint16 over the type's whole range.

    It is shared and must not be written to. For a gray image it is a view that repeats one plane.
    A CMYK image keeps its samples in `inks`, since many mixtures of ink give one RGB colour.
    """

    pixels: np.ndarray
    header: Header
    name: str
    inks: np.ndarray | None = None

    @property
    def height(self) -> int:
        return self.pixels.shape[0]

    @property
    def width(self) -> int:
        return self.pixels.shape[1]

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @property
    def peak(self) -> int:
        return 255 if self.pixels.dtype == np.uint8 else 65535

    @cached_property
    def has_transparency(self) -> bool:
        return self.pixels.shape[2] == 4 and bool(self.pixels[..., 3].min() < self.peak)

    def rgb8(self) -> np.ndarray:
        """The stored colour at 8 bits, contiguous, whatever the alpha."""
        return np.ascontiguousarray(to_8bit(self.pixels[..., :3]))

    def alpha8(self) -> np.ndarray:
        if self.pixels.shape[2] == 3:
            return np.full(self.pixels.shape[:2], 255, np.uint8)
        return np.ascontiguousarray(to_8bit(self.pixels[..., 3]))

    def over(self, backdrop: tuple[int, int, int]) -> np.ndarray:
        """As it looks over a backdrop: contiguous 8-bit RGB."""
        if not self.has_transparency:
            return self.rgb8()
        shown = np.empty((self.height, self.width, 3), np.uint8)
        for rows in strips(shown.shape):
            shown[rows] = to_8bit(render(self.pixels[rows], backdrop))
        return shown

    def sample(self, x: int, y: int) -> tuple[int, int, int, int]:
        """The stored RGBA values at one position."""
        red, green, blue, alpha = [*self.pixels[y, x].tolist(), self.peak][:4]
        return red, green, blue, alpha

    @cached_property
    def pixel_sha256(self) -> str:
        """Equal for equal upright samples, whatever the file format, the metadata or an all-opaque alpha channel."""
        samples = self.pixels if self.has_transparency else self.pixels[..., :3]
        samples = samples if self.inks is None else self.inks
        if samples.dtype == np.uint16 and not (samples % 257).any():
            samples = to_8bit(samples)
        digest = hashlib.sha256(
            f"{samples.shape}{samples.dtype.itemsize}{'' if self.inks is None else 'CMYK'}".encode()
        )
        digest.update(np.ascontiguousarray(samples, dtype=samples.dtype.newbyteorder("<")).data)
        return digest.hexdigest()


def to_8bit(samples: np.ndarray) -> np.ndarray:
    if samples.dtype == np.uint8:
        return samples
    return ((samples.astype(np.uint32) + 128) // 257).astype(np.uint8)


def render(pixels: np.ndarray, backdrop: tuple[int, int, int]) -> np.ndarray:
    """Composite RGB or RGBA samples over an 8-bit colour, at the samples' own depth."""
    if pixels.shape[-1] == 3:
        return pixels
    peak, wide = (255, np.uint16) if pixels.dtype == np.uint8 else (65535, np.uint32)
    alpha = pixels[..., 3].astype(wide)
    through = (peak - alpha) * wide(peak // 255)
    rendered = np.empty((*alpha.shape, 3), pixels.dtype)
    for channel, behind in enumerate(backdrop):  # plane by plane, since numpy is slow over an axis of three
        rendered[..., channel] = (pixels[..., channel] * alpha + through * wide(behind) + peak // 2) // peak
    return rendered
