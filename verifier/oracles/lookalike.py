"""Find an object again where it was moved to."""

from __future__ import annotations

import itertools

import cv2
import numpy as np

from ..imaging.filters import blur, fitted_size, luma, resized
from ..imaging.shapes import bounding_box, padded, window
from ..kept.locating import matches

_SEARCH_SIDE, _MOST_PARTS = 256, 4
_ZOOMS = (1, 0.9, 1.1)
_FLIPS = {"moved": (1, 1), "mirrored": (1, -1), "flipped": (-1, 1), "turned": (-1, -1)}
_CHANCE = 10  # over the root of an object's pixels: what the best of thousands of places scores by luck


def places_of(area: np.ndarray) -> list[tuple[slice, slice]]:
    """Where to look: in all of it, and round each of several parts, whose objects may each have turned."""
    parts = sorted(cv2.connectedComponentsWithStats(area.view(np.uint8))[2][1:].tolist(), key=lambda part: -part[4])
    size = area.shape[1], area.shape[0]
    boxes = [padded((x, y, x + wide, y + high), max(wide, high) // 8, size) for x, y, wide, high, _ in parts]
    return [window(box) for box in ((0, 0, *size), *boxes[: _MOST_PARTS * (len(boxes) > 1)])]


def find_again(source: np.ndarray, candidate: np.ndarray, body: np.ndarray) -> tuple[float, str]:
    """How well the object's detail matches the candidate anywhere but in its own place, and how it got there.

    A match that the source has too does not count: one window of a row may go while the others stay.
    """
    size = fitted_size((0, 0, *body.shape[::-1]), _SEARCH_SIDE)
    body = resized(body, size)
    box = bounding_box(body)
    if box is None:
        return 0, ""
    before, after = (_detail(resized(rgb, size)) for rgb in (source, candidate))
    margin = max(box[2] - box[0], box[3] - box[1]) // 4 + 1
    scenes = [np.pad(detail, margin) for detail in (before, after)]
    best = 0.0, ""
    for zoom, (how, (down, across)) in itertools.product(_ZOOMS, _FLIPS.items()):
        detail, weight = (
            cv2.resize(image[window(box)][::down, ::across].astype(np.float32), None, fx=zoom, fy=zoom)
            for image in (before, body)
        )
        had, has = (matches(scene, detail, weight) for scene in scenes)
        score = float(has[has > 2 * had].max(initial=0))
        if score > max(best[0], _CHANCE / np.sqrt(weight.sum())):
            best = score, how
    return best


def _detail(rgb: np.ndarray) -> np.ndarray:
    """At even contrast, so that one strong outline cannot make a match."""
    gray = luma(rgb)
    band = blur(gray, 0.8) - blur(gray, 2.5)
    return band / (blur(np.abs(band), 3) + 1)
