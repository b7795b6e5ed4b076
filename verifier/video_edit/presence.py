"""The requested side: every part of the mask is edited, and the edit does not drop out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from ..change.map import still_map
from ..change.network import EDGE
from ..change.parts import Part, part_scores
from ..change.planes import in_pixels
from ..coverage.boxes import union
from ..edit.contract import Contract
from ..edit.survey import Survey
from ..imaging.shapes import bounding_box, window
from ..measures import DOUBT, Measure
from ..outcomes import Code, Gate
from .fills import Fill
from .protected import Protected
from .tracks import OpenTrack, TrackLog, spans_of

REQUESTED = {"min_requested_fraction", "requested_above_drift", "min_requested_change", "max_untouched_parts"}

_DROP = 0.3  # of the edit's strength on the frame beside it
_GONE = 0.1  # of its usual strength
_FAINT = 0.25  # of its usual strength: an edit that is already this weak has little to lose
_CAUSED = 0.35  # the share of a drop that the candidate must have made, for it not to be the thing's leaving
_BRIEF = 0.5  # seconds for which a mouth may match the source's
_CRUMB = 0.05  # of the largest part's area; in a moving mask, less is the mask's own noise


class Presence:
    def __init__(self, contract: Contract, log: TrackLog, protected: Protected, *, moving: bool) -> None:
        self._contract, self._log, self._protected, self._moving = contract, log, protected, moving
        scored = contract.min_requested_change, contract.max_local_change, contract.max_untouched_parts
        self._scored = any(limit is not None for limit in scored)
        self._limit = EDGE if contract.min_requested_change is None else contract.min_requested_change
        self._fraction = 0.0

    def score(self, fills: Sequence[Fill], run: Survey | None) -> None:
        """Each part on its strongest frame since the last call, until that has once been enough."""
        contract = self._contract
        for fill in fills:
            strongest, fill.strongest = fill.strongest, None
            unproven = self._scored and contract.min_requested_fraction and fill.score < DOUBT * self._limit
            if not (strongest and (unproven or self._fraction < contract.min_requested_fraction)):
                continue
            strength, frame, piece = strongest
            survey = self._protected.survey_of(frame)
            self._fraction = max(self._fraction, survey.requested.fraction)
            inside = frame.layout.owed & in_pixels(piece.inside, self._log.whole)
            if not (unproven and (strength or not contract.max_local_change) and (box := bounding_box(inside))):
                continue
            change = still_map(survey.views())
            if run and contract.max_local_change:
                fit, noise = run.change().fits[0]
                change = replace(change, fits=[(replace(fit, view=own.view), noise) for own, _ in change.fits])
            part = Part(box, np.ascontiguousarray(inside[window(box)]))
            for score in part_scores(change, part, survey.delta, sharpness=contract.sharpness_is_edit):
                fill.score = max(fill.score, round(score, 2))
                if fill.score >= DOUBT * self._limit:
                    break

    def finish(self, fills: Sequence[Fill], rate: float) -> None:
        gates = self._contract.gates
        largest = max((fill.area for fill in fills), default=0)
        fills = [fill for fill in fills if not self._moving or fill.area >= _CRUMB * largest]
        if not self._was_edited(fills):
            return
        untouched = [fill for fill in fills if self._scored and fill.score < DOUBT * self._limit]
        if (most := self._contract.max_untouched_parts) is not None:
            held, gate = len(untouched) <= most, gates.max_untouched_parts
            self._log.measure(
                Measure(rule="max_untouched_parts", value=len(untouched), limit=most, held=held, gate=gate)
            )
            for fill in () if held else untouched:
                self._note(fill, 0, -1, gate, "the part of the mask at {} was never edited")
        for fill in (fill for fill in fills if fill not in untouched):
            for first, last, sure in self._gaps(fill.steps(), rate):
                gate = gates.min_requested_fraction
                doubt = "" if sure else ", which may be by chance"
                message = "the edit is missing at {}: the source shows there as it was" + doubt
                self._note(fill, first, last, "review" if gate == "block" and not sure else gate, message)

    def _was_edited(self, fills: Sequence[Fill]) -> bool:
        contract, best = self._contract, max((fill.score for fill in fills), default=0)
        least, gate = contract.min_requested_fraction, contract.gates.min_requested_fraction
        held = self._fraction >= least
        self._log.measure(
            Measure(rule="min_requested_fraction", value=self._fraction, limit=least, held=held, gate=gate)
        )
        message = (
            f"requested region changed too little: on its best frame {self._fraction:.6f} of it is below {least:.6f}"
        )
        if held and self._scored:
            held, gate = best >= DOUBT * self._limit, contract.gates.min_requested_change
            gate = "review" if gate == "block" and not held and best * DOUBT >= self._limit else gate
            self._log.measure(Measure(rule="min_requested_change", value=best, limit=self._limit, held=held, gate=gate))
            message = (
                "requested region holds the same content on every frame, only resampled, re-encoded or regenerated: "
                f"its best score is {best:g}, and it must be plainly above {self._limit:g}"
            )
        for fill in () if held else fills:
            self._note(fill, 0, -1, gate, message)
        return held

    def _gaps(self, steps: np.ndarray, rate: float) -> Iterator[tuple[int, int, bool]]:
        """The first and last index of each stretch without the edit, and whether that is surely a fault."""
        strength, cut = steps["strength"], steps["cut"] > 0
        usual, speech = float(np.quantile(strength, 0.75)) or float(strength.max()), self._contract.sound == "replaced"
        stirred = (steps["stirred"] - np.median(steps["stirred"])).clip(0)
        dropped = np.zeros(len(steps), bool)
        for way, caused in ((1, steps["undone"]), (-1, steps["done"])):
            level = 0.0
            for index in range(len(steps))[::way][1:]:
                own, beside, join = strength[index], strength[index - way], max(index, index - way)
                if not level and beside > _FAINT * usual and own < _DROP * beside:
                    blamed = max(caused[join], stirred[join] / beside) > _CAUSED and not cut[join]
                    level = beside if self._moving or blamed else 0
                level = level if own < _DROP * level else 0
                dropped[index] |= level > 0
        for first, last in spans_of(np.flatnonzero(dropped).tolist()):
            yield first, last, not speech or last - first >= _BRIEF * rate
        for first, last in () if speech else spans_of(np.flatnonzero(strength <= _GONE * usual).tolist()):
            edge = max(round(rate), 2)
            faded = np.dot(
                steps["undone"][max(first - edge, 0) + 1 : first + 1], strength[max(first - edge, 0) : first]
            )
            rose = np.dot(steps["done"][last + 1 : last + edge], strength[last + 1 : last + edge])
            unexplained = self._moving or max(faded, rose) > 0.6 * usual or cut[first] or cut[last + 1 : last + 2].any()
            if unexplained and last - first >= _BRIEF * rate and not dropped[first : last + 1].any():
                yield first, last, False

    def _note(self, fill: Fill, first: int, last: int, gate: Gate, message: str) -> None:
        self._log.tracks.append(
            track_of(
                fill,
                range(len(fill.steps()))[first:][: None if last < 0 else last - first + 1],
                self._log,
                Code.REQUESTED_UNCHANGED,
                gate,
                message,
            )
        )


def track_of(
    fill: Fill, indices: range, log: TrackLog, code: Code, gate: Gate, message: str, score: float = 0
) -> OpenTrack:
    """`message` may have a `{}` for the box."""
    steps = [fill.step(index) for index in indices]
    boxes = [(*step.box[:2], min(step.box[2], log.size[0]), min(step.box[3], log.size[1])) for step in steps]
    message = message.format(list(log.in_source(reduce(union, boxes))))
    first, *others = (
        OpenTrack.over(int(step.number), int(step.number), code, gate, message, box, score)
        for step, box in zip(steps, boxes, strict=True)
    )
    for other in others:
        first.take(other)
    first.worst = int(steps[len(steps) // 2].number)
    return first
