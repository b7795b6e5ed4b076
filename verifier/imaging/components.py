"""Group marked pixels into 4-connected components."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..media.strips import map_strips
from ..outcomes import Box, Record

MAX_COMPONENTS = 50  # drift makes tens of thousands, and nobody reads past the largest
_BAND_PIXELS = 2**19  # labels take four bytes a pixel, so a frame is labelled in bands that are then joined


class Component(Record):
    area: int
    bbox: Box


@dataclass(frozen=True, eq=False)
class _Band:
    """The pieces that matter, in reading order: the band's largest, and all that touch its first or last row."""

    areas: np.ndarray
    boxes: np.ndarray  # 4 x pieces
    first_row: np.ndarray  # the piece at each column, or -1
    last_row: np.ndarray
    others: int


def find_components(marked: np.ndarray, *, most: int = MAX_COMPONENTS) -> tuple[tuple[Component, ...], int]:
    """The largest components, largest first and then in reading order, and how many there are in all."""
    if not marked.any():
        return (), 0
    bands = map_strips(lambda rows: _label_band(marked[rows], rows.start, most), marked.shape, _BAND_PIXELS)
    roots, owners = np.unique(_join(bands), return_inverse=True)
    areas = np.bincount(owners, np.concatenate([band.areas for band in bands]))
    boxes = _enclose(np.concatenate([band.boxes for band in bands], axis=1), owners, roots.size)
    largest = np.argsort(-areas, kind="stable")[:most]
    components = tuple(Component(area=int(areas[index]), bbox=boxes[:, index].tolist()) for index in largest)
    return components, roots.size + sum(band.others for band in bands)


def _label_band(marked: np.ndarray, top: int, most: int) -> _Band:
    seams = np.full((2, marked.shape[1]), -1, np.intp)
    if not marked.any():
        return _Band(np.zeros(0), np.zeros((4, 0), np.intp), seams[0], seams[1], 0)
    import cv2

    used = np.asarray(marked.any(axis=0))
    used[1:] |= used[:-1].copy()  # of each stretch of empty columns, one is enough to keep its neighbours apart
    columns = np.flatnonzero(used)
    inside = np.ascontiguousarray(marked if used.all() else marked.take(columns, axis=1)).view(np.uint8)
    # Wu's algorithm numbers the pieces in reading order.
    _, labels, extents, _ = cv2.connectedComponentsWithStatsWithAlgorithm(inside, 4, cv2.CV_32S, cv2.CCL_WU)
    edges, extents = np.asarray(labels[[0, -1]], np.intp), extents.astype(np.intp)
    areas = extents[:, cv2.CC_STAT_AREA]
    kept = np.zeros(areas.size, bool)
    kept[edges] = kept[0] = True
    inner = areas * ~kept
    cut = np.partition(inner, -most)[-most] if inner.size > most else 0
    kept[inner > cut] = kept[np.flatnonzero(inner == cut)[:most]] = True
    kept[0] = False  # the background
    number = np.cumsum(kept) - 1
    seams[:, columns] = number[edges]
    x, y, width, height = extents[kept, :4].T
    boxes = np.stack([columns[x], y + top, columns[x + width - 1] + 1, y + top + height])
    return _Band(areas[kept], boxes, seams[0], seams[1], int((~kept).sum()) - 1)


def _enclose(boxes: np.ndarray, owners: np.ndarray, count: int) -> np.ndarray:
    """For each owner, the box round its boxes."""
    outer = np.zeros((4, count), np.intp)
    outer[:2] = np.iinfo(np.intp).max
    for side, pick in enumerate((np.minimum, np.minimum, np.maximum, np.maximum)):
        pick.at(outer[side], owners, boxes[side])
    return outer


def _join(bands: list[_Band]) -> np.ndarray:
    """For each piece of every band, the first piece of its component."""
    offsets = np.cumsum([0, *(band.areas.size for band in bands)])
    links = [np.zeros((2, 0), np.intp)]
    for index, (above, below) in enumerate(pairwise(bands)):
        pairs = np.stack([above.last_row, below.first_row])
        links.append(pairs[:, pairs.min(axis=0) >= 0] + offsets[index : index + 2, None])
    return _first_linked(offsets[-1], np.concatenate(links, axis=1))


def _first_linked(count: int, ends: np.ndarray) -> np.ndarray:
    """For each of `count` nodes, the lowest that links lead to. `ends` is 2 x links."""
    first = np.arange(count)
    while (ends := ends[:, ends[0] != ends[1]]).size:
        np.minimum.at(first, ends.max(axis=0), ends.min(axis=0))
        while not np.array_equal(further := first[first], first):
            first = further
        ends = first[ends]
    return first
