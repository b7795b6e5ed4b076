"""What was learnt from real round trips and real edits. `python -m benchmarks.drift.fitting` makes the file."""

from __future__ import annotations

from functools import cache
from pathlib import Path

import numpy as np

FILE = Path(__file__).with_name("network.npz")


@cache
def weights() -> dict[str, np.ndarray]:
    """The network's layers; and for each band, by texture, an autoencoder's `usual`, `worst` and `boldest` noise."""
    with np.load(FILE) as file:
        return dict(file)
