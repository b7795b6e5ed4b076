"""Six views of the residual, and how large drift makes each at a given amount of texture."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from .residual import TEXTURE_STEP, Cells, soften, widen

USUAL_LIMIT = 4.0  # the score at the edge of drift, which the bands below are scaled to and drift.yaml uses

_TEXTURES = np.arange(256) * TEXTURE_STEP  # every texture a cell can have, in levels
_CLASS_EDGES = np.array([0.5, 1, 2, 3, 4.5, 7, 10, 15, 22, 33, 50, 64])  # levels, in about equal ratios
_LEAST_CELLS = 150  # in a class; a 28 px change touches about 80, so it cannot be most of one
_MOST_CELLS = 100_000  # sampled for the estimate
_LEAST_COVER = 0.25  # a sliver of the zone is scaled up to a full window by at most the inverse of this
_WASH_CELLS = 15  # two box means of this size are a blur of 24 px, which takes under a tenth off a 14 px change
_WASH_LEVELS = 16  # a stronger residual is cut to this first, so that a bold change does not bleed into its surround


@dataclass(frozen=True)
class Curve:
    """Levels as a function of texture: a constant, a codec's saturating error, and an autoencoder's linear one."""

    flat: float
    root: float = 0
    slope: float = 0

    def levels(self) -> np.ndarray:
        return self.flat + self.root * np.sqrt(_TEXTURES) + self.slope * _TEXTURES


@dataclass(frozen=True)
class Band:
    tail: float  # drift's largest residual in a frame, as a multiple of its median
    least: Curve  # a residual that is always allowed, for features too rare to estimate from
    ordinary: Curve  # the median residual of a good autoencoder
    most: Curve  # the median residual beyond which it is damage, not drift


# `tail` and `least` are fitted on the benchmark's tuning pictures. `ordinary` follows the FLUX and Stable Diffusion
# samples, and `most` lies about half again above the worst real editor or codec.
FINE = Band(3.6, Curve(5.5, slope=0.25), Curve(1, slope=1.2), Curve(5.5, slope=2))
MEDIUM = Band(4.5, Curve(3.5, slope=0.12), Curve(0.5, 0.3), Curve(1.8, 0.9))
SUSTAINED = Band(2.8, Curve(2, slope=0.15), Curve(0.5, 0.3), Curve(1.8, 0.9))
COARSE = Band(8.5, Curve(2.2, slope=0.16), Curve(0.4, 0.1), Curve(1.3, 0.55))
CHROMA = Band(6.0, Curve(3, slope=0.35), Curve(0.4, 0.2), Curve(1.5, 1.1))
WASH = Band(4.5, Curve(5), Curve(2.2), Curve(4))


@dataclass(frozen=True, eq=False)
class BandReading:
    band: Band
    size: np.ndarray  # of the residual round each cell, in levels
    texture: np.ndarray


def read_bands(cells: Cells) -> Iterator[BandReading]:
    """The wash, a residual too smooth to have an edge, is read on its own and taken out of the others."""
    spread = np.maximum(_wash(cells.cover), 1e-3)
    luma, red, blue = (
        _wash(plane.clip(-_WASH_LEVELS, _WASH_LEVELS)) / spread for plane in (cells.luma, cells.red, cells.blue)
    )
    yield BandReading(WASH, cv2.magnitude(luma, cv2.magnitude(red, blue)), np.zeros_like(cells.fine_texture))
    cover = _fullest(widen(cells.cover))
    red, blue = widen(cells.red - red * cells.cover), widen(cells.blue - blue * cells.cover)
    yield BandReading(CHROMA, cv2.magnitude(red, blue) / cover, cells.chroma_texture)
    del red, blue, spread
    yield BandReading(COARSE, np.abs(widen(cells.luma - luma * cells.cover)) / cover, cells.medium_texture)
    cover = _fullest(soften(cells.cover))
    washed = luma * (luma * cells.cover - 2 * cells.luma)  # what subtracting the wash adds to a mean square
    yield BandReading(FINE, np.sqrt(soften(cells.fine + washed).clip(0) / cover), cells.fine_texture)
    medium = np.sqrt(soften(cells.medium + washed).clip(0) / cover)
    yield BandReading(MEDIUM, medium, cells.medium_texture)
    # Drift comes in specks, so a fainter residual counts when it fills half of a 20 px window.
    yield BandReading(SUSTAINED, cv2.medianBlur(medium, 5), cells.medium_texture)


@dataclass(frozen=True, eq=False)
class Typical:
    levels: np.ndarray  # the median residual at each of _TEXTURES, held to the band's `most`
    excess: float  # how far the worst class's median lay above `most`, as a ratio


def sample_cells(cover: np.ndarray) -> np.ndarray:
    """Flat positions of cells that lie wholly in the zone."""
    step = cover.size // _MOST_CELLS | 1  # odd, so that it meets every position in a codec's blocks
    return np.flatnonzero(cover.ravel()[::step] == 1) * step


def estimate_typical(reading: BandReading, sample: np.ndarray) -> Typical:
    texture = reading.texture.ravel()[sample]
    order = np.argsort(texture, kind="stable")
    texture, size = texture[order], reading.size.ravel()[sample[order]]
    centers, medians, start = [], [], 0
    for stop in np.searchsorted(texture, _CLASS_EDGES / TEXTURE_STEP).tolist():
        if stop - start >= _LEAST_CELLS:
            middle = (stop - start) // 2
            centers.append(texture[start + middle] * TEXTURE_STEP)
            medians.append(np.partition(size[start:stop], middle)[middle])
            start = stop
    if not centers:  # too small a picture to learn from
        return Typical(reading.band.ordinary.levels(), 0)
    most = reading.band.most.levels()
    excess = float((medians / np.interp(centers, _TEXTURES, most)).max())
    # Beyond the last class, drift is taken to grow as a codec's does.
    levels = np.interp(_TEXTURES, centers, medians) * np.sqrt(np.maximum((_TEXTURES + 1) / (centers[-1] + 1), 1))
    return Typical(np.minimum(levels, most), excess)


def score(reading: BandReading, typical: np.ndarray) -> np.ndarray:
    allowed = np.hypot(reading.band.least.levels(), reading.band.tail * typical)
    return reading.size * cv2.LUT(reading.texture, (USUAL_LIMIT / allowed).astype(np.float32))


def _fullest(cover: np.ndarray) -> np.ndarray:
    """What to divide a window's mean by: a thin zone is scaled up, while the edge of a wide one is left to fade."""
    return np.maximum(cv2.dilate(cover, np.ones((5, 5), np.uint8)), _LEAST_COVER)


def _wash(plane: np.ndarray) -> np.ndarray:
    size = (_WASH_CELLS, _WASH_CELLS)
    return cv2.blur(cv2.blur(plane, size), size)
