"""What the network reads: for each cell, how much the two pictures differ and how much texture each has."""

from __future__ import annotations

import math
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import cv2
import numpy as np

from ...imaging.shapes import padded, window
from ...media.strips import thread_count
from ...outcomes import Box
from .rendering import Rendering
from .tone import ToneFit

CELL = 4  # pixels a side: a changed digit still spans several
_TILE = 384  # pixels a side, so that a tile's temporaries stay in the CPU's cache
_MARGIN = 12  # pixels that the filters reach beyond a tile; a whole number of cells
_CODES_AN_E = 40  # sizes are stored in a byte each, on a logarithmic scale that reaches 255 levels
_LEAST_COVER = 0.25  # a sliver of the zone is scaled up to a full cell by at most the inverse of this
_WASH_CELLS = 15  # two box means of this size are a blur of 24 px, which takes under a tenth off a 14 px change
_WASH_LEVELS = 16  # a stronger difference is cut to this first, so that a bold change does not bleed into its surround
_EDGE = cv2.BORDER_REPLICATE

# Each scale has three planes: the contrast of the source, of the candidate, and of their difference.
FINEST, FINE, MEDIUM, COARSE, CHROMA = range(0, 15, 3)
_MEASURED = 24  # planes that a tile gives; `_means` adds the others
BEYOND = 16  # see `_beyond_neighbors`
SIX_PIXELS, WASH, MEAN = 18, _MEASURED, _MEASURED + 2  # mean differences, in two planes each: luma and chroma
PLANES = _MEASURED + 8


class Cells(NamedTuple):
    planes: np.ndarray  # rows x columns x PLANES, as `encode` gives them
    cover: np.ndarray  # the share of each cell that is in the zone


def encode(levels: np.ndarray) -> np.ndarray:
    return cv2.convertScaleAbs(np.log(1 + 2 * levels), alpha=_CODES_AN_E)


def decode(codes: np.ndarray) -> np.ndarray:
    return np.expm1(codes / _CODES_AN_E) / 2


