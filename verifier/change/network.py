"""Score each cell against the pair's noise.

A plain measure settles the clear cells both ways. A small network weighs those between; it sees sizes of differences
and of textures, never the pictures, and does not know where in the frame a cell lies.
"""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np

from .noise import lesser_texture
from .planes import BANDS, FINE, FINEST, LEVELS, PLATEAU, Cells, decode
from .steps import straight_steps
from .weights import weights

EDGE = 4.0  # the score at the edge of an editor's noise
_STIRRED = 2.5  # times the pair's median noise, plus a level; the network finds nothing in a cell below this
_BOLDEST_PLATEAU = 9  # levels; clean outputs of real editors and autoencoders reach 5.4
_BOLDEST_STEP = 3  # levels; autoencoders and codecs reach 2.4
_BOLDEST_STROKE, _ROUNDING = 5.5, 3  # times the pair's upper noise plus these levels; few clean pairs reach 5
_CONTEXT = 7  # cells a side
_AROUND = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)
_BATCH = 512  # cells; BLAS would start threads of its own for a larger product


def score_cells(cells: Cells, noise: np.ndarray) -> np.ndarray:
    """Float32, and 0 outside the zone."""
    steps = steep(straight_steps(cells) / _BOLDEST_STEP)
    return np.maximum.reduce([plain_scores(cells, noise), learnt_scores(cells, noise), steps])


def learnt_scores(cells: Cells, noise: np.ndarray) -> np.ndarray:
    """Above the edge, a score grows with the log odds of a change."""
    scores = np.zeros(cells.cover.shape, np.float32)
    at, inputs = network_inputs(cells, noise)
    for start in range(0, at.size, _BATCH):
        scores.ravel()[at[start : start + _BATCH]] = EDGE * np.logaddexp2(0, _run(inputs[start : start + _BATCH]))
    # A change seldom fits into one cell, and the network's slips nearly always do.
    return np.minimum(scores, (scores + cv2.dilate(scores, _AROUND)) / 2)


def plain_scores(cells: Cells, noise: np.ndarray) -> np.ndarray:
    """These reach the edge where a difference is bolder than any round trip has left, whatever the network says.

    A stroke of small print is lost in every band, so single pixels are also held against the pair's own noise.
    """
    scores = np.zeros(cells.cover.shape, np.float32)
    for band, boldest in zip(BANDS, weights()["boldest"], strict=True):
        bound = cv2.LUT(lesser_texture(cells, band), LEVELS[boldest])
        np.maximum(scores, decode(cells.planes[band + 2]) / bound, out=scores)
    own = cv2.LUT(lesser_texture(cells, FINE), _BOLDEST_STROKE * (LEVELS[noise[1, 0]] + _ROUNDING))
    sure = np.maximum(decode(cells.planes[FINEST]) / own, decode(cells.planes[PLATEAU]) / _BOLDEST_PLATEAU)
    return np.maximum(EDGE * scores * scores.clip(max=1), steep(sure)) * (cells.cover > 0)


def steep(share: Any) -> Any:
    """The score of a share of a bound that holds for every editor, so that a looser limit hardly loosens it."""
    return EDGE * share * np.minimum(share, 2)


def network_inputs(cells: Cells, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The flat positions of the cells that stand out at all, and a row of bytes for each."""
    textures = [lesser_texture(cells, band) for band in BANDS]
    stirred = decode(cells.planes[PLATEAU]) > _STIRRED
    for band, texture, median in zip(BANDS, textures, noise[0], strict=True):
        least = np.searchsorted(LEVELS, _STIRRED * LEVELS[median] + 1).clip(max=255).astype(np.uint8)
        stirred |= cells.planes[band + 2] > cv2.LUT(texture, least)
    at = np.flatnonzero(stirred & (cells.cover > 0))
    columns = [table[texture.take(at)] for tables in noise for table, texture in zip(tables, textures, strict=True)]
    for plane in cells.planes:
        near = cv2.blur(plane, (3, 3)), cv2.dilate(plane, np.ones((3, 3), np.uint8)), cv2.blur(plane, (_CONTEXT,) * 2)
        columns += [pooled.take(at) for pooled in (plane, *near, cv2.blur(plane, (2 * _CONTEXT + 1,) * 2))]
    return at, np.stack(columns, axis=1)


def _run(inputs: np.ndarray) -> np.ndarray:
    layers, values = weights(), inputs.astype(np.float32)
    for name in ("first", "second"):
        values = np.maximum(values @ layers[name] + layers[f"{name}_bias"], 0)
    return (values @ layers["score"] + layers["score_bias"])[:, 0]
