"""Time our work against a peer's, taking turns so that both meet the same machine."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

COMMAND = Path(sys.executable).with_name("pixelfence")


class Ended(NamedTuple):
    output: bytes
    megabytes: float  # the peak, which on Linux starts from that of this process


def use_bytecode(folder: Path) -> None:
    """Commands start from compiled bytecode, as they do once installed."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.setdefault("PYTHONPYCACHEPREFIX", str(folder.absolute() / "bytecode"))


def run(*command: object, exits: Sequence[int] = (0,)) -> Ended:
    words = [str(word) for word in command]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if (code := os.waitstatus_to_exitcode(status)) not in exits:
        sys.exit(f"{' '.join(words)} ended with {code}")
    return Ended(output, usage.ru_maxrss * 1024 / 1e6)


def race(label: str, first: Callable[[], object], second: Callable[[], object], turns: int, pause: float = 0) -> None:
    """Prints the first's median time over the second's. Warm both up before."""
    wall, cpu = np.median([[_timed(first, pause), _timed(second, pause)] for _ in range(turns)], axis=0).T
    print(
        f"{label}: {wall[0] / wall[1]:.2f} ({wall[0]:.2f} s against {wall[1]:.2f} s); "
        f"in CPU time {cpu[0] / cpu[1]:.2f} ({cpu[0]:.2f} s against {cpu[1]:.2f} s); load {os.getloadavg()[0]:.1f}",
        flush=True,
    )


def _timed(work: Callable[[], object], pause: float) -> np.ndarray:
    """Wall time, and the CPU time of this process and its children."""

    def now() -> np.ndarray:
        return np.array([time.perf_counter(), time.process_time() + sum(os.times()[2:4])])

    time.sleep(pause)
    start = now()
    work()
    return now() - start
