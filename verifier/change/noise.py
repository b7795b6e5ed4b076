"""How much a pair differs where nothing happened: in each band, among cells of like texture."""

from __future__ import annotations

import cv2
import numpy as np

from .planes import BANDS, Cells
from .weights import weights

QUANTILES = (0.5, 0.9)  # a codec's noise is even, and an editor's has a long tail
_TEXTURES = np.arange(256)
_CLASS = 20  # codes: the textures of one class lie within a factor of 1.6
_LEAST_CELLS = 150  # in a class; a 28 px change touches about 80, so it cannot be most of one
_MOST_CELLS = 50_000  # sampled for the estimate


def fit_noise(cells: Cells) -> np.ndarray:
    """Quantiles x bands x textures, coded as the planes are.

    It is never above the worst round trip's, so a change that fills the frame cannot pass itself off as noise.
    """
    return np.minimum(noise_tables(cells, weights()["usual"]), weights()["worst"])


def noise_tables(cells: Cells, usual: np.ndarray) -> np.ndarray:
    """`usual`, moved to fit the cells. It stands where the zone is too small to learn from."""
    step = cells.cover.size // _MOST_CELLS | 1  # odd, so that it meets every position in a codec's blocks
    sample = np.flatnonzero(cells.cover.ravel()[::step] == 1) * step
    tables = usual.astype(np.float32)
    for index, band in enumerate(BANDS):
        texture = lesser_texture(cells, band).ravel()[sample]
        order = np.argsort(texture, kind="stable")
        texture, size = texture[order], cells.planes[band + 2].ravel()[sample[order]]
        centers, offsets, start = [], [], 0
        for stop in np.searchsorted(texture, range(_CLASS, 256 + _CLASS, _CLASS)).tolist():
            if stop - start >= _LEAST_CELLS:
                centers.append(texture[(start + stop) // 2])
                ranks = [int(quantile * (stop - start)) for quantile in QUANTILES]
                offsets.append(np.sort(size[start:stop], kind="stable")[ranks] - tables[:, index, centers[-1]])
                start = stop
        for table, offset in zip(tables[:, index], np.transpose(offsets), strict=False):
            table += np.interp(_TEXTURES, centers, offset)
    return np.rint(tables).clip(0, 255).astype(np.uint8)


def lesser_texture(cells: Cells, band: int) -> np.ndarray:
    """The lesser of the two pictures': noise keeps texture where it is, while erasing or adding something does not."""
    return cv2.blur(cv2.min(cells.planes[band], cells.planes[band + 1]), (3, 3))
