"""Time and memory of `check_edit` from files under `drift`, as ratios to `exact` on the same files."""

from __future__ import annotations

import subprocess
import tempfile
import time
import tracemalloc
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from pixelfence.verifier.edit.check import check_edit
from pixelfence.verifier.edit.contract import Contract
from pixelfence.verifier.media import load_picture
from pixelfence.verifier.outcomes import Status
from tests.support import DATA

from ..check_speed import find_odiff
from .channels import encoded, resized
from .scenes import real_edit, repaint
from .tables import head, row

MOST_RATIO, MOST_FOR_A_NO_OP = 3, 5
_REPEATS = 3


def report_cost(*, huge: bool) -> bool:
    """`exact` is timed on a pasted-back twin of the candidate, so that it passes and does not pay for hints."""
    exact, drift = (Contract.from_file(name) for name in ("exact", "drift"))
    plain = exact.with_values(dict.fromkeys(("min_requested_change", "max_untouched_parts", "max_blank_fraction")))
    head("pair", "three values", "`exact`", "`drift`", "ratio", "peak memory, `exact` and `drift`")
    met = True
    for label, source, candidate, mask in _pairs(huge):
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, f"{name}.png") for name in ("source", "candidate", "twin", "mask")]
            twin = np.where(mask[..., None] >= 128, candidate, source)
            for path, pixels in zip(paths, (source, candidate, twin, mask), strict=True):
                Image.fromarray(pixels).save(path, compress_level=3)
            del twin
            runs = ((plain, paths[2]), (exact, paths[2]), (drift, paths[1]))
            times, peaks = zip(*(_measure(paths[0], file, paths[3], contract) for contract, file in runs), strict=True)
        met &= times[2] <= MOST_RATIO * times[1]
        memory = f"{peaks[1] / 1e6:.0f} and {peaks[2] / 1e6:.0f} MB"
        row(label, *(f"{seconds * 1e3:.0f} ms" for seconds in times), f"{times[2] / times[1]:.1f}", memory)
    return _report_no_op(exact) and met


def _report_no_op(exact: Contract) -> bool:
    """By the clock, taking turns. A no-op is the dearest input, since no piece of the mask ends the search."""
    odiff = find_odiff()
    source = load_picture(DATA / "photos/earth_night.jpg", "source").rgb8()
    mask = np.pad(np.full(np.subtract(source.shape[:2], 400), 255, np.uint8), 200)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{name}.png") for name in ("source", "candidate", "mask")]
        for path, pixels in zip(
            paths, (source, np.where(mask[..., None], resized(source, 2), source), mask), strict=True
        ):
            Image.fromarray(pixels).save(path, compress_level=3)
        ratios = []
        for _ in range(_REPEATS):
            start = time.perf_counter()
            result = check_edit(*paths, exact.with_values({"min_requested_fraction": 0.01}))
            between = time.perf_counter()
            subprocess.run([odiff, *paths[:2]], capture_output=True, check=False)
            ratios.append((between - start) / (time.perf_counter() - between))
    print(f"\nA 12 MP no-op under a wide mask: {result.status}, in {np.median(ratios):.1f} times odiff's time")
    return bool(np.median(ratios) <= MOST_FOR_A_NO_OP)


def _pairs(huge: bool) -> Iterator[tuple[str, np.ndarray, np.ndarray, np.ndarray]]:
    yield "Stable Diffusion, 0.26 MP", *real_edit("sd15_kitchen")
    yield "Imagen, 1 MP", *real_edit("imagen3_fruit")
    photo = load_picture(DATA / "photos/earth_night.jpg", "source").rgb8()
    for source in (photo, *([cv2.resize(photo, (12240, 8160), interpolation=cv2.INTER_CUBIC)] if huge else [])):
        edited, mask = repaint(source, np.random.default_rng(0))
        yield f"JPEG quality 75, {mask.size / 1e6:.0f} MP", source, encoded(edited, "JPEG", 75), mask


def _measure(source: Path, candidate: Path, mask: Path, contract: Contract) -> tuple[float, int]:
    """Least CPU time, and peak bytes held in arrays."""
    tracemalloc.start()
    result = check_edit(source, candidate, mask, contract)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    if result.status is Status.FAIL:
        raise SystemExit(f"a clean pair failed: {result.violations}")
    times = []
    for _ in range(_REPEATS):
        start = time.process_time()
        check_edit(source, candidate, mask, contract)
        times.append(time.process_time() - start)
    return min(times), peak
