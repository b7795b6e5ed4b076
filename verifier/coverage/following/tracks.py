"""Link accepted regions from frame to frame. Tracks are evidence: they never move a verdict."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...outcomes import Box
from ..results import FrameMeasurement, FrameRange, Track

MAX_TRACKS = 100  # the longest are kept; the region table has every track's number
MAX_GAPS = 50
_MIN_OVERLAP = 0.3  # of the smaller box, since one blur often splits into several regions and joins again
_PATIENCE = 12  # frames that a track waits for its region to come back: half a second of most video


@dataclass
class _Open:
    id: int
    first: int
    last: int
    box: Box
    bounds: Box
    frames: int = 1
    gaps: list[FrameRange] = field(default_factory=list)

    def extend(self, frame: int, box: Box) -> None:
        if frame > self.last + 1 and len(self.gaps) < MAX_GAPS:
            self.gaps.append(FrameRange(first_frame=self.last + 1, last_frame=frame - 1))
        self.last, self.box, self.bounds, self.frames = frame, box, union(self.bounds, box), self.frames + 1


class Tracker:
    def __init__(self) -> None:
        self.count = 0
        self._open: list[_Open] = []
        self._closed: list[_Open] = []

    def link(self, measured: FrameMeasurement) -> FrameMeasurement:
        """The same frame, with a track number on each accepted region. Larger regions choose first."""
        number = measured.frame
        if ended := [track for track in self._open if number - track.last > _PATIENCE + 1]:
            self._open = [track for track in self._open if number - track.last <= _PATIENCE + 1]
            self._closed = _longest(self._closed + ended)
        free, regions = list(self._open), []
        for region in measured.regions:
            if region.rejected:
                regions.append(region)
                continue
            overlaps = [_overlap(track.box, region.bbox) for track in free]
            if overlaps and max(overlaps) >= _MIN_OVERLAP:
                track = free.pop(overlaps.index(max(overlaps)))
                track.extend(number, region.bbox)
            else:
                self.count += 1
                track = _Open(self.count, number, number, region.bbox, region.bbox)
                self._open.append(track)
            regions.append(region.model_copy(update={"track": track.id}))
        return measured.model_copy(update={"regions": tuple(regions)})

    def tracks(self) -> tuple[Track, ...]:
        return tuple(
            Track(
                id=one.id,
                first_frame=one.first,
                last_frame=one.last,
                frames=one.frames,
                bbox=one.bounds,
                gaps=tuple(one.gaps),
            )
            for one in sorted(_longest(self._closed + self._open), key=lambda track: track.id)
        )


def union(first: Box, second: Box) -> Box:
    return min(first[0], second[0]), min(first[1], second[1]), max(first[2], second[2]), max(first[3], second[3])


def _longest(tracks: list[_Open]) -> list[_Open]:
    return sorted(tracks, key=lambda track: -track.frames)[:MAX_TRACKS]


def _overlap(first: Box, second: Box) -> float:
    width = min(first[2], second[2]) - max(first[0], second[0])
    height = min(first[3], second[3]) - max(first[1], second[1])
    if width <= 0 or height <= 0:
        return 0.0
    return width * height / min((box[2] - box[0]) * (box[3] - box[1]) for box in (first, second))
