"""Big-endian BigTIFF, whose header Pillow accepts and then reads as a classic one."""

from __future__ import annotations

import struct

MAGIC = b"MM\0+"
_VALUE_BYTES = {1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 6: 1, 7: 1, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 16: 8}  # by field type
_POINTERS = {330, 34665, 34853, 40965}  # tags that lead to further directories, none of them a page
_MOST_PAGES = 1000  # also ends a chain that loops


def as_classic(data: bytes) -> bytes:
    """The same file, with its directories written again at the end in the classic form. No value moves."""
    (at,) = struct.unpack_from(">Q", data, 8)
    directories = bytearray()
    for page in range(1, _MOST_PAGES + 1):
        (count,) = struct.unpack_from(">Q", data, at)
        fields = range(at + 8, at + 8 + 20 * min(count, 0xFFFF), 20)
        entries = [entry for start in fields if (entry := _classic_entry(data, start))]
        (following,) = struct.unpack_from(">Q", data, fields.stop)
        directories += struct.pack(">H", len(entries)) + b"".join(entries)
        last = following in {0, at} or page == _MOST_PAGES or len(directories) > len(data)
        directories += struct.pack(">I", 0 if last else len(data) + len(directories) + 4)
        if last:
            break
        at = following
    return b"".join([b"MM\0*", struct.pack(">I", len(data)), memoryview(data)[8:], directories])


def _classic_entry(data: bytes, start: int) -> bytes | None:
    tag, kind, count, value = struct.unpack_from(">HHQ8s", data, start)
    if tag in _POINTERS or kind not in _VALUE_BYTES:
        return None
    size = count * _VALUE_BYTES[kind]
    # An entry holds up to 4 bytes where BigTIFF's holds 8, so it may have to point into the old one.
    return struct.pack(
        ">HHI4s", tag, kind, count, value if size <= 4 else (start + 12).to_bytes(4) if size <= 8 else value[4:]
    )
