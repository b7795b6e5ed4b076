"""Things to hide, made from the photographs of one set."""

from __future__ import annotations

from functools import partial

import cv2
import numpy as np

from ..coverage.inputs import PHOTOS
from ..coverage.scenes import photo


def content(split: str, size: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    wide = size[0] > 1.7 * size[1]
    odds = [0.36, 0.44, 0.05, 0.08, 0.07] if wide else [0.52, 0.06, 0.26, 0.08, 0.08]
    return (partial(piece_of_photo, split), _text, partial(_blobs, split), texture, drawing)[rng.choice(5, p=odds)](
        size, rng
    )


def piece_of_photo(split: str, size: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """Most have detail nearly all over, as faces do. Some are soft, as an enlarged or unfocused one is."""
    fussy = rng.uniform() < 0.85
    while True:
        image = photo(str(rng.choice(PHOTOS[split])), 640)
        scale = min(20 * 10 ** rng.uniform() / min(size), 0.9 * min(image.shape[:2]) / max(size))
        width, height = round(size[0] * scale), round(size[1] * scale)
        x, y = rng.integers(image.shape[1] - width), rng.integers(image.shape[0] - height)
        piece = image[y : y + height, x : x + width]
        small = cv2.resize(piece, (24, 24), interpolation=cv2.INTER_AREA)
        detail = cv2.absdiff(small, cv2.GaussianBlur(small, (0, 0), 3))
        if np.median(detail) >= 4 if fussy else detail.mean() >= 4:
            return cv2.resize(piece, size, interpolation=cv2.INTER_AREA if scale > 1 else cv2.INTER_CUBIC)


def _text(size: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    lines, paper = rng.choice([1, 1, 1, 2]), rng.integers(130, 256) - rng.integers(0, 40, 3)
    page = np.full((64 * lines, 64 * lines * size[0] // size[1], 3), paper, np.uint8)
    for line in range(lines):
        words = "".join(rng.choice(list("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghkmnpt0123456789  -@."), rng.integers(4, 20)))
        start, ink = (int(rng.integers(14)), 64 * line + int(rng.integers(42, 56))), rng.integers(0, 70, 3).tolist()
        cv2.putText(page, words, start, int(rng.integers(5)), rng.uniform(1, 2), ink, int(rng.integers(2, 5)))
    return cv2.resize(page if rng.uniform() < 0.75 else 255 - page, size, interpolation=cv2.INTER_AREA)


def _blobs(split: str, size: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """A shaded oval with a few marks on it, before a piece of a photo."""
    picture, tint = piece_of_photo(split, (64, 64), rng) * rng.uniform(0.2, 1), rng.uniform(0.6, 1, 3)
    centre, axes = rng.integers(24, 42, 2).tolist(), rng.integers(22, 38, 2).tolist()
    cv2.ellipse(picture, centre, axes, 0, 0, 360, (tint * rng.uniform(90, 240)).tolist(), -1)
    picture *= 1 + 0.15 * cv2.resize(rng.normal(size=(4, 4)), (64, 64), interpolation=cv2.INTER_CUBIC)[..., None]
    for _ in range(rng.integers(5, 14)):
        mark, axes = np.zeros((64, 64)), (int(rng.integers(2, 11)), int(rng.integers(1, 4)))
        cv2.ellipse(mark, rng.integers(8, 56, 2).tolist(), axes, rng.normal(0, 30), 0, 360, rng.uniform(-0.8, 0.3), -1)
        picture *= 1 + cv2.GaussianBlur(mark, (0, 0), rng.uniform(0.5, 2.5))[..., None]
    picture = cv2.GaussianBlur(picture + rng.normal(0, 5, (64, 64, 1)), (0, 0), rng.uniform(0.4, 1.3))
    method = cv2.INTER_AREA if size[0] < 64 else cv2.INTER_CUBIC
    return cv2.resize(np.clip(picture, 0, 255).astype(np.uint8), size, interpolation=method)


def texture(size: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """Noise at one scale or several, or a checkerboard: what test patterns are made of."""
    cells = rng.choice([1, 2, 3, 4, 8, 16], rng.integers(1, 4))
    luma = sum(cv2.resize(rng.normal(size=(size[1] // cell + 2, size[0] // cell + 2)), size) for cell in cells)
    if rng.uniform() < 0.2:
        luma = (np.indices(size[::-1]) // rng.integers(2, max(min(size) // 6, 3))).sum(axis=0) % 2 * 2.0 - 1
    return np.clip(rng.uniform(70, 180, 3) + rng.uniform(15, 60) * luma[..., None], 0, 255).astype(np.uint8)


def drawing(size: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """Flat shapes on a flat or graded ground, or that ground alone: what slides and cartoons are made of."""
    ground = rng.choice([0, 255], (1, 1, 1)).repeat(3, 2) if rng.uniform() < 0.3 else rng.uniform(0, 255, (2, 2, 3))
    picture = cv2.resize(ground[: rng.integers(1, 3), : rng.integers(1, 3)].astype(np.uint8), size)
    for _ in range(rng.integers(3, 12) * (rng.uniform() < 0.8)):
        start, end = (rng.uniform(0, 1, (2, 2)) * size).astype(int).tolist()
        color, line = rng.integers(0, 256, 3).tolist(), int(rng.choice([-1, -1, 1, 2]))
        if rng.integers(2):
            cv2.rectangle(picture, start, end, color, line)
        else:
            cv2.circle(picture, start, round(min(size) * rng.uniform(0.05, 0.4)), color, line)
    return picture
