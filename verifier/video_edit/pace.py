"""When the candidate shows each frame, against when the source did."""

from __future__ import annotations

from array import array

from ..outcomes import Code
from .sound import Timing
from .timeline import ClipTimeline, Paired
from .tracks import TrackLog

USUAL_RATE = 24  # of a folder of frames, for the rules that speak of seconds
_HITCH = 0.2  # seconds; an editor that works at 8 frames a second leaves out half as much
_FASTEST = 2.0  # times the source's speed, either way; 30 frames a second that are written at 16 stay within it


class Pace:
    def __init__(self, timeline: ClipTimeline) -> None:
        self._timeline = timeline
        self._clocked = all(length.rate for length in timeline.lengths) and timeline.way != "time"
        self._times = array("d")  # of the candidate's frames, or failing that of the source's
        self._first = self._last = 0.0, 0.0  # both clocks, at the first pair and at the last before the source ends
        self._shown, self._slip = 0, 0.0
        self._hitches: list[tuple[int, float]] = []

    def add(self, pair: Paired) -> None:
        before, after = self._timeline.seconds(pair)
        if (seconds := before if after is None else after) is not None:
            self._times.append(seconds)
        if self._timeline.tail:
            return
        moment = pair.source_number / USUAL_RATE if before is None else before, after or 0
        if self._shown:
            had, has = (now - then for now, then in zip(moment, self._last, strict=True))
            left_out = 1 - 1 / max(pair.source_number - self._shown, 1)
            hitch = left_out * (min(had, has) if self._timeline.way == "time" else had)
            if self._clocked:
                hitch = max(hitch, abs(has - had))
                self._slip = max(self._slip, moment[0] - self._first[0] - moment[1], key=abs)
            if hitch > _HITCH:
                self._hitches.append((pair.number, hitch))
        self._first, self._last, self._shown = self._first if self._shown else moment, moment, pair.source_number

    def judge(self, log: TrackLog) -> None:
        """Time-lapses and slow motion are made on purpose too, so this only asks."""
        had, has = (last - first for first, last in zip(self._first, self._last, strict=True))
        if self._clocked and had and has and round(max(had / has, has / had), 1) > _FASTEST:
            message = f"the picture plays at {had / has:.2f} times the source's speed"
            return log.add(log.everywhere(1, self._timeline.paired, Code.FRAMES_OUT_OF_ORDER, "review", message))
        for number, hitch in self._hitches:
            message = f"the picture halts or jumps by {hitch:.2f} s, and the source's does not"
            log.add(log.everywhere(number, number, Code.FRAMES_OUT_OF_ORDER, "review", message, hitch), "hitch")

    def times(self) -> list[float]:
        """The start of each frame and the end of the last, or none."""
        times = self._times
        frame = (times[-1] - times[0]) / max(len(times) - 1, 1) if times else 0
        return [*times, times[-1] + frame] if frame and len(times) == self._timeline.paired else []

    def timing(self) -> Timing:
        previous, end = self.times()[-2:] or (0, 0)
        return Timing(end, self._last[1] + end - previous, self._first[0] if self._timeline.lost[0] else 0, self._slip)
