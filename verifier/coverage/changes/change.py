"""Map where two frames differ by more than their codec noise, which is estimated from the pair itself."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from ...imaging.filters import counted_median
from ..frames import Planes, Window, halve, sampling_stride

UNIT = 8  # smoothed maps are bytes in eighths of a level, since a dark scene's noise is about one level
_WINDOW = (5, 5)  # cells: about one transform block of a codec
_SAMPLES = 12000
_STRIP = 128  # rows, so that no difference of full size leaves the processor's cache
_BUSYNESS_EDGES = np.array([0, 4, 8, 16, 32, 64, 128, 256])  # octaves, in eighths of a level
_BAND_OF = 256 * (np.searchsorted(_BUSYNESS_EDGES, np.arange(256), side="right") - 1)  # a row of a table of counts
_MIN_BAND_SAMPLES = 12
_MIN_NOISE = 0.6  # levels: what rounding to 8 bits and to limited range leaves
_MAX_NOISE = 10.0  # levels: above the busiest parts of H.264 at CRF 40
_MAX_FLAT_NOISE = 4.0  # levels: the dither of a GIF
_MAX_GROWTH = 1.8  # noise grows slower than detail does; what doubles with it is a blur
# A codec renders a still background almost exactly, which says little of what it does to the one edge that moves.
_MOVING_NOISE = 0.12  # of the detail
_LOSSY_SHARE = 0.25  # of the detailed samples; when fewer differ at all, no codec came between the frames
_FINE_WEIGHT = 1 / 3  # of differences too fine to show in a cell, where codecs also leave most of their noise
# A pixel has changed when it and its window differ by well over the noise, or by a little over it if that is enough to
# erase the detail there. A codec spends fewer bits on what moves, but keeps most of its detail.
_SURE_FACTOR, _LEAST_FACTOR, _ERASED = 4.0, 1.4, 0.7
_PLAIN = 4.0  # levels beyond those factors, at which a change is kept out of the estimate of noise
_NEAR = 5  # and with it what lies within a window of it
_BANDING = 1.0 * UNIT  # whole flat blocks come back a level or two off


@dataclass(frozen=True)
class FrameChange:
    """Two frames, and maps of their cells."""

    source: Planes
    candidate: Planes
    difference: np.ndarray
    """In stored levels: the largest of luma's and chroma's."""
    busyness: np.ndarray
    """The source's detail, in `UNIT`s."""
    changed: np.ndarray
    noise_by_busyness: np.ndarray
    typical_noise: float

    def noise_in(self, window: Window) -> np.ndarray:
        """The mean difference that the codec leaves in detail like this, in `UNIT`s."""
        return cv2.LUT(self.busyness[window], self.noise_by_busyness)


def map_change(source: Planes, candidate: Planes, surroundings: np.ndarray) -> FrameChange:
    if source.limited != candidate.limited:  # a graded source is in full range
        source, candidate = source.in_full_range(), candidate.in_full_range()
    # Maps are overwritten once they have served, which keeps them in the processor's cache.
    difference = _fine_difference(source.finer, candidate.finer)
    spare = np.empty_like(difference)
    for before, after in zip(source.grid, candidate.grid, strict=True):
        cv2.max(difference, cv2.absdiff(before, after, spare), difference)
    busyness = _busyness(source, spare)
    scaled = cv2.convertScaleAbs(difference, spare, UNIT * source.gain)
    local = cv2.blur(scaled, _WINDOW)
    table, typical = _noise_by_busyness(*_untouched(local, busyness, surroundings))
    limits = np.clip(_ERASED * np.arange(256), _LEAST_FACTOR * table + _BANDING, _SURE_FACTOR * table + _BANDING)
    cv2.min(scaled, local, local)
    limit = cv2.LUT(busyness, np.minimum(limits, 254).astype(np.uint8), scaled)
    changed = cv2.compare(local, limit, cv2.CMP_GT, limit)
    return FrameChange(source, candidate, difference, busyness, changed, table, typical)


def _fine_difference(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    fine = np.empty(tuple(-(-length // 2) for length in before.shape), np.uint8)
    for top in range(0, len(before), _STRIP):
        rows = np.s_[top : top + _STRIP]
        halved = halve(cv2.absdiff(before[rows], after[rows]))
        cv2.convertScaleAbs(halved, fine[top // 2 : (top + _STRIP) // 2], _FINE_WEIGHT)
    return fine


def _busyness(frame: Planes, spare: np.ndarray) -> np.ndarray:
    detail = cv2.blur(frame.grid[0], _WINDOW)
    cv2.absdiff(frame.grid[0], detail, detail)
    for plane in frame.grid[1:]:
        cv2.max(detail, cv2.absdiff(plane, cv2.blur(plane, _WINDOW, spare), spare), detail)
    return cv2.blur(cv2.convertScaleAbs(detail, spare, UNIT * frame.gain), _WINDOW, detail)


def _untouched(local: np.ndarray, busyness: np.ndarray, surroundings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Samples of difference and busyness.

    What was plainly processed is left out. It may hold all of a frame's edges, and would then pass for their noise.
    """
    stride = sampling_stride(local, _SAMPLES)
    errors, busy, free = (np.ascontiguousarray(one[::stride, ::stride]) for one in (local, busyness, surroundings))
    limits = np.clip(
        _ERASED * np.arange(256), (_SURE_FACTOR * _median(np.bincount(errors.ravel())) + _PLAIN) * UNIT, 255
    )
    plain = cv2.compare(errors, cv2.LUT(busy, limits.astype(np.uint8)), cv2.CMP_GT)
    side = 2 * -(-_NEAR // stride) + 1
    chosen = cv2.subtract(free, cv2.dilate(plain, np.ones((side, side), np.uint8))) > 0
    return errors[chosen], busy[chosen]


def _noise_by_busyness(errors: np.ndarray, busy: np.ndarray) -> tuple[np.ndarray, float]:
    """A codec leaves flat areas almost exact and edges rough, so each octave of detail gets its own median."""
    counts = np.bincount(_BAND_OF.take(busy) + errors, minlength=256 * (len(_BUSYNESS_EDGES) - 1)).reshape(-1, 256)
    centres = (_BUSYNESS_EDGES[:-1] + _BUSYNESS_EDGES[1:]) / 2
    measured = counts.sum(axis=1) >= _MIN_BAND_SAMPLES
    levels, level, ceiling = [], _MIN_NOISE, _MAX_FLAT_NOISE
    for band in range(len(centres)):
        if measured[band]:
            ceiling = level = min(max(_median(counts[band]), level), ceiling)
        elif band and not measured[band:].any():  # nothing outside the targets is this busy: assume the usual growth
            level = min(level * _MAX_GROWTH**0.5, _MAX_NOISE)
        ceiling = min(ceiling * _MAX_GROWTH, _MAX_NOISE)
        levels.append(level)
    curve = np.interp(np.arange(256), centres, levels) * UNIT
    detailed = counts[_BUSYNESS_EDGES[:-1] >= UNIT]
    if detailed[:, 1:].sum() > _LOSSY_SHARE * detailed.sum():
        curve = np.maximum(curve, _MOVING_NOISE * np.arange(256))
    table = np.rint(curve).astype(np.uint8)
    return table, _median(counts.sum(axis=0))


def _median(counts: np.ndarray) -> float:
    """In levels, from how often each number of `UNIT`s occurs."""
    return counted_median(counts) / UNIT
