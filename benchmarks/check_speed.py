"""Time and memory of the containment check, as ratios to odiff and to a bare import, measured in one run.

    python -m benchmarks.check_speed [--rounds N] [--inputs DIR] [--skip-100mp]

Needs odiff (npm `odiff-bin`) on the PATH, and Linux for the memory figures.
"""

from __future__ import annotations

import argparse
import io
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from pixelfence.verifier import Contract, Status
from pixelfence.verifier.edit.check import check_edit, check_edits
from pixelfence.verifier.media import encode_png, load_picture

PHOTO = Path(__file__).resolve().parents[2] / "shared/data/photos/canyon.jpg"
SIZES = {"1mp": (1024, 1024), "12mp": (4000, 3000), "100mp": (11_648, 8_736)}
EXACT = Contract(channel_tolerance=0, max_protected_fraction=0, min_requested_fraction=0.5)
EXPECTED = {"contained": Status.PASS, "spill": Status.FAIL, "jpeg": Status.FAIL, "noise": Status.FAIL}
LENIENT = Contract(channel_tolerance=8, max_protected_fraction=0.01, min_requested_fraction=0.5)
COMMAND = Path(sys.executable).with_name("pixelfence")
PAUSE = 3  # seconds, in which the system takes freed memory back
CANDIDATES = 6
BARE_IMPORT = "import numpy, PIL.Image, scipy.ndimage, pydantic"


def write_inputs(folder: Path, size: tuple[int, int], extra: int) -> None:
    """A photograph, a mask over a ninth of it, and edits: contained, with two spills, and with drift everywhere.

    JPEG drift is what pipelines make. Noise in a random half of the pixels is the worst case for labelling.
    """
    if (folder / "mask.png").exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    width, height = size
    source = np.array(Image.open(PHOTO).resize(size, Image.Resampling.LANCZOS))
    inside = np.s_[height // 3 : 2 * height // 3, width // 3 : 2 * width // 3]

    def save(name: str, pixels: np.ndarray) -> None:
        if size == SIZES["100mp"]:  # only its memory is measured, and Pillow would take minutes
            (folder / f"{name}.png").write_bytes(encode_png(pixels))
        else:
            Image.fromarray(pixels).save(folder / f"{name}.png")

    save("source", source)
    edit = source.copy()
    for number in range(extra + 1):
        edit[inside] = source[inside][::-1] ^ (number + 1)
        save(f"contained{number or ''}", edit)
    edit[40:100, 40:160] ^= 64
    edit[-9, -9] ^= 1
    save("spill", edit)
    compressed = io.BytesIO()
    Image.fromarray(edit).save(compressed, "JPEG", quality=90)
    save("jpeg", load_picture(compressed.getvalue()).pixels)
    edit[..., 1] ^= np.random.default_rng(0).integers(0, 2, (height, width), dtype=np.uint8)
    save("noise", edit)
    mask = np.zeros((height, width), np.uint8)
    mask[inside] = 255
    save("mask", mask)


def write_jpeg_pair(folder: Path) -> None:
    """Saved alike, so that only the blocks on the mask's edge differ outside it."""
    for name in ("source", "contained"):
        if not (folder / f"{name}.jpg").exists():
            Image.open(folder / f"{name}.png").save(folder / f"{name}.jpg", quality=92)


def find_odiff() -> str:
    """The native program where it can be found, so that the start of npm's Node.js wrapper is not counted."""
    wrapper = shutil.which("odiff") or sys.exit("odiff is not on the PATH. Install it: npm install -g odiff-bin")
    package = Path(wrapper).resolve().parents[1]
    native = [*package.parent.glob("@odiff/*/odiff"), *package.glob("node_modules/@odiff/*/odiff")]
    return str(native[0]) if native else wrapper


def run(*command: object, exits: Sequence[int] = (0,)) -> None:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode not in exits:
        sys.exit(f"{command[0]} ended with {done.returncode}: {done.stderr}")


def check(folder: Path, kind: str, hints: bool) -> None:
    result = check_edit(folder / "source.png", folder / f"{kind}.png", folder / "mask.png", EXACT, hints=hints)
    if result.status is not EXPECTED[kind]:
        sys.exit(f"{kind} gave {result.status}")


def race(
    label: str, ours: Callable[[], object], peer: Callable[[], object], rounds: int, target: float, pause: float = 0
) -> None:
    """Medians of alternating runs, after one of each to warm up."""
    wall, cpu = np.median([[timed(ours, pause), timed(peer, pause)] for _ in range(rounds + 1)][1:], axis=0).T
    ratio = wall[0] / wall[1]
    print(
        f"{label:<44} {wall[0]:6.3f} s against {wall[1]:6.3f} s  ratio {ratio:.2f}  in CPU time {cpu[0] / cpu[1]:.2f}  "
        f"(at most {target:.2f}: {'met' if ratio <= target else 'MISSED'})"
    )


def timed(work: Callable[[], object], pause: float) -> np.ndarray:
    """Wall time, and the CPU time of this process and its children."""

    def now() -> np.ndarray:
        return np.array([time.perf_counter(), time.process_time() + sum(os.times()[2:4])])

    time.sleep(pause)
    start = now()
    work()
    return now() - start


def peak_megabytes(folder: Path, kind: str) -> float:
    """VmHWM, because getrusage counts the memory of the process that forked this one."""
    check(folder, kind, hints=True)
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) * 1024 / 1e6


