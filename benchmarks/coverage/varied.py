"""Seeded clips with several targets each, in which the content, the treatment, the fault and the encoder all vary."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from .clips import SEEDS, decode, encode
from .inputs import BACKDROPS, PHOTOS
from .scenes import Box, backdrop, face, photo
from .treatments import FAULTS

FRAMES = 32
HIDES = ("blur", "blur in place", "box blur", "mosaic", "sampled mosaic", "frame mosaic", "fill", "sticker")
_CELL, _GRID = 200, (3, 2)  # each target wanders in a cell of its own
_SIZE = (_CELL * _GRID[0], _CELL * _GRID[1])


@dataclass(frozen=True)
class Subject:
    id: str
    content: str
    hide: str
    side: int
    faults: dict[int, str]
    """By frame number."""
    erased: list[int]
    """Frames on which the encoded target is nearer to the hidden one than to the faulty one."""


@dataclass(frozen=True)
class VariedClip:
    source: Path
    candidate: Path
    targets: Path
    crf: int
    light: float
    subjects: list[Subject]


def _content(kind: str, side: int, split: str, rng: np.random.Generator) -> np.ndarray:
    if kind == "face":
        return face(split, side, rng)
    if kind == "plate":
        plate = np.full((60, 150, 3), rng.integers(170, 250), np.uint8)
        text = "".join(rng.choice(list("ABCDEFGHKMNPRSTXZ0123456789"), 5))
        cv2.putText(plate, text, (8, 45), cv2.FONT_HERSHEY_SIMPLEX, 1.3, (20, 20, 30), 3)
        return cv2.resize(plate, (min(side, 48) * 5 // 2, min(side, 48)), interpolation=cv2.INTER_AREA)
    while True:
        image = photo(str(rng.choice(PHOTOS[split])), 576)
        x, y = (rng.integers(length - 64) for length in image.shape[1::-1])
        patch = image[y : y + 64, x : x + 64]
        if np.median(cv2.absdiff(patch, cv2.GaussianBlur(patch, (0, 0), 6))) >= 6:  # something to hide, all over
            return cv2.resize(patch, (side, side), interpolation=cv2.INTER_AREA if side < 64 else cv2.INTER_CUBIC)


def _hidden(frame: np.ndarray, box: Box, hide: str, side: int, rng: np.random.Generator) -> np.ndarray:
    """What goes in `box`. The treatment's strength follows the target's shorter `side`."""
    left, top, right, bottom = box
    patch, size = frame[top:bottom, left:right], (right - left, bottom - top)
    sigma, block = side / rng.uniform(3, 7), max(round(side / rng.uniform(3, 6)), 3)
    blocks = max(size[0] // block, 1), max(size[1] // block, 1)
    if hide == "blur":
        return cv2.GaussianBlur(patch, (0, 0), sigma)
    if hide == "blur in place":
        x, y = max(left - side, 0), max(top - side, 0)
        around = cv2.GaussianBlur(frame[y : bottom + side, x : right + side], (0, 0), sigma)
        return around[top - y : bottom - y, left - x : right - x]
    if hide == "box blur":
        return cv2.blur(patch, (round(3.3 * sigma),) * 2)
    if hide == "frame mosaic":
        whole = frame[: len(frame) // block * block, : frame.shape[1] // block * block]
        small = cv2.resize(whole, None, fx=1 / block, fy=1 / block, interpolation=cv2.INTER_AREA)
        rows, columns = np.arange(top, bottom) // block, np.arange(left, right) // block
        return small.take(rows, axis=0, mode="clip").take(columns, axis=1, mode="clip")
    if hide.endswith("mosaic"):
        small = cv2.resize(patch, blocks, interpolation=cv2.INTER_AREA if hide == "mosaic" else cv2.INTER_LINEAR)
        return cv2.resize(small, size, interpolation=cv2.INTER_NEAREST)
    if hide == "fill":
        return np.full_like(patch, [(0, 0, 0), (128, 128, 128), (255, 255, 255), (200, 30, 30)][rng.integers(4)])
    return cv2.resize(rng.integers(0, 256, (7, 7, 3), np.uint8), size, interpolation=cv2.INTER_CUBIC)


def _treated(frame: np.ndarray, target: Box, hide: str, fault: str | None, seed: list[int]) -> tuple[Box, np.ndarray]:
    """The anonymizer's own box, and what it puts there. One `seed` gives one anonymizer."""
    rng = np.random.default_rng(seed)
    width, height = target[2] - target[0], target[3] - target[1]
    side = min(width, height)
    margin = round(side * rng.choice([0, 0, 0.05, 0.1, 0.2]))
    box = target[0] - margin, target[1] - margin, target[2] + margin, target[3] + margin
    raw = frame[box[1] : box[3], box[0] : box[2]]
    patch = _hidden(frame, box, hide, side, rng).copy()
    if fault == "skipped":
        patch = raw
    elif fault == "outline":
        patch, line = raw.copy(), rng.integers(1, 4)
        patch[:line] = patch[-line:] = patch[:, :line] = patch[:, -line:] = (255, 0, 0)
    elif fault == "translucent":
        alpha = rng.uniform(0.3, 0.65)
        patch = (raw * (1 - alpha) + alpha * rng.choice([0, 128, 255])).astype(np.uint8)
    elif fault == "inverted":
        patch = 255 - raw
    elif fault == "weak blur":
        patch = cv2.GaussianBlur(raw, (0, 0), side / rng.uniform(30, 50))
    elif fault:
        share = rng.uniform(0.4, 0.6)
        across, down = {"half": (share, 1), "hole": (share, share), "eyes": (1, share / 2)}[fault]
        x, y = (rng.choice([0, 1]), 0) if fault == "half" else rng.uniform(0.25, 0.75, 2)
        left, top = margin + round(x * (1 - across) * width), margin + round(y * (1 - down) * height)
        kept = np.s_[top : top + round(down * height), left : left + round(across * width)]
        patch[kept] = raw[kept]
    return box, patch


