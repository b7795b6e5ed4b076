"""What is measured in each cell: how much the two pictures differ, and how much texture each has, at several scales."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from ..imaging.shapes import padded, window
from ..media.strips import map_parts
from ..outcomes import Box

CELL = 4  # pixels a side: a changed digit still spans several
_TILE = 512  # pixels a side, so that a tile's temporaries stay in the CPU's cache
_MARGIN = 3 * CELL  # pixels that the filters reach beyond a tile
_CODES_AN_E = 40  # sizes are stored in a byte each, on a logarithmic scale that reaches 255 levels
_LEAST_COVER = 0.25  # a sliver of the zone is scaled up to a full cell by at most the inverse of this
_WASH_CELLS = 21  # a mean this wide takes under a tenth off a change of 14 px
_WASH_LEVELS = 16  # a stronger difference is cut to this first, so that a bold change does not bleed into its surround
_EDGE = cv2.BORDER_REPLICATE
_NEIGHBORS = np.ones((3, 3), np.uint8)

# A band has three planes: the texture of the source, that of the candidate, and their difference.
FINE, MEDIUM, COARSE, CHROMA = BANDS = (0, 3, 6, 9)
FINEST = 12  # the difference pixel by pixel
PLATEAU = -1  # the levels by which all of the 20 px round a cell moved

Reader = Callable[[Box], tuple[np.ndarray, np.ndarray]]
"""Gives a box of the source, as the frame's fit expects it, and of the candidate, in 8-bit RGB."""


class Cells(NamedTuple):
    planes: np.ndarray  # planes x rows x columns, as `encode` gives them
    cover: np.ndarray  # the share of each cell that is in the zone
    moves: np.ndarray  # rows x columns x 3: the mean difference in luma, red and blue


def encode(levels: np.ndarray) -> np.ndarray:
    return cv2.convertScaleAbs(cv2.log(1 + 2 * levels), alpha=_CODES_AN_E)


def decode(codes: np.ndarray) -> np.ndarray:
    return cv2.LUT(codes, LEVELS)


LEVELS = np.expm1(np.arange(256, dtype=np.float32) / _CODES_AN_E) / 2


