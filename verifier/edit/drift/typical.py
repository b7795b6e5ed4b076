"""The pair's own drift: the median difference among cells of like texture, at each scale."""

from __future__ import annotations

import cv2
import numpy as np

from .residual import CHROMA, COARSE, FINE, MEDIUM, Cells, decode, encode

SCALES = (FINE, MEDIUM, COARSE, CHROMA)
_TEXTURES = np.arange(256)
_CLASS = 20  # codes: the textures of one class lie within a factor of 1.6
_LEAST_CELLS = 150  # in a class; a 28 px change touches about 80, so it cannot be most of one
_MOST_CELLS = 50_000  # sampled for the estimate
# Levels, as a constant plus a multiple of the texture's square root. This is just above the worst round trip through
# the autoencoder and a codec, so a change that fills the frame cannot pass itself off as more.
_MOST = 1 + np.array([[3], [1.5], [1.7], [2.7]]) * np.sqrt(decode(_TEXTURES))
MOST_DRIFT = encode(_MOST)
USUAL_DRIFT = encode(_MOST / 2.5)  # about the median round trip


def typical_drift(cells: Cells) -> np.ndarray:
    """For each of SCALES, a table from a cell's texture to its drift, both coded as the planes are."""
    step = cells.cover.size // _MOST_CELLS | 1  # odd, so that it meets every position in a codec's blocks
    sample = np.flatnonzero(cells.cover.ravel()[::step] == 1) * step
    tables = USUAL_DRIFT.copy()  # which stands where the zone is too small to learn from
    for table, usual, scale in zip(tables, USUAL_DRIFT, SCALES, strict=True):
        texture = lesser_texture(cells.planes, scale).ravel()[sample]
        order = np.argsort(texture, kind="stable")
        texture, size = texture[order], cells.planes[..., scale + 2].ravel()[sample[order]]
        centers, ratios, start = [], [], 0
        for stop in np.searchsorted(texture, range(_CLASS, 256 + _CLASS, _CLASS)).tolist():
            if stop - start >= _LEAST_CELLS:
                centers.append(texture[(start + stop) // 2])
                ratios.append(decode(np.median(size[start:stop])) / decode(usual[centers[-1]]))
                start = stop
        if centers:
            table[:] = encode(decode(usual) * np.interp(_TEXTURES, centers, ratios)).ravel()
    return np.minimum(tables, MOST_DRIFT)


def with_drift(planes: np.ndarray, tables: np.ndarray) -> np.ndarray:
    """The planes, and after them the drift that each cell's texture leads one to expect."""
    expected = (cv2.LUT(lesser_texture(planes, scale), table) for scale, table in zip(SCALES, tables, strict=True))
    return np.dstack([planes, *expected])


def excess_over_drift(planes: np.ndarray, tables: np.ndarray) -> np.ndarray:
    """Each cell's coarse difference as a multiple of the expected one, with half a level added to both."""
    expected = cv2.LUT(lesser_texture(planes, COARSE), tables[SCALES.index(COARSE)])
    found, expected = (decode(codes.astype(np.float32)) + 0.5 for codes in (planes[..., COARSE + 2], expected))
    return found / expected


def lesser_texture(planes: np.ndarray, scale: int) -> np.ndarray:
    """The lesser of the two pictures': drift keeps texture where it is, while erasing or adding something does not."""
    return cv2.blur(np.minimum(planes[..., scale], planes[..., scale + 1]), (3, 3))
