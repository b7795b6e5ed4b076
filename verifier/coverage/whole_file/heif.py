"""Take a HEIC or AVIF file apart: its thumbnails, depth maps, gain maps and metadata are items (ISO/IEC 23008-12)."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from io import BytesIO

import cv2
import numpy as np

from ...media.containers import iso_boxes
from ...media.header import open_heic, require_pixels, sniff
from .parts import ExtraPictures, LooseBytes, Part, first_luma, left_over
from .stills import TRAILER
from .tiff import exif_parts

_PICTURES = {b"hvc1", b"av01", b"avc1", b"vvc1", b"grid", b"iovl", b"iden", b"unci", b"j2k1"}
_FULL_BOX = 4  # bytes of version and flags


def heif_parts(data: bytes) -> Iterator[Part]:
    top = list(iso_boxes(data, 0, len(data)))
    animated, used = any(kind == b"moov" for kind, _, _ in top), []
    for kind, start, end in top:
        if kind == b"meta":
            items = _Items(data, start, end)
            used += [extent for extents in items.extents.values() for extent in extents]
            yield from items.parts(animated)
    for kind, start, end in top:
        if kind not in {b"ftyp", b"meta", b"moov"} and not (animated and kind == b"mdat"):
            yield LooseBytes("data that the picture does not use", left_over(data, used, start, end))
    yield LooseBytes(TRAILER, data[top[-1][2] if top else len(data) :])


class _Items:
    def __init__(self, data: bytes, start: int, end: int) -> None:
        self._data = data
        self._boxes = {kind: (first, last) for kind, first, last in iso_boxes(data, start + _FULL_BOX, end)}
        self._blanks: dict[int, bytes] = {}  # what to overwrite, so that a decoder takes any item for a picture
        self._kinds = dict(self._listed()) if b"iinf" in self._boxes else {}
        self._links = list(self._linked()) if b"iref" in self._boxes else []
        self.extents = dict(self._located()) if b"iloc" in self._boxes else {}

    def parts(self, animated: bool) -> Iterator[Part]:
        start, end = self._boxes.get(b"pitm", (0, 0))
        primary = int.from_bytes(self._data[start + _FULL_BOX : end])
        tiles = {to for kind, of, to in self._links if kind == b"dimg" and self._kinds.get(of) == b"grid"}
        roles = {to: "the gain map" for _, of, to in self._links if self._kinds.get(of) == b"tmap"}
        names = {b"thmb": "the thumbnail", b"auxl": "a depth, gain or alpha map"}
        roles |= {of: names[kind] for kind, of, _ in self._links if kind in names}
        for item, kind in self._kinds.items():
            if kind not in _PICTURES:
                body = b"".join(self._data[first:last] for first, last in self.extents.get(item, ()))
                if kind == b"Exif":
                    yield from exif_parts(body[4 + int.from_bytes(body[:4]) :])
                else:
                    yield LooseBytes(f"item {item}", body, metadata=kind in {b"mime", b"uri ", b"tmap"})
            elif item not in tiles and (item != primary or animated):
                where = roles.get(item, f"picture {item}")
                yield ExtraPictures(where, partial(self._picture, item), expected=where.endswith("map"))

    def _picture(self, item: int) -> list[np.ndarray]:
        """By making it the primary item, and no other's thumbnail or map."""
        patched, (start, end) = bytearray(self._data), self._boxes[b"pitm"]
        patched[start + _FULL_BOX : end] = item.to_bytes(end - start - _FULL_BOX)
        for at, blank in self._blanks.items():
            patched[at : at + len(blank)] = blank
        if sniff(self._data) == "AVIF":
            patched[8:12] = b"avif"  # and no sequence
            return first_luma(bytes(patched), "AVIF")
        file = open_heic(bytes(patched), "an item")
        require_pixels(file.size[0], file.size[1], "an item")
        samples = np.array(file)
        green = samples if samples.ndim == 2 else samples[..., int(samples.shape[2] > 2)]
        return [cv2.convertScaleAbs(green, alpha=2.0 ** (8 - file.info["bit_depth"]))]

    def _listed(self) -> Iterator[tuple[int, bytes]]:
        start, end = self._boxes[b"iinf"]
        for _, at, _ in iso_boxes(self._data, start + _FULL_BOX + (4 if self._data[start] else 2), end):
            size = 4 if self._data[at] > 2 else 2
            self._blanks[at + 3] = b"\0"  # the flag that hides it
            yield int.from_bytes(self._data[at + 4 : at + 4 + size]), self._data[at + 6 + size : at + 10 + size]

    def _linked(self) -> Iterator[tuple[bytes, int, int]]:
        start, end = self._boxes[b"iref"]
        size = 4 if self._data[start] else 2
        for kind, at, last in iso_boxes(self._data, start + _FULL_BOX, end):
            if kind in {b"thmb", b"auxl"}:
                self._blanks[at - 4] = b"none"
            for to in range(at + size + 2, last, size):
                yield kind, int.from_bytes(self._data[at : at + size]), int.from_bytes(self._data[to : to + size])

    def _located(self) -> Iterator[tuple[int, list[tuple[int, int]]]]:
        start, end = self._boxes[b"iloc"]
        box = BytesIO(self._data[start:end])

        def number(size: int) -> int:
            return int.from_bytes(box.read(size))

        version = number(_FULL_BOX) >> 24
        (offset_size, length_size), (base_size, index_size) = divmod(number(1), 16), divmod(number(1), 16)
        id_size = 4 if version > 1 else 2
        for _ in range(min(number(id_size), end - start)):
            item, method = number(id_size), number(2 * bool(version)) & 15
            number(2)
            base, extents = number(base_size) + (self._boxes.get(b"idat", (0, 0))[0] if method else 0), []
            for _ in range(min(number(2), end - start)):
                number(index_size * bool(version))
                first = base + number(offset_size)
                extents.append((first, first + (number(length_size) or len(self._data))))
            yield item, extents
