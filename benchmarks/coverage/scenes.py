"""Seeded footage from the real sample files: frames with the boxes of things to hide."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import islice

import av
import cv2
import numpy as np
from PIL import Image

from tests.support import DATA

from .inputs import FACES, Box

SIZE = (512, 288)

Shot = Iterator[tuple[np.ndarray, list[Box]]]


@cache
def photo(name: str, width: int | None = None) -> np.ndarray:
    image = Image.open(DATA / name).convert("RGB")
    return np.asarray(image.resize((width, width * image.height // image.width), Image.LANCZOS) if width else image)


@cache
def _footage(name: str, size: tuple[int, int]) -> list[np.ndarray]:
    with av.open(DATA / name) as container:
        frames = islice(container.decode(video=0), 120)
        return [
            frame.to_ndarray(width=size[0], height=size[1], format="rgb24", interpolation="AREA") for frame in frames
        ]


def backdrop(name: str, count: int, rng: np.random.Generator, size: tuple[int, int], pan: bool) -> Iterator[np.ndarray]:
    """Real footage, played back and forth if it is short, or a still or panning view of a photo."""
    if name.endswith(".mp4"):
        frames = _footage(name, size)
        frames, start = frames + frames[-2:0:-1], int(rng.integers(len(frames)))
        yield from (frames[(start + index) % len(frames)] for index in range(count))
        return
    image = photo(name, size[0] * 3 // 2)
    room = np.array(image.shape[1::-1]) - size
    phase, speed = rng.uniform(0, 6.3, 2), rng.uniform(0.01, 0.03, 2) * pan
    for index in range(count):
        x, y = room * (1 + np.sin(phase + speed * index)) / 2
        yield cv2.warpAffine(image, np.array([[1, 0, -x], [0, 1, -y]]), size, borderMode=cv2.BORDER_REFLECT)


def face(split: str, side: int, rng: np.random.Generator) -> np.ndarray:
    """A real one, `side` pixels wide."""
    name, (left, top, right, bottom) = FACES[split][rng.integers(len(FACES[split]))]
    size = side, side * (bottom - top) // (right - left)
    method = cv2.INTER_AREA if side < right - left else cv2.INTER_CUBIC
    return cv2.resize(photo(name)[top:bottom, left:right], size, interpolation=method)


def shot(
    name: str,
    count: int,
    rng: np.random.Generator,
    *,
    side: int,
    light: float,
    size: tuple[int, int] = SIZE,
    split: str = "scoring",
) -> Shot:
    """A real face, `side` pixels wide, that wanders over the backdrop; then the light, then sensor grain."""
    head = face(split, side, rng)
    tall = len(head)
    phase, speed = rng.uniform(0, 6.3, 2), rng.uniform(0.01, 0.03, 2)
    grain = rng.normal(0, rng.uniform(0, 2), (size[1] + 64, size[0] + 64, 1)).astype(np.float32).repeat(3, axis=2)
    room = np.array(size) - (side, tall)
    for index, frame in enumerate(backdrop(name, count, rng, size, pan=bool(rng.integers(2)))):
        x, y = (room * (0.5 + 0.45 * np.sin(phase + speed * index))).astype(int).tolist()
        frame = frame.copy()
        frame[y : y + tall, x : x + side] = head
        across, down = rng.integers(64, size=2)
        noise = grain[down : down + size[1], across : across + size[0]]
        yield cv2.addWeighted(frame, light, noise, 1, 0, dtype=cv2.CV_8U), [(x, y, x + side, y + tall)]
