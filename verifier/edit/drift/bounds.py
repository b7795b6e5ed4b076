"""Plain bounds that stand beside the network, since nobody can say what it does with a picture unlike any it saw."""

from __future__ import annotations

import cv2
import numpy as np

from .residual import BEYOND, FINE, MEAN, SIX_PIXELS, WASH, Cells, decode
from .typical import lesser_texture

_LEVELS = decode(np.arange(256, dtype=np.float32))
# For three planes, levels as a constant plus a multiple of the texture's square root. No cell of the fitting
# photographs gets there through the autoencoder and a codec. Drift stops growing at a texture of 8.
_MOST = {BEYOND: (12, 30), SIX_PIXELS: (8, 15), SIX_PIXELS + 1: (14, 10)}


def boldness(cells: Cells) -> np.ndarray:
    """Each cell's difference as a multiple of the most that drift has been seen to leave."""
    root = cv2.LUT(lesser_texture(cells.planes, FINE), np.sqrt(_LEVELS.clip(max=8)))
    ratios = (cv2.LUT(cells.planes[..., at], _LEVELS) / (flat + slope * root) for at, (flat, slope) in _MOST.items())
    return np.maximum.reduce(list(ratios)) * (cells.cover > 0)


def plateaus(cells: Cells) -> np.ndarray:
    """The levels by which luma or chroma moved in every cell of the 20 px round each one."""
    steady = cv2.erode(cells.planes[..., MEAN : MEAN + 2], np.ones((5, 5), np.uint8), borderValue=0)
    moved = cv2.LUT(steady, _LEVELS) + cv2.LUT(cells.planes[..., WASH : WASH + 2], _LEVELS)
    return np.maximum(moved[..., 0], moved[..., 1]) * (cells.cover > 0)
