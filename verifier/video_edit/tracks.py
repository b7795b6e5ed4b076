"""Link what the rules find on single frames into tracks, and turn those into findings."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import groupby

from ..imaging.boxes import overlap, union
from ..imaging.shapes import padded, resized_box
from ..measures import Measure
from ..outcomes import Box, Code, Finding, Gate, Status
from .results import ChangeTrack, FrameSpan, Waypoint

MAX_TRACKS = 100  # the most harmful are listed; `failed_frames` is always whole
_MOST_BOXES = 256  # of one track's path; past that, neighbours are merged
_NAMED_SPANS = 4
_GATES: Sequence[Gate] = ("report", "review", "block")


@dataclass
class OpenTrack:
    """Boxes are in the pixels of the frames as they are compared."""

    code: Code
    gate: Gate
    message: str
    first: int
    last: int
    worst: int
    score: float
    path: list[tuple[int, Box]] = field(default_factory=list)

    @classmethod
    def over(cls, first: int, last: int, code: Code, gate: Gate, message: str, box: Box, score: float) -> OpenTrack:
        return cls(code, gate, message, first, last, (first + last) // 2, score, [(first, box)])

    @property
    def box(self) -> Box:
        return reduce(union, (box for _, box in self.path))

    @property
    def status(self) -> Status:
        return Finding(code=self.code, message="", gate=self.gate).status

    def near(self, box: Box, size: tuple[int, int]) -> bool:
        """A thing moves by up to a thirtieth of the frame from one frame to the next."""
        return overlap(padded(self.path[-1][1], max(size) // 30, size), box) > 0

    def take(self, other: OpenTrack) -> None:
        if (_GATES.index(other.gate), other.score) > (_GATES.index(self.gate), self.score):
            self.gate, self.score, self.worst, self.message = other.gate, other.score, other.worst, other.message
        for frame, box in other.path:
            if frame <= self.path[-1][0]:
                self.path[-1] = self.path[-1][0], union(self.path[-1][1], box)
            elif box != self.path[-1][1]:
                self.path.append((frame, box))
        self.last = max(self.last, other.last)
        if len(self.path) > _MOST_BOXES:
            pairs = zip(self.path[::2], [*self.path[1::2], self.path[-1]], strict=False)
            self.path = [(frame, union(box, following)) for (frame, box), (_, following) in pairs]


class TrackLog:
    def __init__(self, size: tuple[int, int], source_size: tuple[int, int]) -> None:
        self.size, self.source_size = size, source_size
        self.whole: Box = (0, 0, *size)
        self.tracks: list[OpenTrack] = []
        self.measures: dict[str, Measure] = {}
        self._latest: dict[tuple[Code, Gate, str], OpenTrack] = {}

    def add(self, track: OpenTrack, kind: str = "") -> None:
        """It joins the latest track of its kind, if it carries that on."""
        known = self._latest.get((track.code, track.gate, kind))
        if known and known.first <= track.first <= known.last + 1 and known.near(track.path[0][1], self.size):
            known.take(track)
        else:
            self._latest[track.code, track.gate, kind] = track
            self.tracks.append(track)

    def everywhere(self, first: int, last: int, code: Code, gate: Gate, message: str, score: float = 0) -> OpenTrack:
        return OpenTrack.over(first, last, code, gate, message, self.whole, score)

    def measure(self, measure: Measure, *, at_least: bool = False) -> None:
        """Each rule's worst is kept."""

        def harm(one: Measure) -> tuple[bool, float]:
            return not one.held, -one.value if at_least else one.value

        self.measures[measure.rule] = max(self.measures.get(measure.rule, measure), measure, key=harm)

    def in_source(self, box: Box) -> Box:
        return resized_box(box, self.size, self.source_size)

    def finished(self, times: Sequence[float]) -> list[ChangeTrack]:
        """The most harmful first. `times` has the start of each frame and the end of the last, or is empty."""
        ranked = sorted(self.tracks, key=lambda one: (-one.status.severity, one.first - one.last, -one.score))
        return [
            ChangeTrack(
                code=one.code,
                status=one.status,
                message=one.message,
                bbox=self.in_source(one.box),
                first_frame=one.first,
                last_frame=one.last,
                start_seconds=round(times[one.first - 1], 3) if times else None,
                end_seconds=round(times[one.last], 3) if times else None,
                worst_frame=one.worst,
                score=round(one.score, 2),
                path=tuple(Waypoint(frame=frame, bbox=self.in_source(box)) for frame, box in one.path),
            )
            for one in ranked
        ]


def findings_of(tracks: Sequence[ChangeTrack]) -> Iterator[Finding]:
    """One for each code: its most harmful track in full, and where the others are."""
    gates: dict[Status, Gate] = {Status.PASS: "report", Status.REVIEW: "review"}
    for code in dict.fromkeys(track.code for track in tracks):
        first, *others = (track for track in tracks if track.code is code)
        seconds = "" if first.start_seconds is None else f" ({first.start_seconds:.2f}-{first.end_seconds:.2f} s)"
        more = f"; {len(others):,} more in {named(frames_of(others))}" if others else ""
        message = f"{first.named}{seconds}: {first.message}{more}"
        yield Finding(code=code, message=message, gate=gates.get(first.status, "block"))


def frames_of(spans: Sequence[FrameSpan]) -> list[int]:
    return sorted({frame for span in spans for frame in span.frames})


def spans_of(frames: Sequence[int]) -> list[tuple[int, int]]:
    """The first and last of each run of consecutive numbers."""
    runs = ([frame for _, frame in run] for _, run in groupby(enumerate(frames), lambda one: one[1] - one[0]))
    return [(run[0], run[-1]) for run in runs]


def named(frames: Sequence[int]) -> str:
    spans = [f"{first}" if first == last else f"{first}-{last}" for first, last in spans_of(frames)]
    return f"frame{'s' * (len(frames) > 1)} {', '.join(spans[:_NAMED_SPANS])}{', ...' * (len(spans) > _NAMED_SPANS)}"
