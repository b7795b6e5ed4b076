"""Clean edits to plant changes in: real editors' outputs, and photographs sent through a channel."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from pixelfence.verifier.imaging.masks import MaskConvention, convert_mask
from pixelfence.verifier.media import load_picture
from tests.support import DATA

from .channels import CHANNELS, Channel, lossy, to_bytes, unchanged

PICTURES = {
    "tuning": [
        "photos/canyon.jpg",
        "photos/dish.jpg",
        "photos/colorado_sign.jpg",
        "photos/city.png",
        "photos/guitar.png",
        "exif/Landscape_1.jpg",
        "colour/cmyk_no_profile.jpg",
        "edits/lama_street/source.png",
        "edits/dalle2_overalls_1/source.png",
        "edits/imagen2_volleyball/source.png",
        "edits/imagen3_fruit/source.png",
        "edits/comfy_flux_fill/source.png",
    ],
    "scoring": [
        "photos/earth_night.jpg",
        "photos/jellyfish.jpg",
        "photos/mies.png",
        "photos/night.png",
        "photos/dog.png",
        "anonymized/city.jpg",
        "colour/adobe_rgb.jpg",
        "colour/display_p3.jpg",
        "colour/gray_cicp.png",
        "edits/brushnet_cake/source.jpg",
        "edits/imaginairy_bench/source.png",
        "edits/nova_canvas_tshirt/source.png",
        "edits/rembg_tiger/source.jpg",
    ],
}
EDITS: dict[str, MaskConvention] = {
    "brushnet_cake": "black",
    "comfy_flux_fill": "transparent",
    "dalle2_overalls_1": "transparent",
    "imagen2_volleyball": "white",
    "imagen3_fruit": "white",
    "imaginairy_bench": "white",
    "lama_rocket": "white",
    "lama_street": "white",
    "nova_canvas_tshirt": "black",
    "rembg_tiger": "transparent",
    "sd15_kitchen": "white",
    "sd15_refonly": "white",
}


@dataclass(frozen=True, eq=False)
class Scene:
    name: str
    group: str
    source: np.ndarray
    edited: np.ndarray  # before `editor` and `delivery`
    mask: np.ndarray  # uint8, white where the edit was asked for
    editor: Channel
    delivery: Channel
    seed: int

    def drifted(self, rgb: np.ndarray) -> np.ndarray:
        return self.editor(rgb, np.random.default_rng([self.seed, 0]))

    def delivered(self, rgb: np.ndarray) -> np.ndarray:
        return self.delivery(rgb, np.random.default_rng([self.seed, 1]))


@cache
def real_edit(name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Source, candidate and mask at one size: one editor drops a row, and one mask was drawn on a preview."""
    source, candidate, drawn = (
        load_picture(next((DATA / "edits" / name).glob(f"{part}.*")), part) for part in ("source", "candidate", "mask")
    )
    mask = convert_mask(drawn, source.size, convention=EDITS[name], fit="scale")
    return source.rgb8()[: candidate.height], candidate.rgb8(), mask.levels[: candidate.height]


def real_scenes(rng: np.random.Generator, deliveries: int) -> Iterator[Scene]:
    for name in EDITS:
        yield Scene(name, "real edits", *real_edit(name), unchanged, unchanged, 0)
        for _ in range(deliveries):
            yield Scene(name, "real edits + lossy", *real_edit(name), unchanged, lossy, int(rng.integers(2**31)))


def photo_scenes(split: str, rng: np.random.Generator, crops: int) -> Iterator[Scene]:
    for path in PICTURES[split]:
        photo = load_picture(DATA / path, path).rgb8()
        for _ in range(crops):
            for group, channel in CHANNELS.items():
                source = _crop(photo, rng)
                if (chance := rng.random()) < 0.2:
                    source = _lettered(source, rng)
                elif chance < 0.3:
                    source = to_bytes(source + rng.normal(0, rng.uniform(2, 6), (*source.shape[:2], 1)))  # grain
                yield Scene(path, group, source, *repaint(source, rng), *channel, int(rng.integers(2**31)))


def _crop(photo: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """From 384 to 768 pixels a side, at any scale from the photograph's own to the one that shows all of it."""
    size = np.minimum(rng.integers(384, 769, 2), photo.shape[:2])
    scale = (photo.shape[:2] / size).min() ** rng.choice([0, rng.random(), 1])
    height, width = np.minimum(size * scale, photo.shape[:2]).astype(int)
    top, left = rng.integers(photo.shape[0] - height + 1), rng.integers(photo.shape[1] - width + 1)
    return cv2.resize(photo[top : top + height, left : left + width], size[::-1].tolist(), interpolation=cv2.INTER_AREA)


def _lettered(photo: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """As in an advertisement: flat panels and print in pure colours, which codecs treat worst."""
    inks = [(255, 255, 255), (0, 0, 0), (230, 0, 20), (0, 60, 220), (255, 220, 0), (0, 170, 60)]
    page = Image.fromarray(photo)
    draw = ImageDraw.Draw(page)
    for _ in range(rng.integers(1, 8)):
        x, y, size = rng.integers(page.width - 60), rng.integers(page.height - 30), int(rng.integers(10, 48))
        ink, paper = (inks[index] for index in rng.permutation(len(inks))[:2])
        if rng.random() < 0.6:
            draw.rectangle((x - 8, y - 8, x + 6 * size, y + 2 * size), paper)
        draw.text((x, y), f"Sale {rng.integers(1000)}.99", ink, ImageFont.load_default(size))
    return np.asarray(page)


def repaint(source: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    size = np.array(source.shape[1::-1])
    mask = np.zeros(source.shape[:2], np.uint8)
    center, axes = (size * rng.uniform(0.2, 0.8, 2)).astype(int), (size * rng.uniform(0.06, 0.22, 2)).astype(int)
    cv2.ellipse(mask, center.tolist(), axes.tolist(), 0, 0, 360, 255, -1)
    return np.where(mask[..., None] > 0, source[::-1, ::-1] // 2 + (source < 128) * np.uint8(120), source), mask
