"""Time and memory of whole runs: against a loop of odiff calls, against a rerun, at 10,000 cases, and cold.

    python -m benchmarks.run_speed [--inputs DIR] [--only whole|scale|start] [--earlier PIXELFENCE]

Needs odiff (npm `odiff-bin`) on the PATH, and Linux for the memory figures. Inputs take 3 GB, and the store 2 GB.
"""

from __future__ import annotations

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import imagecodecs
import numpy as np
from PIL import Image

from .check_speed import PHOTO, find_odiff

COMMAND = [sys.executable, "-m", "pixelfence.cli"]
BOUNDARIES = ("service", "composite", "export")
FAULTY_ONE_IN = 10
SUITE = f"""\
name: speed
contract: exact
boundaries: [{", ".join(BOUNDARIES)}]
source: "{{case}}/source.png"
mask: "{{case}}/mask.png"
artifacts: "{{case}}/{{boundary}}.png"
cases:
"""


@dataclass(frozen=True)
class Timed:
    seconds: float
    cpu_seconds: float
    megabytes: float
    reused: int


def write_cases(folder: Path, count: int, side: int) -> None:
    """Distinct crops of a photograph. Every file differs, and one case in ten has a spill from `composite` on."""
    photo = np.asarray(Image.open(PHOTO))

    def write(number: int) -> None:
        case = folder / f"c{number}"
        if (case / "mask.png").exists():
            return
        case.mkdir(parents=True, exist_ok=True)
        top, left = divmod(number, 120)
        step = (min(photo.shape[:2]) - side) // 120
        pixels = photo[top * step : top * step + side, left * step : left * step + side].copy()
        inside = np.s_[side // 3 : 2 * side // 3, side // 3 : 2 * side // 3]
        (case / "source.png").write_bytes(imagecodecs.png_encode(pixels, level=3))
        for index, boundary in enumerate(BOUNDARIES):
            pixels[inside] ^= 16 << index
            if number % FAULTY_ONE_IN == 0 and boundary == "composite":
                pixels[side // 16 : side // 8, side // 16 : side // 8] ^= 64
            (case / f"{boundary}.png").write_bytes(imagecodecs.png_encode(pixels, level=3))
        mask = np.zeros((side, side), np.uint8)
        mask[inside] = 255
        mask[inside][0, :16] -= np.unpackbits(np.array([number], ">u2").view(np.uint8))  # makes it distinct too
        (case / "mask.png").write_bytes(imagecodecs.png_encode(mask))

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, range(count)))


@contextmanager
def server(home: Path) -> Iterator[None]:
    os.environ["PIXELFENCE_HOME"] = str(home)
    with subprocess.Popen([*COMMAND, "server", "--port", "0", "--json"], stdout=subprocess.PIPE) as process:
        assert process.stdout
        try:
            json.loads(process.stdout.readline())["url"]
            yield
        finally:
            process.send_signal(signal.SIGINT)


def timed_run(folder: Path, count: int, store: Path) -> Timed:
    suite = folder / f"suite-{count}.yaml"
    suite.write_text(SUITE + "".join(f"  - id: c{number}\n" for number in range(count)))
    os.sync()
    time.sleep(3)  # the server is still recording the run before
    with tempfile.TemporaryFile() as out:
        start = time.perf_counter()
        process = subprocess.Popen(
            [*COMMAND, "run", suite, "--store", store, "--json"], stdout=out, stderr=subprocess.DEVNULL
        )
        _, _, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        out.seek(0)
        result = json.load(out)
    faulty = len(range(0, count, FAULTY_ONE_IN))
    if result.get("counts") != {"PASS": count - faulty, "REVIEW": 0, "FAIL": faulty, "ERROR": 0}:
        sys.exit(f"the run gave wrong verdicts: {result['findings']}")
    return Timed(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, result["reused_cases"])


def whole_run(inputs: Path, scratch: Path, count: int = 300) -> None:
    folder, odiff = inputs / "1mp", find_odiff()
    write_cases(folder, count, 1024)
    for file in folder.glob("*/*.png"):  # both sides read from the page cache
        file.read_bytes()
    start = time.perf_counter()
    for case in (folder / f"c{number}" for number in range(count)):
        for boundary in BOUNDARIES:
            subprocess.run([odiff, case / "source.png", case / f"{boundary}.png"], capture_output=True)
    peer = time.perf_counter() - start
    first, again = (timed_run(folder, count, scratch / "whole") for _ in range(2))
    print(f"{count} cases by {len(BOUNDARIES)} boundaries at 1 MP")
    print(f"  loop of odiff calls  {peer:6.1f} s")
    print(f"  run                  {first.seconds:6.1f} s  {first.seconds / peer:.2f} times the loop (target: 0.8)")
    print(
        f"  unchanged rerun      {again.seconds:6.1f} s  {first.seconds / again.seconds:.1f} times faster (target: 5)"
    )
    print(f"  by CPU time          {first.cpu_seconds:6.1f} s, and {again.cpu_seconds:.1f} s for the rerun")
    print(f"  peak memory {first.megabytes:.0f} MB; {again.reused} cases reused")


def scale(inputs: Path, scratch: Path, counts: tuple[int, int] = (1_000, 10_000)) -> None:
    write_cases(inputs / "small", max(counts), 128)
    print(f"cases by {len(BOUNDARIES)} boundaries at 128x128, where our own overhead is all there is to see")
    for count in counts:
        run = timed_run(inputs / "small", count, scratch / f"scale-{count}")
        print(f"  {count:6,} cases  {1000 * run.seconds / count:5.1f} ms a case  peak memory {run.megabytes:.0f} MB")


def start_up(inputs: Path, scratch: Path, earlier: str | None, rounds: int = 3) -> None:
    """With no server up. `earlier` is another installation's command, which takes turns with ours."""
    write_cases(folder := inputs / "small", 3, 128)
    (folder / "few.yaml").write_text(SUITE + "".join(f"  - id: c{number}\n" for number in range(3)))
    programs = {"this": COMMAND} | ({"earlier": [earlier]} if earlier else {})
    environment = os.environ | {"PIXELFENCE_HOME": str(scratch / "no-server")}
    times: dict[str, list[float]] = {name: [] for name in programs}
    for turn in range(rounds + 1):
        for name, program in programs.items():
            start = time.perf_counter()
            words = [*program, "run", "few.yaml", "--store", scratch / f"start-{name}-{turn}"]
            if subprocess.run(words, cwd=folder, env=environment, capture_output=True).returncode != 1:
                sys.exit(f"{name} run did not find the planted fault")
            if turn:  # the very first start makes Prefect's blank database
                times[name].append(time.perf_counter() - start)
    print("3 small cases with no server up")
    for name, seconds in times.items():
        print(f"  {name:8} {min(seconds):5.1f} s at best, of {', '.join(f'{each:.1f}' for each in seconds)}")
    if earlier:
        print(f"  {min(times['this']) / min(times['earlier']):.2f} times the earlier one (target: 0.6)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inputs", type=Path, help="keep the generated inputs here, for the next time")
    parser.add_argument("--only", choices=["whole", "scale", "start"])
    parser.add_argument("--earlier", help="the pixelfence command of an installation to compare the start with")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        inputs, scratch = options.inputs or Path(name), Path(name)
        if options.only in (None, "start"):
            start_up(inputs, scratch, options.earlier)
        if options.only != "start":
            with server(scratch / "home"):
                for part_name, part in (("whole", whole_run), ("scale", scale)):
                    if options.only in (None, part_name):
                        part(inputs, scratch)


if __name__ == "__main__":
    main()
