"""Link accepted regions from frame to frame."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...imaging.boxes import overlap, shared_area, union
from ...outcomes import Box
from ..results import FrameMeasurement, FrameRange, Track

MAX_TRACKS = 100  # the longest are kept; the region table has every track's number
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

    def extend(self, frame: int, box: Box, previous: int) -> None:
        if self.last < previous:
            self.gaps.append(FrameRange(first_frame=self.last + 1, last_frame=frame - 1))
        self.last, self.box, self.bounds, self.frames = frame, box, union(self.bounds, box), self.frames + 1


class Tracker:
    def __init__(self) -> None:
        self.count = self._previous = 0
        self._open: list[_Open] = []
        self._closed: list[_Open] = []

    def link(self, measured: FrameMeasurement) -> FrameMeasurement:
        """The same frame, with a track number on each accepted region. Larger regions choose first."""
        number, previous, self._previous = measured.frame, self._previous, measured.frame
        if ended := [track for track in self._open if number - track.last > _PATIENCE + 1]:
            self._open = [track for track in self._open if number - track.last <= _PATIENCE + 1]
            self._closed = _longest(self._closed + ended)
        free, regions = list(self._open), []
        for region in measured.regions:
            if region.rejected:
                regions.append(region)
                continue
            if near := [track for track in free if overlap(track.box, region.bbox) >= _MIN_OVERLAP]:
                free.remove(track := max(near, key=lambda one: shared_area(one.box, region.bbox)))
                track.extend(number, region.bbox, previous)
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


def _longest(tracks: list[_Open]) -> list[_Open]:
    return sorted(tracks, key=lambda track: -track.frames)[:MAX_TRACKS]
