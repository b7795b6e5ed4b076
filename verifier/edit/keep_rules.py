"""The rules on what a contract says to `keep`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from ..imaging.alignment.matrices import stretched, through
from ..imaging.filters import resized
from ..imaging.filters import seen as rendered
from ..imaging.shapes import window
from ..kept.locating import Finder
from ..kept.objects import judge_object
from ..kept.things import Kept, KeptObject
from ..media import Picture
from ..outcomes import Box, Status
from .survey import Asked, Observation, Survey

_EXEMPT = 0.5  # of a line or a face; one that the mask only grazes is still kept


def kept_changed(survey: Survey, asked: Asked) -> Observation:
    harmed = [thing for thing in survey.once(_judged) if thing.status is not Status.PASS]
    harmed.sort(key=lambda thing: -thing.status.severity)
    others = f"; and {len(harmed) - 1} more" if len(harmed) > 1 else ""
    message = harmed[0].message + others if harmed else ""
    return Observation(len(harmed), message, limit=0, unsure=all(thing.status is Status.REVIEW for thing in harmed))


def nothing_to_keep(survey: Survey, asked: Asked) -> Observation:
    found = {thing.kind for thing in survey.once(_judged)}
    absent = [kind for word, kind in (("text", "text"), ("faces", "face")) if word in survey.keep and kind not in found]
    where = "" if survey.changes is not None else " outside the requested area"
    return Observation(len(absent), f"the source has no {' and no '.join(absent)}{where} to keep", limit=0, unsure=True)


def _judged(survey: Survey) -> list[Kept]:
    assert survey.delivered
    source, candidate = survey.delivered
    frame = np.array(survey.framing.get("matrix") or stretched(source.size, candidate.size))
    finder = Finder(rendered(source), rendered(candidate), frame)
    free = resized(survey.zones.requested, source.size) & (survey.changes is None)
    kept = []
    for thing in (thing for thing in survey.keep if isinstance(thing, KeptObject)):
        marked = thing.pixels(source.size)
        free &= ~marked
        kept.append(judge_object(finder, marked, boxed=thing.box is not None))
    if "faces" in survey.keep:
        kept += _faces(finder, free)
    if "text" in survey.keep:
        kept += _text(finder, free, kept, source, candidate)
    survey.kept = kept
    return kept


def _text(finder: Finder, free: np.ndarray, kept: list[Kept], *pictures: Picture) -> list[Kept]:
    from ..oracles.kept_lines import invented_lines, judge_lines, printed_lines

    before, after = map(printed_lines, pictures)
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
