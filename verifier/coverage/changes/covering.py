"""How much of a target the accepted regions cover."""

from __future__ import annotations

import cv2
import numpy as np

from ...imaging.filters import median_color
from ...imaging.shapes import window
from ...outcomes import Box
from .change import UNIT, FrameChange

_FLAT = 3.0  # times the noise: smoothing detail weaker than this leaves no change that could be measured
_SMOOTHING = 1.5  # blurs and mosaics stay this near to the target's mean, in units of the source's distance from it
_SPREADING = 3.5  # or this near, if they draw on the surroundings or on single pixels, and so are no fill
_FILLED = 2.0  # times the noise, which is that of the detail under the fill: a codec leaves less on the fill itself
_RIMMED = 12  # pixels; in anything narrower, one pixel is too much to take on trust
_HOLE = (5, 5)  # the narrowest hole that is seen, in pixels
_KEPT = 0.55  # of the detail: a blur or a mosaic changes a pixel by about as much as its detail, or more
_UNIFORM = 0.6  # the share of the plainest change that has one color under a fill; codecs fray its edges
_WIDEST_DETAIL = 5  # cells; a mosaic of 16 px blocks keeps anything wider
_DETAILS_ACROSS = 5  # detail is what differs from the mean of a fifth of the target


def covered_ratio(change: FrameChange, accepted: np.ndarray, box: Box, shape: np.ndarray | None) -> float:
    """The share under accepted regions, with the parts where the same processing would have changed nothing."""
    cells = change.source.cells(box)
    (left, top, right, bottom), step = box, change.source.step
    # A cell that is partly outside the box would bring the surroundings' detail in, so it follows its neighbour.
    rims = [
        (int(start % step > 0), int(end % step > 0)) if end - start >= _RIMMED else (0, 0)
        for start, end in ((top, bottom), (left, right))
    ]
    rows, columns = (slice(span.start + near, span.stop - far) for span, (near, far) in zip(cells, rims, strict=True))
    inner, frames = (rows, columns), (change.source, change.candidate)
    covered = accepted[inner] > 0
    if not covered.any():
        return 0.0
    before, after = (one.grid_in(inner) for one in frames)
    treated = _treated(before, after, change.noise_in(inner), covered).view(np.uint8)
    covered = cv2.copyMakeBorder(treated, *rims[0], *rims[1], borderType=cv2.BORDER_REPLICATE)
    limit = _full_size(change.noise_in(cells) * np.float32(_FLAT / UNIT), box, step)
    before, after = (one.luma_in(window(box)) for one in frames)
    pixels = _full_size(covered, box, step).view(bool) & ~_intact(before, after, limit)
    return float(pixels.mean() if shape is None else pixels[shape].mean())


def _full_size(cells: np.ndarray, box: Box, step: int) -> np.ndarray:
    left, top, right, bottom = box
    pixels = cv2.resize(cells, None, fx=step, fy=step, interpolation=cv2.INTER_NEAREST)
    return pixels[top % step :, left % step :][: bottom - top, : right - left]


def _intact(before: np.ndarray, after: np.ndarray, limit: np.ndarray) -> np.ndarray:
    """Detail that came through as it was: holes too narrow to part a region, which has closed over them."""
    error = cv2.subtract(before, after, dtype=cv2.CV_16S)
    # Diagonal detail, since a mosaic's or a box's edge may fall on a straight edge of the source.
    detail, lost = (_local(cv2.Sobel(one, cv2.CV_16S, 1, 1)) for one in (before, error))
    centres = (detail > limit / 2) & (lost < _KEPT * detail) & (_local(error) < limit)
    return cv2.dilate(centres.view(np.uint8), np.ones(_HOLE, np.uint8)) > 0


def _local(signed: np.ndarray) -> np.ndarray:
    return cv2.boxFilter(cv2.convertScaleAbs(signed), cv2.CV_32F, _HOLE)


def _treated(before: np.ndarray, after: np.ndarray, noise: np.ndarray, covered: np.ndarray) -> np.ndarray:
    """`covered`, corrected by what the treatment seen there would have done to the rest of the target."""
    limit = noise * np.float32(_FLAT / UNIT)
    error = _distance(before, after)
    plainest = (covered & (error >= cv2.mean(error, covered.view(np.uint8))[0])).view(np.uint8)
    from_fill = _distance(after, np.append(median_color(after, plainest), 0))
    filled = from_fill <= noise * np.float32(_FILLED / UNIT)
    uniform = cv2.mean(filled.view(np.uint8), plainest)[0] >= _UNIFORM
    had, has = (cv2.mean(_distance(one, np.array(cv2.mean(before))), plainest)[0] for one in (before, after))
    if has <= (_SMOOTHING if uniform else _SPREADING) * had:
        return covered | filled | _smoothed(before, after, error, limit)
    if not uniform:
        return covered | filled
    # A hole is much nearer the source than the fill, and is the source: a mosaic's next block is not.
    had, has = (_roughness(one) for one in (before, after))
    return filled | (covered & ((error >= np.minimum(from_fill // 2, 2 * limit)) | (has < (1 - _KEPT) * had)))


def _roughness(cells: np.ndarray) -> np.ndarray:
    """Diagonal detail, which the straight edges between a mosaic's blocks lack."""
    return cv2.blur(np.abs(cv2.Sobel(cells[..., 0], cv2.CV_32F, 1, 1)), (3, 3))


def _smoothed(before: np.ndarray, after: np.ndarray, error: np.ndarray, limit: np.ndarray) -> np.ndarray:
    """A blur or a mosaic leaves flat parts as they were, and changes a part by about as much as its detail."""
    side = min(max(min(error.shape) // _DETAILS_ACROSS, 3) | 1, _WIDEST_DETAIL)
    first, second = (cv2.blur(one, (side, side)) for one in (before, after))
    detail = cv2.blur(_distance(before, first), (3, 3))
    # A flat part takes its detail from its neighbours, so it also takes their change.
    lost = cv2.blur(cv2.max(error, _distance(first, second)), (3, 3))
    return (detail <= limit) | (lost > np.maximum(_KEPT * detail, limit / 2))


def _distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    luma, red, blue = cv2.split(cv2.absdiff(first, second))
    return cv2.max(luma, cv2.max(red, blue))
