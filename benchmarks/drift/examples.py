"""What the network is fitted on: real drift, varied, with changes planted in either picture."""

from __future__ import annotations

import csv
import string
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from pixelfence.verifier.edit.drift.rendering import views
from pixelfence.verifier.edit.drift.residual import CELL, read_cells
from pixelfence.verifier.edit.drift.tone import fit_tone
from pixelfence.verifier.edit.drift.typical import USUAL_DRIFT, typical_drift, with_drift
from pixelfence.verifier.imaging.shapes import fill_shapes, grow, window
from pixelfence.verifier.media import load_picture
from pixelfence.verifier.outcomes import Code
from tests.support import DATA

from .channels import lossy, resized, to_bytes, tone
from .plants import KINDS, altered_square, digit
from .scenes import FITTED_EDITS, crop, ellipse, lettered, real_edit
from .tiles import RoundTrip, photographs

SIDE = 224  # pixels
MOST_CHANGES = 10
_INSTRUCTED = ("dreamomni-car", "imagen-latte", "step1x-poster", "superedit-sunglasses", "uniworld-mooncake")
_LEAST_CONTRAST = 11  # levels: a little under the benchmark's


class Example(NamedTuple):
    inputs: np.ndarray  # cells x cells x planes, uint8
    change: np.ndarray  # the number of the change that touches each cell, or 0
    contrast: np.ndarray  # of that change in the cell, in levels
    clean: np.ndarray  # the cells in the zone that no change is near


def examples(trips: Sequence[RoundTrip], count: int, rng: np.random.Generator) -> Iterator[Example]:
    photos = [np.asarray(photo) for _, photo in photographs("fitting")]
    real = [*map(_edit, FITTED_EDITS), *_instructed()]
    for _ in range(count):
        draw = rng.random()
        if draw < 0.62:
            sides = _varied(trips[rng.integers(len(trips))], rng)
        elif draw < 0.78:
            source, candidate, zone = real[rng.integers(len(real))]
            sides = source, source, candidate, zone, ~zone
        else:
            sides = _undrifted(photos[rng.integers(len(photos))], rng)
        yield _example(_pieces(sides, rng), rng)


def _edit(name: str) -> tuple[np.ndarray, ...]:
    source, candidate, mask = real_edit(name)
    return source, candidate, ~grow(mask >= 128, 40)


def _instructed() -> Iterator[tuple[np.ndarray, ...]]:
    """Outputs that were only resized, at the coarser of their two sizes."""
    with (DATA / "instruction/pairs.tsv").open() as file:
        boxes = {row["name"]: row["box"] for row in csv.DictReader(file, delimiter="\t")}
    for name in _INSTRUCTED:
        files = (next((DATA / "instruction" / name).glob(f"{part}.*")) for part in ("source", "candidate"))
        sides = [Image.open(file).convert("RGB") for file in files]
        corners = [tuple(map(int, box.split(","))) for box in boxes[name].split(";")]
        allowed = Image.fromarray(fill_shapes(corners, [], sides[0].size, name=name, code=Code.USAGE))
        size = min(side.size for side in sides)
        resized = (np.asarray(side.resize(size, Image.Resampling.LANCZOS)) for side in sides)
        yield *resized, ~grow(np.array(allowed.resize(size)), 16)


