"""Label Studio's brush masks: RGBA samples, packed as `@thi.ng/rle-pack` does."""

from __future__ import annotations

import numpy as np

from .outlines import RunLengths
from .protocol import TargetFile


def brush_outline(packed: object, where: str, reading: TargetFile) -> RunLengths:
    try:
        alpha = _unpacked(bytes(packed) if isinstance(packed, list) else b"", 4 * reading.width * reading.height)[3::4]
    except (ValueError, TypeError, OverflowError):
        problem = f"the brush mask is damaged, or is not {reading.width}x{reading.height}. Export it again as JSON."
        raise reading.error(where, problem) from None
    inside = alpha > alpha.max() // 2  # a stroke's edge is soft
    counts = np.diff(np.flatnonzero(np.diff(inside, prepend=False)), prepend=0, append=inside.size).tolist()
    return RunLengths.parse(counts, (0, 0, reading.width, reading.height), where, reading, by_columns=False)


def _unpacked(data: bytes, count: int) -> np.ndarray:
    """A header gives the count, a sample's bits and four sizes of length. A run then repeats a sample or lists some."""
    at = 0

    def take(bits: int) -> int:
        nonlocal at
        first, at = at // 8, at + bits
        if at > 8 * len(data):
            raise ValueError("cut short")
        return int.from_bytes(data[first : -(-at // 8)]) >> -at % 8 & (1 << bits) - 1

    if take(32) != count:
        raise ValueError("another size")
    word, sizes = take(5) + 1, [take(4) + 1 for _ in range(4)]
    samples, done = np.zeros(count, np.uint8), 0
    while done < count:
        repeats, length = take(1), take(sizes[take(2)]) + 1
        samples[done : done + length] = take(word) if repeats else [take(word) for _ in range(length)]
        done += length
    return samples
