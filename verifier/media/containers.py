"""Walk the chunks of a PNG file and the boxes of an ISO one, such as MP4, HEIC or AVIF."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, Protocol

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"


class Sliced(Protocol):
    """Bytes, or a file that is read like them."""

    def __getitem__(self, span: slice, /) -> bytes: ...


class Piece(NamedTuple):
    """A chunk or a box, and where its content lies."""

    kind: bytes
    start: int
    end: int


def png_chunks(data: bytes) -> Iterator[Piece]:
    """Up to IEND. In a file that was cut short, the last one ends past the data."""
    at, kind = len(PNG_SIGNATURE), b""
    while at + 8 <= len(data) and kind != b"IEND":
        kind, end = data[at + 4 : at + 8], at + 8 + int.from_bytes(data[at : at + 4])
        yield Piece(kind, at + 8, end)
        at = end + 4


def iso_boxes(data: Sliced, start: int, stop: int, *, cut: bool = False) -> Iterator[Piece]:
    """Those of ISO/IEC 14496-12, until something is no box. With `cut`, the last one may end past `stop`."""
    while start + 8 <= stop:
        head, body = data[start : start + 16], start + 8
        size, kind = int.from_bytes(head[:4]), head[4:8]
        if size == 1:  # a 64-bit size follows, and 0 means the rest
            size, body = int.from_bytes(head[8:]), body + 8
        end = start + size if size else stop
        if end < body or (end > stop and not cut) or not kind.lstrip(b"\xa9").replace(b" ", b"").isalnum():
            return
        yield Piece(kind, body, end)
        start = end
