"""The chunks and the pixels of a PNG file."""

from __future__ import annotations

import struct
import zlib
from itertools import pairwise
from typing import Any

import imagecodecs
import numpy as np

from .color_signal import ColorSignal
from .containers import png_chunks

_COLOR_CHUNKS = ("cHRM", "cICP", "cLLI", "gAMA", "iCCP", "mDCV", "sBIT", "sRGB")
_MAX_PROFILE_BYTES = 16 * 2**20  # the largest printer profiles are a few MiB
_FIXED_POINT = 100_000
_CODECS: Any = imagecodecs  # it takes any buffer, though its type stubs name only bytes
_CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}  # by colour type
_PALETTE = 3
_BLOCK = 65_535  # the most that a stored deflate block holds
# Inflating apart needs a second copy of the pixels, which pays from 1 MiB and is too dear beyond 128 MiB.
_INFLATED_APART = range(2**20, 2**27)


def read_chunks(data: bytes) -> dict[str, bytes]:
    """The first chunk of each type, with IDAT's body left out."""
    chunks: dict[str, bytes] = {}
    for kind, start, stop in png_chunks(data):
        name = kind.decode("latin-1")
        # Decoders ignore colour chunks that follow the pixels, so those signal nothing.
        if name not in chunks and not (name in _COLOR_CHUNKS and "IDAT" in chunks):
            chunks[name] = b"" if name in {"IDAT", "fdAT"} else data[start:stop]
    return chunks


def png_samples(data: bytes) -> np.ndarray:
    """As libpng decodes them. Its zlib takes half of the time, so large files reach it already inflated."""
    width, height, depth, color, _, _, interlaced = struct.unpack_from(">IIBBBBB", data, 16)
    size = height * (1 + (width * depth * _CHANNELS.get(color, 0) + 7) // 8)
    stored = _as_stored(data, size) if size in _INFLATED_APART and not interlaced else None
    if stored is None:
        return _CODECS.png_decode(data)
    if depth < 8 or color == _PALETTE or "tRNS" in read_chunks(data):  # the pixels outgrow their scanlines
        return _CODECS.png_decode(stored.data)
    # Each row is written behind the place that libpng has read to, so the pixels can take the file's own memory.
    shape = (height, width, _CHANNELS[color]) if _CHANNELS[color] > 1 else (height, width)
    return _CODECS.png_decode(stored.data, out=stored[: size - height].view(f"u{depth // 8}").reshape(shape))


def _as_stored(data: bytes, size: int) -> np.ndarray | None:
    """The same file with its `size` bytes of scanlines in uncompressed blocks. None leaves any oddity to libpng."""
    pieces = [(start, stop) for kind, start, stop in png_chunks(data) if kind == b"IDAT"]
    if not pieces or any(start - stop != 12 for (_, stop), (start, _) in pairwise(pieces)):
        return None
    view = memoryview(data)
    stream = b"".join([view[start:stop] for start, stop in pieces])
    blocks = range(0, size, _BLOCK)
    length = 2 + 5 * len(blocks) + size + 4  # zlib's header, the blocks' headers, the scanlines and their Adler-32
    head = data[: pieces[0][0] - 8] + struct.pack(">I4s", length, b"IDAT") + b"\x78\x01"
    tail = data[pieces[-1][1] + 4 :]
    end = len(head) - 2 + length
    file = np.empty(end + 4 + len(tail), np.uint8)
    memory = file.data  # NumPy would give up the GIL for each block, and wait for it again behind a busy thread
    scanlines = memory[end - 4 - size : end - 4]
    try:
        if len(_CODECS.deflate_decode(stream, out=scanlines)) != size:  # verifies the Adler-32
            return None
    except imagecodecs.DeflateError:
        return None
    memory[: len(head)], memory[end - 4 : end] = head, _CODECS.deflate_adler32(scanlines).to_bytes(4)
    for number, start in enumerate(blocks):  # each moves forward in place, to make room for the headers
        at, block = len(head) + 5 * number + start, scanlines[start : start + _BLOCK]
        memory[at + 5 : at + 5 + len(block)] = block
        struct.pack_into("<?HH", memory, at, start == blocks[-1], len(block), len(block) ^ 0xFFFF)
    memory[end:] = _CODECS.deflate_crc32(memory[len(head) - 6 : end]).to_bytes(4) + tail
    return file


def color_signal(chunks: dict[str, bytes]) -> ColorSignal:
    found = {name: chunks[name] for name in _COLOR_CHUNKS if name in chunks}
    if "iCCP" in found:
        # The profile itself is the signal; its label and its compression are not.
        compressed = found["iCCP"].partition(b"\0")[2][1:]
        found["iCCP"] = zlib.decompressobj().decompress(compressed, _MAX_PROFILE_BYTES)
    cicp, gamma, points = found.get("cICP"), found.get("gAMA"), found.get("cHRM")
    return ColorSignal(
        cicp=(cicp[0], cicp[1], cicp[3]) if cicp else None,
        icc=found.get("iCCP") or None,
        srgb="sRGB" in found,
        gamma=int.from_bytes(gamma) / _FIXED_POINT if gamma else None,
        chromaticities=tuple(value / _FIXED_POINT for value in struct.unpack(">8I", points)) if points else None,
        png_chunks=tuple(found.items()),
    )
