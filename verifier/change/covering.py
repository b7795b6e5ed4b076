"""A few boxes that hold one place, and little else. A single box round a sprawling place can be most of the frame."""

from __future__ import annotations

import numpy as np

from ..imaging.shapes import bounding_box, window
from ..outcomes import Box
from .places import MapPlace

_SPARE = 0.02  # of the frame: less than this is not worth more boxes, and leaves room for the next edit to differ
_MOST_BOXES = 16  # a person must be able to read them in a suite
_GRID = 48  # lines across a box along which it may be cut


def covering_boxes(labels: np.ndarray, place: MapPlace, cell: int) -> tuple[Box, ...]:
    """They leave out the wide empty parts of its box, and other places. A label stands for `cell` pixels a side."""
    left, top, right, bottom = (-(-side // cell) for side in place.bbox)
    label, boxes, settled = place.label, list[Box]([(left, top, right, bottom)]), list[Box]()
    while boxes and len(boxes) + len(settled) + 3 <= _MOST_BOXES:
        box = max(boxes, key=lambda box: (box[2] - box[0]) * (box[3] - box[1]))
        boxes.remove(box)
        if hole := _hole(labels[window(box)], label, _SPARE * labels.size):
            left, top, right, bottom = _moved(hole, box)
            around = (
                (*box[:3], top),
                (box[0], top, left, bottom),
                (right, top, box[2], bottom),
                (box[0], bottom, *box[2:]),
            )
            boxes += [_moved(own, piece) for piece in around if (own := bounding_box(labels[window(piece)] == label))]
        else:
            settled.append(box)
    return tuple(
        (left * cell, top * cell, min(right * cell, place.bbox[2]), min(bottom * cell, place.bbox[3]))
        for left, top, right, bottom in sorted(settled + boxes, key=lambda box: (box[1], box[0]))
    )


def _moved(box: Box, into: Box) -> Box:
    return box[0] + into[0], box[1] + into[1], box[2] + into[0], box[3] + into[1]


def _hole(labels: np.ndarray, label: int, worth: float) -> Box | None:
    """The rectangle without the place that it pays most to leave out. Any cell of another place is worth that."""
    own = labels == label
    gains = np.where(own, 0, np.where(labels > 0, worth, 1))
    if gains.sum() < worth:
        return None
    ys, xs = (np.unique(np.linspace(0, side, _GRID + 1).astype(int)) for side in labels.shape)
    gains, own = (np.add.reduceat(np.add.reduceat(each, ys[:-1], 0), xs[:-1], 1) for each in (gains, own * 1))
    above = np.pad(np.where(own > 0, -1 - gains.sum(), gains), ((1, 0), (1, 0))).cumsum(0).cumsum(1)
    bands = above[None] - above[:, None]  # by top, bottom and right edge
    bands[np.tril_indices(len(ys))] = 0
    best = bands - np.minimum.accumulate(bands, axis=2)
    top, bottom, right = np.unravel_index(best.argmax(), best.shape)
    left = bands[top, bottom, : right + 1].argmin()
    return (int(xs[left]), int(ys[top]), int(xs[right]), int(ys[bottom])) if best.max() >= worth else None
