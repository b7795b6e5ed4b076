"""Time of the containment check as a ratio to odiff's, and its memory.

    python -m benchmarks.check_speed command|warm|others|memory --inputs DIR

Needs odiff (npm `odiff-bin`) on the PATH, and Linux for the memory figures.
"""

from __future__ import annotations

import argparse
import io
import multiprocessing
import shutil
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from pixelfence.verifier import Contract, Status, check_edit, check_edits
from pixelfence.verifier.media import encode_png, load_picture

from .turns import COMMAND, race, run, use_bytecode

PHOTO = Path(__file__).resolve().parents[2] / "shared/data/photos/canyon.jpg"
SIZES = {"12mp": (4000, 3000), "100mp": (11_648, 8_736)}
EXACT = Contract.from_file("exact")
EXPECTED = {"contained": Status.PASS, "spill": Status.FAIL, "jpeg": Status.FAIL, "noise": Status.FAIL}
LENIENT = Contract(channel_tolerance=8, max_protected_fraction=0.01, min_requested_fraction=0.5)
TURNS = 7


def write_inputs(folder: Path) -> None:
    """A photograph, a mask over a ninth of it, and edits: contained, with two spills, and with drift everywhere.

    JPEG drift is what pipelines make. Noise in a random half of the pixels is the worst case for labelling.
    """
    if (folder / "mask.png").exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    size = width, height = SIZES[folder.name]
    source = np.array(Image.open(PHOTO).resize(size, Image.Resampling.LANCZOS))
    inside = np.s_[height // 3 : 2 * height // 3, width // 3 : 2 * width // 3]

    def save(name: str, pixels: np.ndarray) -> None:
        if size == SIZES["100mp"]:  # only its memory is measured, and Pillow would take minutes
            (folder / f"{name}.png").write_bytes(encode_png(pixels))
        else:
            Image.fromarray(pixels).save(folder / f"{name}.png")

    save("source", source)
    edit = source.copy()
    edit[inside] = source[inside][::-1] ^ 1
    save("contained", edit)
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


def find_odiff() -> str:
    """The native program where it can be found, so that the start of npm's Node.js wrapper is not counted."""
    wrapper = shutil.which("odiff") or sys.exit("odiff is not on the PATH. Install it: npm install -g odiff-bin")
    package = Path(wrapper).resolve().parents[1]
    native = [*package.parent.glob("@odiff/*/odiff"), *package.glob("node_modules/@odiff/*/odiff")]
    return str(native[0]) if native else wrapper


def odiff(source: Path, candidate: Path) -> Callable[[], object]:
    return partial(run, find_odiff(), source, candidate, exits=(0, 22))  # 22: the images differ


def check(folder: Path, kind: str) -> None:
    result = check_edit(folder / "source.png", folder / f"{kind}.png", folder / "mask.png", EXACT)
    if result.status is not EXPECTED[kind]:
        sys.exit(f"{kind} gave {result.status}")


def warm_race(label: str, ours: Callable[[], object], peer: Callable[[], object]) -> None:
    ours(), peer()
    race(f"{label} / odiff", ours, peer, TURNS)


def others(folder: Path) -> None:
    source, mask = folder / "source.png", folder / "mask.png"
    for kind in ("spill", "jpeg", "noise"):
        warm_race(f"check_edit, {kind}", partial(check, folder, kind), odiff(source, folder / f"{kind}.png"))
    jpegs = folder / "source.jpg", folder / "contained.jpg"
    for file in jpegs:  # saved alike, so that only the blocks on the mask's edge differ outside it
        Image.open(file.with_suffix(".png")).save(file, quality=92)
    warm_race("check_edit, two JPEG files", partial(check_edit, *jpegs, mask, LENIENT), odiff(*jpegs))
    candidates = [folder / f"{kind}.png" for kind in EXPECTED]
    ours = partial(check_edits, source, candidates, mask, EXACT, hints=False)
    warm_race("check_edits, all four", ours, lambda: [odiff(source, candidate)() for candidate in candidates])


def peak_megabytes(folder: Path, kind: str) -> float:
    """VmHWM, because getrusage counts the memory of the process that forked this one."""
    check(folder, kind)
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) * 1024 / 1e6


def weigh(folder: Path) -> None:
    write_inputs(folder)
    for kind in EXPECTED:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            print(f"peak memory, {folder.name}, {kind}: {fresh.submit(peak_megabytes, folder, kind).result():.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=["command", "warm", "others", "memory"])
    parser.add_argument("--inputs", type=Path, required=True, help="where the generated images are kept")
    options = parser.parse_args()
    use_bytecode(options.inputs)
    write_inputs(folder := options.inputs / "12mp")
    files = [folder / f"{name}.png" for name in ("source", "contained", "mask")]
    if options.part == "command":
        warm_race("pixelfence check", partial(run, COMMAND, "check", *files, "--contract", "exact"), odiff(*files[:2]))
    elif options.part == "warm":
        warm_race("check_edit", partial(check, folder, "contained"), odiff(*files[:2]))
    elif options.part == "others":
        others(folder)
    else:
        for name in SIZES:
            weigh(options.inputs / name)


if __name__ == "__main__":
    main()
