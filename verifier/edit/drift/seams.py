"""Drift that is stronger along a seam: in a band round the mask, or along a side of the frame.

Editors dilate and feather masks, and pad frames. A line of cells along such a seam is excused only when much of that
line, and of every line between it and the seam, is raised. One change beside the seam raises no line.
"""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from .residual import CELL

_RELIEF = 9  # scores along a raised seam are divided by this; the band that Imagen redraws needs 7
_REACH = 0.06  # of the longer side: editors dilate masks by up to 3% of it, and then blend
_LEAST_REACH = 64  # pixels, so that a crop of the pair is judged as the whole is
_SIDE_LINES = 3  # cells: padding spoils up to one 8 px latent, and the windows spread that by a cell
_LEAST_LINE = 40  # cells; a 28 px change crosses 9, under the quarter that decides
# A line's upper quartile over the frame's. Real editors that redraw no band reach 1.2 round the mask, and the
# autoencoder alone reaches 1.7 along a side.
_RAISED_RING, _RAISED_SIDE = 1.4, 2
_SPREAD = 2  # lines: a band's strongest spots reach this much further than its bulk


def relieve_seams(scores: np.ndarray, excess: np.ndarray, inside: np.ndarray, requested: np.ndarray) -> None:
    """Lower, in place, the scores along seams whose `excess` over the pair's drift is raised along their length."""
    step = scores.size // 50_000 | 1
    usual = _upper_quartile(excess.ravel()[::step][inside.ravel()[::step]])

    rings = max(_LEAST_REACH // CELL, round(_REACH * max(scores.shape)))
    touched = cv2.dilate(requested.view(np.uint8), np.ones((CELL, CELL), np.uint8), anchor=(0, 0))[::CELL, ::CELL]
    distance = np.rint(cv2.distanceTransform(1 - touched, cv2.DIST_L2, cv2.DIST_MASK_5))
    near = inside & (distance <= rings)
    ring, near_excess = distance[near], excess[near]
    excused = distance < _raised([near_excess[ring == index] for index in range(rings + 1)], _RAISED_RING * usual)

    for turn in range(4):
        side, within, into = (np.rot90(plane, turn)[:_SIDE_LINES] for plane in (excess, inside, excused))
        into[: _raised([line[used] for line, used in zip(side, within, strict=True)], _RAISED_SIDE * usual)] = True
    scores[excused] /= _RELIEF


def _raised(lines: Sequence[np.ndarray], level: float) -> int:
    """How many lines from the seam are excused."""
    count = 0
    for index, line in enumerate(lines):
        if line.size >= _LEAST_LINE:
            if _upper_quartile(line) < level:
                break
            count = index + 1 + _SPREAD
    return count


def _upper_quartile(values: np.ndarray) -> float:
    rank = 3 * values.size // 4
    return float(np.partition(values, rank)[rank]) if values.size else 0.0
