"""Real sources and edits, in two groups that share no picture. Thresholds are chosen on `tuning` alone."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import av
import cv2
import numpy as np
from PIL import Image

from pixelfence.verifier.imaging.alignment import Aligner
from pixelfence.verifier.imaging.filters import fitted_size, resized
from pixelfence.verifier.imaging.masks import convert_mask
from pixelfence.verifier.imaging.resampling import moved_back
from pixelfence.verifier.imaging.shapes import window
from pixelfence.verifier.media import load_picture
from tests.support import DATA

SPLITS = ("tuning", "scoring")
REMOVALS = ("lama_rocket", "lama_street", "imagen2_volleyball")
_REMOVED_BOXES = {  # how many of an instruction's boxes, from the first, hold something that was taken away
    **dict.fromkeys(("nano-robin", "qwen-robin", "uniworld-robin", "omnigen2-inkcat", "aurora-lemon"), 1),
    **{"superedit-collar": 2, "omnigen-mug": 2, "magicbrush-tins": 3},
}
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
_SCORING_SUBJECTS = (
    *("mug", "dalmatian", "mooncake", "lantern", "car", "book", "latte", "beaver", "fist", "whale"),
    *("title", "bananas", "beanbag", "lemon", "pendant", "tins", "glasswall", "bluejay", "monitor"),
)
# A clip, its split, the box that was refilled (or else its mask), and the second at which a frame is taken.
_CLIPS = (
    ("sttn_drift", "tuning", (130, 185, 705, 345), 0.5),
    ("lama_smoke", "tuning", (380, 292, 910, 420), 1),
    ("lama_boat", "scoring", None, 0),
)
_LONGEST = 768  # the instruction editors' pictures are reduced to this, for speed


class Edit(NamedTuple):
    name: str
    source: np.ndarray
    candidate: np.ndarray
    area: np.ndarray
    clean: bool = True  # model-labelled: nothing else plainly changed


@cache
def edit(folder: str) -> Edit:
    source, candidate, mask = (
        load_picture(next((DATA / "edits" / folder).glob(f"{role}.*"))) for role in ("source", "candidate", "mask")
    )
    area = convert_mask(mask, source.size, convention=_CONVENTIONS.get(folder, "white"), fit="scale").requested
    return Edit(folder, source.rgb8(), candidate.pixels if folder == "rembg_tiger" else candidate.rgb8(), area)


def masked_edits(split: str) -> Iterator[Edit]:
    return map(edit, _EDITS[split])


@cache
def instruction_edits(split: str) -> list[Edit]:
    """Laid over the source, as for pasting back. The area is the boxes that the instruction permits to change."""
    return [_instruction_edit(folder, row) for folder, row in _pairs(split)]


def _pairs(split: str) -> Iterator[tuple[Path, dict[str, str]]]:
    for name in ("instruction", "requests"):
        for row in csv.DictReader((DATA / name / "pairs.tsv").read_text("utf-8").splitlines(), delimiter="\t"):
            if (row["name"].partition("-")[2] in _SCORING_SUBJECTS) == (split == "scoring"):
                yield DATA / name / row["name"], row


def _instruction_edit(folder: Path, row: dict[str, str], boxes: int | None = None) -> Edit:
    source, candidate = (load_picture(next(folder.glob(f"{role}.*"))).rgb8() for role in ("source", "candidate"))
    area = np.zeros(source.shape[:2], bool)
    for box in row["box"].split(";")[:boxes]:
        left, top, right, bottom = map(int, box.split(","))
        area[top:bottom, left:right] = True
    size = fitted_size((0, 0, *area.shape[::-1]), _LONGEST)
    source, candidate, area = (resized(samples, size) for samples in (source, candidate, area))
    matrix = Aligner(source, candidate, ~area).align().matrix
    candidate = moved_back(load_picture(candidate), load_picture(source), matrix)[0].rgb8()
    return Edit(row["name"], source, candidate, area, row["collateral"] == "none")


def frame_edits(split: str) -> Iterator[Edit]:
    """One frame of each video from which something was removed."""
    for name, _, box, second in (clip for clip in _CLIPS if clip[1] == split):
        folder = DATA / "video-edits" / name
        source, candidate = (_frame(folder / f"{role}.mp4", second) for role in ("source", "candidate"))
        area = np.zeros(source.shape[:2], bool)
        if box:
            area[window(box)] = True
        else:
            area = convert_mask(load_picture(folder / "mask.png"), area.shape[::-1]).requested
        yield Edit(name, source, candidate, area)


def _frame(path: Path, second: float) -> np.ndarray:
    with av.open(path) as video:
        frame = next(frame for frame in video.decode(video=0) if frame.time >= second)
        return frame.to_ndarray(format="rgb24", src_colorspace="ITU709")


def removals(split: str) -> list[Edit]:
    asked = [(folder, row) for folder, row in _pairs(split) if row["name"] in _REMOVED_BOXES]
    return [
        *(edit for edit in masked_edits(split) if edit.name in REMOVALS),
        *frame_edits(split),
        *(_instruction_edit(folder, row, _REMOVED_BOXES[row["name"]]) for folder, row in asked),
    ]


def real_edits(split: str) -> list[Edit]:
    return [*masked_edits(split), *frame_edits(split), *instruction_edits(split)]


@cache
def photos(split: str) -> list[tuple[str, np.ndarray]]:
    return [(name, resized(load_picture(DATA / "photos" / name).rgb8(), (576, 576))) for name in _PHOTOS[split]]


def paste(source: np.ndarray, fill: Any, area: np.ndarray) -> np.ndarray:
    """`area` is booleans, or weights from 0 to 1."""
    weight = area[..., None].astype(np.float32)
    return np.rint(weight * np.float32(fill) + (1 - weight) * source).clip(0, 255).astype(np.uint8)


def blurred(rgb: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(rgb, (0, 0), sigma)


def exported(samples: np.ndarray, kind: str = "JPEG", quality: int = 85) -> np.ndarray:
    Image.fromarray(samples).save(buffer := io.BytesIO(), kind, quality=quality)
    return np.asarray(Image.open(buffer))


def small_pictures(split: str, side: int) -> Iterator[tuple[str, np.ndarray]]:
    """The photographs, and the sources of the edits with a mask."""
    for name, picture in (*photos(split), *(edit[:2] for edit in masked_edits(split))):
        yield name, resized(picture, fitted_size((0, 0, *picture.shape[1::-1]), side))
