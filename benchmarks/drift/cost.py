"""Time and memory of `check_edit` from files under `drift`, as ratios to `exact` on the same files."""

from __future__ import annotations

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

from .channels import encoded
from .scenes import real_edit, repaint

MOST_RATIO = 4
_REPEATS = 5


def report_cost(*, huge: bool) -> bool:
    """`exact` is timed on a pasted-back twin of the candidate, so that it passes and does not pay for hints."""
    exact, drift = Contract.from_file("exact"), Contract.from_file("drift")
    print("\n| pair | exact | drift | ratio | ratio of CPU time | peak memory, exact and drift |\n" + "|---" * 6 + "|")
    met = True
    for label, source, candidate, mask in _pairs(huge):
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, f"{name}.png") for name in ("source", "candidate", "twin", "mask")]
            twin = np.where(mask[..., None] >= 128, candidate, source)
            for path, pixels in zip(paths, (source, candidate, twin, mask), strict=True):
                Image.fromarray(pixels).save(path, compress_level=3)
            del twin
            plain = _measure(paths[0], paths[2], paths[3], exact)
            ours = _measure(paths[0], paths[1], paths[3], drift)
        met &= ours[0] <= MOST_RATIO * plain[0]
        print(
            f"| {label} | {plain[0] * 1e3:.0f} ms | {ours[0] * 1e3:.0f} ms | {ours[0] / plain[0]:.1f} "
            f"| {ours[1] / plain[1]:.1f} | {plain[2] / 1e6:.0f} and {ours[2] / 1e6:.0f} MB |",
            flush=True,
        )
    return met


def _pairs(huge: bool) -> Iterator[tuple[str, np.ndarray, np.ndarray, np.ndarray]]:
    yield "Stable Diffusion, 0.26 MP", *real_edit("sd15_kitchen")
    yield "FLUX, 0.8 MP", *real_edit("comfy_flux_fill")
    yield "Imagen, 1 MP", *real_edit("imagen3_fruit")
    photo = load_picture(DATA / "photos/earth_night.jpg", "source").rgb8()
    for source in (photo, *([cv2.resize(photo, (12240, 8160), interpolation=cv2.INTER_CUBIC)] if huge else [])):
        edited, mask = repaint(source, np.random.default_rng(0))
        yield f"JPEG quality 75, {mask.size / 1e6:.0f} MP", source, encoded(edited, "JPEG", 75), mask


def _measure(source: Path, candidate: Path, mask: Path, contract: Contract) -> tuple[float, float, int]:
    """Least wall time, least CPU time, and peak bytes held in arrays."""
    tracemalloc.start()
    result = check_edit(source, candidate, mask, contract)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    if result.status is not Status.PASS:
        raise SystemExit(f"a pair meant to pass did not: {result.violations}")
    times = []
    for _ in range(_REPEATS):
        wall, cpu = time.perf_counter(), time.process_time()
        check_edit(source, candidate, mask, contract)
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    wall, cpu = np.min(times, axis=0)
    return wall, cpu, peak
