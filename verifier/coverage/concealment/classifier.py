"""A second opinion, from a small convolutional network, where a codec has left too little for correlation to decide.

It compares the two frames and knows nothing of faces. `benchmarks.training` makes its weights from seeded clips.
"""

from __future__ import annotations

from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import as_strided

from .views import ClassifierView

WEIGHTS = Path(__file__).with_name("classifier.npz")
LAYERS = ((4, 2, 32), (3, 1, 24), (3, 2, 48), (3, 1, 48), (3, 2, 56))  # each one's kernel, stride and channels
LIMIT = -2.0  # log odds from which a target shows: about 1 to 8, since a miss is worse than a false alarm


def exposed_odds(view: ClassifierView, file: Path = WEIGHTS) -> float:
    """The natural logarithm of the odds that some of the target still shows."""
    weights, maps = _weights(file), view.maps
    for index, (kernel, stride, _) in enumerate(LAYERS):
        # A product for each row, since BLAS would start threads of its own for one large product.
        maps = _windows(maps, kernel, stride) @ weights[f"kernel{index}"]
        maps += view.facts @ weights[f"facts{index}"] + weights[f"bias{index}"]
        np.maximum(maps, 0, out=maps)
    places = maps.reshape(-1, maps.shape[2])
    pooled = np.concatenate([places.max(axis=0), places.mean(axis=0), view.facts])
    hidden = np.maximum(pooled @ weights["hidden"] + weights["hidden_bias"], 0)
    return float((hidden @ weights["out"] + weights["out_bias"])[0])


def _windows(maps: np.ndarray, kernel: int, stride: int) -> np.ndarray:
    """What each position of a convolution sees, as one vector, with a border of zeros one sample wide."""
    padded = np.zeros((maps.shape[0] + 2, maps.shape[1] + 2, maps.shape[2]), np.float32)
    padded[1:-1, 1:-1] = maps
    rows, columns = ((length - kernel) // stride + 1 for length in padded.shape[:2])
    row, column, channel = padded.strides
    shape, strides = (rows, columns, kernel, kernel * maps.shape[2]), (stride * row, stride * column, row, channel)
    return as_strided(padded, shape, strides, writeable=False).reshape(rows, columns, -1)


@cache
def _weights(file: Path) -> dict[str, np.ndarray]:
    with np.load(file) as stored:
        return {name: stored[name].astype(np.float32) for name in stored.files}
