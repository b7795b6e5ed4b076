"""The rules on what a contract says to `keep`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from ..imaging.alignment.matrices import stretched, through
from ..imaging.filters import resized
from ..imaging.filters import seen as rendered
from ..imaging.shapes import window
from ..kept.edited import FRAME_ONLY, extent_of_edit
from ..kept.locating import Finder
from ..kept.objects import judge_object
from ..kept.things import Kept, KeptObject
from ..measures import Ruling
from ..outcomes import Box, Code, Finding, Status
from .rules import RULES, rule_of
from .survey import Asked, Observation, Survey

_EXEMPT = 0.5  # of a line or a face; one that the mask only grazes is still kept


def kept_changed(survey: Survey, asked: Asked) -> Observation:
    harmed = [thing for thing in survey.once(_judged) if thing.status is not Status.PASS]
    harmed.sort(key=lambda thing: -thing.status.severity)
    others = f"; and {len(harmed) - 1} more" if len(harmed) > 1 else ""
    message = harmed[0].message + others if harmed else ""
    return Observation(len(harmed), message, limit=0, unsure=all(thing.status is Status.REVIEW for thing in harmed))


def nothing_to_keep(survey: Survey, asked: Asked) -> Observation:
    return absent_kinds(survey.keep, {thing.kind for thing in survey.once(_judged)}, masked=survey.changes is None)


def absent_kinds(keep: Sequence[str | KeptObject], found: set[str], *, masked: bool) -> Observation:
    absent = [kind for word, kind in (("text", "text"), ("faces", "face")) if word in keep and kind not in found]
    message = f"the source has no {' and no '.join(absent)}{' outside the requested area' * masked} to keep"
    return Observation(len(absent), message, limit=0, unsure=True)


def of_what_is_kept(ruling: Ruling, survey: Survey) -> Ruling:
    """With no mask the rest of the picture is free, so long as something in it was edited."""
    broken = list(zip((measure for measure in ruling.measures if not measure.held), ruling.findings, strict=True))
    binding = {Code.KEPT_CHANGED, Code.NOTHING_TO_KEEP, Code.STRICT_REGION_CHANGED, Code.UNEXPLAINED_CHANGES}
    owed = survey.limits["min_requested_fraction"]
    extent = extent_of_edit(survey.once(_finder), survey.once(_judged)) if owed else "content"
    unchanged = extent == "nothing" and Code.REQUESTED_UNCHANGED in survey.broken
    binding |= {Code.REQUESTED_UNCHANGED} if unchanged else set()
    keys = {rule.key for rule in RULES if rule.code in binding} | {"reframe.min_resolution"}
    measures = [measure for measure in ruling.measures if (rule := rule_of(measure.rule)) and rule.key in keys]
    findings = [finding for measure, finding in broken if measure in measures]
    if not (unchanged or extent == "content"):
        findings.append(Finding(code=Code.REQUESTED_UNCHANGED, message=FRAME_ONLY, gate="review"))
    return Ruling(measures=measures, findings=findings)


def judge_kept(
    finder: Finder, keep: Sequence[str | KeptObject], outlines: Sequence[np.ndarray], free: np.ndarray
) -> list[Kept]:
    """`outlines` has the pixels of each object in `keep`, and `free` those that may change."""
    kept = []
    for thing, marked in zip((thing for thing in keep if isinstance(thing, KeptObject)), outlines, strict=True):
        free = free & ~marked
        kept += [judge_object(finder, marked, boxed=thing.box is not None)] if marked.any() else []
    if "faces" in keep:
        kept += _faces(finder, free)
    return [*kept, *_text(finder, free, kept)] if "text" in keep else kept


def _finder(survey: Survey) -> Finder:
    assert survey.delivered
    source, candidate = survey.delivered
    frame = np.array(survey.framing.get("matrix") or stretched(source.size, candidate.size))
    return Finder(rendered(source), rendered(candidate), frame)


def _judged(survey: Survey) -> Sequence[Kept]:
    finder = survey.once(_finder)
    free = resized(survey.zones.requested, finder.sizes[0]) & (survey.changes is None)
    outlines = [thing.pixels(finder.sizes[0]) for thing in survey.keep if isinstance(thing, KeptObject)]
    survey.kept = judge_kept(finder, survey.keep, outlines, free)
    return survey.kept


def _text(finder: Finder, free: np.ndarray, kept: list[Kept]) -> list[Kept]:
    from ..oracles.kept_lines import invented_lines, judge_lines, printed_lines

    before, after = map(printed_lines, (finder.source, finder.candidate))
    before = [line for line in before if free[window(line.box)].mean() < _EXEMPT]
    lines = judge_lines(finder, before, after, free, [np.array(thing.matrix) for thing in kept if thing.matrix])
    return [*lines, *invented_lines(finder, after, [*kept, *lines], free)]


def _faces(finder: Finder, free: np.ndarray) -> Iterator[Kept]:
    from ..coverage.detectors.faces import Faces

    detector = Faces()
    before, after = (
        [_whole(face.box) for face in detector.detect(rgb) if face.score >= detector.least_score]
        for rgb in (finder.source, finder.candidate)
    )
    for box in (box for box in before if free[window(box)].mean() < _EXEMPT):
        center, extent = np.reshape(box, (2, 2)).mean(axis=0), np.subtract(box[2:], box[:2])
        marked = np.zeros(free.shape, np.uint8)
        cv2.ellipse(marked, (center.tolist(), (1.15 * extent).tolist(), 0), (1,), -1)
        guesses = (
            through(np.eye(2) * (other[3] - other[1]) / extent[1], center, np.reshape(other, (2, 2)).mean(axis=0))
            for other in after[:20]
        )
        yield judge_object(finder, marked.view(bool), boxed=False, kind="face", guesses=guesses)


def _whole(box: Sequence[float]) -> Box:
    left, top, right, bottom = (max(round(edge), 0) for edge in box)
    return left, top, max(right, left + 1), max(bottom, top + 1)
