"""The boxes that permit the changes that were meant, and no others."""

from __future__ import annotations

from collections.abc import Sequence

from ...verifier.imaging.boxes import area, shared_area
from ...verifier.measured import Place
from ...verifier.outcomes import Box

_SPARE = 0.03  # of the frame: a change whose one box would permit more than this beside it gets its close boxes


def permitted_boxes(meant: Sequence[Place], unmeant: Sequence[Place], size: tuple[int, int]) -> list[Box]:
    """One box a change wherever that does no harm: it is easier to read, and leaves the next edit room to differ."""
    barred = [box for change in unmeant for box in _close_boxes(change)]
    boxes: list[Box] = []
    for whole, close in ((change.bbox, _close_boxes(change)) for change in meant if change.bbox):
        sprawls = area(whole) - sum(map(area, close)) > _SPARE * size[0] * size[1]
        boxes += close if sprawls or any(shared_area(whole, box) for box in barred) else [whole]
    boxes = list(dict.fromkeys(boxes))
    return [box for box in boxes if not any(other != box and shared_area(box, other) == area(box) for other in boxes)]


def _close_boxes(change: Place) -> list[Box]:
    """A stored result may have only the one."""
    return list(change.boxes or filter(None, [change.bbox]))
