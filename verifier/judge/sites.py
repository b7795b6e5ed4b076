"""Gather the places of the map of change into sites to ask about, and cut a site into parts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..imaging.shapes import bounding_box, window
from ..outcomes import Box

_TOUCHING = 1 / 50  # of the longer side, between two places of one thing
_MARGIN = 0.15  # of a crop's side, to show a thing in its setting
_NARROWEST = 0.6  # of a crop's longer side; the model squeezes every crop into a square
_SMALLEST = 1 / 12  # of the frame's longer side; less shows no thing that could be named
_FEWEST = 64  # pixels a side, for the same reason
_PLAIN_DIFFERENCE = 24  # levels; it only aims a crop
_MOST_PARTS = 20  # of a mask; more than are ever asked about


@dataclass(frozen=True, eq=False)
class Site:
    """Places that touch. `numbers` are their positions in the list of changes, the largest first."""

    numbers: tuple[int, ...]
    pixels: np.ndarray
    box: Box

    @property
    def center(self) -> tuple[float, float]:
        """As shares of the frame's width and height."""
        height, width = self.pixels.shape
        return (self.box[0] + self.box[2]) / 2 / width, (self.box[1] + self.box[3]) / 2 / height


def find_sites(changed: np.ndarray, places: Sequence[Box]) -> list[Site]:
    """In the order of their first places."""
    reach = 2 * round(_TOUCHING * max(changed.shape) / 2) + 1
    labels = cv2.connectedComponents(cv2.dilate(changed.astype(np.uint8), np.ones((reach, reach), np.uint8)))[1]
    labels = np.asarray(labels, np.int32) * changed
    owners: dict[int, list[int]] = {}
    for number, box in enumerate(places):
        inside = labels[window(box)]
        rim = np.concatenate([inside[:2].ravel(), inside[-2:].ravel(), inside[:, :2].ravel(), inside[:, -2:].ravel()])
        if (marked := rim[rim > 0]).size or (marked := inside[inside > 0]).size:  # a place reaches its own box's rim
            owners.setdefault(int(np.bincount(marked).argmax()), []).append(number)
    found = ((tuple(numbers), labels == label) for label, numbers in owners.items())
    return [Site(numbers, pixels, box) for numbers, pixels in found if (box := bounding_box(pixels))]


def crop_round(box: Box, size: tuple[int, int], *, tight: bool = False) -> Box:
    extents = np.subtract(box[2:], box[:2])
    wanted = np.maximum(extents, _NARROWEST * extents.max()) * (1 if tight else 1 + 2 * _MARGIN)
    wanted = np.maximum(wanted, _FEWEST if tight else max(_FEWEST, _SMALLEST * max(size)))
    center = np.add(box[2:], box[:2]) / 2
    left, top = np.maximum(np.floor(center - wanted / 2), 0).astype(int).tolist()
    right, bottom = np.minimum(np.ceil(center + wanted / 2), size).astype(int).tolist()
    return left, top, right, bottom


def parts_of(pixels: np.ndarray, count: int) -> list[Box]:
    """The boxes of compact parts of about one size: k-means, started along the longest axis so that it repeats."""
    y, x = np.nonzero(pixels)
    points = np.column_stack([x, y])[:: max(len(x) // 4000, 1)].astype(np.float64)
    centered = points - points.mean(axis=0)
    along = centered @ np.linalg.eigh(centered.T @ centered)[1][:, -1]
    owners = along.argsort(kind="stable").argsort(kind="stable") * count // len(points)
    for _ in range(10):
        centers = np.array([points[owners == owner].mean(axis=0) for owner in np.unique(owners)])
        owners = ((points[:, None] - centers) ** 2).sum(axis=-1).argmin(axis=1)
    groups = (points[owners == owner].astype(int) for owner in np.unique(owners))
    return sorted((*group.min(axis=0).tolist(), *(group.max(axis=0) + 1).tolist()) for group in groups)


def permitted_sites(requested: np.ndarray, difference: np.ndarray) -> list[Site]:
    """One for each part of a mask, narrowed to what changed in it, since a box is drawn generously."""
    count, labels = cv2.connectedComponents(requested.astype(np.uint8))
    plain = cv2.medianBlur(difference.astype(np.uint8), 5) > _PLAIN_DIFFERENCE
    sites = []
    for label in 1 + np.argsort(-np.bincount(labels.ravel(), minlength=count)[1:])[:_MOST_PARTS]:
        part = labels == label
        if box := bounding_box(part & plain) or bounding_box(part):
            sites.append(Site((), part, box))
    return sites
