"""Measure what is wrong with a patch away from its edge: soft edges, grain, and a fade at the frame's side."""

from __future__ import annotations

import numpy as np

from ..imaging.filters import blur, luma
from .closeup import Closeup

_EDGE = 2  # levels in the coarser band, at which an edge is strong enough to show how sharp it is
_FEWEST = 100  # pixels on such edges
_CALMER, _SOME_DETAIL = 1.6, 1.2  # a factor, and levels
_OF_NOISE = 0.5  # of white noise, what is left of its finest band after twice the next is taken off
_FADE_DEPTHS = (8, 16, 32, 64)  # pixels from the frame's side
_SHORTEST_SIDE = 32
_VISIBLE = 24  # levels
_ONE_COLOR = 3  # levels, after a lossy export


def softness(patch: Closeup) -> float:
    """The share by which the sharpest edges of the patch are softer than those that it replaced, and those round it."""
    inside, around = patch.depth > 8, patch.depth < -4
    was, now = _sharpness(patch.source), _sharpness(patch.candidate)
    edges = [ratios[where & np.isfinite(ratios)] for ratios, where in ((now, inside), (was, inside), (now, around))]
    own, *others = (np.quantile(ratios, 0.9) if len(ratios) >= _FEWEST else np.nan for ratios in edges)
    return float(np.fmax(1 - own / np.fmin.reduce(others), 0))


def _sharpness(rgb: np.ndarray) -> np.ndarray:
    """Fine detail over coarser detail, which does not depend on an edge's contrast. NaN away from edges."""
    gray = luma(rgb)
    fine, coarse = (blur(band**2, 3) for band in (gray - blur(gray, 0.6), blur(gray, 1.2) - blur(gray, 3)))
    return np.sqrt(fine / np.where(coarse > _EDGE**2, coarse, np.nan))


def detail_lacking(patch: Closeup) -> float:
    """The share of strong detail that the patch lacks, where it is also calmer than most of what lies round it.

    A patch that is blurred all over has no edge left by which `softness` could tell.
    """
    inside, around = patch.depth > 8, (patch.depth < -4) & (patch.depth > -24)
    if min(np.count_nonzero(inside), np.count_nonzero(around)) < _FEWEST:
        return 0.0
    was, now = (blur(np.abs(gray - blur(gray, 2)), 2.5) for gray in map(luma, (patch.source, patch.candidate)))
    (calm, strong), (usual, beside) = (np.quantile(now[where], (0.5, 0.9)) for where in (inside, around))
    expected = min(beside, np.quantile(was[inside], 0.9))
    return float(1 - strong / expected) if usual > _CALMER * calm and expected > _SOME_DETAIL else 0.0


def grain(patch: Closeup) -> float:
    """Levels of white noise over most of the patch, beyond what it replaced and what lies round it."""
    inside, around = patch.depth > min(4, patch.depth.max() / 2), patch.depth < -4
    was, now = _white_noise(patch.source), _white_noise(patch.candidate)
    # A fill may carry on the roughest surface round it, such as cobbles under a clear sky.
    roughest = np.quantile(now[around], 0.9) if around.any() else 0
    return float(max(np.median(now[inside]) - 1.5 * max(np.median(was[inside]), roughest), 0))


def _white_noise(rgb: np.ndarray) -> np.ndarray:
    """Fine detail that no coarser detail goes with, as it does in any real texture."""
    gray = luma(rgb)
    smooth = blur(gray, 1)
    fine, coarse = (np.sqrt(blur(band**2, 3)) for band in (gray - smooth, smooth - blur(gray, 2)))
    return np.maximum(fine - 2 * coarse, 0) / _OF_NOISE


def fade(patch: Closeup) -> float:
    """How far the patch turns to black or white, from 0 to 1, along most of a side of the frame that it touches."""
    found = [0.0]
    grays = luma(patch.candidate), luma(patch.source)
    for turn in range(4):
        area, now, was = (np.rot90(samples, turn) for samples in (patch.area, *grays))
        for depth in (depth for depth in _FADE_DEPTHS if depth < area.shape[1]):
            rows = area[:, 0] & area[:, depth // 2]
            if np.count_nonzero(rows) < _SHORTEST_SIDE:
                continue
            for end in (0, 255):
                side, within, before = (np.abs(line[rows] - end) for line in (now[:, 0], now[:, depth], was[:, 0]))
                # Padding is black or white as well, so only a source that shows something can excuse a side.
                kept = (np.abs(side - before) < _VISIBLE) & (np.ptp(was[rows, : depth // 2]) > _ONE_COLOR)
                found.append(float(np.quantile(~kept * (within - side > _VISIBLE) * (1 - side / (within + 1)), 0.2)))
    return max(found)
