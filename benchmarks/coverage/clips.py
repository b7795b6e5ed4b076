"""Write seeded pairs of H.264 clips with their targets, and say which frames are exposed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import av
import cv2
import numpy as np

from .inputs import BACKDROPS
from .scenes import Box, shot
from .treatments import FAULTS, METHODS, treat

FRAMES = 48
CRFS = (18, 23, 28, 35)
CONDITIONS = {"plain": (48, 1.0), "large": (96, 1.0), "small": (18, 1.0), "dark": (48, 0.2)}  # face width, light
MISMATCHES = ("shift 2 px", "late 1", "early 3", "zoom 3%", "unrelated", "appended", "black", "untouched", "brighter")
SEEDS = {"tuning": 1000, "scoring": 5000}
_SOURCE_CRF = 14


@dataclass(frozen=True)
class Clip:
    source: Path
    candidate: Path
    targets: Path
    condition: str
    method: str
    crf: int
    faults: dict[int, str]
    """By frame number."""
    erased: frozenset[int] = frozenset()
    """Faulty frames that the encoder replaced with their hidden neighbours, so that they expose nothing."""


def encode(path: Path, frames: Iterable[np.ndarray], crf: int, preset: str = "medium") -> None:
    partial = path.with_suffix(".part")
    with av.open(partial, "w", format="mp4") as container:
        stream = container.add_stream("libx264", 25, options={"crf": str(crf), "preset": preset, "threads": "1"})
        for index, frame in enumerate(frames):
            if not index:
                stream.height, stream.width = frame.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode())
    partial.rename(path)


def decode(path: Path) -> Iterator[np.ndarray]:
    with av.open(path) as container:
        yield from (frame.to_ndarray(format="rgb24") for frame in container.decode(video=0))


def write_targets(path: Path, boxes: Iterable[Box]) -> None:
    rows = [f"{number},face,{','.join(map(str, box))}\n" for number, box in enumerate(boxes, 1)]
    path.write_text("frame_number,target_id,x1,y1,x2,y2\n" + "".join(rows))


def _source(folder: Path, split: str, seed: int, condition: str) -> tuple[Path, Path, list[Box]]:
    source, targets = folder / f"{seed}-source.mp4", folder / f"{seed}-targets.csv"
    if not source.exists():
        side, light = CONDITIONS[condition]
        name = BACKDROPS[split][seed % len(BACKDROPS[split])]
        frames, boxes = zip(
            *shot(name, FRAMES, np.random.default_rng(seed), side=side, light=light, split=split), strict=True
        )
        write_targets(targets, (box for (box,) in boxes))
        encode(source, frames, _SOURCE_CRF, "veryfast")
    boxes = np.loadtxt(targets, int, delimiter=",", skiprows=1, usecols=(2, 3, 4, 5)).tolist()
    return source, targets, [tuple(box) for box in boxes]


def faulty_clips(folder: Path, split: str) -> Iterator[Clip]:
    """Every condition, method and CRF. Each clip has each fault once, on a lone frame: the hardest to notice."""
    grid = product(CONDITIONS, METHODS, CRFS)
    for seed, (condition, method, crf) in enumerate(grid, SEEDS[split]):
        source, targets, boxes = _source(folder, split, seed, condition)
        rng = np.random.default_rng([seed, 1])
        spacing = FRAMES // len(FAULTS)
        numbers = np.arange(len(FAULTS)) * spacing + rng.integers(1, spacing, len(FAULTS))
        faults = dict(zip(numbers.tolist(), rng.permutation(FAULTS).tolist(), strict=True))
        candidate, margin = folder / f"{seed}-candidate.mp4", int(rng.choice([0, 4]))
        if not candidate.exists():
            frames = list(decode(source))
            for number, (frame, box) in enumerate(zip(frames, boxes, strict=True), 1):
                treat(frame, box, method, faults.get(number), margin)
            encode(candidate, frames, crf)
        erased = frozenset(
            number
            for number, (raw, encoded, box) in enumerate(zip(decode(source), decode(candidate), boxes, strict=True), 1)
            if number in faults and _is_erased(raw, encoded, box, method, faults[number], margin)
        )
        yield Clip(source, candidate, targets, condition, method, crf, faults, erased)


def _is_erased(raw: np.ndarray, encoded: np.ndarray, box: Box, method: str, fault: str, margin: int) -> bool:
    """Whether the encoded target is nearer to the properly hidden one than to the faulty one that went in."""
    hidden, faulty = raw.copy(), raw.copy()
    treat(hidden, box, method, None, margin)
    treat(faulty, box, method, fault, margin)
    place = np.s_[box[1] : box[3], box[0] : box[2]]
    return cv2.norm(encoded[place], hidden[place]) < cv2.norm(encoded[place], faulty[place])


def mismatched_clips(folder: Path, split: str) -> Iterator[Clip]:
    """Candidates that differ from the source although nothing was hidden. None may pass, with targets or without."""
    for seed, (crf, condition) in enumerate(zip(CRFS * 2, [*CONDITIONS, *reversed(CONDITIONS)], strict=True)):
        seed += SEEDS[split] + 500
        source, targets, boxes = _source(folder, split, seed, condition)
        for kind in MISMATCHES:
            candidate = folder / f"{seed}-{kind}.mp4"
            if not candidate.exists():
                other = _source(folder, split, seed + 100, condition)[0]
                encode(candidate, _mismatch(kind, list(decode(source)), boxes, other), crf)
            yield Clip(source, candidate, targets, condition, kind, crf, dict.fromkeys(range(1, FRAMES + 1), kind))


def _mismatch(kind: str, frames: list[np.ndarray], boxes: list[Box], other: Path) -> Iterable[np.ndarray]:
    height, width = frames[0].shape[:2]
    if kind in {"shift 2 px", "zoom 3%"}:
        zoom = cv2.getRotationMatrix2D((width / 2, height / 2), 0, 1.03)
        matrix = zoom if kind == "zoom 3%" else np.array([[1.0, 0, 2], [0, 1, 0]])
        return (cv2.warpAffine(frame, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE) for frame in frames)
    if kind == "appended":
        raw = [frame.copy() for frame in frames[-5:]]
        for frame, box in zip(frames, boxes, strict=True):
            treat(frame, box, "blur")
        return frames + raw
    return {
        "late 1": frames[:1] + frames[:-1],
        "early 3": frames[3:] + frames[-1:] * 3,
        "unrelated": decode(other),
        "black": (np.zeros_like(frame) for frame in frames),
        "untouched": frames,
        "brighter": (cv2.convertScaleAbs(frame, alpha=1.1, beta=20) for frame in frames),
    }[kind]
