"""What tone and optics leave unexplained, and how much texture there is to excuse it, for each cell of a grid."""

from __future__ import annotations

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import cv2
import numpy as np

from ...imaging.shapes import window
from ...media.strips import thread_count
from ...outcomes import Box
from .optics import NO_OPTICS, Optics
from .rendering import Rendering
from .tone import ToneFit

CELL = 4  # pixels a side: a changed digit still spans several
TEXTURE_STEP = 0.25  # levels; 8 bits then reach 64, about the contrast of black print on white
_TILE = 384  # pixels a side, so that a tile's temporaries stay in the CPU's cache
_MARGIN = 12  # pixels that the filters reach beyond a tile; a whole number of cells


@dataclass(frozen=True, eq=False)
class Cells:
    """Float32 means over each cell. Pixels outside the zone count as no residual."""

    cover: np.ndarray  # the share of the cell that is in the zone
    fine: np.ndarray  # squared luma residual
    medium: np.ndarray  # the same, after a blur of about 1.5 pixels
    luma: np.ndarray  # signed residuals
    red: np.ndarray
    blue: np.ndarray
    # Contrast round the cell: uint8, in steps of TEXTURE_STEP.
    fine_texture: np.ndarray
    medium_texture: np.ndarray
    chroma_texture: np.ndarray


def measure_cells(pair: Rendering, tone: ToneFit, optics: Optics, zone: np.ndarray, box: Box) -> Cells:
    """The cells of `box`, whose left and top are multiples of CELL."""
    height, width = zone.shape
    shape = -(-(box[3] - box[1]) // CELL), -(-(box[2] - box[0]) // CELL)
    planes = [*np.zeros((6, *shape), np.float32), *np.zeros((3, *shape), np.uint8)]

    def fill(tile: Box) -> None:
        left, top, right, bottom = tile
        x, y = max(left - _MARGIN, 0), max(top - _MARGIN, 0)
        near = window((x, y, min(right + _MARGIN, width), min(bottom + _MARGIN, height)))
        if not zone[near].any():
            return
        before, after = pair.read(near)
        parts = _measure_tile(tone.apply(before, x, y, (width, height)), after, zone[near], optics)
        into = _cells((left - box[0], top - box[1], right - box[0], bottom - box[1]))
        for plane, part in zip(planes, parts, strict=True):
            plane[into] = part[_cells((left - x, top - y, right - x, bottom - y))]

    with ThreadPoolExecutor(thread_count()) as pool:
        list(pool.map(fill, tiles(box, _TILE)))
    return Cells(*planes)


def tiles(box: Box, most: int) -> list[Box]:
    """Pieces of about equal size, at most `most` pixels a side, that start on cell corners."""

    def spans(start: int, stop: int) -> list[tuple[int, int]]:
        step = CELL * math.ceil((stop - start) / math.ceil((stop - start) / most) / CELL)
        return [(edge, min(edge + step, stop)) for edge in range(start, stop, step)]

    return [(left, top, right, bottom) for top, bottom in spans(*box[1::2]) for left, right in spans(*box[::2])]


def _cells(box: Box) -> tuple[slice, slice]:
    return window((box[0] // CELL, box[1] // CELL, -(-box[2] // CELL), -(-box[3] // CELL)))


def _measure_tile(before: np.ndarray, after: np.ndarray, zone: np.ndarray, optics: Optics) -> list[np.ndarray]:
    padding = (0, -zone.shape[0] % CELL, 0, -zone.shape[1] % CELL)
    inside = zone.astype(np.float32)
    if any(padding):
        before, after = (cv2.copyMakeBorder(side, *padding, cv2.BORDER_REPLICATE) for side in (before, after))
        inside = cv2.copyMakeBorder(inside, *padding, cv2.BORDER_CONSTANT)
    expected, found = (cv2.cvtColor(side, cv2.COLOR_RGB2GRAY).astype(np.float32) for side in (before, after))
    fine, medium, luma = _luma_residuals(found - expected, inside)
    if optics is not NO_OPTICS:
        # A codec softens grain and keeps edges, so each cell takes the better of filtered and unfiltered.
        filtered = cv2.filter2D(expected, -1, optics.kernel, borderType=cv2.BORDER_REPLICATE)
        other_fine, other_medium, other_luma = _luma_residuals(np.subtract(found, filtered, out=filtered), inside)
        better = other_medium < medium
        fine = np.minimum(fine, other_fine)
        medium, luma = np.where(better, other_medium, medium), np.where(better, other_luma, luma)
    if not zone.all():  # chroma is read at half size, where what lies outside the zone would mix in
        after = cv2.copyTo(after, inside.astype(np.uint8), before.copy())
    chroma = [_chroma(side) for side in (before, after)]
    red, blue = (_halve(new - old) for old, new in zip(*chroma, strict=True))
    return [_halve(_halve(inside)), fine, medium, luma, red, blue, *_textures(expected, found, chroma[0])]


def _luma_residuals(residual: np.ndarray, inside: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    residual *= inside
    half = _halve(residual)
    return _halve(_halve(np.square(residual, out=residual))), _halve(np.square(soften(half))), _halve(half)


def _chroma(rgb: np.ndarray) -> list[np.ndarray]:
    _, red, blue = cv2.split(cv2.cvtColor(_halve(rgb), cv2.COLOR_RGB2YCrCb))
    return [red.astype(np.float32), blue.astype(np.float32)]


def _textures(expected: np.ndarray, found: np.ndarray, chroma: list[np.ndarray]) -> list[np.ndarray]:
    """Luma takes the lesser of the two pictures' textures: drift keeps texture where it is, while erasing or adding
    something does not. Chroma takes the source's, since codecs do erase coloured detail."""

    edge = cv2.BORDER_REPLICATE

    def energy(plane: np.ndarray, smooth: np.ndarray) -> np.ndarray:
        smooth -= plane
        return _halve(np.square(smooth, out=smooth))

    def contrast(half: np.ndarray) -> np.ndarray:
        return energy(half, cv2.blur(half, (5, 5)))

    fine = np.minimum(*(soften(_halve(energy(luma, soften(luma, edge))), edge) for luma in (expected, found)))
    medium = np.minimum(*(soften(widen(contrast(_halve(luma)), edge), edge) for luma in (expected, found)))
    color = soften(contrast(chroma[0]) + contrast(chroma[1]), edge)
    # Vivid edges ring past the gamut, and clipping turns that into luma.
    ringing = widen(color, edge)
    medium += 0.3 * ringing
    fine += 0.08 * ringing
    # A soft edge has no fine texture of its own, yet it rings and wobbles: a third of its contrast counts.
    return [
        cv2.convertScaleAbs(np.sqrt(energy), alpha=1 / TEXTURE_STEP) for energy in (fine + medium / 9, medium, color)
    ]


def widen(plane: np.ndarray, border: int = cv2.BORDER_CONSTANT) -> np.ndarray:
    """The plain mean of each value and its neighbours. Unlike a running sum, it cannot round below zero."""
    third = np.full(3, 1 / 3)
    return cv2.sepFilter2D(plane, -1, third, third, borderType=border)


def soften(plane: np.ndarray, border: int = cv2.BORDER_CONSTANT) -> np.ndarray:
    """The 1-2-1 mean of each value and its neighbours."""
    return cv2.GaussianBlur(plane, (3, 3), 0, borderType=border)


def _halve(plane: np.ndarray) -> np.ndarray:
    return cv2.resize(plane, (plane.shape[1] // 2, plane.shape[0] // 2), interpolation=cv2.INTER_AREA)
