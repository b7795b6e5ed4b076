"""Real sources and edits, in two groups that share no picture. Thresholds are chosen on `tuning` alone."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL import Image

from pixelfence.verifier.imaging.filters import fitted_size, resized
from pixelfence.verifier.imaging.masks import convert_mask
from pixelfence.verifier.media import load_picture
from tests.support import DATA

SPLITS = ("tuning", "scoring")
REMOVALS = ("lama_rocket", "lama_street", "imagen2_volleyball")
_EDITS = {
    "tuning": (
        "lama_rocket",
        "imagen2_volleyball",
        "sd15_kitchen",
        "sd15_refonly",
        "dalle2_overalls_1",
        "imagen3_fruit",
    ),
    "scoring": ("lama_street", "imaginairy_bench", "brushnet_cake", "nova_canvas_tshirt"),
}
_CONVENTIONS: dict[str, Any] = {
    "brushnet_cake": "black",
    "nova_canvas_tshirt": "black",
    "dalle2_overalls_1": "transparent",
    "rembg_tiger": "transparent",
}
_PHOTOS = {
    "tuning": ("mies.png", "night.png", "dog.png", "canyon.jpg", "jellyfish.jpg"),
    "scoring": ("guitar.png", "city.png", "dish.jpg", "colorado_sign.jpg", "earth_night.jpg"),
}
_SCORING_SUBJECTS = ("mug", "dalmatian", "mooncake", "lantern", "car", "book", "latte", "beaver", "fist", "whale")
_LONGEST = 768  # the instruction editors' pictures are reduced to this, for speed


class Edit(NamedTuple):
    name: str
    source: np.ndarray
    candidate: np.ndarray
    area: np.ndarray
    clean: bool = True  # model-labelled: it stayed in place, and nothing else plainly changed


def edit(folder: str) -> Edit:
    source, candidate, mask = (
        load_picture(next((DATA / "edits" / folder).glob(f"{role}.*"))) for role in ("source", "candidate", "mask")
    )
    area = convert_mask(mask, source.size, convention=_CONVENTIONS.get(folder, "white"), fit="scale").requested
    return Edit(folder, source.rgb8(), candidate.pixels if folder == "rembg_tiger" else candidate.rgb8(), area)


def masked_edits(split: str) -> Iterator[Edit]:
    return map(edit, _EDITS[split])


def instruction_edits(split: str) -> Iterator[Edit]:
    """Brought to one size. The area is the union of the boxes that the instruction permits to change."""
    with (DATA / "instruction" / "pairs.tsv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    for row in rows:
        if (row["name"].partition("-")[2] in _SCORING_SUBJECTS) != (split == "scoring"):
            continue
        folder = DATA / "instruction" / row["name"]
        source, candidate = (load_picture(next(folder.glob(f"{role}.*"))).rgb8() for role in ("source", "candidate"))
        area = np.zeros(source.shape[:2], bool)
        for box in row["box"].split(";"):
            left, top, right, bottom = map(int, box.split(","))
            area[top:bottom, left:right] = True
        size = fitted_size((0, 0, *area.shape[::-1]), _LONGEST)
        clean = row["geometry"] in {"same", "resized"} and row["collateral"] == "none"
        yield Edit(row["name"], resized(source, size), resized(candidate, size), resized(area, size), clean)


def photos(split: str) -> Iterator[tuple[str, np.ndarray]]:
    for name in _PHOTOS[split]:
        yield name, resized(load_picture(DATA / "photos" / name).rgb8(), (576, 576))


def paste(source: np.ndarray, fill: Any, area: np.ndarray) -> np.ndarray:
    """`area` is booleans, or weights from 0 to 1."""
    weight = area[..., None].astype(np.float32)
    return np.rint(weight * np.float32(fill) + (1 - weight) * source).clip(0, 255).astype(np.uint8)


def blurred(rgb: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(rgb, (0, 0), sigma)


def exported(samples: np.ndarray, kind: str = "JPEG", quality: int = 85) -> np.ndarray:
    Image.fromarray(samples).save(buffer := io.BytesIO(), kind, quality=quality)
    return np.asarray(Image.open(buffer))
