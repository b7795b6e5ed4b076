"""Group the cells of a map into places, and rank them by harm."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from ..outcomes import Box
from .planes import CELL

_SKIRT = 0.5  # of the limit; a place reaches as far as it scores this, so that it holds its faint rim too
_NEAR = 1 / 100  # of the longer side; cells with less than twice this between them are one place, as a word's letters


@dataclass(frozen=True)
class MapPlace:
    bbox: Box
    area: int  # pixels
    score: float  # its highest
    severity: float
    """The root of its contrast in levels times its share of the frame in percent: 1 for a speck, 30 for a subject."""
    label: int


@dataclass(frozen=True, eq=False)
class Places:
    """The most severe first."""

    found: list[MapPlace]
    labels: np.ndarray  # of each cell; 0 outside every place


def find_places(
    scores: np.ndarray, contrast: np.ndarray, limit: float, size: tuple[int, int], *, cell: int = CELL
) -> Places:
    """Those with a score above `limit`. A value stands for `cell` pixels a side, in a picture of `size`."""
    over = scores > limit
    if not over.any():
        return Places([], np.zeros(scores.shape, np.int32))
    reach = max(1, round(_NEAR * max(scores.shape)))
    labels = _split(_closed(_with_rim(scores, contrast, limit) if cell > 1 else over, reach), 2 * reach)
    count = int(labels.max()) + 1
    peaks = np.zeros(count)
    np.maximum.at(peaks, labels[over], scores[over])
    peaks[0] = 0
    labels *= (peaks > 0)[labels]
    y, x = np.nonzero(labels)
    owners = labels[y, x]
    areas, masses = np.bincount(owners, minlength=count), np.bincount(owners, contrast[y, x], minlength=count)
    boxes = np.array([[max(size)] * count] * 2 + [[0] * count] * 2)
    for side, pick, at in zip(
        boxes, (np.minimum, np.minimum, np.maximum, np.maximum), (x, y, x + 1, y + 1), strict=True
    ):
        pick.at(side, owners, at * cell)
    found = [
        MapPlace(
            bbox=tuple(np.minimum(boxes[:, label], size * 2).tolist()),
            area=min(int(areas[label]) * cell**2, size[0] * size[1]),
            score=round(float(peaks[label]), 2),
            severity=round(float(100 * masses[label] / scores.size) ** 0.5, 2),
            label=label,
        )
        for label in np.flatnonzero(areas).tolist()
    ]
    return Places(sorted(found, key=lambda place: (-place.severity, -place.score)), labels)


def _with_rim(scores: np.ndarray, contrast: np.ndarray, limit: float) -> np.ndarray:
    """A bold change raises the scores round it too, where hardly anything differs."""
    marked, around = scores > _SKIRT * limit, np.ones((7, 7), np.uint8)
    differs = 8 * contrast >= cv2.dilate(contrast * marked, around)
    return marked & (differs | (scores == cv2.dilate(scores, around)))


def _closed(marked: np.ndarray, reach: int) -> np.ndarray:
    """With gaps bridged and small holes filled."""
    square = np.ones((2 * reach + 1,) * 2, np.uint8)
    closed = cv2.morphologyEx(np.pad(marked.view(np.uint8), reach), cv2.MORPH_CLOSE, square, borderValue=(0,))
    return np.ascontiguousarray(closed[reach:-reach, reach:-reach])


def _split(marked: np.ndarray, neck: int) -> np.ndarray:
    """Labels the patches. Bodies that hang together by less than twice `neck` are places of their own."""
    count, patches = cv2.connectedComponents(marked)
    patches = np.asarray(patches, np.int32)
    outside = 1 - cv2.erode(marked, np.ones((2 * neck + 1,) * 2, np.uint8))
    if outside.all():
        return patches
    nearest = np.asarray(cv2.distanceTransformWithLabels(outside, cv2.DIST_L2, cv2.DIST_MASK_3)[1], np.int32)
    home = np.zeros(nearest.max() + 1, np.int32)
    home[nearest[outside == 0]] = patches[outside == 0]
    own = np.arange(count, dtype=np.int32)  # for cells that lie nearer to another patch's body than to their own's
    own[home] = np.arange(len(home)) + count
    split = np.where(home[nearest] == patches, nearest + count, own[patches])
    return split * (marked > 0)
