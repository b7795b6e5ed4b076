"""Square blocks of a stack of tiles, and their cosine transform."""

from __future__ import annotations

from functools import cache

import numpy as np


def blocks(stack: np.ndarray, side: int) -> np.ndarray:
    """One block in each row, tile by tile."""
    count, height, width = stack.shape
    return stack.reshape(count, height // side, side, width // side, side).swapaxes(2, 3).reshape(-1, side * side)


@cache
def dct_basis(side: int) -> np.ndarray:
    """Orthonormal DCT-II, a frequency in each row."""
    basis = np.cos(np.pi * np.outer(np.arange(side), np.arange(side) + 0.5) / side) * np.sqrt(2 / side)
    basis[0] /= np.sqrt(2)
    return basis.astype(np.float32)
