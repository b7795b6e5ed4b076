"""One seeded clip of many targets, really encoded, and the labelled views that the classifier learns from it."""

from __future__ import annotations

import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from pixelfence.verifier.coverage.changes.change import map_change
from pixelfence.verifier.coverage.changes.surroundings import SPILL, outside
from pixelfence.verifier.coverage.concealment.views import ClassifierView, view
from pixelfence.verifier.coverage.frames import Planes
from pixelfence.verifier.coverage.targets import Target
from pixelfence.verifier.coverage.video import VideoFrame
from pixelfence.verifier.imaging.shapes import window

from ..coverage.inputs import BACKDROPS, PHOTOS, SETS
from ..coverage.scenes import Box, backdrop
from .anonymizers import FAULTS, Anonymizer
from .content import content, drawing, texture

_FRAMES = 14


class Example(NamedTuple):
    view: ClassifierView
    exposed: bool


class _Planted(NamedTuple):
    """One target on one frame, in luma: what went into the encoder, and the other outcome."""

    box: Box
    shape: np.ndarray | None
    exposed: bool
    meant: np.ndarray
    other: np.ndarray


@dataclass
class _Subject:
    cell: Box
    boxes: list[Box]
    """Within the cell."""
    shape: np.ndarray | None
    anonymizer: Anonymizer
    faults: dict[int, tuple[str, int]]


def _subject(
    split: str, frames: list[np.ndarray], cell: Box, size: tuple[int, int], rng: np.random.Generator
) -> _Subject:
    picture = content(split, size, rng) if rng.uniform() < 0.88 else None  # otherwise the backdrop itself
    room = np.array([cell[2] - cell[0], cell[3] - cell[1]]) - size
    phase, speed = rng.uniform(0, 6.3, 3), rng.uniform(0, 0.5, 3) * rng.choice([0, 0.3, 1, 1])
    turning, middle, boxes = rng.choice([0, 2, 8]), rng.choice([0.5, 0], 2, p=[0.85, 0.15]), []
    for index, frame in enumerate(frames):
        *sway, turn = np.sin(phase + speed * index)
        x, y = (room * np.maximum(middle + 0.4 * np.array(sway), 0)).astype(int).tolist()
        boxes.append((x, y, x + size[0], y + size[1]))
        if picture is not None:
            tilt = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), turning * turn, 1 + turning * turn / 150)
            frame[window(cell)][window(boxes[-1])] = cv2.warpAffine(
                picture, tilt, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT
            )
    shape = None
    if rng.uniform() < 0.1:
        corners = cv2.convexHull((rng.uniform(-0.15, 1.15, (12, 2)) * size).astype(np.int32))
        shape = cv2.fillConvexPoly(np.zeros(size[::-1], np.uint8), corners, 1) > 0
    odds = np.array(list(FAULTS.values())) / sum(FAULTS.values())
    runs = [(rng.integers(5), rng.choice([1, 1, 3])), (rng.integers(8, _FRAMES), rng.choice([1, 1, 2]))]
    faults = {}
    for start, length in [(0, _FRAMES)] if rng.uniform() < 0.08 else runs:
        fault = str(rng.choice(list(FAULTS), p=odds))
        faults |= dict.fromkeys(range(start, start + length), (fault, int(rng.integers(2**31))))
    return _Subject(cell, boxes, shape, Anonymizer(split, min(size), shape, rng), faults)


def _encoded(frames: list[np.ndarray], codec: str, crf: int, preset: str = "veryfast") -> list[VideoFrame]:
    options = {
        "libx264": {"preset": preset, "threads": "1"},
        "libx265": {"preset": "superfast", "x265-params": "log-level=none:pools=none:frame-threads=1"},
        "libvpx-vp9": {"cpu-used": "5", "deadline": "realtime", "threads": "1", "b": "0"},
    }[codec]
    file, reformatter = io.BytesIO(), VideoReformatter()
    with av.open(file, "w", format="matroska") as container:
        stream = container.add_stream(codec, 25, options={"crf": str(crf), **options})
        stream.height, stream.width = frames[0].shape[:2]
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode())
    file.seek(0)
    with av.open(file) as container:
        return [VideoFrame(frame, None, 1, reformatter) for frame in container.decode(video=0)]


def _exported(frames: list[np.ndarray], rng: np.random.Generator) -> list[Planes]:
    kind = rng.choice(["libx264", "libx265", "libvpx-vp9", "jpeg", "lossless"], p=[0.76, 0.08, 0.06, 0.06, 0.04])
    if kind == "jpeg":
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 96))]
        frames = [cv2.imdecode(cv2.imencode(".jpg", one, quality)[1], cv2.IMREAD_COLOR) for one in frames]
    if kind in {"jpeg", "lossless"}:
        return [Planes.from_rgb(one) for one in frames]
    crf = round(38 - 23 * rng.uniform() ** 1.5)
    crf = round(1.4 * crf) if kind == "libvpx-vp9" else crf
    preset = rng.choice(["ultrafast", "veryfast", "medium"], p=[0.06, 0.4, 0.54])
    return [one.planes() for one in _encoded(frames, str(kind), crf, str(preset))]


