"""Give one treatment one verdict along a track.

A blur or a mosaic that is about as strong as the limit allows measures a little over it on one frame and a little
under it on the next. A viewer sees them all, so the rest of the stretch is for review. No frame is ever passed for its
neighbours.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from ..results import FrameMeasurement, TargetMeasurement

_NEAR = 0.6  # of the limit: a frame under this has another, stronger treatment
_CLOSE = 0.85  # of the limit: a stretch that averages this was only just hidden
_UNTREATED = 0.92  # visible detail from which a frame was missed, which says nothing of the treatment on the others
_TREATED = 0.5  # and the share of it that must be covered, for the same reason
_DIP = 3  # frames that may interrupt a stretch
_SHARE, _SEVERAL = 0.25, 3  # of a stretch's frames that show or may show, unless it was only just hidden


@dataclass
class _NearLimit:
    first: int
    last: int
    frames: int = 0
    visible: int = 0
    hidden_detail: float = 0


class WeakStretches:
    def __init__(self, limit: float) -> None:
        self._limit = limit
        self._stretches: defaultdict[str, list[_NearLimit]] = defaultdict(list)

    def add(self, frame: FrameMeasurement) -> None:
        for target in filter(self._is_near, frame.targets):
            stretches = self._stretches[target.id]
            if not stretches or frame.frame - stretches[-1].last > _DIP + 1:
                if stretches and not self._shows(stretches[-1]):
                    stretches.pop()
                stretches.append(_NearLimit(frame.frame, frame.frame))
            stretch, detail = stretches[-1], target.visible_detail or 0
            stretch.last, stretch.frames = frame.frame, stretch.frames + 1
            stretch.visible += (shows := target.state in {"visible", "unsure"})
            stretch.hidden_detail += detail * (not shows)

    def include(self, number: int, target: TargetMeasurement) -> bool:
        stretches = self._stretches.get(target.id, ()) if self._is_near(target) else ()
        return any(one.first <= number <= one.last and self._shows(one) for one in stretches)

    def _is_near(self, target: TargetMeasurement) -> bool:
        return target.covered_ratio >= _TREATED and _NEAR * self._limit < (target.visible_detail or 0) < _UNTREATED

    def _shows(self, stretch: _NearLimit) -> bool:
        hidden = stretch.frames - stretch.visible
        only_just = stretch.visible and hidden >= _SEVERAL and stretch.hidden_detail >= _CLOSE * self._limit * hidden
        return bool(only_just) or stretch.visible >= max(_SEVERAL, _SHARE * stretch.frames)
