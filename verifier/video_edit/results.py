"""What the check of a video edit reports. Frames are the candidate's, numbered from 1; ranges are inclusive."""

from __future__ import annotations

from itertools import chain, islice
from typing import Literal, Self

from ..edit.blind_spots import WITHOUT_ORACLE
from ..edit.contract import Contract, SoundMode
from ..edit.rules import rule_of
from ..kept.things import Kept
from ..measured import Figure, Place
from ..measures import Measure
from ..oracles import OracleResult
from ..outcomes import Box, Code, Outcome, Record, Status, Transform

_TELLING_FRAMES = 48


class FrameSpan(Record):
    first_frame: int
    last_frame: int

    @property
    def frames(self) -> range:
        return range(self.first_frame, self.last_frame + 1)

    @property
    def named(self) -> str:
        first, last = self.first_frame, self.last_frame
        return f"frame {first:,}" if first == last else f"frames {first:,}-{last:,}"


class Waypoint(Record):
    """A track's box from this frame on."""

    frame: int
    bbox: Box


class ChangeTrack(FrameSpan):
    """One place, for as long as one thing is wrong there. A folder of frames has no seconds."""

    code: Code
    status: Status
    message: str
    bbox: Box  # in the source's pixels, round all of its path
    start_seconds: float | None = None
    end_seconds: float | None = None
    worst_frame: int
    score: float  # on that frame, in the units of its rule
    path: tuple[Waypoint, ...] = ()

    def box_on(self, number: int) -> Box:
        return next((point.bbox for point in reversed(self.path) if point.frame <= number), self.bbox)


class SoundSpan(Record):
    code: Code
    start_seconds: float
    end_seconds: float


class SoundResult(Record):
    mode: SoundMode
    candidate_seconds: float | None = None  # of sound that was replaced
    delay_ms: float | None = None  # the largest, and below zero if the candidate's is early
    spans: tuple[SoundSpan, ...] = ()  # where sound that was to be kept is wrong

    @property
    def described(self) -> str:
        if self.candidate_seconds is not None:
            return f"replaced, and {self.candidate_seconds:.2f} s long"
        if self.delay_ms is None or self.spans:
            return ""
        return f"the source's own, within {abs(self.delay_ms):.0f} ms" if self.delay_ms else "the source's own, in step"


class VideoEditResult(Outcome):
    kind: Literal["video", "frames"]
    width: int  # the source's
    height: int
    frame_count: int
    source_frame_count: int
    rate: float | None
    source_rate: float | None
    failed_frames: tuple[int, ...]
    """Those that break a rule whose gate is `block`, or that correspond to nothing."""
    doubtful_frames: tuple[int, ...] = ()
    """Those that are only held for review."""
    tracks: tuple[ChangeTrack, ...] = ()
    track_count: int = 0  # `tracks` lists the most harmful
    sound: SoundResult
    measures: tuple[Measure, ...] = ()  # each rule's worst
    kept: tuple[Kept, ...] = ()  # on `kept_frame`, the sampled frame where they fared worst
    kept_frame: int | None = None
    oracles: tuple[OracleResult, ...] = ()  # each oracle's worst
    samples: tuple[FrameSpan, ...] = ()  # the edit looks alike over each, and oracles see its first frame
    transforms: tuple[Transform, ...] = ()
    not_checked: tuple[str, ...] = ()
    contract: Contract

    @property
    def changes(self) -> list[ChangeTrack]:
        """Without a mask: what changed."""
        return [track for track in self.tracks if track.code is Code.UNEXPLAINED_CHANGES]

    def once_judged(self) -> Self:
        """No longer saying that the content went unchecked."""
        return self.model_copy(update={"not_checked": tuple(one for one in self.not_checked if one != WITHOUT_ORACLE)})

    def figures(self) -> list[Figure]:
        figures = [Figure("failed_frames", len(self.failed_frames), 0)]
        for measure in self.measures:
            rule = rule_of(measure.rule)
            if not measure.rule.startswith("min_requested"):  # their search ends once the limit is reached
                figures.append(Figure(measure.rule, measure.value, measure.limit, bool(rule and rule.at_least)))
        return figures

    def places(self) -> list[Place]:
        numbers = {id(track): number for number, track in enumerate(self.changes, 1)}
        return [
            Place(
                label=f"change {numbers[id(track)]}" if id(track) in numbers else track.code.value,
                detail=f"{track.named}: {track.message}",
                bbox=track.bbox,
                failing=track.status is not Status.PASS and id(track) not in numbers,
                number=numbers.get(id(track)),
            )
            for track in self.tracks
        ]

    def pictures(self) -> list[int]:
        """Each track's worst frame, then its ends, then frames from all over the clip."""
        spread = range(1, self.frame_count + 1, max(self.frame_count // 6, 1))
        ends = ((track.first_frame, track.last_frame) for track in self.tracks)
        numbers = chain((track.worst_frame for track in self.tracks), filter(None, [self.kept_frame]), *ends, spread)
        return list(islice(dict.fromkeys(numbers), _TELLING_FRAMES))

    def redacted(self) -> Self:
        oracles = tuple(oracle.model_copy(update={"content": ()}) for oracle in self.oracles)
        return self.model_copy(update={"oracles": oracles})
