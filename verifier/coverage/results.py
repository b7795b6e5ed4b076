"""What a coverage check reports. Frames are numbered from 1, as the source has them; ranges are inclusive."""

from __future__ import annotations

from itertools import chain, islice
from typing import Literal, Self

from ..measured import Figure, Place
from ..outcomes import Box, Code, Outcome, Record, Status, Transform
from .contract import CoverageContract

Policy = Literal["generic_change_every_frame", "target_coverage_every_frame"]
MediaKind = Literal["image", "video", "frames"]
TargetState = Literal["covered", "uncovered", "visible", "unsure", "recoverable", "doubtful", "gap"]
"""`visible`: the source's detail survives, however much is covered. `recoverable`: text that could be matched back.
`unsure`: too close to call. `doubtful`: bare, and perhaps no target at all. `gap`: undeclared, so unchecked."""
_TELLING_FRAMES = 240  # ten seconds of film


class FrameRange(Record):
    first_frame: int
    last_frame: int


class Exposure(FrameRange):
    """Consecutive frames that break the same rules. Stills and folders have no times."""

    start_seconds: float | None
    end_seconds: float | None
    codes: tuple[Code, ...]
    status: Status = Status.FAIL


class StateRange(FrameRange):
    state: TargetState


class TargetTimeline(Record):
    id: str
    type: str
    required: bool
    frames: int
    failed_frames: int
    min_covered_ratio: float
    max_visible_detail: float | None
    ranges: tuple[StateRange, ...]


class Track(FrameRange):
    """Accepted regions linked from frame to frame. `bbox` bounds them all."""

    id: int
    frames: int
    bbox: Box
    gaps: tuple[FrameRange, ...]


class TargetMeasurement(Record):
    """One target on one frame."""

    id: str
    type: str
    required: bool
    interpolated: bool
    bbox: Box
    state: TargetState
    covered_ratio: float
    visible_detail: float | None


class Region(Record):
    """One changed region on one frame. A rejected one names the limits it missed, and never counts."""

    bbox: Box
    area: int
    changed_ratio: float
    mean_difference: float
    severity: float
    rejected: tuple[str, ...] = ()
    track: int | None = None


class FrameMeasurement(Record):
    frame: int
    seconds: float | None
    codes: tuple[Code, ...]
    noise: float
    brightness_change: float
    misalignment: str | None
    protected_changed_fraction: float | None
    protected_bbox: Box | None
    regions: tuple[Region, ...]
    targets: tuple[TargetMeasurement, ...]
    contrast: float = 1
    """The candidate's, as a share of the source's."""
    suspect_boxes: tuple[Box, ...] = ()
    """Where a lost track is, and about where a target in a gap is."""

    @property
    def processed(self) -> bool:
        return any(not region.rejected for region in self.regions)


class FoundCount(Record):
    """What one detector found. A track is one thing, for as long as it stays in sight."""

    detector: str
    type: str
    tracks: int
    doubtful_tracks: int
    frames: int


class CarriedItem(Record):
    """A picture, or data of a picture's size, that the candidate's file holds beside what it shows."""

    where: str
    state: Literal["exposed", "redacted", "unexplained"]
    message: str
    frame: int | None = None
    """The source's frame that it is most like."""


class CoverageResult(Outcome):
    policy: Policy
    kind: MediaKind
    width: int
    height: int
    frame_count: int
    """Frames that were compared."""
    reference_rate: float | None
    candidate_rate: float | None
    processed_frames: int
    failed_frames: tuple[int, ...]
    """Frames that break a rule whose gate is `block`, or that do not correspond."""
    contract: CoverageContract
    transforms: tuple[Transform, ...] = ()
    notes: tuple[str, ...] = ()
    """What was done to the targets, and which lists here are cut short. The tables are always whole."""
    exposures: tuple[Exposure, ...] = ()
    targets: tuple[TargetTimeline, ...] = ()
    tracks: tuple[Track, ...] = ()
    worst_frames: tuple[FrameMeasurement, ...] = ()
    first_frame: int | None = None
    last_frame: int | None = None
    """The first and last of the source's frames that were compared."""
    found: tuple[FoundCount, ...] = ()
    carried: tuple[CarriedItem, ...] = ()
    not_checked: tuple[str, ...] = ()
    """What even a PASS says nothing about."""

    @property
    def span(self) -> tuple[int, int]:
        """The first and the last frame. A stored result may not state them."""
        first = self.first_frame or 1 + max(-self.contract.frame_offset, 0)
        return first, self.last_frame or first + self.frame_count - 1

    def figures(self) -> list[Figure]:
        contract, targets = self.contract, [target for target in self.targets if target.required]
        figures = [Figure("failed_frames", len(self.failed_frames), 0)]
        if targets:
            least = min(target.min_covered_ratio for target in targets)
            figures.append(Figure("failed_target_frames", sum(target.failed_frames for target in targets), 0))
            figures.append(Figure("min_covered_ratio", least, contract.min_covered_ratio, at_least=True))
        if details := [target.max_visible_detail for target in targets if target.max_visible_detail is not None]:
            figures.append(Figure("max_visible_detail", max(details), contract.max_visible_detail))
        return figures

    def places(self) -> list[Place]:
        return [
            Place(
                label=target.id,
                detail=", ".join(f"{one.state} in {one.first_frame}-{one.last_frame}" for one in target.ranges),
                failing=target.required and target.failed_frames > 0,
                name=f"target `{target.id}`",
            )
            for target in sorted(self.targets, key=lambda target: -target.failed_frames)
        ]

    def pictures(self) -> list[int]:
        """The worst frames, each exposure's first, the rest of them, and their neighbours."""
        exposures = self.exposures
        numbers = chain(
            (frame.frame for frame in self.worst_frames),
            (one.first_frame for one in exposures),
            *(range(one.first_frame, one.last_frame + 1)[:_TELLING_FRAMES] for one in exposures),
            *((one.first_frame - 1, one.last_frame + 1) for one in exposures),
        )
        return list(islice(dict.fromkeys(numbers), _TELLING_FRAMES)) or [self.span[0]]

    def redacted(self) -> Self:
        return self
