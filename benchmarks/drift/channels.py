"""What happens to a picture on its way through an editor and a delivery pipeline, none of it a fault."""

from __future__ import annotations

import io
from collections.abc import Callable

import cv2
import numpy as np
from PIL import Image

Channel = Callable[[np.ndarray, np.random.Generator], np.ndarray]


def to_bytes(levels: np.ndarray) -> np.ndarray:
    return np.rint(levels).clip(0, 255).astype(np.uint8)


def encoded(rgb: np.ndarray, codec: str, quality: int, **options: int) -> np.ndarray:
    file = io.BytesIO()
    Image.fromarray(rgb).save(file, codec, quality=quality, **options)
    return np.asarray(Image.open(file).convert("RGB"))


def jpeg(rgb: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return encoded(rgb, "JPEG", int(rng.choice([60, 60, 70, 75, 85, 95])), subsampling=int(rng.choice([0, 1, 2, 2, 2])))


def webp(rgb: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return encoded(rgb, "WEBP", int(rng.choice([60, 60, 70, 75, 80, 90])))


def lossy(rgb: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return (jpeg if rng.random() < 0.5 else webp)(rgb, rng)


def tone(rgb: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A gamma, gains, saturation, and a cast that wanders over the frame."""
    levels = 255 * (rgb.astype(np.float32) / 255) ** float(rng.uniform(0.92, 1.08))
    gray = levels.mean(axis=2, keepdims=True)
    levels = (gray + (levels - gray) * rng.uniform(0.94, 1.06)) * rng.uniform(0.975, 1.025, 3) + rng.uniform(-2, 2, 3)
    side = int(rng.integers(2, 5))
    cast = rng.normal(0, rng.uniform(0, 2), (side, side, 3)).astype(np.float32)
    return to_bytes(levels + cv2.resize(cast, rgb.shape[1::-1], interpolation=cv2.INTER_CUBIC))


def unchanged(rgb: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return rgb


def resized(rgb: np.ndarray, factor: float) -> np.ndarray:
    """Reduced, and enlarged again."""
    small = Image.fromarray(rgb).resize([int(length / factor) for length in rgb.shape[1::-1]], Image.Resampling.LANCZOS)
    return np.asarray(small.resize(rgb.shape[1::-1]))
