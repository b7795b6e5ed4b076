"""Clean edits to plant changes in: real editors' outputs, and photographs sent through a channel."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from pixelfence.verifier.imaging.masks import MaskConvention, convert_mask
from pixelfence.verifier.media import load_picture
from tests.support import DATA

from .channels import Channel, jpeg, lossy, to_bytes, unchanged, webp
from .plants import Plant
from .tiles import RoundTrip, photographs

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
FITTED_EDITS = ("comfy_flux_fill", "imagen3_fruit", "sd15_kitchen", "sd15_refonly")  # whose drift the network saw


@dataclass(frozen=True, eq=False)
class CleanEdit:
    name: str
    group: str
    source: np.ndarray
    edited: np.ndarray  # as the editor returned it
    mask: np.ndarray  # uint8, white where the edit was asked for
    delivery: Channel
    seed: int
    marks: Sequence[tuple[str, Plant]] = ()  # that went through the editor, and that `source` holds too

    def delivered(self, rgb: np.ndarray) -> np.ndarray:
        return self.delivery(rgb, np.random.default_rng(self.seed))


@cache
def real_edit(name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Source, candidate and mask at one size: one editor drops a row, and one mask was drawn on a preview."""
    source, candidate, drawn = (
        load_picture(next((DATA / "edits" / name).glob(f"{part}.*")), part) for part in ("source", "candidate", "mask")
    )
    mask = convert_mask(drawn, source.size, convention=EDITS[name], fit="scale")
    return source.rgb8()[: candidate.height], candidate.rgb8(), mask.levels[: candidate.height]


def real_scenes(rng: np.random.Generator) -> Iterator[CleanEdit]:
    for name in EDITS:
        group = f"real edits, {'fitted on' if name in FITTED_EDITS else 'kept apart'}"
        for delivery in (unchanged, lossy):
            yield CleanEdit(name, group, *real_edit(name), delivery, int(rng.integers(2**31)))


def autoencoder_scenes(trips: Sequence[RoundTrip], rng: np.random.Generator) -> Iterator[CleanEdit]:
    for trip in trips:
        edited, mask = repaint(trip.decoded, rng)
        if trip.marks:  # a corner, to leave the marks protected
            mask = np.zeros_like(mask)
            mask[:8, :8] = 255
            edited = trip.decoded ^ (mask[..., None] & 128)
        for group, delivery in (("autoencoder", unchanged), ("autoencoder + lossy", lossy)):
            yield CleanEdit(trip.name, group, trip.tile, edited, mask, delivery, int(rng.integers(2**31)), trip.marks)


def codec_scenes(split: str, rng: np.random.Generator) -> Iterator[CleanEdit]:
    for name, photo in photographs(split):
        for group, delivery in (("JPEG", jpeg), ("WebP", webp)):
            source = crop(np.asarray(photo), rng, (384, 640))
            if (chance := rng.random()) < 0.2:
                source = lettered(source, rng)
            elif chance < 0.3:
                source = to_bytes(source + rng.normal(0, rng.uniform(2, 6), (*source.shape[:2], 1)))  # grain
            yield CleanEdit(name, group, source, *repaint(source, rng), delivery, int(rng.integers(2**31)))


def crop(photo: np.ndarray, rng: np.random.Generator, sides: tuple[int, int]) -> np.ndarray:
    """At any scale from the photograph's own to the one that shows all of it."""
    size = np.minimum(rng.integers(*sides, 2), photo.shape[:2])
    scale = (photo.shape[:2] / size).min() ** rng.choice([0, rng.random(), 1])
    height, width = np.minimum(size * scale, photo.shape[:2]).astype(int)
    top, left = rng.integers(photo.shape[0] - height + 1), rng.integers(photo.shape[1] - width + 1)
    return cv2.resize(photo[top : top + height, left : left + width], size[::-1].tolist(), interpolation=cv2.INTER_AREA)


def lettered(photo: np.ndarray, rng: np.random.Generator) -> np.ndarray:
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


def ellipse(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    size, mask = np.array(shape[1::-1]), np.zeros(shape[:2], np.uint8)
    center, axes = (size * rng.uniform(0.2, 0.8, 2)).astype(int), (size * rng.uniform(0.06, 0.22, 2)).astype(int)
    return cv2.ellipse(mask, center.tolist(), axes.tolist(), 0, 0, 360, 255, -1)


def stroke(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """A line of 3 to 10 px with one bend, as is drawn over a wire."""
    corners = rng.uniform(0.1, 0.9, (3, 2)) * shape[1::-1]
    return cv2.polylines(
        np.zeros(shape[:2], np.uint8), [corners.astype(np.int32)], False, 255, int(rng.integers(2, 10))
    )


def repaint(source: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    mask = ellipse(source.shape, rng)
    return np.where(mask[..., None] > 0, source[::-1, ::-1] // 2 + (source < 128) * np.uint8(120), source), mask
