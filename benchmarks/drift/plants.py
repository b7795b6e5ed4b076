"""Small changes that nobody asked for."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from pixelfence.verifier.imaging.shapes import bounding_box, window
from pixelfence.verifier.outcomes import Box

from .channels import to_bytes

KINDS = ("erased", "mirrored", "swapped", "recoloured")
LEAST_CONTRAST = 12  # levels: the mean over the square of each pixel's largest channel difference


@dataclass(frozen=True, eq=False)
class Plant:
    box: Box
    pixels: np.ndarray
    original: np.ndarray  # what it takes the place of
    misprint: Callable[[np.random.Generator], np.ndarray] | None = None  # draws another original, for a price

    def into(self, rgb: np.ndarray) -> np.ndarray:
        return _pasted(rgb, self.box, self.pixels)

    def under(self, rgb: np.ndarray) -> np.ndarray:
        return _pasted(rgb, self.box, self.original)

    @property
    def changed(self) -> Box:
        left, top, right, bottom = bounding_box((self.pixels != self.original).any(axis=2)) or (0, 0, 0, 0)
        return self.box[0] + left, self.box[1] + top, self.box[0] + right, self.box[1] + bottom


def square(rgb: np.ndarray, free: np.ndarray, kind: str, side: int, rng: np.random.Generator) -> Plant | None:
    """A change at a random place in `free`; None when 200 places all gave too little contrast."""
    for _ in range(200):
        box = _place(free, side, side, rng)
        if box is None:
            return None
        pixels = altered_square(rgb, box, kind, rng)
        if cv2.absdiff(pixels, rgb[window(box)]).max(axis=2).mean() >= LEAST_CONTRAST:
            return Plant(box, pixels, rgb[window(box)])
    return None


def digit(rgb: np.ndarray, free: np.ndarray, size: int, rng: np.random.Generator) -> Plant | None:
    """A price printed on the photograph in a font of `size` pixels, with one digit changed."""
    box = _place(free, 3 * size, size + 4, rng)
    if box is None:
        return None
    digits = rng.integers(10, size=4)
    altered = digits.copy()
    altered[rng.integers(4)] += rng.integers(1, 10)
    ground = rgb[window(box)]
    ink = (20, 20, 20) if ground.mean() > 128 else (240, 240, 240)

    def printed(price: np.ndarray) -> np.ndarray:
        label = Image.fromarray(ground)
        ImageDraw.Draw(label).text((2, 0), "{}{}.{}{}".format(*price % 10), ink, ImageFont.load_default(size))
        return np.asarray(label)

    def misprint(rng: np.random.Generator) -> np.ndarray:
        return printed(altered + np.eye(4, dtype=int)[rng.integers(4)] * rng.integers(1, 10))

    return Plant(box, printed(altered), printed(digits), misprint)


def _pasted(rgb: np.ndarray, box: Box, pixels: np.ndarray) -> np.ndarray:
    copy = rgb.copy()
    copy[window(box)] = pixels
    return copy


def _place(free: np.ndarray, width: int, height: int, rng: np.random.Generator) -> Box | None:
    x, y, across, down = cv2.boundingRect(free.view(np.uint8))
    for _ in range(500 if across >= width and down >= height else 0):
        left, top = x + int(rng.integers(across - width + 1)), y + int(rng.integers(down - height + 1))
        box = left, top, left + width, top + height
        if free[window(box)].all():
            return box
    return None


def altered_square(rgb: np.ndarray, box: Box, kind: str, rng: np.random.Generator) -> np.ndarray:
    pixels = rgb[window(box)]
    side = len(pixels)
    if kind == "mirrored":
        return np.ascontiguousarray(pixels[:, ::-1])
    if kind == "swapped":
        top, left = rng.integers(rgb.shape[0] - side), rng.integers(rgb.shape[1] - side)
        return rgb[top : top + side, left : left + side].copy()
    if kind == "erased":
        if rng.random() < 0.5:
            return to_bytes(np.broadcast_to(pixels.mean(axis=(0, 1)), pixels.shape))
        return cv2.GaussianBlur(pixels, (0, 0), side / 4)
    if rng.random() < 0.5:
        return np.ascontiguousarray(pixels[..., [[2, 1, 0], [1, 2, 0], [1, 0, 2]][rng.integers(3)]])
    direction = rng.normal(size=3)
    return to_bytes(pixels + direction / np.abs(direction).max() * rng.uniform(12, 40))
