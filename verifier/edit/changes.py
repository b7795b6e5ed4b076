"""Without a mask: find every place that changed."""

from __future__ import annotations

import cv2
import numpy as np

from ..imaging.alignment.pyramid import sampled
from ..imaging.shapes import resized_box
from .areas import Change
from .survey import Survey

_NEAR = 1 / 40  # of the longer side; closer changes are one, as the letters of a word or the parts of a hat are
_SKIRT = 0.5  # of the limit; a change reaches as far as it scores this, so that its mask holds its faint rim too


def find_changes(survey: Survey, scores: np.ndarray | None) -> tuple[tuple[Change, ...], np.ndarray]:
    """Largest first and in the source's pixels, and a mask of them at the survey's size.

    `scores` is the map of change above drift. Without one, a pixel has changed when the plain rule says so.
    """
    strength = survey.delta if scores is None else scores
    limit = survey.tolerance if scores is None else survey.limits["max_local_change"]
    height, width = strength.shape
    reach = max(1, round(_NEAR * max(width, height) / 2))
    closed = _closed(strength > (limit if scores is None else _SKIRT * limit), reach)
    count, labels, extents, _ = cv2.connectedComponentsWithStats(closed)
    peaks = np.zeros(count)
    over = strength > limit
    np.maximum.at(peaks, labels[over].astype(np.intp), strength[over])
    kept = np.flatnonzero(peaks[1:]) + 1
    pixel = survey.source_size[0] * survey.source_size[1] / strength.size
    changes = (
        Change(
            bbox=resized_box((left, top, left + across, top + down), (width, height), survey.source_size),
            area=round(area * pixel),
            strength=round(peak, 2),
        )
        for (left, top, across, down, area), peak in zip(extents[kept].tolist(), peaks[kept].tolist(), strict=True)
    )
    marked = sampled((peaks > 0)[np.asarray(labels, np.intp)], survey.source.size)
    return tuple(sorted(changes, key=lambda change: -change.area)), marked


def _closed(marked: np.ndarray, reach: int) -> np.ndarray:
    """With gaps bridged and small holes filled."""
    square = np.ones((2 * reach + 1,) * 2, np.uint8)
    padded = np.pad(marked.view(np.uint8), reach)
    return np.ascontiguousarray(
        cv2.morphologyEx(padded, cv2.MORPH_CLOSE, square, borderValue=(0,))[reach:-reach, reach:-reach]
    )
