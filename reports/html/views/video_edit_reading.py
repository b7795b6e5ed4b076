"""A video edit's result in the page's words."""

from __future__ import annotations

from collections.abc import Sequence

from ....evidence.analysis.wording import counted, in_words
from ....evidence.records.cases import BoundaryResult
from ....verifier.outcomes import Status, worst
from ....verifier.video_edit.results import VideoEditResult
from ..page_data import LabelledMeasure, Lane, Reading, Span, Timeline
from .protocol import first_finding, frames_failed

_LABELS = {
    "lasting_change": "Weight of a changed place",
    "tone_jump": "Largest jump in tone",
    "flicker": "Fill's unsteadiness",
    "max_lost_frames": "Frames lost",
    "extra_frames": "Frames left over",
}


def video_edit_reading(result: BoundaryResult) -> Reading | None:
    if (found := result.video_edit) is None:
        return None
    facts = [
        ("frames", f"{found.source_frame_count:,} → {found.frame_count:,}"),
        ("frame rate", f"{found.source_rate:g} → {found.rate:g}" if found.rate and found.source_rate else ""),
        ("sound", found.sound.described),
        *(("applied", transform.message) for transform in found.transforms),
    ]
    return Reading(
        size=(found.width, found.height),
        caption=frames_failed(found) or first_finding(result),
        figure=counted(len(found.failed_frames), "frame") if found.failed_frames else "",
        summary=frames_failed(found),
        measures=[LabelledMeasure(**dict(one), label=_LABELS.get(one.rule)) for one in found.measures],
        notes=["Each measure is the worst of any frame. Frames are numbered as the candidate has them."],
        facts=[fact for fact in facts if fact[1]],
        contract=found.contract.model_dump(mode="json", exclude_none=True),
        not_checked=found.not_checked,
        outlines={"requested": "mask"},
        samples="As compared",
        timeline=_timeline(found),
    )


def _timeline(found: VideoEditResult) -> Timeline:
    spans = [
        Span(
            first=track.first_frame,
            last=track.last_frame,
            status=None if track.status is Status.PASS else track.status,
            codes=(track.code,),
            seconds=None if track.start_seconds is None else (track.start_seconds, track.end_seconds or 0),
        )
        for track in found.tracks
    ]
    for sound in found.sound.spans if found.rate else ():
        seconds = sound.start_seconds, sound.end_seconds
        first, last = (min(int(time * (found.rate or 0)) + 1, found.frame_count) for time in seconds)
        spans.append(Span(first=first, last=last, status=Status.FAIL, codes=(sound.code,), seconds=seconds))
    spans.sort(key=lambda span: span.first)

    def lane(name: str, own: Sequence[Span]) -> Lane:
        failed = {frame for span in own if span.status for frame in range(span.first, span.last + 1)}
        status = worst(span.status for span in own if span.status)
        return Lane(name=name, status=status, spans=[*own], failed=len(failed), frames=found.frame_count)

    codes = dict.fromkeys(span.codes for span in spans)
    return Timeline(
        first=1,
        last=found.frame_count,
        opening=found.pictures()[0],
        flagged=lane("All frames", spans).model_copy(update={"status": found.status}),
        lanes=[lane(in_words(one[0]).capitalize(), [s for s in spans if s.codes == one]) for one in codes],
    )