def read_cells(view: Rendering, tone: ToneFit, zone: np.ndarray) -> Cells:
    """Pixels outside the zone count as unchanged."""
    height, width = zone.shape
    shape = -(-height // CELL), -(-width // CELL)
    planes, signed = np.zeros((*shape, PLANES), np.uint8), np.zeros((4, *shape), np.float32)

    def fill(tile: Box) -> None:
        x, y, _, _ = near = padded(tile, _MARGIN, (width, height))
        before, after = view.read(window(near))
        sizes, means = _read_tile(tone.apply(before, x, y, (width, height)), after, zone[window(near)])
        part = _cells((tile[0] - x, tile[1] - y, tile[2] - x, tile[3] - y))
        planes[_cells(tile)][..., :_MEASURED], signed[:, *_cells(tile)] = sizes[part], means[:, *part]

    with ThreadPoolExecutor(thread_count()) as pool:
        list(pool.map(fill, tiles((0, 0, width, height), _TILE)))
    for index, size in enumerate(_means(signed[0], signed[1:]), _MEASURED):
        planes[..., index] = encode(size)
    return Cells(planes, signed[0].copy())


def tiles(box: Box, most: int) -> list[Box]:
    """Pieces of about equal size, at most `most` pixels a side, whose sides are whole cells but for the last."""

    def spans(start: int, stop: int) -> list[tuple[int, int]]:
        step = CELL * math.ceil((stop - start) / math.ceil((stop - start) / most) / CELL)
        return [(edge, min(edge + step, stop)) for edge in range(start, stop, step)]

    return [(left, top, right, bottom) for top, bottom in spans(*box[1::2]) for left, right in spans(*box[::2])]


def _cells(box: Box) -> tuple[slice, slice]:
    return window((box[0] // CELL, box[1] // CELL, -(-box[2] // CELL), -(-box[3] // CELL)))


def _read_tile(before: np.ndarray, after: np.ndarray, zone: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The coded planes; and each cell's cover and mean difference in luma, red and blue."""
    after = cv2.copyTo(after, zone.astype(np.uint8), before.copy())
    padding = (0, -zone.shape[0] % CELL, 0, -zone.shape[1] % CELL)
    before, after, inside = (cv2.copyMakeBorder(side, *padding, _EDGE) for side in (before, after, zone.astype("f4")))
    cover = _halve(_halve(inside))
    boost = 1 / np.maximum(cv2.dilate(cover, np.ones((3, 3), np.uint8)), _LEAST_COVER)

    def scale(old: np.ndarray, new: np.ndarray) -> list[np.ndarray]:
        return [_energy(old, cover), _energy(new, cover), _energy(new - old, cover) * boost]

    gray = [cv2.cvtColor(side, cv2.COLOR_RGB2GRAY) for side in (before, after)]
    full = [side.astype(np.float32) for side in gray]
    half = [_halve(_soften(side)) for side in full]
    cell = [_halve(_halve(side)) for side in full]
    old, new = (cv2.split(cv2.cvtColor(_halve(side.astype("f4")), cv2.COLOR_RGB2YCrCb))[1:] for side in (before, after))
    red, blue = (scale(_above(old[k], 5), _above(new[k], 5)) for k in range(2))
    moves = [_halve(full[1] - full[0]), new[0] - old[0], new[1] - old[1]]
    squares = [
        *scale(*(_above(side, 3) for side in full)),
        *scale(*(_above(side, 3) for side in half)),
        *scale(*(_above(_soften(side), 5) for side in half)),
        *(_soften(energy) for energy in scale(*(_above(side, 5) for side in cell))),
        *(first + second for first, second in zip(red, blue, strict=True)),
        _energy(full[1] - full[0], cover) * boost,
        _energy(_beyond_neighbors(*gray).astype(np.float32), cover) * boost,
        _energy(_beyond_neighbors(*half), cover) * boost,
        *(square * boost for square in _shifts([cv2.blur(move, (3, 3)) for move in moves])),  # over 6 px
        *(square * boost for square in _shifts([cv2.medianBlur(move, 5) for move in moves])),  # drift comes in specks
        _halve(old[0]) ** 2 + _halve(old[1]) ** 2,  # vivid colour rings and clips
    ]
    sizes = cv2.merge([*(encode(np.sqrt(square)) for square in squares), cv2.convertScaleAbs(cell[0])])
    return sizes, np.stack([cover, *map(_halve, moves)])


def _means(cover: np.ndarray, moves: np.ndarray) -> list[np.ndarray]:
    """The wash, a difference too smooth to have an edge; then what is left, in the mean over 4, 12 and 20 pixels."""

    def wash(plane: np.ndarray) -> np.ndarray:
        return cv2.blur(cv2.blur(plane, (_WASH_CELLS, _WASH_CELLS)), (_WASH_CELLS, _WASH_CELLS))

    spread = np.maximum(wash(cover), 1e-3)
    washes = [wash(plane.clip(-_WASH_LEVELS, _WASH_LEVELS)) / spread for plane in moves]
    moves -= np.multiply(washes, cover)
    sizes = [np.abs(washes[0]), cv2.magnitude(washes[1], washes[2])]
    for side in (1, 3, 5):
        share, luma, red, blue = (cv2.blur(plane, (side, side)) for plane in (cover, *moves))
        fullest = np.maximum(cv2.dilate(share, np.ones((5, 5), np.uint8)), _LEAST_COVER)
        sizes += [np.abs(luma) / fullest, cv2.magnitude(red, blue) / fullest]
    return sizes


def _shifts(moves: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's mean square, in luma and in chroma."""
    luma, red, blue = map(np.square, moves)
    return _halve(luma), _halve(red + blue)


def _beyond_neighbors(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """How far either lies outside the range of the other's neighbours, which an edge that only wobbled never does."""
    near = np.ones((3, 3), np.uint8)
    gaps = (
        cv2.max(cv2.subtract(one, cv2.dilate(other, near)), cv2.subtract(cv2.erode(other, near), one))
        for one, other in ((old, new), (new, old))
    )
    return np.maximum(np.maximum(*gaps), 0)


def _energy(plane: np.ndarray, cells: np.ndarray) -> np.ndarray:
    energy = np.square(plane)
    while len(energy) > len(cells):
        energy = _halve(energy)
    return energy


def _above(plane: np.ndarray, side: int) -> np.ndarray:
    """The detail that a blur of this size takes away."""
    return plane - cv2.GaussianBlur(plane, (side, side), 0, borderType=_EDGE)


def _soften(plane: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(plane, (3, 3), 0, borderType=_EDGE)


def _halve(plane: np.ndarray) -> np.ndarray:
    return cv2.resize(plane, (plane.shape[1] // 2, plane.shape[0] // 2), interpolation=cv2.INTER_AREA)
