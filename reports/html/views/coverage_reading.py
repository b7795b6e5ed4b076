"""A coverage check's result in the page's words."""

from __future__ import annotations

from itertools import chain

from ....evidence.analysis.wording import counted, in_words
from ....evidence.records.cases import BoundaryResult
from ....verifier.coverage.results import CoverageResult, FoundCount, TargetState, TargetTimeline
from ....verifier.measures import Measure
from ....verifier.outcomes import Code, Gate, Status, worst
from ..page_data import Item, LabelledMeasure, Lane, Listing, Reading, Span, Timeline
from .protocol import first_finding, frames_failed

_DECISIVE: dict[TargetState, Status] = {"covered": Status.PASS, "uncovered": Status.FAIL, "visible": Status.FAIL}
_CARRIED = {"exposed": Status.FAIL, "redacted": Status.PASS, "unexplained": Status.REVIEW}


def coverage_reading(result: BoundaryResult) -> Reading | None:
    if (found := result.coverage) is None:
        return None
    still = found.kind == "image"
    if still:
        failing = sum(one.failed_frames > 0 for one in found.targets)
        caption = f"{failing} of {counted(len(found.targets), 'target')} fail"
        processed = f"Processing was found in {counted(len(found.tracks), 'region')}."
    else:
        caption = f"{len(found.failed_frames):,} of {counted(found.frame_count, 'frame')} fail"
        processed = f"{found.processed_frames:,} of {counted(found.frame_count, 'frame')} show processing."
    carried = [Item(status=_CARRIED[one.state], word=one.state, text=one.message or one.where) for one in found.carried]
    rates = (
        [("frame rate", f"{found.reference_rate:g} → {found.candidate_rate or 0:g}")] if found.reference_rate else []
    )
    return Reading(
        size=(found.width, found.height),
        caption=caption if found.failed_frames or found.status is Status.PASS else first_finding(result),
        figure=counted(len(found.failed_frames), "frame") if found.failed_frames and not still else "",
        summary=frames_failed(found),
        measures=_measures(found),
        notes=[processed, *map(_found, found.found)],
        facts=[
            ("policy", in_words(found.policy)),
            *rates,
            *(("applied", transform.message) for transform in found.transforms),
            *(("note", note) for note in found.notes),
        ],
        contract=found.contract.model_dump(mode="json", exclude_none=True),
        not_checked=found.not_checked,
        listings=[Listing(title="Other pictures in the file", items=carried)] if carried else [],
        samples="As decoded",
        timeline=None if still else _timeline(found),
    )


def _measures(found: CoverageResult) -> list[Measure]:
    gates = found.contract.gates
    shown: dict[str, tuple[str, Gate]] = {"min_covered_ratio": ("Least covered target", gates.coverage)}
    if found.contract.concealment:
        shown["max_visible_detail"] = "Most visible detail", gates.concealment
    return [
        LabelledMeasure(
            rule=rule,
            label=shown[rule][0],
            value=value,
            limit=limit,
            held=value >= limit if at_least else value <= limit,
            gate=shown[rule][1],
        )
        for rule, value, limit, at_least in found.figures()
        if rule in shown and found.policy == "target_coverage_every_frame"
    ]


def _found(count: FoundCount) -> str:
    unsure = f", and {count.doubtful_tracks:,} that it is unsure of" * bool(count.doubtful_tracks)
    return f"{count.detector} found {counted(count.tracks, count.type)} on {counted(count.frames, 'frame')}{unsure}."


def _timeline(found: CoverageResult) -> Timeline:
    spans = [
        Span(
            first=one.first_frame,
            last=one.last_frame,
            status=None if one.status is Status.PASS else one.status,
            codes=one.codes,
            seconds=None
            if one.start_seconds is None or one.end_seconds is None
            else (one.start_seconds, one.end_seconds),
        )
        for one in found.exposures
    ]
    lanes = list(map(_lane, found.targets))
    if not any(Code.TARGET_GAP in span.codes for span in spans):  # a stored result may not count gaps as exposures
        gaps = (span for lane in lanes if lane.status for span in lane.spans if span.state == "gap")
        spans += [span.model_copy(update={"state": "", "codes": (Code.TARGET_GAP,)}) for span in gaps]
    spans.sort(key=lambda span: span.first)
    weighing, worst_frames = [span for span in spans if span.status], [frame.frame for frame in found.worst_frames]
    telling = (frame for frame in worst_frames if any(span.first <= frame <= span.last for span in weighing))
    first, last = found.span
    return Timeline(
        first=first,
        last=last,
        opening=next(chain(telling, (span.first for span in weighing), worst_frames), first),
        flagged=Lane(
            name="All frames",
            status=found.status,
            spans=spans,
            failed=len(found.failed_frames),
            frames=found.frame_count,
        ),
        lanes=lanes,
    )


def _lane(target: TargetTimeline) -> Lane:
    spans = [
        Span(
            first=one.first_frame, last=one.last_frame, status=_DECISIVE.get(one.state, Status.REVIEW), state=one.state
        )
        for one in target.ranges
    ]
    doubts = (Status.REVIEW for span in spans if span.status is Status.REVIEW)
    status = Status.FAIL if target.failed_frames else worst(doubts)
    return Lane(
        name=target.id,
        status=status if target.required else None,
        spans=spans,
        failed=target.failed_frames,
        frames=target.frames,
    )
