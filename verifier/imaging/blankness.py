"""Measure whether a fill came back as one flat colour, a checkerboard or noise, unlike what lies round it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, NamedTuple

import cv2
import numpy as np

from ..outcomes import Box
from .filters import blur, distance_to, fitted_size, fraction, luma, resized
from .shapes import bounding_box, padded, resized_box, window

BLANK_SHARE = 0.4
"""Above this share, a fill is blank. The real edits of the tuning set reach 0.2."""

CLEAR = (255, 0, 255)
"""The backdrop to render a fill over, so that a transparent one carries on no real surface."""

_SIDE = 320  # lengths below are pixels at this size, or less
_AROUND = 12
_MOST_PARTS = 8  # the largest; each costs a few milliseconds
_FEWEST_PIXELS = 64
_TRACE = 0.02  # of what changed; any photograph has that much that looks blank
_CHANGED = 8  # levels
_ONE_COLOR = 2  # levels by which a flat fill varies after a lossy export
_SAME_COLOR = 6  # levels between a surface and a fill that carries it on; a quarter as much makes the surface rough
_MOTTLED, _WHOLLY = 12, 0.85  # an empty latent decodes to one colour within these levels, over this share of a part
_CARRIED_ON = 1 / 3  # of what borders a flat fill: the rest may be things that stand before that surface
_CHECKERED = 0.4  # of the local variance; the two waves hold 0.66 of a sharp checkerboard's, and more of a soft one's
_FEWEST_SQUARES, _GRAY = 6, 16  # across a part; and levels between the channels of what stands for transparency
_CELL, _NOISE_CELLS = 5, 5  # noise is measured over a square of this many cells, each of this many pixels a side
_STRONG = 8  # levels: a camera's grain is weaker
_UNRELATED = 0.2  # correlation of neighbours: 0 in white noise, and over 0.3 in gravel or leaves
_SPREAD = 0.3  # the determinant of the channels' covariance: near 1 where each is random, near 0 in a photograph
_GARISH, _GARISH_SPREAD = 30, 0.02  # a latent that was never denoised decodes to blobs of every colour, this strong


BlankKind = Literal["one flat colour", "a checkerboard", "noise"]


class Blankness(NamedTuple):
    share: float = 0.0
    """Of the worst part of the area."""
    kind: BlankKind = "one flat colour"
    box: Box | None = None


def blankness(candidate: np.ndarray, source: np.ndarray, area: np.ndarray) -> Blankness:
    """For two uint8 RGB arrays and a boolean one, all of one size. Each part of the area is measured by itself."""
    step = max(area.shape) // 1024 + 1
    if (near := bounding_box(small := area[::step, ::step])) is None:
        return Blankness()
    _, _, stats, _ = cv2.connectedComponentsWithStats(np.ascontiguousarray(small[window(near)]).view(np.uint8))
    stats[:, :2] += near[:2]
    largest = sorted(stats[1:].tolist(), key=lambda part: -part[4])[:_MOST_PARTS]
    boxes = [(x * step, y * step, (x + width) * step, (y + height) * step) for x, y, width, height, _ in largest]
    found = (_in_box(candidate, source, area, box) for box in boxes)
    return max(found, key=lambda part: part.share, default=Blankness())


def is_cut_out(source: np.ndarray, cleared: np.ndarray) -> bool:
    """Whether what became transparent is a background: it takes most of the frame's rim, and ends on an outline.

    A rectangle is no such outline, since padding ends on one too.
    """
    size = fitted_size((0, 0, *cleared.shape[::-1]), _SIDE)
    rgb, gone = resized(source, size), resized(cleared, size)
    box, rim = bounding_box(~gone), np.concatenate([gone[0], gone[-1], gone[:, 0], gone[:, -1]])
    if box is None or rim.mean() < 0.5 or gone[window(box)].mean() < 0.01:
        return False
    depth = distance_to(gone) - distance_to(~gone)
    far, near, within, deep = (blur(rgb, 3, np.abs(depth - middle) < 1.5) for middle in (-6, -2, 2, 6))
    beside = np.minimum(_distance(far, near), _distance(within, deep))
    return fraction(_distance(near, within) > 3 * beside + _SAME_COLOR, np.abs(depth) < 1.5) > _CARRIED_ON


def _in_box(candidate: np.ndarray, source: np.ndarray, area: np.ndarray, box: Box) -> Blankness:
    factor = max(box[2] - box[0], box[3] - box[1]) // _SIDE + 1  # whole, or neighbours in noise would become related
    box = padded(box, _AROUND * factor, (area.shape[1], area.shape[0]))
    # Skipping pixels keeps noise strong, and averaging the rest keeps gravel from looking like it.
    step, cell = (factor + 1) // 2, min(factor, 2)
    crops = [samples[window(box)][::step, ::step] for samples in (candidate, source, area)]
    size = width, height = crops[0].shape[1] // cell, crops[0].shape[0] // cell
    if not width * height:
        return Blankness()
    after, before, inside = (resized(crop[: height * cell, : width * cell].copy(), size) for crop in crops)
    changed = inside & (_distance(after, before) > _CHANGED)
    if np.count_nonzero(changed) < _FEWEST_PIXELS:
        return Blankness()

    def foreign(find: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
        """Unless the source had the same there, or the surroundings have."""
        if np.count_nonzero(pixels := find(after, inside)) < _TRACE * np.count_nonzero(changed):
            return np.zeros_like(pixels)
        return pixels & ~find(before, inside) & (fraction(find(after, ~inside), ~inside) < _CARRIED_ON)

    def of_change(pixels: np.ndarray) -> float:
        """A box is drawn generously, so what stayed as it was hides nothing."""
        return np.count_nonzero(pixels) / max(np.count_nonzero(changed | pixels), np.count_nonzero(inside) / 4)

    flat, noise, squares = _flat(after, before, inside, changed), foreign(noisy), foreign(_checkered)
    kinds: list[tuple[float, np.ndarray, BlankKind]] = [
        (of_change(flat), flat, "one flat colour"),
        (fraction(noise, inside), noise, "noise"),
        (of_change(squares), squares, "a checkerboard"),
    ]
    share, blank, kind = max(kinds, key=lambda found: found[0])
    if (found := bounding_box(blank)) is None:
        return Blankness()
    left, top, right, bottom = resized_box(found, size, (box[2] - box[0], box[3] - box[1]))
    return Blankness(round(float(share), 4), kind, (box[0] + left, box[1] + top, box[0] + right, box[1] + bottom))


def _flat(after: np.ndarray, before: np.ndarray, inside: np.ndarray, changed: np.ndarray) -> np.ndarray:
    """The pixels of the commonest new colour, unless they carry on a surface that has it."""
    pixels = after[changed]
    pixels = pixels[:: len(pixels) // 200 + 1].astype(np.int16)
    near = np.maximum.reduce([np.abs(channel[:, None] - channel) for channel in pixels.T]) <= _ONE_COLOR
    color = np.full_like(after, np.median(pixels[near[near.sum(axis=1).argmax()]], axis=0))
    distance = _distance(after, color)
    flat = inside & (blur(distance > _ONE_COLOR, 1.5, inside) < 0.1)
    same = _SAME_COLOR
    if fraction(distance <= _MOTTLED, inside) > _WHOLLY > fraction(flat, inside):
        flat, same = inside & (distance <= _MOTTLED), 2 * _MOTTLED
    near, far = (cv2.dilate(flat.view(np.uint8), np.ones((side, side), np.uint8)).view(bool) for side in (9, 17))
    beside = far & ~near
    if fraction(inside, beside) > _WHOLLY and _was_a_shape(before, flat, beside):
        return np.zeros_like(flat)
    surfaces = [(before, flat), (after, beside)]
    if fraction(~inside, beside) > 0.1:
        surfaces.append((after, beside & ~inside))

    def alike(rgb: np.ndarray, part: np.ndarray) -> float:
        smooth = blur(rgb, 1.5, part)
        rough = blur(_distance(smooth, rgb.astype(np.float32)), 1.5, part)
        return fraction((_distance(smooth, color.astype(np.float32)) <= same) & (rough <= same / 4), part)

    return flat & (fraction(flat, changed) > _TRACE and all(alike(*surface) < _CARRIED_ON for surface in surfaces))


def _was_a_shape(before: np.ndarray, flat: np.ndarray, beside: np.ndarray) -> bool:
    """The source had one colour within the same outline, so it was recoloured. Padding runs off the frame."""
    if not flat.any() or flat[[0, -1]].any() or flat[:, [0, -1]].any():
        return False
    own = _distance(before, np.full_like(before, np.median(before[flat], axis=0))) <= _SAME_COLOR
    return fraction(own, flat) > _WHOLLY and fraction(own, beside) < _CARRIED_ON


def _checkered(rgb: np.ndarray, area: np.ndarray) -> np.ndarray:
    """The gray squares that stand for transparency, which editors paint when asked for it: two diagonal waves."""
    red, green, blue = cv2.split(rgb)
    gray = area & (cv2.max(cv2.max(red, green), blue) - cv2.min(cv2.min(red, green), blue) <= _GRAY)
    if fraction(gray, area) < 0.1:
        return np.zeros_like(area)
    levels, side = luma(rgb), cv2.getOptimalDFTSize(max(area.shape))
    levels = (levels - np.median(levels[gray])) * gray
    spectrum = np.abs(np.fft.rfft2(levels, (side, side)))
    # Squares that were painted are a little out of true, so each wave is looked for near its diagonal.
    near, steps = cv2.blur(spectrum, (3, 3)), np.arange(side // 2 + 1)
    cycles = int((np.minimum(near[steps, steps], near[-steps, steps]) * steps).argmax())
    if cycles < _FEWEST_SQUARES / 2:
        return np.zeros_like(area)
    span = (max(round(side / cycles), 8),) * 2
    cover = cv2.blur(gray.astype(np.float32), span) + 1e-6

    def local(values: np.ndarray) -> np.ndarray:
        return cv2.blur(values.astype(np.float32), span) / cover

    levels = (levels - local(levels)) * gray
    y, x = np.indices(area.shape, np.float32) * np.float32(2 * np.pi * cycles / side)
    waves = [local(levels * np.cos(phase)) ** 2 + local(levels * np.sin(phase)) ** 2 for phase in (x + y, x - y)]
    power = local(levels**2)
    return gray & (power > _ONE_COLOR**2) & (4 * np.minimum(*waves) > _CHECKERED * power)


def noisy(rgb: np.ndarray, area: np.ndarray) -> np.ndarray:
    """The pixels of `area` that are strong noise: neighbours are unrelated, or the three channels are."""

    weight = _in_cells(area.astype(np.float32))
    reach = np.maximum(blur(weight, 0.6), 1e-6)

    def detail(plane: np.ndarray) -> np.ndarray:
        plane = plane.astype(np.float32)
        return (plane - cv2.resize(blur(_in_cells(plane * area), 0.6) / reach, area.shape[::-1])) * area

    def local(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return cv2.blur(_in_cells(first * second), (_NOISE_CELLS, _NOISE_CELLS))

    r, g, b = map(detail, cv2.split(rgb))
    gray = (r + g + b) / 3
    # Along the direction in which neighbours are most alike, since a fine stripe is no noise.
    alike = np.max([local(gray, np.roll(gray, step, (0, 1))) for step in ((0, 1), (1, 0), (1, 1), (1, -1))], axis=0)
    rr, gg, bb, rg, rb, gb = local(r, r), local(g, g), local(b, b), local(r, g), local(r, b), local(g, b)
    power, volume = (rr + gg + bb) / 3, rr * gg * bb + 2 * rg * rb * gb - rr * gb**2 - gg * rb**2 - bb * rg**2
    spread = np.where(power > _GARISH**2, _GARISH_SPREAD, _SPREAD)
    found = (power > _STRONG**2) & ((alike < _UNRELATED * local(gray, gray)) | (volume > spread * power**3))
    return area & resized(found, area.shape[::-1])


def _in_cells(plane: np.ndarray) -> np.ndarray:
    whole = cv2.copyMakeBorder(plane, 0, -plane.shape[0] % _CELL, 0, -plane.shape[1] % _CELL, cv2.BORDER_REFLECT)
    return resized(whole, (whole.shape[1] // _CELL, whole.shape[0] // _CELL))


def _distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.maximum.reduce(cv2.split(cv2.absdiff(first, second)))
