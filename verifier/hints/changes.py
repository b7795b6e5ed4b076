"""Read the deltas and the map for the pixels that changed by more than the faults of the whole frame account for."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from .pair import AskedPair, largest_difference

if TYPE_CHECKING:
    from ..change.frame import FrameFit

_LEAST_CONTRAST = 10  # levels: a fainter change cannot be told from drift at a glance
_ABOVE_DRIFT = 3  # times the ninth decile of the protected area's differences


@dataclass(frozen=True, eq=False)
class Changes:
    """Boolean images of every `stride`th pixel. `exact` says that nothing else changed, so one pixel counts."""

    changed: np.ndarray
    requested: np.ndarray
    protected: np.ndarray
    stride: int
    exact: bool
    stirred: bool = False  # most requested pixels changed more than nine in ten of those outside

    @property
    def size(self) -> tuple[int, int]:
        return self.changed.shape[1], self.changed.shape[0]


def exact_changes(pair: AskedPair, tolerance: int) -> Changes:
    changed = pair.delta > tolerance
    if pair.seen is not None:
        changed &= pair.seen
    return Changes(changed, *_sides(pair, changed, 1), 1, exact=True)


def changes_above_drift(pair: AskedPair, tolerance: int) -> Changes:
    """The map says which cells changed, and the deltas which pixels of those. Small deltas need no map."""
    import cv2

    frame, protected = pair.frame.thinned(pair.stride), pair.trusted[pair.every]
    before, after = frame.read((0, 0, *frame.view.source.size))
    delta, contrast = (largest_difference(*(cv2.blur(side, (n, n)) for side in (before, after))) for n in (1, 3))
    # The median bounds the decile, so that a large redrawn area cannot raise the estimate until it hides.
    median, decile = np.quantile(contrast[protected][::5], (0.5, 0.9))
    drift = min(decile, 3 * median + 1)
    # Filters and codecs smear an outline, but a change ends where it has fallen to half of its height.
    height = cv2.dilate(contrast, np.ones((4 // pair.stride * 2 + 3,) * 2, np.uint8))
    least = _LEAST_CONTRAST + frame.tone.peak_move / 5  # the tone misses colours that few patches hold
    changed = (contrast > max(_ABOVE_DRIFT * drift, least)) & (delta > height // 2) & (delta > tolerance)
    requested = pair.zones.requested[pair.every]
    seen = np.ones_like(changed) if pair.seen is None else np.ascontiguousarray(pair.seen[pair.every])
    changed &= seen
    if (changed & protected).any():
        changed &= _stands_out(pair, frame, seen)
    stirred = 2 * np.count_nonzero(requested & (contrast > decile + 1)) > np.count_nonzero(requested)
    return Changes(changed, *_sides(pair, changed, pair.stride), pair.stride, exact=False, stirred=stirred)


def _stands_out(pair: AskedPair, frame: FrameFit, seen: np.ndarray) -> np.ndarray:
    """For each pixel of the overview. The check maps only the protected area, so its map rules out nothing else."""
    from ..change.network import EDGE, score_cells
    from ..change.noise import fit_noise
    from ..change.planes import CELL, in_pixels

    if pair.known_map:
        rows, columns = (np.arange(length) * pair.stride // CELL for length in seen.shape)
        return (pair.known_map().scores > EDGE)[rows][:, columns] | ~pair.zones.protected[pair.every]
    cells = frame.cells(seen)
    return in_pixels(score_cells(cells, fit_noise(cells)) > EDGE, (0, 0, *frame.view.source.size))


def _sides(pair: AskedPair, changed: np.ndarray, stride: int) -> tuple[np.ndarray, np.ndarray]:
    """Of a picture that moved, those of the mask that holds more of the change: the moved one or the one left."""
    every, zones = np.s_[::stride, ::stride], pair.zones
    if pair.unmoved:
        here, there = (np.count_nonzero(changed & each.requested[every]) for each in (pair.unmoved, zones))
        zones = pair.unmoved if here > 1.02 * there else zones
    return zones.requested[every], zones.protected[every]
