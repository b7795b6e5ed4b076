"""Time and memory of whole runs: against a loop of odiff calls, against importing Prefect, and at 10,000 cases.

    python -m benchmarks.run_speed whole|start|scale --inputs DIR

Needs odiff (npm `odiff-bin`) on the PATH, and Linux for the memory figures. Inputs take 2 GB, and the stores as much.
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
from functools import partial
from pathlib import Path

import imagecodecs
import numpy as np
from PIL import Image

from pixelfence.tasks import QUIET

from .check_speed import PHOTO, odiff
from .turns import COMMAND, race, run, use_bytecode

TURNS = 3
RECORDING_SECONDS = 2  # for which a server still works on the run before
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


def write_cases(folder: Path, count: int, side: int) -> Path:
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
    (suite := folder / f"suite-{count}.yaml").write_text(SUITE + "".join(f"  - id: c{n}\n" for n in range(count)))
    return suite


@contextmanager
def server() -> Iterator[None]:
    with subprocess.Popen([COMMAND, "server", "--port", "0", "--json"], stdout=subprocess.PIPE) as process:
        try:
            json.loads(process.stdout.readline())["url"]
            yield
        finally:
            process.send_signal(signal.SIGINT)


def run_suite(suite: Path, scratch: Path, store: str | None = None) -> float:
    """Into a new store unless one is named. Gives the peak memory."""
    ended = run(COMMAND, "run", suite, "--store", store or tempfile.mkdtemp(dir=scratch), "--json", exits=[1])
    counts = json.loads(ended.output)["counts"]
    faulty = len(range(0, sum(counts.values()), FAULTY_ONE_IN))
    if counts["ERROR"] or counts["FAIL"] != faulty:  # flipped bits look like noise in some small masks, which is REVIEW
        sys.exit(f"the run gave wrong verdicts: {counts}")
    return ended.megabytes


def whole(inputs: Path, scratch: Path, count: int = 100) -> None:
    suite = write_cases(inputs / "1mp", count, 1024)
    cases = [suite.with_name(f"c{number}") for number in range(count)]
    calls = [odiff(case / "source.png", case / f"{boundary}.png") for case in cases for boundary in BOUNDARIES]
    for file in suite.parent.glob("*/*.png"):  # both sides read from the page cache
        file.read_bytes()
    with server():
        run_suite(write_cases(inputs / "1mp", 1, 1024), scratch)
        label, ours = f"{count} cases by {len(BOUNDARIES)} boundaries", partial(run_suite, suite, scratch)
        race(f"{label} / a loop of odiff", ours, lambda: [call() for call in calls], TURNS, RECORDING_SECONDS)
        again = partial(ours, tempfile.mkdtemp(dir=scratch))
        race("a run / an unchanged rerun", again, again, 1, RECORDING_SECONDS)


def start(inputs: Path, scratch: Path) -> None:
    ours = partial(run_suite, write_cases(inputs / "small", 1, 128), scratch)
    peer = partial(run, sys.executable, "-c", "import prefect")
    floor = partial(
        run, sys.executable, "-c", "import gc; gc.disable(); import os, prefect.server.api.server; os._exit(0)"
    )
    ours()  # the very first start makes Prefect's blank database
    race("one case with no server up / import prefect", ours, peer, TURNS)
    race("importing Prefect's server / import prefect", floor, peer, TURNS)


def scale(inputs: Path, scratch: Path) -> None:
    with server():
        for count in (1_000, 10_000):
            suite = write_cases(inputs / "small", count, 128)
            time.sleep(RECORDING_SECONDS)
            started, peak = time.perf_counter(), run_suite(suite, scratch)
            print(f"{count:,} cases: {1000 * (time.perf_counter() - started) / count:.1f} ms a case, {peak:.0f} MB")


def main() -> None:
    parts = {part.__name__: part for part in (whole, start, scale)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=list(parts))
    parser.add_argument("--inputs", type=Path, required=True, help="where the generated cases are kept")
    options = parser.parse_args()
    use_bytecode(options.inputs)
    home = options.inputs.absolute() / "home"
    os.environ.update(QUIET, PIXELFENCE_HOME=str(home), PREFECT_HOME=str(home / "prefect"))
    with tempfile.TemporaryDirectory() as scratch:
        parts[options.part](options.inputs, Path(scratch))


if __name__ == "__main__":
    main()
