"""Group marked pixels into 4-connected components, by joining their runs.

Importing OpenCV or SciPy for this would take longer than most checks spend here.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..media.strips import map_strips
from ..outcomes import Box, Record
from .shapes import bounding_box, window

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
    box = bounding_box(marked)
    if box is None:
        return _Band(np.zeros(0), np.zeros((4, 0), np.intp), seams[0], seams[1], 0)
    inside = np.pad(marked[window(box)], ((0, 0), (1, 1)))  # so that no run continues into the next row
    flat, width = inside.ravel(), inside.shape[1]
    starts, stops = (np.flatnonzero(flat[1:] != flat[:-1]) + 1).reshape(-1, 2).T.copy()  # of each horizontal run
    owners, lengths = _label_runs(flat, width, starts), stops - starts
    areas = np.bincount(owners, lengths)

    edges = slice(np.searchsorted(starts, width)), slice(np.searchsorted(starts, flat.size - width), None)
    kept = np.zeros(areas.size, bool)
    kept[owners[edges[0]]] = kept[owners[edges[1]]] = True
    inner = areas * ~kept
    cut = np.partition(inner, -most)[-most] if inner.size > most else 0
    kept[inner > cut] = kept[np.flatnonzero(inner == cut)[:most]] = True
    number = np.cumsum(kept) - 1
    for side, touches in ((0, box[1] == 0), (-1, box[3] == len(marked))):
        if touches:
            seams[side, marked[side]] = np.repeat(number[owners[edges[side]]], lengths[edges[side]])

    runs = np.flatnonzero(kept[owners])
    y, x = np.divmod(starts[runs], width)
    x, y = x + box[0] - 1, y + box[1] + top
    pieces = int(np.count_nonzero(kept))
    boxes = _enclose(np.stack([x, y, x + lengths[runs], y + 1]), number[owners[runs]], pieces)
    return _Band(areas[kept], boxes, seams[0], seams[1], areas.size - pieces)


def _label_runs(flat: np.ndarray, width: int, starts: np.ndarray) -> np.ndarray:
    """The component of each run, numbered from 0 in reading order."""
    overlap = flat[width:] & flat[:-width]
    above = np.flatnonzero(overlap[1:] & ~overlap[:-1]) + 1  # where a run begins to touch one in the row below
    if starts.size * 64 < flat.size:
        ends = np.searchsorted(starts, np.stack([above, above + width]), side="right") - 1
    else:  # with this many runs, numbering every pixel is quicker than searching
        numbers = np.repeat(np.arange(-1, starts.size, dtype=np.int32), np.diff(starts, prepend=0, append=flat.size))
        ends = numbers.take(np.stack([above, above + width])).astype(np.intp)
    roots = _first_linked(starts.size, ends)
    return (np.cumsum(roots == np.arange(roots.size)) - 1).take(roots)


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
    first, (one, other) = np.arange(count), ends
    while (apart := np.flatnonzero(one != other)).size:
        one, other = one.take(apart), other.take(apart)
        first[np.maximum(one, other)] = np.minimum(one, other)  # any lower node will do for this round
        while not np.array_equal(further := first.take(first), first):
            first = further
        one, other = first.take(one), first.take(other)
    return first
