"""The depth and colour code points of an AVIF file's primary image, which Pillow does not report."""

from __future__ import annotations

import struct
from collections.abc import Iterator

from .containers import iso_boxes

_FULL_BOX = 4  # bytes of version and flags


def depth_and_code_points(data: bytes) -> tuple[int, tuple[int, int] | None]:
    """Thumbnails, alpha planes and gain maps have properties of their own, so the first found need not be right."""
    meta = dict(_boxes(dict(_boxes(data)).get(b"meta", b"")[_FULL_BOX:]))
    if b"iprp" not in meta:  # a sequence without a still image
        return 8, None
    boxes = list(_boxes(meta[b"iprp"]))
    listed = list(_boxes(dict(boxes)[b"ipco"]))
    primary = int.from_bytes(meta[b"pitm"][_FULL_BOX:])
    own = [listed[index] for kind, body in boxes if kind == b"ipma" for index in _associated(body, primary)]
    colors = [struct.unpack_from(">HH", body, 4) for kind, body in own if kind == b"colr" and body[:4] == b"nclx"]
    depths = [body[_FULL_BOX + 1] for kind, body in own if kind == b"pixi"]
    # Else from the codec's high_bitdepth and twelve_bit flags, which a grid leaves to its tiles.
    depths += [{0b10: 10, 0b11: 12}.get(body[2] >> 5 & 0b11, 8) for kind, body in own + listed if kind == b"av1C"]
    return depths[0], colors[0] if colors else None


def _boxes(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    return ((kind, data[start:end]) for kind, start, end in iso_boxes(data, 0, len(data)) if kind != b"mdat")


def _associated(ipma: bytes, wanted: int) -> Iterator[int]:
    item_bytes, index_bytes = 4 if ipma[0] else 2, 2 if ipma[3] & 1 else 1
    at = _FULL_BOX + 4
    while at + item_bytes < len(ipma):
        item, start = int.from_bytes(ipma[at : at + item_bytes]), at + item_bytes + 1
        at = start + ipma[start - 1] * index_bytes
        if item == wanted:
            for place in range(start, at, index_bytes):
                # The top bit marks the property as essential, and indexes count from 1.
                if index := int.from_bytes(ipma[place : place + index_bytes]) % 2 ** (8 * index_bytes - 1):
                    yield index - 1
