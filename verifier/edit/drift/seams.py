"""Drift that is stronger along a seam: in a band round the mask, or along a side of the frame.

Editors dilate and feather masks, and pad frames. A line of cells along such a seam is excused only as far as much of
that line, and of every line between it and the seam, is raised. One change beside the seam raises no line.
"""

from __future__ import annotations

import cv2
import numpy as np

from .residual import CELL

_MOST_RELIEF = 6.5  # scores along a seam are divided by at most this; the Imagen sample's redrawn band needs 5.8
_REACH = 0.06  # of the longer side: editors dilate masks by up to 3% of it, and then blend
_LEAST_REACH = 32  # pixels
_SIDE_LINES = 3  # cells: padding spoils up to one 8 px latent, and the window spreads that by a cell
_LEAST_LINE = 40  # cells; a 28 px change crosses 9, under the quarter that decides
_QUIET = 0.4  # the upper quartile of scores under a light codec


def relieve_seams(scores: np.ndarray, cover: np.ndarray, requested: np.ndarray) -> None:
    """Lower, in place, the scores along seams that are raised along their length."""
    inside = cover > 0
    step = scores.size // 50_000 | 1
    sample = scores.ravel()[::step][inside.ravel()[::step]]
    usual = max(_upper_quartile(sample), _QUIET)
    relief = np.ones_like(scores)

    rings = max(_LEAST_REACH // CELL, round(_REACH * max(scores.shape)))
    touched = cv2.dilate(requested.view(np.uint8), np.ones((CELL, CELL), np.uint8), anchor=(0, 0))[::CELL, ::CELL]
    distance = cv2.distanceTransform(1 - touched, cv2.DIST_L2, cv2.DIST_MASK_5).ravel()
    near = np.flatnonzero(inside.ravel() & (distance < rings + 0.5))
    ring, near_scores = np.rint(distance[near]).astype(np.int16), scores.ravel()[near]
    relief.ravel()[near] = _reliefs([near_scores[ring == index] for index in range(rings + 1)], usual)[ring]

    for turn in range(4):
        side, within, into = (np.rot90(plane, turn)[:_SIDE_LINES] for plane in (scores, inside, relief))
        lines = [line[used] for line, used in zip(side, within, strict=True)]
        np.maximum(into, _reliefs(lines, usual)[:, None], out=into)
    scores /= relief


def _reliefs(lines: list[np.ndarray], usual: float) -> np.ndarray:
    measured = [index for index, line in enumerate(lines) if line.size >= _LEAST_LINE]
    if not measured:
        return np.ones(len(lines))
    quartiles = np.minimum.accumulate([_upper_quartile(lines[index]) for index in measured])
    raised = np.interp(range(len(lines)), measured, quartiles / usual)
    raised[1:] = raised[:-1].copy()  # a leak's strongest spots reach a line further than its bulk
    return (raised**2).clip(1, _MOST_RELIEF)


def _upper_quartile(scores: np.ndarray) -> float:
    rank = 3 * scores.size // 4
    return float(np.partition(scores, rank)[rank]) if scores.size else 0.0
