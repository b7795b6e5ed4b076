"""What taking a file apart yields."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from mmap import mmap

import numpy as np

from ...media.header import open_with_pillow, require_pixels

MAX_PART_BYTES = 256 * 2**20  # of anything that is copied out of a video to be searched

Data = bytes | mmap


@dataclass(frozen=True)
class LooseBytes:
    """Bytes that are not the main picture. They are searched for pictures."""

    where: str
    data: bytes
    metadata: bool = False
    """Of a kind that is known, so that its size needs no explaining."""


@dataclass(frozen=True)
class ExtraPictures:
    where: str
    read: Callable[[], Iterable[np.ndarray]]
    """8-bit luma, however it is turned. It raises if the pictures cannot be decoded."""
    expected: bool = False
    """Whether it may be unlike the source, as a depth map or a declared intro is."""


@dataclass(frozen=True)
class LocationTag:
    where: str


Part = LooseBytes | ExtraPictures | LocationTag


def first_luma(data: bytes, kind: str) -> list[np.ndarray]:
    """The first picture in a file, as `ExtraPictures.read` gives it."""
    image = open_with_pillow(data, kind)
    require_pixels(image.width, image.height, "a carried picture")
    return [np.asarray(image.convert("L"))]


def left_over(data: Data, used: Iterable[tuple[int, int]], start: int, stop: int) -> bytes:
    """What lies between `start` and `stop` and in none of the `used` ranges."""
    kept = bytearray()
    for first, end in [*sorted(used), (stop, stop)]:
        kept += data[start : min(first, stop, start + max(MAX_PART_BYTES - len(kept), 0))]
        start = max(start, end)
    return bytes(kept)