def _footage(split: str, rng: np.random.Generator) -> tuple[list[VideoFrame], list[_Subject]]:
    side, length = 14 * 8 ** rng.uniform() ** 1.3, rng.uniform(1.8, 4) if rng.uniform() < 0.2 else 1
    across, down = round(side * (length * 1.15 + 0.9)), round(side * 2.2)
    grid = min(560 // across, 6) or 1, min(400 // down, 4)
    size = [max(count * cell, 128) // 2 * 2 + 2 for count, cell in zip(grid, (across, down), strict=True)]
    (video,) = set(BACKDROPS[split]) - set(PHOTOS[split])
    name = video if rng.uniform() < 0.12 else str(rng.choice(PHOTOS[split]))
    view_of = backdrop(name, _FRAMES, rng, (640, 402), pan=bool(rng.integers(2)))
    frames = [np.array(one[: size[1], : size[0]]) for one in view_of]
    if rng.uniform() < 0.12:
        made = (drawing, texture)[rng.integers(2)](frames[0].shape[1::-1], rng)
        frames = [made.copy() for _ in frames]
    subjects = []
    for column, row in product(*map(range, grid)):
        short = side * rng.uniform(0.85, 1.1)
        extent = round(short * length), round(short * (rng.uniform(0.75, 1.5) if length == 1 else 1))
        subjects.append(
            _subject(split, frames, (column * across, row * down, (column + 1) * across, (row + 1) * down), extent, rng)
        )
    light, grain = 1 if rng.uniform() < 0.55 else rng.uniform(0.15, 0.7), rng.uniform(0, 3) * rng.integers(2)
    noise = rng.normal(0, grain, (*frames[0].shape[:2], 1)).astype(np.float32).repeat(3, axis=2)
    lit = [
        cv2.addWeighted(one, light, np.roll(noise, rng.integers(64, size=2), (0, 1)), 1, 0, dtype=cv2.CV_8U)
        for one in frames
    ]
    return _encoded(lit, "libx264", int(rng.integers(8, 24))), subjects


def _plant(frame: np.ndarray, subject: _Subject, index: int) -> _Planted:
    place, target, anonymizer = frame[window(subject.cell)], subject.boxes[index], subject.anonymizer
    raw, box = place.copy(), anonymizer.own_box(target, place)
    hidden, exposed = anonymizer.hidden(raw, target, box), index in subject.faults
    place[:] = anonymizer.faulty(raw, hidden, target, box, *subject.faults[index]) if exposed else hidden
    meant, other = (
        cv2.cvtColor(one[window(target)], cv2.COLOR_RGB2GRAY) for one in (place, hidden if exposed else raw)
    )
    return _Planted(tuple(np.add(target, subject.cell[:2] * 2).tolist()), subject.shape, exposed, meant, other)


def _came_through(planted: _Planted, candidate: Planes) -> bool:
    """Whether the two outcomes differ, and the encoder left the target nearer to the one that went in."""
    seen = candidate.luma_in(window(planted.box))
    counted = None if planted.shape is None else planted.shape.view(np.uint8)
    apart, from_meant, from_other = (
        cv2.norm(*pair, mask=counted)
        for pair in ((planted.meant, planted.other), (seen, planted.meant), (seen, planted.other))
    )
    return from_meant < from_other and apart > 1.2 * seen.size**0.5


def examples(split: str, seed: int) -> Iterator[Example]:
    rng = np.random.default_rng([seed, 77 + SETS.index(split)])
    sources, subjects = _footage(split, rng)
    outputs = [source.rgb().copy() for source in sources]
    planted = [[_plant(frame, subject, index) for subject in subjects] for index, frame in enumerate(outputs)]
    for frame, candidate, targets in zip(sources, _exported(outputs, rng), planted, strict=True):
        source = frame.planes() if candidate.limited else Planes.from_rgb(frame.rgb())
        free = outside(source, [Target(1, "", "", True, False, one.box) for one in targets], SPILL)
        change = map_change(source, candidate, free)
        for subject, one in zip(subjects, targets, strict=True):
            lone = one.exposed and len(subject.faults) < _FRAMES  # the other frames of a target are much alike
            if rng.uniform() < (0.85 if lone else 0.15 if one.exposed else 0.3) and _came_through(one, candidate):
                yield Example(view(change, one.box, one.shape), one.exposed)
