"""Ask the aligner how the candidate's content moved, and move the source likewise."""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np

from ..change.sides import Sides
from ..imaging.alignment import Aligner, distance, inverse, stretched
from ..imaging.alignment.matrices import chained, times
from ..imaging.resampling import moved_back, rescaled
from ..imaging.shapes import bounding_box, grow, padded, window
from ..outcomes import Box
from .pair import AskedPair, opaque

_MATCHED = 0.1  # of the source's textured places: unrelated pictures stay below it
_STILL = 0.3  # pixels: the estimate's own scatter under heavy drift
_WANDER = 1.5  # pixels: drift and coarse resamplers go this far
_CLOSER = 2.5  # from one part of the source to the next; the aligner finds zooms from a half to double


def in_place(pair: AskedPair) -> bool:
    """Whether the frame's filter passes fine detail, and leaves it where it was. That saves aligning."""
    optics = pair.frame.optics
    return optics.detail_lost < 0.5 and optics.shift < _STILL / 2 and not is_warped(pair)


def is_warped(pair: AskedPair) -> bool:
    """Whether the detail of two quarters of the frame is out of place."""
    return sorted(quarter.shift for quarter in pair.frame.quarters)[-2] > 0.8 * _STILL


def find_movement(pair: AskedPair) -> np.ndarray | None:
    """From the source to the candidate. None where nothing moved, or where nothing matches."""
    source, trusted = pair.source, pair.zones.protected
    if source.has_transparency:  # the outline of a cut-out is the strongest edge, and only one side may have it
        solid = trusted & ~grow(~opaque(source.pixels), 3)
        trusted = solid if solid.any() else trusted
    for number, part in enumerate(_parts(pair)):
        aligner = Aligner(source.pixels[window(part)], pair.candidate.pixels, trusted[window(part)])
        found = aligner.align(turns=not number)
        if found.misfit == 1 or (found.matched is not None and found.matched < _MATCHED * (1 + number)):
            continue
        matrix = chained(found.matrix, np.column_stack([np.eye(2), np.negative(part[:2])])).round(9)
        if source.size == pair.candidate.size and not number:
            length = distance(matrix, np.eye(2, 3), source.size)
            gain = 0.4 if length < _WANDER and not is_whole(matrix) else 0.8
            if length < _STILL or found.misfit > gain * aligner.misfit(aligner.plain):
                return None
        return matrix
    return None


def is_whole(matrix: np.ndarray) -> bool:
    """Whether it takes pixels to pixels."""
    return np.array_equal(matrix, matrix.round()) and np.abs(matrix[:, :2]).sum() == 2


def moved(pair: AskedPair, matrix: np.ndarray) -> AskedPair:
    """The source is reduced first where the candidate is much smaller, since interpolation alone would alias."""
    source, size, zoom = pair.source, pair.candidate.size, np.minimum(np.hypot(*matrix[:, :2]), 1)
    reduced = rescaled(source, times(source.size, zoom)) if zoom.min() < 0.75 else source
    back = chained(stretched(source.size, reduced.size), inverse(matrix)).round(9)
    shown, seen = moved_back(reduced, pair.candidate, back)
    requested, protected = (
        cv2.warpAffine(zone.view(np.uint8), matrix, size, flags=cv2.INTER_NEAREST).view(bool) & seen
        for zone in (pair.zones.requested, pair.zones.protected)
    )
    unmoved = Sides(pair.zones.requested & seen, pair.zones.protected & seen) if source.size == size else None
    zones = Sides(requested, protected)
    return pair.undone(source=shown, zones=zones, interpolated=not is_whole(matrix), unmoved=unmoved, seen=seen)


def _parts(pair: AskedPair) -> Iterator[Box]:
    """The whole source, then ever less of it round the mask: many pipelines enlarge that part for the editor."""
    width, height = size = pair.source.size
    yield 0, 0, width, height
    box = bounding_box(pair.zones.requested) or (width // 2, height // 2, width // 2, height // 2)
    extent = max(box[2] - box[0], box[3] - box[1])
    margins = {round(max(max(size) / _CLOSER**power - extent, extent / 2, 48) / 2) for power in (1, 2)}
    yield from (padded(box, margin, size) for margin in sorted(margins)[::-1] if extent + 2 * margin < max(size))
