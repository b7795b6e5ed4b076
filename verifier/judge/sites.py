"""Gather the places of the map of change into sites to ask about, and cut a site into parts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from ..imaging.shapes import bounding_box, window
from ..outcomes import Box
from .protocol import CELLS

_TOUCHING = 1 / 50  # of the longer side, between two places of one thing
_NARROWEST = 0.6  # of a crop's longer side; the model squeezes every crop into a square
_FEWEST = 64  # pixels a side; less shows no thing that could be named
_PLAIN_DIFFERENCE = 24  # levels; it only aims a crop
_MOST_PARTS = 20  # of a mask; more than are ever asked about


class Glance(NamedTuple):
    """A crop, and the cells of it that are asked about."""

    box: Box
    cells: np.ndarray = np.ones((CELLS, CELLS), bool)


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

    def crop(self, margin: float = 0.15, fewest: int = _FEWEST) -> Box:
        """The margin is a share of its side, to show a thing in its setting."""
        extents, size = np.subtract(self.box[2:], self.box[:2]), self.pixels.shape[::-1]
        wanted = np.maximum(np.maximum(extents, _NARROWEST * extents.max()) * (1 + 2 * margin), fewest)
        center = np.add(self.box[2:], self.box[:2]) / 2
        left, top = np.maximum(np.floor(center - wanted / 2), 0).astype(int).tolist()
        right, bottom = np.minimum(np.ceil(center + wanted / 2), size).astype(int).tolist()
        return left, top, right, bottom

    def view(self, crop: Box | None = None) -> Glance:
        """The cells that it covers, which leave its neighbours out."""
        crop = crop or self.crop()
        cover = cv2.resize(self.pixels[window(crop)].astype(np.float32), (CELLS, CELLS), interpolation=cv2.INTER_AREA)
        return Glance(crop, cover >= cover.max() / 2)


def site_of(pixels: np.ndarray, numbers: Sequence[int] = ()) -> Site:
    return Site(tuple(numbers), pixels, bounding_box(pixels) or (0, 0, 0, 0))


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
    return [site_of(labels == label, numbers) for label, numbers in owners.items()]


def parts_of(pixels: np.ndarray, count: int) -> Iterator[Site]:
    """Compact parts of about one size: k-means, started at the extremities so that what juts out is a part."""
    points = np.argwhere(pixels)
    stop, count = (cv2.TERM_CRITERIA_MAX_ITER, 10, 0), min(count, len(points))
    distances = [np.square(points - points.mean(axis=0)).sum(axis=1)]
    for _ in range(count):
        farthest = points[np.min(distances[1:] or distances, axis=0).argmax()]
        distances.append(np.square(points - farthest).sum(axis=1))
    first = np.argmin(distances[1:], axis=0).astype(np.int32)
    owners = cv2.kmeans(points.astype(np.float32), count, first, stop, 1, cv2.KMEANS_USE_INITIAL_LABELS)[1]
    for owner in np.unique(owners):
        part = np.zeros_like(pixels)
        part[tuple(points[owners.ravel() == owner].T)] = True
        yield site_of(part)


def permitted_sites(requested: np.ndarray, difference: np.ndarray) -> list[Site]:
    """One for each part of a mask, narrowed to what changed in it, since a box is drawn generously."""
    labels = cv2.connectedComponents(requested.astype(np.uint8))[1]
    plain = cv2.medianBlur(difference.astype(np.uint8), 5) > _PLAIN_DIFFERENCE
    parts = (labels == 1 + label for label in np.argsort(-np.bincount(labels.ravel())[1:])[:_MOST_PARTS])
    return [site_of(part & plain if (part & plain).any() else part) for part in parts]