def weigh(folder: Path, limit: int) -> None:
    for kind in EXPECTED:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            peak = fresh.submit(peak_megabytes, folder, kind).result()
        met = "met" if peak <= limit else "MISSED"
        print(f"{f'peak memory, {folder.name}, {kind}':<44} {peak:6.0f} MB  (at most {limit}: {met})")


def measure(inputs: Path, rounds: int, skip_100mp: bool) -> None:
    odiff = partial(run, find_odiff(), exits=(0, 22))  # 22: the images differ
    small, large, huge = (inputs / name for name in SIZES)
    write_inputs(small, SIZES["1mp"], 0)
    write_inputs(large, SIZES["12mp"], CANDIDATES - 1)
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, median of {rounds}")

    for kind, status in EXPECTED.items():
        peer = partial(odiff, large / "source.png", large / f"{kind}.png")
        race(f"check_edit / odiff, 12mp, {kind}", partial(check, large, kind, True), peer, rounds, 1)
        if status is not Status.PASS:
            race("  with hints=False", partial(check, large, kind, False), peer, rounds, 1)

    pngs, jpegs = ([large / f"{name}.{kind}" for name in ("source", "contained")] for kind in ("png", "jpg"))
    race(
        "check_edit / odiff, 12mp, after a pause",
        partial(check_edit, pngs[0], pngs[1], large / "mask.png", LENIENT),
        partial(odiff, *pngs),
        rounds,
        1,
        PAUSE,
    )
    write_jpeg_pair(large)
    ours = partial(check_edit, jpegs[0], jpegs[1], large / "mask.png", LENIENT)
    race("check_edit / odiff, 12mp, JPEG pair", ours, partial(odiff, *jpegs), rounds, 1.2)
    ours = partial(run, COMMAND, "check", *pngs, large / "mask.png", "--contract", "exact")
    race("pixelfence check / odiff, 12mp", ours, partial(odiff, *pngs), rounds, 1.8)

    candidates = sorted(large.glob("contained*.png"))
    race(
        f"check_edits / {len(candidates)} odiff calls, 12mp",
        lambda: check_edits(large / "source.png", candidates, large / "mask.png", EXACT),
        lambda: [odiff(large / "source.png", candidate) for candidate in candidates],
        rounds,
        1 / 1.5,
    )
    for kind, status in EXPECTED.items():
        files = (small / f"{name}.png" for name in ("source", kind, "mask"))
        command = (COMMAND, "check", *files, "--contract", "exact")
        ours, bare = partial(run, *command, exits=[status.exit_code]), partial(run, sys.executable, "-c", BARE_IMPORT)
        race(f"pixelfence check / import, 1mp, {kind}", ours, bare, rounds, 1.5)

    weigh(large, 400)
    if not skip_100mp:
        write_inputs(huge, SIZES["100mp"], 0)
        weigh(huge, 2000)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--inputs", type=Path, help="Keep the generated images here, and use them again.")
    parser.add_argument("--skip-100mp", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # commands start from compiled bytecode, as once installed
        os.environ["PYTHONPYCACHEPREFIX"] = str(Path(scratch, "bytecode"))
        measure(options.inputs or Path(scratch), options.rounds, options.skip_100mp)


if __name__ == "__main__":
    main()
