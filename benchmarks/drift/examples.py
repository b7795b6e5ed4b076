"""What the network is fitted on: real drift, varied, with changes planted in either picture."""

from __future__ import annotations

import string
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from pixelfence.verifier.change.frame import fit_frame
from pixelfence.verifier.change.network import network_inputs
from pixelfence.verifier.change.noise import fit_noise
from pixelfence.verifier.change.pasted import Pasted, as_sharp
from pixelfence.verifier.change.planes import Cells
from pixelfence.verifier.change.rendering import views
from pixelfence.verifier.change.weights import weights
from pixelfence.verifier.imaging.shapes import grow, window
from pixelfence.verifier.media import load_picture

from .channels import encoded, lossy, resized, to_bytes, tone
from .plants import KINDS, altered_square, digit
from .scenes import crop, ellipse, lettered, stroke
from .tiles import RoundTrip

SIDE = 224  # pixels
MOST_CHANGES = 10
_LEAST_CONTRAST = 11  # levels: a little under the benchmark's

RealPair = tuple[np.ndarray, np.ndarray, np.ndarray]  # a source, an editor's output, and where it kept the source


class Example(NamedTuple):
    """The cells that the network is asked about."""

    inputs: np.ndarray
    change: np.ndarray  # the number of the change that touches each, or 0
    plain: np.ndarray  # whether that change is plain to see there
    clean: np.ndarray  # whether no change is near


def examples(
    trips: Sequence[RoundTrip],
    photos: Sequence[np.ndarray],
    real: Sequence[RealPair],
    count: int,
    rng: np.random.Generator,
) -> Iterator[Example]:
    for _ in range(count):
        draw = rng.random()
        if draw < 0.48:
            sides = _varied(trips[rng.integers(len(trips))], rng)
        elif draw < 0.7:
            source, candidate, zone = real[rng.integers(len(real))]
            sides = source, source, candidate, zone, ~zone
        else:
            sides = _undrifted(photos[rng.integers(len(photos))], rng)
        yield _example(_pieces(sides, rng), rng)


def framed_cells(source: np.ndarray, candidate: np.ndarray, zone: np.ndarray) -> Cells:
    (view,) = views(load_picture(source, "source"), load_picture(candidate, "candidate"))
    return fit_frame(view, zone).cells(zone)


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
        zoom = rng.uniform(1, 1.7)
        sides = [cv2.resize(side, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC) for side in sides]
    if rng.random() < 0.2:
        sides[2] = _warped(sides[2], rng.uniform(0.1, 0.6), rng)
    return *sides, np.ones(sides[0].shape[:2], bool), cv2.resize(doubtful, sides[0].shape[1::-1]) > 0


