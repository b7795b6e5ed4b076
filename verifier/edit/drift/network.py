"""A small convolutional network that tells changed content from drift, cell by cell.

It sees sizes of differences and of textures, never the pictures. `benchmarks.drift.fitting` makes its weights.
"""

from __future__ import annotations

from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...media.strips import map_strips
from .residual import Cells
from .typical import with_drift

WEIGHTS = Path(__file__).with_name("network.npz")
USUAL_LIMIT = 4.0  # the score at the edge of drift, which the weights are scaled to and drift.yaml uses
SPREADS = (1, 2, 4)  # cells between the taps of each 3x3 layer
REACH = sum(SPREADS)
_STRIP_CELLS = 2**14  # so that a strip's layers stay in the CPU's cache


def score_cells(cells: Cells, drift: np.ndarray) -> np.ndarray:
    """Float32, and 0 outside the zone. Above the usual limit, a score grows with the log odds of a change."""
    inputs = np.pad(with_drift(cells.planes, drift), ((REACH, REACH), (REACH, REACH), (0, 0)))
    rows = map_strips(lambda rows: _run(inputs[rows.start : rows.stop + 2 * REACH]), cells.cover.shape, _STRIP_CELLS)
    return USUAL_LIMIT * np.logaddexp2(0, np.concatenate(rows)) * (cells.cover > 0)


def _run(inputs: np.ndarray) -> np.ndarray:
    # A product for each row, since BLAS would start threads of its own for one large product.
    weights = _weights()

    def layer(maps: np.ndarray, name: str, skipped: np.ndarray | None = None) -> np.ndarray:
        maps = maps @ weights[name]
        maps += weights[f"{name}_bias"]
        if skipped is not None:
            maps += skipped
        return np.maximum(maps, 0, out=maps)

    maps = layer(layer(inputs.astype(np.float32), "read"), "narrow")
    for spread in SPREADS:
        windows = sliding_window_view(maps, (2 * spread + 1,) * 2, axis=(0, 1))[..., ::spread, ::spread]
        taps = np.moveaxis(windows, 2, 4).reshape(*windows.shape[:2], -1)
        maps = layer(taps, f"spread{spread}", windows[..., 1, 1])
    return (layer(maps, "weigh") @ weights["score"] + weights["score_bias"])[..., 0]


@cache
def _weights() -> dict[str, np.ndarray]:
    with np.load(WEIGHTS) as stored:
        return dict(stored)