def _write(stem: Path, seed: int, split: str) -> None:
    rng, names = np.random.default_rng(seed), BACKDROPS[split]
    light, crf = float(rng.choice([1, 1, 1, 0.5, 0.25])), int(rng.choice([18, 23, 28, 32, 35]))
    frames = [one.copy() for one in backdrop(names[seed % len(names)], FRAMES, rng, _SIZE, bool(rng.integers(2)))]
    subjects, boxes = [], []
    for cell in product(*map(range, _GRID)):
        kind, side = str(rng.choice(["face", "face", "plate", "patch"])), round(18 * 5 ** rng.uniform())
        content = _content(kind, side, split, rng)
        phase, speed = rng.uniform(0, 6.3, 3), rng.uniform(0, 0.05, 3)
        boxes.append([])
        for index, frame in enumerate(frames):
            *sway, turn = np.sin(phase + speed * index)
            height, width = content.shape[:2]
            x, y = ((np.array(cell) + 0.5 + 0.08 * np.array(sway)) * _CELL - (width / 2, height / 2)).astype(int)
            tilt = cv2.getRotationMatrix2D((width / 2, height / 2), 6 * turn, 1.04 + 0.04 * turn)
            frame[y : y + height, x : x + width] = cv2.warpAffine(
                content, tilt, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT
            )
            boxes[-1].append((int(x), int(y), int(x) + width, int(y) + height))
        starts = np.arange(3) * 10 + rng.integers(2, 8, 3)
        runs = zip(starts.tolist(), rng.choice([1, 1, 3], 3), rng.permutation(FAULTS).tolist(), strict=False)
        faults = {start + step: fault for start, length, fault in runs for step in range(length)}
        hide = str(rng.choice(HIDES))
        subjects.append(Subject(f"{kind}-{len(subjects)}", kind, hide, min(content.shape[:2]), faults, []))
    grain = rng.uniform(0, 2.5)
    lit = (np.clip(one * light + rng.normal(0, grain, (*one.shape[:2], 1)), 0, 255).astype(np.uint8) for one in frames)
    encode(source := Path(f"{stem}-source.mp4"), lit, int(rng.choice([12, 18, 23])), "veryfast")
    outputs, expected = [], []
    for number, raw in enumerate(decode(source), 1):
        outputs.append(raw.copy())
        for index, subject in enumerate(subjects):
            target, fault = boxes[index][number - 1], subject.faults.get(number)
            (left, top, right, bottom), patch = _treated(raw, target, subject.hide, fault, [seed, index])
            outputs[-1][top:bottom, left:right] = patch
            if fault:
                hidden = _treated(raw, target, subject.hide, None, [seed, index])[1]
                expected.append((subject, number, np.s_[top:bottom, left:right], patch, hidden))
    encode(candidate := Path(f"{stem}-candidate.mp4"), outputs, crf, str(rng.choice(["veryfast", "medium"])))
    encoded = list(decode(candidate))
    for subject, number, place, faulty, hidden in expected:
        if cv2.norm(encoded[number - 1][place], hidden) < cv2.norm(encoded[number - 1][place], faulty):
            subject.erased.append(number)
    rows = [
        f"{number},{subject.id},{','.join(map(str, box))}\n"
        for subject, track in zip(subjects, boxes, strict=True)
        for number, box in enumerate(track, 1)
    ]
    Path(f"{stem}-targets.csv").write_text("frame_number,target_id,x1,y1,x2,y2\n" + "".join(rows))
    Path(f"{stem}.json").write_text(json.dumps([crf, light, [vars(subject) for subject in subjects]]))


def varied_clips(folder: Path, split: str, count: int = 40) -> Iterator[VariedClip]:
    for seed in range(SEEDS[split], SEEDS[split] + count):
        stem = folder / f"varied-{seed}"
        if not Path(f"{stem}.json").exists():
            _write(stem, seed, split)
        crf, light, subjects = json.loads(Path(f"{stem}.json").read_text())
        for subject in subjects:
            subject["faults"] = {int(number): fault for number, fault in subject["faults"].items()}
        paths = (Path(f"{stem}-{name}") for name in ("source.mp4", "candidate.mp4", "targets.csv"))
        yield VariedClip(*paths, crf, light, [Subject(**subject) for subject in subjects])
