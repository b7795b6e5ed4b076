"""Undo the shift or zoom of an area that was pasted back.

The frame's aligner follows a majority of sharp tiles. An area that was only resampled may be too soft or too small for
those, and all of it moved alike, so plain least squares fits it better.
"""

from __future__ import annotations

import math

import cv2
import numpy as np

from ..imaging.alignment.matrices import chained, distance, inverse, stretched, through
from ..imaging.shapes import breadth
from .pasted import ALIKE, MOST_PIXELS, Pasted
from .rendering import draw

MOST_SLIP = 16  # pixels by which an editor's shift or zoom moves what it leaves alone
_MOST_SLIP_SHARE = 0.025  # or this much of a large frame's longer side; real editors reach 0.021
_SEARCHED = 96  # pixels a side; a zoom of a few percent moves little at this size
_STILL = 0.05  # pixels
_DAMPING = np.array([10, 10, 1] * 2) / 1000  # stripes fix one direction only, and a zoom is rarer than a shift


def most_slip(frame: tuple[int, int], width: float) -> float:
    """In pixels, for an area of this breadth. To move a narrow one further is how a retoucher covers it."""
    return max(MOST_SLIP, min(_MOST_SLIP_SHARE * max(frame), width))


def in_place(area: Pasted, most: float) -> Pasted:
    """With the source moved to where the candidate has it, if the whole area only slipped by up to `most` pixels."""
    narrow = not cv2.erode(area.zone.view(np.uint8), np.ones((2 * MOST_SLIP,) * 2, np.uint8)).any()
    back = _best_shift(area.gray()) if narrow else _best_move(area.gray(), most)
    if not _STILL < distance(back, np.eye(2, 3), area.size) <= most:
        return area
    moved = cv2.warpAffine(area.before, back, area.size, flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP)
    inner = np.pad(np.ones_like(area.zone, np.uint8)[2:-2, 2:-2], 2)  # the interpolation reads two pixels further
    read = cv2.warpAffine(inner, back, area.size, flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP)
    moved = cv2.copyTo(moved, read, area.after.copy())  # what was not read proves no edit
    return min(area, area._replace(before=moved), key=Pasted.error)


def _best_move(area: Pasted, most: float) -> np.ndarray:
    """For a gray area, the matrix from the candidate to the source."""
    factor = max(min(math.sqrt(area.zone.size) / _SEARCHED, breadth(area.zone) / 8), 1)  # a band must outlast it
    sizes = [area.reduced(by) for by in dict.fromkeys([factor, max(factor / 3, 1)])]
    reach = min(math.ceil(most / factor), _SEARCHED)
    alike = np.nan_to_num(_at_each_shift(sizes[0], reach, cv2.TM_CCOEFF_NORMED), posinf=0, neginf=0)
    shifts = (np.indices(alike.shape)[::-1] - reach).reshape(2, -1)
    best = (alike.ravel() - 1e-4 * np.hypot(*shifts)).argmax()  # of equals, the shortest
    if alike.flat[best] < ALIKE:
        return np.eye(2, 3)
    back = np.column_stack([np.eye(2), shifts[:, best] * factor])
    for small in sizes:
        inward = stretched(area.size, small.size)
        back = chained(inverse(inward), _refined(small, chained(inward, back, inverse(inward))), inward)
    return back


def _refined(area: Pasted, back: np.ndarray) -> np.ndarray:
    before, after = (cv2.GaussianBlur(luma, (5, 5), 1) for luma in area[:2])
    slopes = [cv2.Sobel(before, -1, *axis, scale=1 / 8) for axis in ((1, 0), (0, 1))]
    inner = cv2.erode(area.zone.view(np.uint8), np.ones((3, 3), np.uint8))
    telling = cv2.absdiff(before, after) + cv2.magnitude(*slopes)
    if not (at := draw(inner.view(bool) & (telling >= cv2.mean(telling, inner)[0] / 2), MOST_PIXELS)).size:
        return back
    points = np.stack([*np.divmod(at, area.size[0])[::-1], np.ones(at.size)])
    centered = through(np.eye(2) / (points.std(axis=1).max() + 1), points[:2].mean(axis=1), np.zeros(2))
    centered = np.vstack([centered, [0, 0, 1]])
    planes, terms, wanted = cv2.merge([before, *slopes]), centered @ points, after.take(at)
    for _ in range(8):
        places = (back @ points).astype(np.float32)
        was, dx, dy = cv2.remap(planes, places[:1], places[1:], cv2.INTER_LINEAR)[0].T
        read = ((places >= 2) & (places < np.subtract(area.size, 3)[:, None])).all(axis=0)
        design = np.vstack([dx * terms, dy * terms]) * read
        design -= design.mean(axis=1, keepdims=True) * read  # a cast is no move
        normal = design @ design.T
        normal += np.diag(_DAMPING * (normal[2, 2] + normal[5, 5]) + 1)
        step = np.linalg.solve(normal, design @ (wanted - was))
        back = back + step.reshape(2, 3) @ centered
        if np.abs(step).max() < _STILL:
            break
    return back


def _best_shift(area: Pasted) -> np.ndarray:
    """The same for a narrow area, where many shifts would explain a removal by moving the thing out of it.

    So one must stand out. One that is wider than the area is how a retoucher covers it.
    """
    back, errors = np.eye(2, 3), _at_each_shift(area, MOST_SLIP, cv2.TM_SQDIFF)
    y, x = np.unravel_index(errors[1:-1, 1:-1].argmin(), (2 * MOST_SLIP - 1,) * 2)
    shift = np.array([x, y]) + 1 - MOST_SLIP
    width = 2 * cv2.distanceTransform(area.zone.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_3).max()
    if np.abs(shift).max() <= width and 3 * errors[y + 1, x + 1] < np.quantile(errors, 0.1):
        lines = errors[y + 1, x : x + 3], errors[y : y + 3, x + 1]
        back[:, 2] = shift + [(low - high) / max(2 * (low + high - 2 * mid), 1) for low, mid, high in lines]
    return back


def _at_each_shift(area: Pasted, reach: int, measure: int) -> np.ndarray:
    around = cv2.copyMakeBorder(area.before, reach, reach, reach, reach, cv2.BORDER_REPLICATE)
    return cv2.matchTemplate(around, area.after, measure, mask=area.zone.view(np.uint8))
