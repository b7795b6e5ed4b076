"""How much of a target the accepted regions cover."""

from __future__ import annotations

import cv2
import numpy as np

from ..outcomes import Box
from ..shapes import window
from .change import UNIT, Change
from .frames import STEP, half_window

_FLAT = 3.0  # times the noise: smoothing detail weaker than this leaves no change that could be measured
_SMOOTHING = 1.5  # blurs and mosaics stay this near to the local mean, in units of the reference's distance from it
_FILLED = 2.0  # times the noise, which is that of the detail under the fill: a codec leaves less on the fill itself
_RIMMED = 12  # pixels; in anything narrower, one pixel is too much to take on trust
_HOLE = (5, 5)  # the narrowest hole that is seen, in pixels
_KEPT = 0.55  # of the detail: a blur or a mosaic changes a pixel by about as much as its detail, or more
_UNIFORM = 0.6  # the share of the plainest change that has one color under a fill; codecs fray its edges
_WIDEST_DETAIL = 5  # at half size; a mosaic of 16 px blocks keeps anything wider
_DETAILS_ACROSS = 5  # detail is what differs from the mean of a fifth of the target


def covered_ratio(change: Change, accepted: np.ndarray, box: Box, shape: np.ndarray | None) -> float:
    """The share under accepted regions, with the parts where the same processing would have changed nothing."""
    cells = half_window(box)
    left, top, right, bottom = box
    # A cell that is half outside the box would bring the surroundings' detail in, so it follows its neighbour.
    rims = [
        (start % STEP, end % STEP) if end - start >= _RIMMED else (0, 0)
        for start, end in ((top, bottom), (left, right))
    ]
    rows, columns = (slice(span.start + near, span.stop - far) for span, (near, far) in zip(cells, rims, strict=True))
    inner, frames = (rows, columns), (change.reference, change.candidate)
    covered = accepted[inner] > 0
    if not covered.any():
        return 0.0
    before, after = (one.half_in(inner) for one in frames)
    covered = np.pad(_treated(before, after, change.noise_in(inner), covered), rims, "edge")
    limit = _full_size(change.noise_in(cells), box) * np.float32(_FLAT / UNIT)
    before, after = (one.luma_in(window(box)) for one in frames)
    pixels = _full_size(covered, box) & ~_intact(before, after, limit)
    return float(pixels.mean() if shape is None else pixels[shape].mean())


def _full_size(cells: np.ndarray, box: Box) -> np.ndarray:
    left, top, right, bottom = box
    pixels = cells.repeat(STEP, axis=0).repeat(STEP, axis=1)
    return pixels[top % STEP :, left % STEP :][: bottom - top, : right - left]


def _intact(before: np.ndarray, after: np.ndarray, limit: np.ndarray) -> np.ndarray:
    """Detail that came through as it was: holes too narrow to part a region, which has closed over them."""
    before = before.astype(np.float32)
    error = before - after
    # Diagonal detail, since a mosaic's or a box's edge may fall on a straight edge of the reference.
    detail, lost = (cv2.blur(np.abs(cv2.Sobel(one, -1, 1, 1)), _HOLE) for one in (before, error))
    centres = (detail > limit / 2) & (lost < _KEPT * detail) & (cv2.blur(np.abs(error), _HOLE) < limit)
    return cv2.dilate(centres.view(np.uint8), np.ones(_HOLE, np.uint8)) > 0


def _treated(before: np.ndarray, after: np.ndarray, noise: np.ndarray, covered: np.ndarray) -> np.ndarray:
    """`covered`, corrected by what the treatment seen there would have done to the rest of the target."""
    limit = noise * np.float32(_FLAT / UNIT)
    error = _distance(before, after)
    plainest = covered & (error >= error[covered].mean())
    from_fill = _distance(after, np.full_like(after, np.median(after[plainest], axis=0).round()))
    filled = from_fill <= noise * np.float32(_FILLED / UNIT)
    height, width = covered.shape
    mean = cv2.blur(before, (width | 1, height | 1))
    if _distance(after, mean)[plainest].mean() <= _SMOOTHING * _distance(before, mean)[plainest].mean():
        # A blur or a mosaic leaves flat parts as they were, and changes a part by about as much as its detail.
        side = min(max(min(height, width) // _DETAILS_ACROSS, 3) | 1, _WIDEST_DETAIL)
        detail = cv2.blur(_distance(before, cv2.blur(before, (side, side))), (3, 3))
        return covered | filled | (detail <= limit) | (cv2.blur(error, (3, 3)) > np.maximum(_KEPT * detail, limit / 2))
    if filled[plainest].mean() < _UNIFORM:
        return covered | filled
    return filled | (covered & (error >= from_fill // 2))  # what is much nearer the reference than the fill is a hole


def _distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    luma, red, blue = cv2.split(cv2.absdiff(first, second))
    return cv2.max(luma, cv2.max(red, blue))
