"""Take a TIFF apart, or an EXIF block, which is one too."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Literal

import numpy as np

from .parts import ExtraPictures, LocationTag, LooseBytes, Part, first_luma, left_over

_SIZES = {3: 2, 4: 4, 5: 8, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 13: 4, 16: 8, 17: 8, 18: 8}  # by type; others take a byte
_SUBFILE, _SUB_DIRECTORIES, _EXIF, _GPS, _JPEG_START, _JPEG_LENGTH = 254, 330, 34665, 34853, 513, 514
_PIXELS = ((273, 279), (324, 325))  # the offsets and lengths of strips, and of tiles
_LAYERS = {37724, 50255, 50784}  # of Photoshop and Sketchbook, whose bottom one is usually the original
_MAX_DIRECTORIES = 100_000

_Tags = dict[int, tuple[int, int, int]]
"""Where each value starts, the size of an element, and how many there are."""


def exif_parts(block: bytes) -> Iterator[Part]:
    data = block.removeprefix(b"Exif\0\0")
    if data[:2] in {b"II", b"MM"}:
        yield from _Directories(data, exif=True).parts()
    else:
        yield LooseBytes("the EXIF data", data, metadata=True)


def tiff_parts(data: bytes) -> Iterator[Part]:
    return _Directories(data, exif=False).parts()


class _Directories:
    def __init__(self, data: bytes, *, exif: bool) -> None:
        self._data, self._exif = data, exif
        self._order: Literal["little", "big"] = "little" if data[:2] == b"II" else "big"
        self._wide = 8 if self._number(2, 2) == 43 else 4  # BigTIFF
        self._first = self._number(self._wide, self._wide)
        self._used = [(0, 2 * self._wide)]

    def parts(self) -> Iterator[Part]:
        waiting, seen = [(self._first, "page")], {0}
        while waiting and len(seen) < _MAX_DIRECTORIES:
            at, role = waiting.pop()
            if at in seen or at >= len(self._data):
                continue
            seen.add(at)
            tags, following = self._directory(at)
            if role == "location":
                if any(tags):  # tag 0 is only the version
                    yield LocationTag("EXIF")
                continue
            waiting += [(following, role)] * (role != "details")
            for tag, kind in ((_SUB_DIRECTORIES, "preview"), (_EXIF, "details"), (_GPS, "location")):
                waiting += [(offset, kind) for offset in self._numbers(tags, tag)]
            yield from self._contents(at, tags, self._exif or role == "preview")
        rest = left_over(self._data, self._used, 0, len(self._data))
        yield LooseBytes("the EXIF data" if self._exif else "data that no page uses", rest, metadata=self._exif)

    def _contents(self, at: int, tags: _Tags, preview: bool) -> Iterator[Part]:
        name = "the EXIF thumbnail" if self._exif else "a preview page"
        for starts, lengths in (*_PIXELS, (_JPEG_START, _JPEG_LENGTH)):
            both = zip(self._numbers(tags, starts), self._numbers(tags, lengths), strict=False)
            ranges = [(start, start + length) for start, length in both if start < len(self._data)]
            self._used += ranges
            if ranges and starts == _JPEG_START:
                yield LooseBytes(name, self._data[slice(*ranges[0])])
            elif ranges and self._exif and at == self._first:
                del self._used[-len(ranges) :]  # tags that were copied from a TIFF, whose pixels are not here
            elif ranges and (preview or sum(self._numbers(tags, _SUBFILE)) & 1):
                yield ExtraPictures(name, partial(self._picture, at))
        for tag, (start, element, count) in tags.items():
            if element == 1:
                where = "the layers" if tag in _LAYERS else "the EXIF data" if self._exif else f"tag {tag}"
                yield LooseBytes(where, self._data[start : start + count], metadata=tag not in _LAYERS)

    def _picture(self, at: int) -> list[np.ndarray]:
        """By making its directory the first."""
        wide = self._wide
        return first_luma(self._data[:wide] + at.to_bytes(wide, self._order) + self._data[2 * wide :], "TIFF")

    def _directory(self, at: int) -> tuple[_Tags, int]:
        wide, tags = self._wide, {}
        first, size = at + (8 if wide == 8 else 2), 4 + 2 * wide
        end = min(first + size * self._number(at, first - at), len(self._data))
        for entry in range(first, end, size):
            element, count = _SIZES.get(self._number(entry + 2, 2), 1), self._number(entry + 4, wide)
            start = entry + 4 + wide if element * count <= wide else self._number(entry + 4 + wide, wide)
            if start + element * count <= len(self._data):
                tags[self._number(entry, 2)] = start, element, count
                self._used.append((start, start + element * count))
        self._used.append((at, end + wide))
        return tags, self._number(end, wide)

    def _numbers(self, tags: _Tags, tag: int) -> list[int]:
        start, element, count = tags.get(tag, (0, 0, 0))
        return [self._number(start + index * element, element) for index in range(count)]

    def _number(self, at: int, size: int) -> int:
        return int.from_bytes(self._data[at : at + size], self._order)
