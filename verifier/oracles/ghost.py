"""Measure how much of the source shows through a patch that was laid over it at less than full opacity."""

from __future__ import annotations

import cv2
import numpy as np

from ..imaging.filters import blur
from .closeup import Closeup

_WINDOW = 2.5  # sigma, in pixels: one edge of the source, and little of what lies beside it
_EDGE = 4  # levels for each pixel: a fifth of a weaker edge is lost in rounding
_KEPT = 0.8  # what an editor generates again, unchanged, keeps this much of its edges or more
_FEWEST = 150  # pixels on edges
_SHARES = np.arange(0, 0.7, 0.01)
_SAME_SHARE = 0.05
_AGREEING = 0.45  # on the tuning edits, over 0.6 of a ghost's edges agree on its share, and under 0.4 by chance
_CLEAR = 0.3  # other detail, against the source's own, where a ghost is clearest; a recoloured object has over 0.5


def find_ghost(patch: Closeup) -> tuple[float, np.ndarray]:
    """The share of the source that shows, and where.

    A ghost keeps one share of every edge, in every channel. An edit keeps some edges whole and drops the rest.
    """
    before, after = (_slopes(rgb) for rgb in (patch.source, patch.candidate))
    own, other, shared = (
        blur(np.einsum("yxc,yxc->yx", a, b) / 6, _WINDOW)
        for a, b in ((before, before), (after, after), (before, after))
    )
    share = shared / (own + 1e-6)
    on_edge = (patch.depth > 2 * _WINDOW) & (own > _EDGE**2)
    stray = np.sqrt(np.maximum(other - share * shared, 0) / (own + 1e-6))
    shares, weights = share[on_edge], 1 / (stray[on_edge] + 0.1) ** 2  # an edge tells most where the rest is smooth

    def weight_near(value: float) -> float:
        return float(weights[np.abs(shares - value) <= _SAME_SHARE].sum())

    nowhere = 0.0, np.zeros_like(on_edge)
    if np.count_nonzero(shares < _KEPT) < _FEWEST:
        return nowhere
    commonest = max(_SHARES, key=weight_near)
    showing = on_edge & (np.abs(share - commonest) <= _SAME_SHARE)
    # Edges that were kept, a little softer, trail off below 1 and make no peak of their own.
    least = max(_AGREEING * weights[shares < _KEPT].sum(), 2 * weight_near(commonest + 2 * _SAME_SHARE))
    if weight_near(commonest) < least or np.quantile(stray[showing], 0.1) > _CLEAR:
        return nowhere
    return max(0.0, round(float(np.median(share[showing])), 3)), showing


def _slopes(rgb: np.ndarray) -> np.ndarray:
    smooth = blur(rgb, 1)
    return np.dstack([cv2.Sobel(smooth, cv2.CV_32F, dx, 1 - dx, scale=1 / 8) for dx in (1, 0)])
