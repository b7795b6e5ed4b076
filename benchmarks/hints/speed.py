"""What hints cost, as processor time and as a ratio to the same check without them."""

from __future__ import annotations

import time
import tracemalloc
from collections.abc import Callable, Iterator

import cv2
import numpy as np

from pixelfence.verifier.edit.comparison import compare_pictures
from pixelfence.verifier.edit.contract import Contract
from pixelfence.verifier.hints import explain
from pixelfence.verifier.imaging.masks import convert_mask
from pixelfence.verifier.media import load_picture

from .faults import FAULTS
from .scenes import edited, photograph

SIZES = {"1 MP": (1152, 864), "12 MP": (4000, 3000)}
CAUSES = ("local_redraw", "no_op", "edge_band", "recompressed", "regenerated", "color_shift", "shift", "scale")
_CONTRACT = Contract(channel_tolerance=0, max_protected_fraction=0, min_requested_fraction=0.5)


def prepared(cause: str, size: tuple[int, int]) -> tuple[Callable[[], object], Callable[[], object]]:
    """The check of decoded pictures without hints, and the hints alone."""
    rng = np.random.default_rng(0)
    scene = FAULTS[cause](edited(cv2.resize(photograph("photos/colorado_sign.jpg"), size), rng), rng)
    source, candidate = load_picture(scene.source), load_picture(scene.candidate)
    mask = convert_mask(load_picture(scene.mask), size, convention=None, fit=None)
    compared = compare_pictures(source, candidate, mask, _CONTRACT, hints=False)
    codes = {finding.code for finding in compared.result.findings}
    return (
        lambda: compare_pictures(source, candidate, mask, _CONTRACT, hints=False),
        lambda: explain(source, candidate, compared.zones, tolerance=0, codes=codes),
    )


def speed_table() -> Iterator[str]:
    yield "| fault | " + " | ".join(f"{name}: ms | ratio to the check | extra MB" for name in SIZES) + " |"
    yield "|---" + "|---:" * 3 * len(SIZES) + "|"
    for cause in CAUSES:
        cells = []
        for size in SIZES.values():
            check, hints = prepared(cause, size)
            cost = _milliseconds(hints)
            cells += [f"{cost:.0f}", f"{cost / _milliseconds(check):.1f}", f"{_megabytes(hints):.0f}"]
        yield f"| `{cause}` | {' | '.join(cells)} |"


def _milliseconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(5):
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