def _undrifted(photo: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """For drift that is a codec's, a tone curve's or a resizer's alone."""
    true = crop(photo, rng, (SIDE + 8, SIDE + 64))
    if rng.random() < 0.5:
        true = lettered(true, rng)
    if rng.random() < 0.2:
        true = to_bytes(true + rng.normal(0, rng.uniform(2, 6), (*true.shape[:2], 1)))
    source, zone = true, np.ones(true.shape[:2], bool)
    free = zone.copy()
    for number in range(rng.choice([0, 5, 5])):  # two of the prices are kept
        if price := digit(true, free, 10 + int(18 * rng.random() ** 2), rng):
            was, now = price.original if number == 4 else price.pixels, price.pixels
            if number in (2, 3):
                was, now = rng.permutation([now, _bridged(now, rng)])
            source, true = replace(price, pixels=was).into(source), replace(price, pixels=now).into(true)
            free[window(price.box)] = False
    candidate = resized(true, rng.uniform(1.05, 2)) if rng.random() < 0.25 else true
    if rng.random() < 0.3:
        candidate = to_bytes(candidate + rng.normal(0, rng.uniform(0.5, 3), candidate.shape))
    return source, true, candidate, zone, ~zone


def _bridged(price: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """With one short stroke more, which is all that parts a 6 from an 8."""
    away = np.abs(price - np.median(price, axis=(0, 1))).max(axis=2)
    ink = np.argwhere(away >= 0.6 * away.max())[:, ::-1]
    color = price.reshape(-1, 3)[away.argmax()].tolist()
    for _ in range(30):
        start = ink[rng.integers(len(ink))]
        end = start + rng.integers(-4, 5, 2)
        drawn = cv2.line(price.copy(), start.tolist(), end.tolist(), color, 1, cv2.LINE_AA)
        if np.count_nonzero(cv2.absdiff(drawn, price).max(axis=2) > 80) >= 2:
            return drawn
    return price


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
    change, undrifted = np.where(change <= MOST_CHANGES, change, 0), cv2.absdiff(true, candidate).mean() < 1
    if (pasted := rng.random() < 0.3) and zone.all():
        traced = rng.random() < 0.4
        zone = (stroke if traced else ellipse)(zone.shape, rng) > 0
        if traced and rng.random() < 0.6:  # over a wire, which is still there
            wire = cv2.erode(zone.view(np.uint8), np.ones((rng.integers(2, 6),) * 2)) > 0
            source[wire] = candidate[wire] = rng.integers(256) * rng.uniform(0.8, 1, 3)
    elif rng.random() < 0.3 and zone.all():
        zone = ellipse(zone.shape, rng) == 0
    if pasted and rng.random() < 0.5:  # as an editor that works at a smaller size, or saves badly, leaves it
        worked = resized(candidate, 2 ** rng.uniform(0.3, 3)) if rng.random() < 0.7 else encoded(candidate, "JPEG", 35)
        candidate, doubtful = worked.copy(), doubtful | (contrast > 0)
        change[:] = 0
    for number in range(count, min(count + rng.choice([0, 2] if pasted else [0, 5, 7, 8]), MOST_CHANGES + 1)):
        side = source if rng.random() < 0.5 else candidate
        for _ in range(12):
            near, pixels, shape = _change(side, zone, rng)
            moved, shape = cv2.absdiff(pixels, side[near]).max(axis=2), shape & zone[near]
            most = np.inf if rng.random() < 0.25 else 40  # levels; bolder changes teach little
            if shape.sum() >= 20 and not change[near].any() and _LEAST_CONTRAST <= moved[shape].mean() < most:
                side[near], contrast[near], change[near] = pixels, moved, number * shape
                break
    if not pasted and rng.random() < 0.25:
        candidate = tone(candidate, rng)
    if rng.random() < (0.85 if undrifted else 0.35):
        candidate = lossy(candidate, rng)

    if pasted:
        cells = as_sharp(Pasted(source, np.where(zone[..., None], candidate, source), zone)).without_cast().cells()
        noise = np.maximum(fit_noise(cells), weights()["usual"])
    else:
        cells = framed_cells(source, candidate, zone)
        noise = fit_noise(cells)
    across = len(cells.cover)
    cell = SIDE // across
    contrast, change, doubtful = (
        (plane * zone).reshape(across, cell, -1, cell) for plane in (contrast, change, doubtful)
    )
    contrast = contrast.mean(axis=(1, 3))
    clean = ~grow(contrast > 0, 2) & ~doubtful.any(axis=(1, 3))
    at, inputs = network_inputs(cells, noise)
    return Example(inputs, change.max(axis=(1, 3)).take(at), contrast.take(at) >= 14, clean.take(at))


def _change(
    rgb: np.ndarray, zone: np.ndarray, rng: np.random.Generator
) -> tuple[tuple[slice, slice], np.ndarray, np.ndarray]:
    """Where, the new pixels, and which of them it is about: a square, or a blob with a soft edge."""
    side = int(rng.choice([6] * 5 + [8, 11] + [14] * 7 + [17, 17, 20, 20, 28, 28, 44, 80, 150]))
    top, left = (np.array(divmod(rng.choice(np.flatnonzero(zone)), SIDE)) - side // 2).clip(0, SIDE - side).tolist()
    box = left, top, left + side, top + side
    old, kind = rgb[window(box)], rng.choice([*KINDS, *KINDS[:2], *KINDS[:2], "lit", "lit", "moved", "written", "line"])
    if kind == "written":
        page, ink = Image.fromarray(old), tuple(rng.integers(256, size=3).tolist())
        word = "".join(rng.choice(list(string.ascii_letters), 4))
        ImageDraw.Draw(page).text((0, -side // 5), word, ink, ImageFont.load_default(min(side + 3, 30)))
        return window(box), np.asarray(page), np.ones((side, side), bool)
    if kind == "line":  # a wire, a scratch or a border
        ends, ink = rng.integers(side, size=2).tolist(), rng.integers(256, size=3).tolist()
        new = cv2.line(old.copy(), (0, ends[0]), (side, ends[1]), ink, int(rng.integers(1, 5)), cv2.LINE_AA)
        return window(box), new, (new != old).any(axis=2)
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
