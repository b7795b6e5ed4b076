"""Notice a region that vanishes although what it hid is still there, or that comes only after it has been seen."""

from __future__ import annotations

from collections import defaultdict, deque
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ...imaging.boxes import area, grown, overlap, shared_area
from ...imaging.shapes import window
from ...outcomes import Box
from ..concealment.hiding import RIM
from ..concealment.survival import fine_detail, shrunk
from ..frames import Planes
from ..pairing import FramePair
from ..results import FrameMeasurement

_ESTABLISHED = 3  # frames; a region that lasts less may be a codec's noise or an anonymizer's false alarm
_LOOK_BACK = 4  # frames that are held, for a track that began late
_PATIENCE = 12  # frames for which a thing that is out of sight is looked for: half a second of most video
_MAX_FOLLOWED = 64  # lost at once, the longest tracks first, which bounds the time that a frame takes
_TAKEN_OVER = 0.8  # of a thing, inside another track's: that one follows it from here
_SIDE = 32  # samples across a thing while it is followed
_SMALLEST = 8  # pixels; a codec leaves smaller specks beside a hard edge
_SAME_THING = 0.75  # correlation with how it looked a moment ago
_STILL_ITSELF = 0.4  # and with how it looked when it was last treated, so that the search cannot drift off it
_MIN_DETAIL = 4.0  # levels of spread; anything plainer hides nothing, and is found anywhere
_BARE = 0.6  # correlation of fine detail: a codec keeps more than this, and a blur or a mosaic less
_TREATED = 0.5  # the share of its box under a region or a target, from which others answer for it


@dataclass(frozen=True)
class _Thing:
    """What a track's region hid, as the source shows it."""

    box: Box
    look: np.ndarray
    treated_look: np.ndarray
    frames: int
    unseen: int = 0


class LostTracks:
    def __init__(self) -> None:
        self.boxes: defaultdict[int, list[Box]] = defaultdict(list)
        """By frame: where something that was hidden a moment before or after is bare."""
        self._things: dict[int, _Thing] = {}
        self._on_target: set[int] = set()
        self._recent: deque[tuple[FramePair, FrameMeasurement]] = deque(maxlen=_LOOK_BACK + _ESTABLISHED)

    def watch(self, pair: FramePair, frame: FrameMeasurement) -> None:
        """`frame` has its regions' track numbers."""
        if frame.misalignment:
            return
        self._recent.append((replace(pair, neighbors={}), frame))
        earlier, self._things = self._things, {}
        for region in frame.regions:
            if region.track is None:
                continue
            box = grown(region.bbox, -RIM, pair.source.size)
            if _has_target(frame, box):
                self._on_target.add(region.track)
            known = earlier.pop(region.track, None)
            look = _look(pair.source, box)
            thing = self._things[region.track] = _Thing(box, look, look, known.frames + 1 if known else 1)
            if thing.frames == _ESTABLISHED:
                self._look_back(region.track, thing)
        lasting = [thing.box for thing in self._things.values() if thing.frames >= _ESTABLISHED]
        for track, thing in sorted(earlier.items(), key=lambda item: -item[1].frames)[:_MAX_FOLLOWED]:
            followed = self._follow(track, thing, pair, frame) if self._is_established(thing, frame) else None
            if followed and any(shared_area(followed.box, box) > _TAKEN_OVER * area(followed.box) for box in lasting):
                continue
            if followed or thing.unseen < _PATIENCE:
                self._things[track] = followed or replace(thing, unseen=thing.unseen + 1)

    def _is_established(self, thing: _Thing, frame: FrameMeasurement) -> bool:
        """A clip may have begun just before the track was lost."""
        return thing.frames >= _ESTABLISHED or thing.frames == frame.frame - 1 - thing.unseen > 1

    def _look_back(self, track: int, thing: _Thing) -> None:
        for pair, frame in list(self._recent)[-2::-1]:
            if (followed := self._follow(track, thing, pair, frame)) is None:
                return
            thing = followed

    def _follow(self, track: int, thing: _Thing, pair: FramePair, frame: FrameMeasurement) -> _Thing | None:
        """Where it is in this frame, which is noted if it is bare there."""
        if (box := _found(thing, pair.source)) is None:
            return None
        others = [*(region.bbox for region in frame.regions if not region.rejected), *self.boxes.get(frame.frame, ())]
        answered = any(shared_area(box, other) >= _TREATED * area(box) for other in others) or _has_target(frame, box)
        # On a frame that has targets, the anonymizer may drop what never was one.
        if not answered and (not frame.targets or track in self._on_target) and _is_bare(pair, box):
            self.boxes[frame.frame].append(box)
        return replace(thing, box=box, look=_look(pair.source, box), unseen=0)


def _has_target(frame: FrameMeasurement, box: Box) -> bool:
    return any(overlap(box, target.bbox) >= _TREATED for target in frame.targets)


def _look(frame: Planes, box: Box) -> np.ndarray:
    return frame.luma_in(window(box)).copy()


def _found(thing: _Thing, frame: Planes) -> Box | None:
    (height, width), scale = thing.look.shape, min(_SIDE / min(thing.look.shape), 1)
    if min(width, height) < _SMALLEST or thing.look.std() < _MIN_DETAIL:
        return None
    left, top, _, _ = near = grown(thing.box, 1, frame.size)
    around, look, first = (
        cv2.resize(one, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        for one in (frame.luma_in(window(near)), thing.look, thing.treated_look)
    )
    scores = cv2.matchTemplate(around, look, cv2.TM_CCOEFF_NORMED)
    _, best, _, (column, row) = cv2.minMaxLoc(scores)
    there = around[row : row + len(look), column : column + look.shape[1]]
    if best < _SAME_THING or cv2.matchTemplate(there, first, cv2.TM_CCOEFF_NORMED).item() < _STILL_ITSELF:
        return None
    x, y = min(left + round(column / scale), near[2] - width), min(top + round(row / scale), near[3] - height)
    return x, y, x + width, y + height


def _is_bare(pair: FramePair, box: Box) -> bool:
    before, after = (shrunk(frame.luma_in(window(box)), _SIDE) for frame in (pair.source, pair.candidate))
    first, second = fine_detail(before), fine_detail(after)
    return float(np.vdot(first, second)) > _BARE * cv2.norm(first) * cv2.norm(second)
