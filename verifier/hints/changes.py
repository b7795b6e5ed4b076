"""Map the pixels that changed by more than the faults of the whole frame account for."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..imaging.delta import pixel_delta
from .reconstruction import Reconstruction, largest_channel

_LEAST_CONTRAST = 10  # levels: a fainter change cannot be told from drift at a glance
_ABOVE_DRIFT = 3.5  # times the ninth decile of equally textured pixels
_SMEAR = 4  # pixels over which resamplers and subsampled chroma spread an edge
_TEXTURE_BINS = np.array([3, 6, 12, 24, 48, 96])  # local range in levels, by octaves


@dataclass(frozen=True, eq=False)
class Changes:
    """Boolean images of every `stride`th pixel. `exact` says that nothing else changed, so one pixel counts."""

    changed: np.ndarray
    requested: np.ndarray
    protected: np.ndarray
    stride: int
    exact: bool
    stirred: float = 0  # the share of requested pixels that changed more than nine in ten of their kind outside

    @property
    def size(self) -> tuple[int, int]:
        return self.changed.shape[1], self.changed.shape[0]


def exact_changes(pair: Reconstruction, tolerance: int) -> Changes:
    if pair.matrix is not None or pair.opaque_only:
        return _on_overview(pair, pair.overview.delta[0] > tolerance, exact=True)
    delta = pixel_delta(pair.source, pair.candidate)
    changed = np.greater(delta, tolerance, out=delta.view(bool))
    if pair.zones is None:
        return Changes(changed, np.zeros_like(changed), np.ones_like(changed), 1, True)
    return Changes(changed, pair.zones.requested, pair.zones.protected, 1, True)


def changes_above_drift(pair: Reconstruction, tolerance: int, *, smeared: bool, misfit: float) -> Changes:
    """Drift is larger where there is more texture, so each pixel is held against pixels of its own kind.

    `smeared` says that a filter or a codec has run, and `misfit` is how many levels a colour fit may be out.
    """
    import cv2

    view = pair.overview
    source, candidate, protected = view.source[0], view.candidate[0], view.protected[0]
    contrast = largest_channel(cv2.absdiff(cv2.blur(source, (3, 3)), cv2.blur(candidate, (3, 3))))
    spread = largest_channel(cv2.morphologyEx(source, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)))
    bins = np.digitize(np.arange(256), _TEXTURE_BINS)
    sample = np.s_[::2, ::2]
    keys = (bins[spread[sample]] * 256 + contrast[sample])[protected[sample]]
    counts = np.bincount(keys, minlength=256 * (len(_TEXTURE_BINS) + 1)).reshape(-1, 256).cumsum(axis=1)
    # The median bounds the decile, so that a large redrawn area cannot raise the estimate until it hides.
    median, decile = ((counts < share * counts[:, -1:]).sum(axis=1) for share in (0.5, 0.9))
    drift = np.maximum.accumulate(np.minimum(decile, 3 * median + 1))
    limits = np.clip(
        _ABOVE_DRIFT * drift, min(misfit + (_LEAST_CONTRAST if smeared else _LEAST_CONTRAST / 2), 255), 255
    )[bins].astype(np.uint8)
    limit = cv2.LUT(spread, limits)
    height = limit
    if smeared:  # the edit's outline is smeared too, but a change ends where it has fallen to half of its height
        height = np.maximum(limit, cv2.dilate(contrast, np.ones((_SMEAR // pair.stride * 2 + 3,) * 2, np.uint8)))
    changed = (contrast > limit) & (view.delta[0] > height // 2) & (view.delta[0] > tolerance)
    changes = _on_overview(pair, changed, exact=False)
    inside = changes.requested[sample]
    stirred = contrast[sample][inside] > (drift + 1)[bins][spread[sample][inside]]
    return replace(changes, stirred=float(stirred.mean()) if stirred.size else 0)


def _on_overview(pair: Reconstruction, changed: np.ndarray, *, exact: bool) -> Changes:
    requested, protected = pair.overview.requested[0], pair.overview.protected[0]
    if pair.matrix is not None or pair.opaque_only:
        seen = requested | protected
        changed &= seen
        if zones := pair.unmoved_zones:
            every = np.s_[:: pair.stride, :: pair.stride]
            unmoved = zones.requested[every] & seen
            if np.count_nonzero(changed & unmoved) > np.count_nonzero(changed & requested) + 0.02 * unmoved.sum():
                requested, protected = unmoved, zones.protected[every] & seen
    return Changes(changed, requested, protected, pair.stride, exact)
