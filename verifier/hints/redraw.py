"""Changes that are confined to a few places away from the mask's edge."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..imaging.boxes import area
from ..imaging.components import find_components
from ..imaging.shapes import bounding_box, grow, window
from ..outcomes import Box, Hint
from .changes import Changes
from .wording import EDGES, hint

_SPILL = 12  # pixels: an editor that drifts also spills this far over the mask's edge, here and there
_MOST_PLACES = 12  # more is scatter, such as noise or dithering
_LEAST_ABOVE_DRIFT = 24  # marked pixels: real drift leaves smaller specks on sharp edges


def redrawn_places(changes: Changes) -> list[Box]:
    """Largest first. Empty where the changes are scattered, or cover half of the frame."""
    marked, stride = changes.changed & changes.protected, changes.stride
    if not changes.exact and marked.any():
        marked &= ~grow(changes.requested, _SPILL / stride + 1)
    if (box := bounding_box(marked)) is None:
        return []
    cell = max(4, math.ceil(max(marked.shape) / 100))  # changes within a hundredth of the frame are one place
    marked = marked[window(box)]
    rows = np.array([marked[top : top + cell].any(axis=0) for top in range(0, len(marked), cell)])
    places, count = find_components(np.logical_or.reduceat(rows, np.arange(0, marked.shape[1], cell), axis=1))
    found = []
    for place in places:
        left, top, right, bottom = (edge * cell for edge in place.bbox)
        part = marked[top:bottom, left:right]
        pixels = int(np.count_nonzero(part))
        if changes.exact or pixels >= max(_LEAST_ABOVE_DRIFT, 0.15 * place.area * cell**2):
            edges = np.tile([box[0] + left, box[1] + top], 2) + bounding_box(part)
            found.append((pixels, tuple((edges * stride - [0, 0, stride - 1, stride - 1]).tolist())))
    found.sort(key=lambda place: -place[0])
    held = sum(pixels for pixels, _ in found[:4]) / np.count_nonzero(marked)
    if places[0].area * cell**2 > changes.changed.size / 2 or (count > _MOST_PLACES and held < 0.8):
        return []
    return [edges for _, edges in found[:_MOST_PLACES]]


def unexplained(box: Box, before: Changes, after: Changes) -> bool:
    """Whether a place that the check found is still one of its own once the mask's faults are undone."""
    left, top, right, bottom = (math.ceil(edge / before.stride) for edge in box)
    part = window((left, top, right, bottom))
    had, has = (np.count_nonzero(changes.changed[part] & changes.protected[part]) for changes in (before, after))
    return bool(has >= had / 2) and area(box) < before.changed.size * before.stride**2 / 2


def local_redraw(places: Sequence[Box], *, above_drift: bool) -> Hint:
    where = f"One place, {list(places[0])}," if len(places) == 1 else f"{len(places)} places, first {list(places[0])},"
    message = f"{where} changed {'far more than the rest of the frame' if above_drift else 'in isolation'}."
    return hint("local_redraw", message, places=len(places), **dict(zip(EDGES, places[0], strict=True)))
