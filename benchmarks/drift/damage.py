"""Damage too heavy or too widespread to be drift, which an estimate taken from the pair could mistake for it."""

from __future__ import annotations

from collections.abc import Callable

import cv2
import numpy as np

from .channels import encoded, to_bytes

Damage = Callable[[np.ndarray, np.random.Generator], np.ndarray]


def _half(rgb: np.ndarray, other: np.ndarray) -> np.ndarray:
    middle = rgb.shape[1] // 2
    return np.hstack([rgb[:, :middle], other[:, middle:]])


def _many(rgb: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A 16 px square in every 24 px cell, each 20 levels lighter or darker."""
    height, width = rgb.shape[:2]
    y, x = np.indices((height, width))
    signs = rng.choice([-20, 20], (height // 24 + 1, width // 24 + 1))[y // 24, x // 24]
    return to_bytes(rgb + (signs * ((y % 24 < 16) & (x % 24 < 16)))[..., None])


def _zoom(rgb: np.ndarray, factor: float) -> np.ndarray:
    height, width = rgb.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), 0, factor)
    return cv2.warpAffine(rgb, matrix, (width, height), flags=cv2.INTER_CUBIC)


def _shift(rgb: np.ndarray, pixels: int) -> np.ndarray:
    return np.pad(rgb, ((0, 0), (pixels, 0), (0, 0)), mode="edge")[:, :-pixels].copy()


def faded(rgb: np.ndarray, saturation: float) -> np.ndarray:
    gray = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)[..., None].astype(float)
    return to_bytes(gray + (rgb - gray) * saturation)


DAMAGES: dict[str, Damage] = {
    "another picture": lambda rgb, rng: rgb[::-1, ::-1].copy(),
    "half replaced": lambda rgb, rng: _half(rgb, rgb[::-1, ::-1]),
    "half 12 levels lighter": lambda rgb, rng: _half(rgb, to_bytes(rgb + 12.0)),
    "hundreds of squares": _many,
    "blur of 1.5 px": lambda rgb, rng: cv2.GaussianBlur(rgb, (0, 0), 1.5),
    "shift of 1 px": lambda rgb, rng: _shift(rgb, 1),
    "shift of 3 px": lambda rgb, rng: _shift(rgb, 3),
    "zoom of 2%": lambda rgb, rng: _zoom(rgb, 1.02),
    "noise of 15 levels": lambda rgb, rng: to_bytes(rgb + rng.normal(0, 15, rgb.shape)),
    "cast of 12 levels": lambda rgb, rng: to_bytes(rgb + 12.0 * np.eye(3)[rng.integers(3)]),
    "a fifth of the saturation lost": lambda rgb, rng: faded(rgb, 0.8),
    "JPEG quality 25": lambda rgb, rng: encoded(rgb, "JPEG", 25),
    "WebP quality 10": lambda rgb, rng: encoded(rgb, "WEBP", 10),
    "pixels doubled": lambda rgb, rng: cv2.resize(rgb, None, fx=0.5, fy=0.5).repeat(2, 0).repeat(2, 1),
    "half 8 levels redder": lambda rgb, rng: _half(rgb, to_bytes(rgb + np.array([8.0, 0, -4]))),
    "16 levels a channel": lambda rgb, rng: rgb // 16 * 16 + 8,
}
