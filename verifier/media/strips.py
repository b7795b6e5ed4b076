"""Work on a frame a few rows at a time, which bounds memory and keeps temporaries in the CPU's cache."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

STRIP_PIXELS = 2**17  # measured: whole 12 MP frames are 15 times slower
_MOST_THREADS = 4  # beyond this, memory bandwidth and the GIL are the limit
_STRIPS_A_THREAD = 8  # for fewer, starting a thread costs more than it saves

Part = TypeVar("Part")
Result = TypeVar("Result")


def strips(shape: Sequence[int], pixels: int = STRIP_PIXELS) -> list[slice]:
    height, rows = shape[0], max(1, pixels // shape[1])
    return [slice(top, min(top + rows, height)) for top in range(0, height, rows)]


def map_strips(work: Callable[[slice], Result], shape: Sequence[int], pixels: int = STRIP_PIXELS) -> list[Result]:
    return map_parts(work, strips(shape, pixels), _STRIPS_A_THREAD)


def map_parts(work: Callable[[Part], Result], parts: Sequence[Part], fewest: int = 1) -> list[Result]:
    """In order. They are shared between threads, since numpy releases the GIL, if each gets the `fewest`."""
    threads = min(thread_count(), len(parts) // fewest)
    if threads < 2:
        return [work(part) for part in parts]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, parts))


def thread_count() -> int:
    return min(usable_cores(), _MOST_THREADS)


def usable_cores() -> int:
    """A container may be given fewer than its machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
