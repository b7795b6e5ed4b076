"""Fold frames, one at a time, into the ranges and findings of a result."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ..outcomes import Code, Finding
from .results import Exposure, FrameMeasurement, StateRange, TargetMeasurement, TargetState, TargetTimeline
from .rules import Rules
from .targets import TargetGap
from .targets.protocol import UNKNOWN_TYPE

MAX_TIMELINES = 200  # about what a report can draw; every target that breaks a rule has one all the same
_WORST_FRAMES = 6
_WORST_REGIONS = 20
_NAMED = 6  # ranges or targets that one message lists


@dataclass
class FrameRuns:
    """Rising frame numbers, as ranges. One runs on over frames that the candidate dropped."""

    count: int = 0
    ranges: list[list[int]] = field(default_factory=list)

    def add(self, frame: int, previous: int) -> None:
        self.count += 1
        if self.ranges and self.ranges[-1][1] == previous:
            self.ranges[-1][1] = frame
        else:
            self.ranges.append([frame, frame])

    def __str__(self) -> str:
        return listed([_span(first, last) for first, last in self.ranges])


@dataclass
class _Timeline:
    first: TargetMeasurement
    required: bool = False
    frames: int = 0
    failed: int = 0
    flagged: bool = False
    ratio: float = 1.0
    detail: float | None = None
    states: defaultdict[TargetState, FrameRuns] = field(default_factory=lambda: defaultdict(FrameRuns))


@dataclass
class _Stretch:
    """An exposure that may still grow."""

    first: int
    last: int
    start: float | None
    end: float | None
    codes: tuple[Code, ...]


class Summary:
    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.frames = self.processed = self._previous = 0
        self.failed: list[int] = []
        self.first_misaligned: FrameMeasurement | None = None
        self._broken: defaultdict[Code, FrameRuns] = defaultdict(FrameRuns)
        self._culprits: defaultdict[Code, dict[str, None]] = defaultdict(dict)
        self._timelines: dict[str, _Timeline] = {}
        self._stretches: list[_Stretch] = []
        self._worst: dict[int, FrameMeasurement] = {}  # by stretch, so that one long exposure cannot fill the list
        self._leak = 0.0
        self._seconds: float | None = None

    def add(self, frame: FrameMeasurement) -> None:
        self.frames += 1
        self.processed += frame.processed
        self._leak = max(self._leak, frame.protected_changed_fraction or 0)
        if frame.misalignment and self.first_misaligned is None:
            self.first_misaligned = frame
        if self._fails(frame):
            self.failed.append(frame.frame)
        for code in frame.codes:
            self._broken[code].add(frame.frame, self._previous)
        for target in frame.targets:
            self._add_target(frame.frame, target)
        self._add_exposure(frame)
        self._previous, self._seconds = frame.frame, frame.seconds

    @property
    def saw_required_target(self) -> bool:
        return any(line.required for line in self._timelines.values())

    def _fails(self, frame: FrameMeasurement) -> bool:
        return any(self.rules.gate(code) == "block" for code in frame.codes)

    def _add_target(self, number: int, target: TargetMeasurement) -> None:
        line = self._timelines.setdefault(target.id, _Timeline(target))
        broken = self.rules.broken_by(target)
        line.required |= target.required
        line.frames += 1
        line.failed += bool(broken) and target.state in {"uncovered", "visible"}
        line.flagged |= bool(broken)
        line.ratio = min(line.ratio, target.covered_ratio)
        if target.visible_detail is not None:
            line.detail = max(line.detail or 0, target.visible_detail)
        line.states[target.state].add(number, self._previous)
        for code in broken:
            self._culprits[code][target.id] = None

    def _add_exposure(self, frame: FrameMeasurement) -> None:
        last = self._stretches[-1] if self._stretches and self._stretches[-1].last == self._previous else None
        if last:
            last.end = frame.seconds  # a frame stays on screen until the next one
        if not frame.codes:
            return
        if last and last.codes == frame.codes:
            last.last, last.end = frame.frame, None
        else:
            self._stretches.append(_Stretch(frame.frame, frame.frame, frame.seconds, None, frame.codes))
        index = len(self._stretches)
        if index not in self._worst or self._badness(frame) > self._badness(self._worst[index]):
            self._worst[index] = frame.model_copy(update={"regions": frame.regions[:_WORST_REGIONS]})
        if len(self._worst) > _WORST_FRAMES:
            del self._worst[min(reversed(self._worst), key=lambda key: self._badness(self._worst[key]))]

    def _badness(self, frame: FrameMeasurement) -> tuple[bool, float, float]:
        failing = [target for target in frame.targets if self.rules.broken_by(target)]
        exposed = sum(1 - target.covered_ratio + (target.visible_detail or 0) for target in failing)
        return self._fails(frame), exposed, frame.protected_changed_fraction or 0

    def worst_frames(self) -> tuple[FrameMeasurement, ...]:
        return tuple(sorted(self._worst.values(), key=self._badness, reverse=True))

    def exposures(self, frame_seconds: float | None) -> tuple[Exposure, ...]:
        """`frame_seconds` is how long the last frame stays."""
        duration = round(self._seconds + frame_seconds, 4) if frame_seconds and self._seconds is not None else None
        return tuple(
            Exposure(
                first_frame=one.first,
                last_frame=one.last,
                start_seconds=one.start,
                end_seconds=duration if one.end is None else one.end,
                codes=one.codes,
                status=self.rules.status(one.codes),
            )
            for one in self._stretches
        )

    def timelines(self, unchecked: Sequence[TargetGap]) -> tuple[TargetTimeline, ...]:
        gaps: defaultdict[str, list[tuple[int, int, TargetState]]] = defaultdict(list)
        for gap in unchecked:
            gaps[gap.target_id].append((gap.first_frame, gap.last_frame, "gap"))
        kept = sorted(
            self._timelines,
            key=lambda id: (not self._timelines[id].failed, not self._timelines[id].flagged, id not in gaps),
        )
        timelines = []
        for id in kept[: max(MAX_TIMELINES, sum(self._timelines[id].flagged or id in gaps for id in kept))]:
            line = self._timelines[id]
            ranges = gaps[id]
            for state, runs in line.states.items():
                ranges.extend((first, last, state) for first, last in runs.ranges)
            timelines.append(
                TargetTimeline(
                    id=id,
                    type=line.first.type,
                    required=line.required,
                    frames=line.frames,
                    failed_frames=line.failed,
                    min_covered_ratio=line.ratio,
                    max_visible_detail=line.detail,
                    ranges=tuple(
                        StateRange(first_frame=first, last_frame=last, state=state)
                        for first, last, state in sorted(ranges)
                    ),
                )
            )
        return tuple(timelines)

    @property
    def target_count(self) -> int:
        return len(self._timelines)

    def findings(self, gaps: Sequence[TargetGap]) -> Iterator[Finding]:
        for code in Code:
            if code in self._broken:
                yield self.rules.finding(code, self._message(code, gaps))

    def _message(self, code: Code, gaps: Sequence[TargetGap]) -> str:
        contract, runs = self.rules.contract, self._broken[code]
        where = "" if self.rules.still else f" in {runs.count:,} of {self.frames:,} frames ({runs})"
        lines = [self._timelines[id] for id in self._culprits[code]]
        ids = [labelled(line.first.id, line.first.type) for line in lines]
        if code is Code.TARGET_GAP:
            named = listed([f"{gap.target_id} on {_span(gap.first_frame, gap.last_frame)}" for gap in gaps])
            return (
                f"unchecked frames, in gaps longer than {contract.max_gap}: {named}. Add boxes there, raise "
                "`max_gap`, or give a target that leaves and comes back a new id."
            )
        if code is Code.TEXT_RECOVERABLE:
            return (
                f"{listed(ids)} blurred or pixelated{where}: text that cannot be read can still be matched back by "
                "trying guesses. Use a solid fill."
            )
        if code is Code.TARGET_MAY_SHOW:
            return (
                f"{listed(ids)} may still show{where}: the treatment is weak for its size, or too faint to tell from "
                "compression. Look at it, or use a stronger one."
            )
        if code is Code.DOUBTFUL_TARGET:
            return f"{listed(ids)} left bare{where}, but found only briefly or with a low score. Look at it."
        if code is Code.TRACK_LOST:
            return (
                f"something that is hidden on nearby frames is in plain view{where}. Look at those frames; "
                "--find faces or a target on them decides it."
            )
        if code is Code.UNEXPLAINED_DATA:
            return f"the bars round the picture are not plain{where}, and what they show was not checked. Look at them."
        if code is Code.UNCOVERED_TARGETS:
            least = min(line.ratio for line in lines)
            return f"{listed(ids)} not covered{where}: {least:.2f} is below {contract.min_covered_ratio:g}"
        if code is Code.TARGET_STILL_VISIBLE:
            most = max(line.detail or 0 for line in lines)
            return f"{listed(ids)} still visible{where}: detail of {most:.2f} exceeds {contract.max_visible_detail:g}"
        if code is Code.PROTECTED_CHANGED:
            return f"up to {self._leak:.2%} of the area outside the targets and their halo changed{where}"
        if code is Code.FRAMES_MISALIGNED and self.first_misaligned:
            first = "" if self.rules.still else f"at frame {self.first_misaligned.frame:,}, "
            return (
                f"the candidate does not correspond to the source{where}: {first}"
                f"{self.first_misaligned.misalignment}. Check that it was made from this source, with nothing "
                "cropped, moved or dropped; declare a constant delay with --frame-offset."
            )
        return f"no region changed beyond codec noise and the contract's limits{where}"


def labelled(id: str, type: str) -> str:
    """A target's id, with its type unless that says nothing new."""
    return id if type == UNKNOWN_TYPE or type.lower() in id.lower() else f"{id} ({type})"


def _span(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}-{last}"


def listed(items: Sequence[str], separator: str = ", ") -> str:
    return separator.join(items[:_NAMED]) + (f" and {len(items) - _NAMED:,} more" if len(items) > _NAMED else "")
