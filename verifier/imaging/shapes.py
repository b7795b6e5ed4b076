"""Boxes and polygons that users write, and boxes measured from pixels."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, Field

from ..outcomes import Box, Code, VerificationError


def _ordered(box: Box) -> Box:
    if not (0 <= box[0] < box[2] and 0 <= box[1] < box[3]):
        raise ValueError(f"{list(box)} is no box: write [left, top, right, bottom], not a width and height")
    return box


WrittenBox = Annotated[Box, AfterValidator(_ordered)]
Polygon = Annotated[tuple[tuple[float, float], ...], Field(min_length=3, max_length=10_000)]


def fill_shapes(
    boxes: Iterable[Box], polygons: Iterable[Polygon], size: tuple[int, int], *, name: str, code: Code
) -> np.ndarray:
    """The union of the shapes. A pixel is in a polygon when its centre is, so a box and its corners agree."""
    width, height = size
    filled = np.zeros((height, width), bool)

    def require_inside(left: float, top: float, right: float, bottom: float) -> None:
        if left < 0 or top < 0 or right > width or bottom > height:
            raise VerificationError(
                code,
                f"{name} reaches [{left:g}, {top:g}, {right:g}, {bottom:g}], outside the {width}x{height} source. "
                "Give coordinates in the pixels of the upright, full-size source.",
            )

    for left, top, right, bottom in boxes:
        require_inside(left, top, right, bottom)
        filled[top:bottom, left:right] = True
    for polygon in polygons:
        points = np.array(polygon, float)
        require_inside(*points.min(axis=0), *points.max(axis=0))
        x0, y0 = points.T
        x1, y1 = np.roll(points, 1, axis=0).T
        for row in range(int(y0.min()), min(height, int(y0.max()) + 1)):
            centre = row + 0.5
            cut = (y0 <= centre) != (y1 <= centre)
            crossings = x0[cut] + (centre - y0[cut]) * (x1[cut] - x0[cut]) / (y1[cut] - y0[cut])
            for start, stop in np.ceil(np.sort(crossings) - 0.5).astype(int).reshape(-1, 2):
                filled[row, start:stop] = True
    return filled


def bounding_box(pixels: np.ndarray) -> Box | None:
    rows = np.flatnonzero(pixels.any(axis=1))
    if not rows.size:
        return None
    columns = np.flatnonzero(pixels[rows[0] : rows[-1] + 1].any(axis=0))
    return int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1


def padded(box: Box, margin: int, size: tuple[int, int]) -> Box:
    """A box with a margin, as far as the frame allows."""
    left, top, right, bottom = box
    return max(left - margin, 0), max(top - margin, 0), min(right + margin, size[0]), min(bottom + margin, size[1])


def resized_box(box: Box, size: tuple[int, int], to: tuple[int, int]) -> Box:
    """The same place in a picture of another size, rounded outwards."""
    left, top = (box[axis] * to[axis] // size[axis] for axis in (0, 1))
    right, bottom = (-(-box[axis + 2] * to[axis] // size[axis]) for axis in (0, 1))
    return left, top, right, bottom


def window(box: Box) -> tuple[slice, slice]:
    """The index that cuts a box out of an image."""
    return slice(box[1], box[3]), slice(box[0], box[2])


def breadth(pixels: np.ndarray) -> float:
    """The marked area over half of its outline: a band's width, or half of a square's."""
    marked, inner = np.count_nonzero(pixels), pixels[1:-1, 1:-1]
    inner = inner & pixels[:-2, 1:-1] & pixels[2:, 1:-1] & pixels[1:-1, :-2] & pixels[1:-1, 2:]
    return float(2 * marked / max(marked - np.count_nonzero(inner), 1))


def grow(pixels: np.ndarray, distance: float) -> np.ndarray:
    """Every pixel within a Euclidean distance of a marked one."""
    box = bounding_box(pixels)
    if box is None or distance <= 0:
        return pixels
    import cv2

    near = window(padded(box, int(distance) + 1, (pixels.shape[1], pixels.shape[0])))
    grown = np.zeros_like(pixels)
    away = cv2.distanceTransform((~pixels[near]).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    grown[near] = away <= distance + 1e-4  # float32 distances
    return grown
