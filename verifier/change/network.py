"""Score each cell against the pair's noise.

A plain measure settles the clear cells both ways. A small network weighs those between; it sees sizes of differences
and of textures, never the pictures, and does not know where in the frame a cell lies.
"""

from __future__ import annotations

import cv2
import numpy as np

from .noise import lesser_texture
from .planes import BANDS, LEVELS, PLATEAU, Cells, decode
from .weights import weights

EDGE = 4.0  # the score at the edge of an editor's noise
_STIRRED = 2.5  # times the pair's median noise, plus a level; the network finds nothing in a cell below this
_BOLDEST_PLATEAU = 12  # levels; real editors leave patches of up to 9
_CONTEXT = 7  # cells a side
_AROUND = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)
_BATCH = 512  # cells; BLAS would start threads of its own for a larger product


def score_cells(cells: Cells, noise: np.ndarray) -> np.ndarray:
    """Float32, and 0 outside the zone. Above the edge, a score grows with the log odds of a change."""
    scores = plain_scores(cells)
    at, inputs = network_inputs(cells, noise)
    if at.size:
        odds = np.concatenate([_run(inputs[start : start + _BATCH]) for start in range(0, at.size, _BATCH)])
        own = np.zeros_like(scores)
        own.ravel()[at] = EDGE * np.logaddexp2(0, odds)
        # A change seldom fits into one cell, and the network's slips nearly always do.
        np.maximum(scores, np.minimum(own, (own + cv2.dilate(own, _AROUND)) / 2) * (cells.cover > 0), out=scores)
    return scores


def plain_scores(cells: Cells) -> np.ndarray:
    """These reach the edge where a difference is bolder than any round trip has left, whatever the network says."""
    scores = decode(cells.planes[PLATEAU]) / _BOLDEST_PLATEAU
    for band, boldest in zip(BANDS, weights()["boldest"], strict=True):
        bound = cv2.LUT(lesser_texture(cells, band), LEVELS[boldest])
        np.maximum(scores, decode(cells.planes[band + 2]) / bound, out=scores)
    return EDGE * scores * scores.clip(max=1) * (cells.cover > 0)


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
        columns += [pooled.take(at) for pooled in (plane, *near)]
    return at, np.stack(columns, axis=1)


def _run(inputs: np.ndarray) -> np.ndarray:
    layers, values = weights(), inputs.astype(np.float32)
    for name in ("first", "second"):
        values = np.maximum(values @ layers[name] + layers[f"{name}_bias"], 0)
    return (values @ layers["score"] + layers["score_bias"])[:, 0]
