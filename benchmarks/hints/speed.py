"""What hints cost, as processor time and as a ratio to the same check without them."""

from __future__ import annotations

import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial

import cv2
import numpy as np

from pixelfence.verifier.edit.comparison import compare_pictures
from pixelfence.verifier.edit.contract import Contract
from pixelfence.verifier.imaging.masks import convert_mask
from pixelfence.verifier.media import load_picture

from .faults import FAULTS
from .scenes import PLAIN, edited, photograph

SIZES = {"1 MP": (1152, 864), "12 MP": (4000, 3000)}
CAUSES = {
    "plain": ("local_redraw", "no_op", "edge_band", "recompressed", "regenerated", "color_shift", "shift", "scale"),
    "drift": ("local_redraw", "no_op"),  # planted under a regenerated frame, which this contract accepts
}


def prepared(contract: str, cause: str, size: tuple[int, int]) -> list[Callable[[], object]]:
    """The check of decoded pictures, without hints and with them."""
    rng = np.random.default_rng(0)
    scene = FAULTS[cause](edited(cv2.resize(photograph("photos/colorado_sign.jpg"), size), rng), rng)
    if contract == "drift":
        scene = FAULTS["regenerated"](scene, rng)
    pictures = load_picture(scene.source), load_picture(scene.candidate)
    mask = convert_mask(load_picture(scene.mask), size, convention=None, fit=None)
    limits = PLAIN if contract == "plain" else Contract.from_file(contract)
    return [partial(compare_pictures, *pictures, mask, limits, hints=hints) for hints in (False, True)]


def speed_table() -> Iterator[str]:
    yield "| contract | fault | " + " | ".join(f"{name}: ms | ratio to the check | extra MB" for name in SIZES) + " |"
    yield "|---|---" + "|---:" * 3 * len(SIZES) + "|"
    for contract, cause in ((contract, cause) for contract, causes in CAUSES.items() for cause in causes):
        cells = []
        for size in SIZES.values():
            checks = prepared(contract, cause, size)
            (bare, whole), (less, more) = map(_milliseconds, checks), map(_megabytes, checks)
            cells += [f"{whole - bare:.0f}", f"{whole / bare - 1:.1f}", f"{max(more - less, 0):.0f}"]
        yield f"| {contract} | `{cause}` | {' | '.join(cells)} |"


def _milliseconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times) * 1000


def _megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6
