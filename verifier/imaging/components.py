"""Group marked pixels into 4-connected components."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..outcomes import Box, Record
from .shapes import bounding_box, window

MAX_COMPONENTS = 50  # drift makes tens of thousands, and nobody reads past the largest


class Component(Record):
    area: int
    bbox: Box


def find_components(marked: np.ndarray, *, most: int = MAX_COMPONENTS) -> tuple[tuple[Component, ...], int]:
    """The largest components, largest first and then in reading order, and how many there are in all."""
    if (box := bounding_box(marked)) is None:
        return (), 0
    from scipy import ndimage

    inside, (x, y) = marked[window(box)], box[:2]
    labelled: Any = ndimage.label(inside)
    labels, count = labelled
    owners = labels[inside]
    areas = np.bincount(owners)
    largest = np.argsort(-areas, kind="stable")[: min(most, count)]
    ranks = np.zeros(count + 1, labels.dtype)
    ranks[largest] = range(1, len(largest) + 1)
    labels[inside] = ranks[owners]
    found = (
        Component(area=area, bbox=(x + columns.start, y + rows.start, x + columns.stop, y + rows.stop))
        for area, (rows, columns) in zip(areas[largest].tolist(), ndimage.find_objects(labels), strict=True)
    )
    return tuple(found), count
