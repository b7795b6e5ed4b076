"""Time our work against a peer's, taking turns so that both meet the same machine."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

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


def race(label: str, first: Callable[[], Any], second: Callable[[], Any], turns: int, pause: float = 0) -> list[Any]:
    """Prints the first's median time over the second's, and gives what each last returned. Warm both up before."""
    times, answers = [], []
    for work in (first, second) * turns:
        time.sleep(pause)
        start = _now()
        answers.append(work())
        times.append(_now() - start)
    wall, cpu = np.median(np.reshape(times, (turns, 2, 2)), axis=0).T
    print(
        f"{label}: {wall[0] / wall[1]:.2f} ({wall[0]:.2f} s against {wall[1]:.2f} s); "
        f"in CPU time {cpu[0] / cpu[1]:.2f} ({cpu[0]:.2f} s against {cpu[1]:.2f} s); load {os.getloadavg()[0]:.1f}",
        flush=True,
    )
    return answers[-2:]


def _now() -> np.ndarray:
    """Wall time, and the CPU time of this process and its children."""
    return np.array([time.perf_counter(), time.process_time() + sum(os.times()[2:4])])
