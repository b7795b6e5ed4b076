"""Group marked pixels into 4-connected components."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..outcomes import Box, Record
from .shapes import bounding_box, window

MAX_COMPONENTS = 50  # drift makes tens of thousands, and nobody reads past the largest
_BANDS = 16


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
    # NumPy widens each label to 8 bytes to count it or look it up, so both are done in bands.
    bands = list(zip(np.array_split(labels, _BANDS), np.array_split(inside, _BANDS), strict=True))
    areas = np.zeros(count + 1, np.int64)
    for band, within in bands:
        areas += np.bincount(band[within], minlength=count + 1)
    largest = np.argsort(-areas, kind="stable")[: min(most, count)]
    ranks = np.zeros(count + 1, labels.dtype)
    ranks[largest] = range(1, len(largest) + 1)
    for band, within in bands:
        band[within] = ranks[band[within]]
    found = (
        Component(area=area, bbox=(x + columns.start, y + rows.start, x + columns.stop, y + rows.stop))
        for area, (rows, columns) in zip(areas[largest].tolist(), ndimage.find_objects(labels), strict=True)
    )
    return tuple(found), count