def read_cells(read: Reader, zone: np.ndarray, kernel: np.ndarray | None = None) -> Cells:
    """Pixels outside the zone count as unchanged, so that an edit does not bleed into the cells beside it.

    `kernel` is the frame's sharpness, which is applied to the source's luma.
    """
    size = zone.shape[1], zone.shape[0]

    def measure(tile: Box) -> tuple[np.ndarray, np.ndarray]:
        x, y, _, _ = near = padded(tile, _MARGIN, size)
        part = cells_of((tile[0] - x, tile[1] - y, tile[2] - x, tile[3] - y))
        sizes, moves = _read_tile(*read(near), zone[window(near)], kernel)
        return sizes[:, *part], moves[part]

    pieces = tiles((0, 0, *size), _TILE)
    measured = map_parts(measure, pieces)
    shape = -(-size[1] // CELL), -(-size[0] // CELL)
    count = len(measured[0][0])
    planes, signed = np.empty((count + 7, *shape), np.uint8), np.empty((*shape, 4), np.float32)
    for tile, (sizes, moves) in zip(pieces, measured, strict=True):
        planes[:count, *cells_of(tile)], signed[cells_of(tile)] = sizes, moves
    cover, *moves = cv2.split(signed)
    planes[count:] = [encode(plane) for plane in _means(cover, moves)]
    return Cells(planes, cover, signed[..., 1:])


def tiles(box: Box, most: int) -> list[Box]:
    """Pieces of about equal size, at most `most` pixels a side, whose sides are whole cells but for the last."""

    def spans(start: int, stop: int) -> list[tuple[int, int]]:
        step = CELL * math.ceil((stop - start) / math.ceil((stop - start) / most) / CELL)
        return [(edge, min(edge + step, stop)) for edge in range(start, stop, step)]

    return [(left, top, right, bottom) for top, bottom in spans(*box[1::2]) for left, right in spans(*box[::2])]


def cells_of(box: Box) -> tuple[slice, slice]:
    """The index of the cells that a box of pixels touches."""
    return window((box[0] // CELL, box[1] // CELL, -(-box[2] // CELL), -(-box[3] // CELL)))


def in_pixels(cells: np.ndarray, box: Box) -> np.ndarray:
    """For each pixel of a box, the value of its cell."""
    return cells.take(np.arange(box[1], box[3]) // CELL, axis=0).take(np.arange(box[0], box[2]) // CELL, axis=1)


def touched(zone: np.ndarray) -> np.ndarray:
    """The cells that hold a marked pixel."""
    return cv2.dilate(zone.view(np.uint8), np.ones((CELL, CELL), np.uint8), anchor=(0, 0))[::CELL, ::CELL] > 0


def _read_tile(
    before: np.ndarray, after: np.ndarray, zone: np.ndarray, kernel: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """The coded planes; and each cell's cover and mean difference in luma, red and blue."""
    padding = (0, -zone.shape[0] % CELL, 0, -zone.shape[1] % CELL)
    before, after = (cv2.copyMakeBorder(side, *padding, _EDGE) for side in (before, after))
    inside = cv2.copyMakeBorder(zone.view(np.uint8), *padding, cv2.BORDER_CONSTANT)
    was, now = (cv2.cvtColor(side, cv2.COLOR_RGB2GRAY) for side in (before, after))
    if kernel is not None:
        was = cv2.filter2D(was, -1, kernel, borderType=_EDGE)
    cover, boost = np.ones((len(was) // CELL, was.shape[1] // CELL), np.float32), 1
    if not inside.all():
        after, now = cv2.copyTo(after, inside, before.copy()), cv2.copyTo(now, inside, was.copy())
        cover = _halve(_halve(inside.astype(np.float32)))
        boost = 1 / np.maximum(cv2.dilate(cover, _NEIGHBORS), _LEAST_COVER)

    def mean(plane: np.ndarray) -> np.ndarray:
        """Of each cell. Bytes are halved as they are, which is quicker than converting them."""
        plane = _halve(plane).astype(np.float32) if plane.dtype == np.uint8 else np.abs(plane)
        return _halve(plane) if len(plane) > len(cover) else plane

    soft = _soften(was), _soften(now)
    half = [_halve(side).astype(np.float32) for side in soft]
    softer = [_soften(side) for side in half]
    cell = [_halve(side) for side in softer]
    colors = [_halve(side) for side in (before, after)]
    red, blue = (
        [color.astype(np.float32) for color in sides]
        for sides in zip(*(cv2.split(cv2.cvtColor(side, cv2.COLOR_RGB2YCrCb))[1:] for side in colors), strict=True)
    )
    moves = [_halve(now).astype(np.float32) - _halve(was), red[1] - red[0], blue[1] - blue[0]]
    chroma = [[_halve(side) for side in channel] for channel in (red, blue)]
    textures = {
        FINE: [mean(side - blurred) for side, blurred in zip(half, softer, strict=True)],
        MEDIUM: [mean(_detail(side)) for side in softer],
        COARSE: [_soften(mean(_detail(side))) for side in cell],
        CHROMA: [_soften(cv2.magnitude(_detail(r), _detail(b))) for r, b in zip(*chroma, strict=True)],
    }
    differences = {
        FINE: mean(cv2.absdiff(*soft)),
        MEDIUM: mean(_detail(softer[1] - softer[0])),
        COARSE: _soften(mean(_detail(cell[1] - cell[0]))),
        CHROMA: mean(cv2.magnitude(_soften(moves[1]), _soften(moves[2]))),
    }
    steady = [_steady(move, _NEIGHBORS) for move in moves]  # over 6 px: noise comes in smaller specks
    others = [
        mean(cv2.absdiff(was, now)),
        mean(_beyond_neighbors(was, now)),
        mean(_beyond_neighbors(*half)),
        mean(softer[1] - softer[0]),
        mean(cv2.dilate(steady[0], _NEIGHBORS)),
        mean(cv2.dilate(cv2.magnitude(*steady[1:]), _NEIGHBORS)),
    ]
    sizes = [
        *(plane for band in BANDS for plane in (*textures[band], differences[band] * boost)),
        *(plane * boost for plane in others),
        *(mean(cv2.absdiff(side, blurred)) for side, blurred in zip((was, now), soft, strict=True)),
        cv2.magnitude(chroma[0][0] - 128, chroma[1][0] - 128),  # vivid colour rings and clips
    ]
    coded = np.stack([*map(encode, sizes), cv2.convertScaleAbs(cell[0])])
    return coded, cv2.merge([cover, *map(_halve, moves)])


def _means(cover: np.ndarray, moves: list[np.ndarray]) -> list[np.ndarray]:
    """The wash, which is too smooth to have an edge; what is left over 4 and 12 px; and the plateau."""
    wide = _WASH_CELLS, _WASH_CELLS
    spread = np.maximum(cv2.blur(cover, wide), 1e-3)
    washes = [cv2.blur(plane.clip(-_WASH_LEVELS, _WASH_LEVELS), wide) / spread for plane in moves]
    sizes = [np.abs(washes[0]), cv2.magnitude(washes[1], washes[2])]
    left = [cover, *(move - wash * cover for move, wash in zip(moves, washes, strict=True))]
    for share, luma, red, blue in (left, [cv2.blur(plane, (3, 3)) for plane in left]):
        fullest = np.maximum(cv2.dilate(share, _NEIGHBORS), _LEAST_COVER)
        sizes += [np.abs(luma) / fullest, cv2.magnitude(red, blue) / fullest]
    luma, red, blue = (_steady(move, np.ones((5, 5), np.uint8)) for move in moves)
    return [*sizes, np.maximum(luma, cv2.magnitude(red, blue))]


def _steady(move: np.ndarray, square: np.ndarray) -> np.ndarray:
    """How far all of a square moved the same way."""
    return np.maximum(np.maximum(cv2.erode(move, square), -cv2.dilate(move, square)), 0)


def _beyond_neighbors(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """How far either lies outside the range of the other's neighbours, which an edge that only wobbled never does."""
    gaps = (
        cv2.max(cv2.subtract(one, cv2.dilate(other, _NEIGHBORS)), cv2.subtract(cv2.erode(other, _NEIGHBORS), one))
        for one, other in ((old, new), (new, old))
    )
    widest = cv2.max(*gaps)
    return widest if widest.dtype == np.uint8 else np.maximum(widest, 0)


def _detail(plane: np.ndarray) -> np.ndarray:
    return plane - cv2.GaussianBlur(plane, (5, 5), 0, borderType=_EDGE)


def _soften(plane: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(plane, (3, 3), 0, borderType=_EDGE)


def _halve(plane: np.ndarray) -> np.ndarray:
    return cv2.resize(plane, (plane.shape[1] // 2, plane.shape[0] // 2), interpolation=cv2.INTER_AREA)
