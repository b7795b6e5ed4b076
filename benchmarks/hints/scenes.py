"""Seeded crops of real photographs, each with a mask and an edit inside it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from PIL import Image

from pixelfence.verifier.edit.contract import Contract
from tests.support import DATA

PLAIN = Contract(channel_tolerance=0, max_protected_fraction=0, min_requested_fraction=0.5)
# Thresholds are chosen on the first list alone.
PICTURES = {
    "tuning": (
        "photos/city.png",
        "photos/dog.png",
        "photos/night.png",
        "photos/canyon.jpg",
        "photos/jellyfish.jpg",
        "photos/earth_night.jpg",
        "exif/Landscape_1.jpg",
        "edits/brushnet_cake/source.jpg",
        "edits/nova_canvas_tshirt/source.png",
        "edits/imagen2_volleyball/source.png",
    ),
    "scoring": (
        "photos/guitar.png",
        "photos/mies.png",
        "photos/colorado_sign.jpg",
        "photos/dish.jpg",
        "colour/adobe_rgb.jpg",
        "colour/display_p3.jpg",
        "colour/gray_cicp.png",
        "anonymized/city.jpg",
        "edits/rembg_tiger/source.jpg",
        "edits/imagen3_fruit/source.png",
        "edits/dalle2_overalls_1/source.png",
        "edits/sd15_kitchen/source.png",
    ),
}


@dataclass(frozen=True)
class Scene:
    source: np.ndarray
    mask: np.ndarray
    painted: np.ndarray  # the edit, carried out over the whole frame
    candidate: np.ndarray
    source_profile: bytes | None = None


@cache
def photograph(name: str) -> np.ndarray:
    return np.asarray(Image.open(DATA / name).convert("RGB"))


def random_scene(name: str, rng: np.random.Generator) -> Scene:
    """256 to 900 px a side: half of the scenes keep the file's own pixels, and the others are reduced."""
    whole = photograph(name)
    limit = np.array(whole.shape[:2])
    size = np.minimum(rng.integers(256, 900, 2), limit)
    size = np.minimum(size, 2 * size.min())
    cut = size if rng.random() < 0.5 else (size * rng.uniform(1, (limit / size).min())).astype(int)
    top, left = rng.integers(0, limit - cut + 1) // 16 * 16
    crop = Image.fromarray(whole[top : top + cut[0], left : left + cut[1]])
    return edited(np.asarray(crop.resize(size[::-1].tolist(), Image.Resampling.LANCZOS)), rng)


def edited(source: np.ndarray, rng: np.random.Generator) -> Scene:
    size = np.array(source.shape[1::-1])
    center, radii = size * rng.uniform(0.25, 0.75, 2), size * rng.uniform(0.07, 0.24, 2)
    shape = rng.choice(["box", "ellipse", "blob"])
    turns = np.linspace(0, 2 * np.pi, 9 if shape == "blob" else 200, endpoint=False)
    outline = np.column_stack([np.cos(turns), np.sin(turns)])
    if shape == "box":
        outline = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    elif shape == "blob":
        outline *= rng.uniform(0.6, 1.2, (len(turns), 1))
    mask = cv2.fillPoly(np.zeros(source.shape[:2], np.uint8), [(center + outline * radii).astype(np.int32)], 1) > 0
    painted = repainted(source, rng)
    return Scene(source, mask, painted, np.where(mask[..., None], painted, source))


def repainted(source: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Other content, or the same content in another colour."""
    away = np.where(source.mean(axis=(0, 1)) < 128, 1, -1) * rng.uniform(25, 90, 3)
    height, width = source.shape[:2]
    content = source if rng.random() < 0.4 else cv2.resize(source[: height // 3, : width // 3], (width, height))[::-1]
    return quantized(content + away.astype(np.float32))


def quantized(values: np.ndarray) -> np.ndarray:
    return np.clip(np.rint(values), 0, 255).astype(np.uint8)
