"""Time beside FLIP, and memory."""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from pixelfence.verifier import Contract, check_edit

from .pairs import DATA, RealPair
from .peers import flip_map

_PEAK = """
import sys
from pixelfence.cli.main import run
run(sys.argv[1:])
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def report_time(pairs: list[RealPair], contract: Contract) -> None:
    """On arrays, so that neither side decodes. FLIP is given a pair of one size, and aligns nothing."""
    print("\n| 1 MP pair | pixelfence, wall and CPU | FLIP | Ratio |\n|---|---|---|---|")
    for pair in pairs:
        if pair.name in {"omnigen-mug", "dreamomni-card", "longcat-catdog"}:
            resized = np.asarray(Image.fromarray(pair.candidate).resize(pair.source.shape[1::-1]))
            ours = _best(
                partial(check_edit, pair.source, pair.candidate, None, contract, boxes=pair.boxes, hints=False)
            )
            theirs = _best(partial(flip_map, pair.source, resized))
            times = " | ".join(f"{wall:.2f} s, {cpu:.2f} s" for wall, cpu in (ours, theirs))
            print(f"| {pair.name} | {times} | {ours[0] / theirs[0]:.2f}, {ours[1] / theirs[1]:.2f} |")


def report_memory() -> None:
    source = DATA / "photos" / "earth_night.jpg"
    with tempfile.TemporaryDirectory() as folder:
        edited = Image.open(source)
        edited.paste((200, 60, 40), (1000, 1000, 1600, 1500))
        edited.resize((1248, 832), Image.Resampling.LANCZOS, (20, 10, 4236, 2822)).save(Path(folder, "edited.png"))
        command = ["check", str(source), "edited.png", "--box", "950,950,1650,1550", "--contract", "instruction"]
        for name, flags in (("the command", []), ("with --out", ["--out", "evidence"])):
            done = subprocess.run(
                [sys.executable, "-c", _PEAK, *command, *flags], cwd=folder, capture_output=True, text=True, check=True
            )
            verdict, peak = done.stdout.split()[0], int(done.stdout.split()[-1])
            print(f"12 MP source, 1 MP candidate, {name}: {verdict}, {peak * 1024 / 1e6:.0f} MB at its peak")


def _best(work: Callable[[], object]) -> tuple[float, float]:
    times = []
    for _ in range(4):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    return min(wall for wall, _ in times), min(cpu for _, cpu in times)
