"""Changes that are confined to a few places away from the mask's edge."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..imaging.components import find_components
from ..imaging.shapes import bounding_box, grow, window
from ..outcomes import Box, Hint
from .changes import Changes

_CELLS = 96  # along the frame's longer side: changes within about a hundredth of the frame are one place
_SPILL = 12  # pixels: an editor that drifts also spills this far over the mask's edge, here and there
_MOST_PLACES = 12  # more is scatter, such as noise or dithering
_LEAST_ABOVE_DRIFT = 24  # marked pixels: real drift leaves smaller specks on sharp edges


def redrawn_places(changes: Changes) -> list[Box]:
    """Largest first. Empty where the changes are scattered, or cover half of the frame."""
    marked = changes.changed & changes.protected
    if not changes.exact and marked.any():
        marked &= ~grow(changes.requested, _SPILL / changes.stride + 1)
    box = bounding_box(marked)
    if box is None:
        return []
    cell = max(4, math.ceil(max(marked.shape) / _CELLS))
    marked = marked[window(box)]
    rows = np.array([marked[top : top + cell].any(axis=0) for top in range(0, len(marked), cell)])
    places, count = find_components(np.logical_or.reduceat(rows, np.arange(0, marked.shape[1], cell), axis=1))
    if places[0].area * cell * cell > changes.changed.size / 2:
        return []
    found = []
    for place in places:
        left, top, right, bottom = (edge * cell for edge in place.bbox)
        part = marked[top:bottom, left:right]
        pixels, tight = int(np.count_nonzero(part)), bounding_box(part)
        assert tight is not None
        if changes.exact or (pixels >= _LEAST_ABOVE_DRIFT and pixels >= 0.15 * place.area * cell * cell):
            corner = np.tile([box[0] + left, box[1] + top], 2)
            found.append((pixels, (corner + tight) * changes.stride - np.array([0, 0, 1, 1]) * (changes.stride - 1)))
    found.sort(key=lambda place: -place[0])
    if count > _MOST_PLACES and sum(pixels for pixels, _ in found[:4]) < (
        0.8 if changes.exact else 0.5
    ) * np.count_nonzero(marked):
        return []
    return [tuple(edges.tolist()) for _, edges in found[:_MOST_PLACES]]


def unexplained(box: Box, before: Changes, after: Changes) -> bool:
    """Whether a local change that the check found is still a place of its own once the mask's faults are undone."""
    left, top, right, bottom = (math.ceil(edge / before.stride) for edge in box)
    part = window((left, top, right, bottom))
    had, has = (np.count_nonzero(changes.changed[part] & changes.protected[part]) for changes in (before, after))
    return bool(has >= had / 2) and (right - left) * (bottom - top) < before.changed.size / 4


def local_redraw(places: Sequence[Box], *, above_drift: bool) -> Hint:
    where = f"One place, {list(places[0])}," if len(places) == 1 else f"{len(places)} places, first {list(places[0])},"
    return Hint(
        cause="local_redraw",
        message=f"{where} changed {'far more than the rest of the frame' if above_drift else 'in isolation'}.",
        next_step="Look at that spot for a redrawn logo, text or object, or for an added mark.",
        evidence={"places": len(places), **dict(zip(("left", "top", "right", "bottom"), places[0], strict=True))},
    )