def _varied(trip: RoundTrip, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """The source with some marks undone, the true source, the candidate, the zone, and where it is no longer clean."""
    source, doubtful = trip.tile.copy(), np.zeros(trip.tile.shape[:2], np.uint8)
    for _, mark in trip.marks:
        if mark.misprint and rng.random() < 0.6:
            source[window(mark.box)] = mark.misprint(rng)
        if mark.misprint and len(mark.pixels) < 24:  # the autoencoder itself turns such small digits into others
            doubtful[window(mark.box)] = 255
    sides = [source, trip.tile, trip.decoded]
    if rng.random() < 0.3:  # a better or a worse autoencoder
        sides[2] = cv2.addWeighted(sides[2], (share := rng.uniform(0.4, 1.2)), trip.tile, 1 - share, 0)
    if rng.random() < 0.5:
        gain, order = rng.uniform(0.55, 1.3), rng.permutation(3)
        offset = (1 - gain) * rng.uniform(0, 255)
        sides = [cv2.addWeighted(side, gain, side, 0, offset)[..., order] for side in sides]
    if rng.random() < 0.12:  # an editor that worked at a smaller size
        zoom = rng.uniform(1, 1.5)
        sides = [cv2.resize(side, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC) for side in sides]
    if rng.random() < 0.15:
        sides[2] = _warped(sides[2], rng.uniform(0.1, 0.5), rng)
    return *sides, np.ones(sides[0].shape[:2], bool), cv2.resize(doubtful, sides[0].shape[1::-1]) > 0


def _undrifted(photo: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """For drift that is a codec's, a tone curve's or a resizer's alone."""
    true = crop(photo, rng, (SIDE + 8, SIDE + 64))
    if rng.random() < 0.4:
        true = lettered(true, rng)
    if rng.random() < 0.2:
        true = to_bytes(true + rng.normal(0, rng.uniform(2, 6), (*true.shape[:2], 1)))
    source, zone = true, np.ones(true.shape[:2], bool)
    if price := digit(true, zone, int(rng.integers(10, 28)), rng):
        source, true = price.under(true), price.into(true)
    if rng.random() < 0.2:
        return source, true, resized(true, rng.uniform(1.1, 2)), zone, ~zone
    return source, true, true, zone, ~zone


def _pieces(sides: Sequence[np.ndarray], rng: np.random.Generator) -> list[np.ndarray]:
    while True:
        # Often at a side of the frame, where an autoencoder is at its worst.
        top, left = (int(np.clip(rng.uniform(-0.3, 1.3), 0, 1) * (length - SIDE)) for length in sides[0].shape[:2])
        if sides[3][top : top + SIDE, left : left + SIDE].mean() > 0.3:
            turns = rng.integers(4)
            return [np.rot90(side[top : top + SIDE, left : left + SIDE], turns).copy() for side in sides]


def _example(pieces: Sequence[np.ndarray], rng: np.random.Generator) -> Example:
    source, true, candidate, zone, doubtful = pieces
    contrast = cv2.absdiff(source, true).max(axis=2)
    count, change = cv2.connectedComponents(cv2.dilate((contrast > 0).view(np.uint8), np.ones((5, 5), np.uint8)))
    change, undrifted = np.where(change <= MOST_CHANGES, change, 0), np.array_equal(true, candidate)
    if rng.random() < 0.3 and zone.all():
        zone &= (ellipse(zone.shape, rng) > 0) == (rng.random() < 0.3)
    for number in range(count, min(count + rng.choice([0, 5, 7, 8]), MOST_CHANGES + 1)):
        side = source if rng.random() < 0.5 else candidate
        for _ in range(12):
            near, pixels, shape = _change(side, rng)
            moved = cv2.absdiff(pixels, side[near]).max(axis=2)
            most = np.inf if rng.random() < 0.25 else 40  # levels; bolder changes teach little
            if zone[near].mean() > 0.7 and not change[near].any() and _LEAST_CONTRAST <= moved[shape].mean() < most:
                side[near], contrast[near], change[near] = pixels, moved, number * shape
                break
    if rng.random() < 0.25:
        candidate = tone(candidate, rng)
    if rng.random() < (0.85 if undrifted else 0.35):
        candidate = lossy(candidate, rng)

    (view,) = views(load_picture(source, "source"), load_picture(candidate, "candidate"))
    cells = read_cells(view, fit_tone(view.patches(zone)), zone)
    drift = typical_drift(cells)
    if rng.random() < 0.08:  # as in a requested area
        drift = np.maximum(drift, USUAL_DRIFT)
    contrast, change = ((plane * zone).reshape(SIDE // CELL, CELL, -1, CELL) for plane in (contrast, change))
    contrast = contrast.mean(axis=(1, 3)).astype(np.uint8)
    clean = (cells.cover > 0) & ~grow(contrast > 0, 2) & ~(doubtful & zone)[::CELL, ::CELL]
    return Example(with_drift(cells.planes, drift), change.max(axis=(1, 3)).astype(np.uint8), contrast, clean)


def _change(rgb: np.ndarray, rng: np.random.Generator) -> tuple[tuple[slice, slice], np.ndarray, np.ndarray]:
    """Where, the new pixels, and which of them it is about: a square, or a blob with a soft edge."""
    side = int(rng.choice([6] * 5 + [8, 11] + [14] * 7 + [17, 17, 20, 20, 28, 28, 44, 80, 150]))
    left, top = rng.integers(SIDE - side + 1, size=2).tolist()
    box = left, top, left + side, top + side
    old, kind = rgb[window(box)], rng.choice([*KINDS, *KINDS[:2], *KINDS[:2], "lit", "moved", "written"])
    if kind == "written":
        page, ink = Image.fromarray(old), tuple(rng.integers(256, size=3).tolist())
        word = "".join(rng.choice(list(string.ascii_letters), 4))
        ImageDraw.Draw(page).text((0, -side // 5), word, ink, ImageFont.load_default(min(side + 3, 30)))
        return window(box), np.asarray(page), np.ones((side, side), bool)
    if kind == "lit":
        new = to_bytes(old + rng.choice([-1, 1]) * 11 * 10 ** rng.random() ** 2)
    elif kind == "moved":
        new = np.roll(rgb, rng.choice([-1, 1]) * rng.integers(3, 10), rng.integers(2))[window(box)]
    else:
        new = altered_square(rgb, box, kind, rng)
    weight = np.ones((side, side))
    if side > 8 and rng.random() < 0.5:
        radius = np.hypot(*(np.indices((side, side)) - (side - 1) / 2))
        weight = ((side / 2 + 1 - radius) / rng.uniform(1, side / 5)).clip(0, 1)
    return window(box), to_bytes(old + weight[..., None] * (new.astype(float) - old)), weight > 0.5


def _warped(rgb: np.ndarray, pixels: float, rng: np.random.Generator) -> np.ndarray:
    """Edges moved a little, as instruction editors leave them."""
    field = cv2.resize(rng.normal(0, pixels, (8, 8, 2)), rgb.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    y, x = np.indices(rgb.shape[:2])
    places = (field + np.dstack([x, y])).astype(np.float32)
    return cv2.remap(rgb, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
