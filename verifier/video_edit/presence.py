"""The requested side: every part of the mask is edited, and the edit does not drop out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..change.map import still_map
from ..change.network import EDGE
from ..change.parts import RequestedPart, part_score
from ..change.planes import in_pixels
from ..edit.contract import Contract
from ..edit.survey import Survey
from ..imaging.shapes import bounding_box, window
from ..measures import DOUBT, Measure
from ..outcomes import Code, Gate
from .fills import SPECK, Fill
from .gaps import BRIEF, find_gaps
from .protected import Protected
from .tracks import TrackLog

REQUESTED = {"min_requested_fraction", "requested_above_drift", "min_requested_change", "max_untouched_parts"}

_CRUMB = 0.05  # of the largest part's area; in a moving mask, less is the mask's own noise, unless it lasts


class Presence:
    def __init__(self, contract: Contract, log: TrackLog, protected: Protected) -> None:
        self._contract, self._log, self._protected = contract, log, protected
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
            part = RequestedPart(box, np.ascontiguousarray(inside[window(box)]))
            score = part_score(change, part, survey.delta, DOUBT * self._limit, sharpness=contract.sharpness_is_edit)
            fill.score = max(fill.score, score)

    def finish(self, fills: Sequence[Fill], rate: float, *, moving: bool) -> None:
        gates, speech = self._contract.gates, self._contract.sound == "replaced"
        largest = max((fill.area for fill in fills), default=0)
        lasting = {fill for fill in fills if fill.area >= SPECK and len(fill.steps()) >= BRIEF * rate}
        fills = [fill for fill in fills if not moving or fill.area >= _CRUMB * largest or fill in lasting]
        if not self._was_edited(fills):
            return
        untouched = [fill for fill in fills if self._scored and fill.score < DOUBT * self._limit]
        if (most := self._contract.max_untouched_parts) is not None:
            held, gate = len(untouched) <= most, gates.max_untouched_parts
            self._log.measure(
                Measure(rule="max_untouched_parts", value=len(untouched), limit=most, held=held, gate=gate)
            )
            for fill in () if held else untouched:
                self._note(fill, gate, "the part of the mask at {} was never edited")
        for fill in (fill for fill in fills if fill not in untouched):
            for indices, sure in find_gaps(fill.steps(), rate, marked=moving, speech=speech):
                gate = gates.min_requested_fraction
                fill.gaps.append(indices)
                doubt = "" if sure else ", which may be by chance"
                message = "the edit is missing at {}: the source shows there as it was" + doubt
                self._note(fill, "review" if gate == "block" and not sure else gate, message, indices)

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
            self._note(fill, gate, message)
        return held

    def _note(self, fill: Fill, gate: Gate, message: str, indices: range | None = None) -> None:
        indices = indices or range(len(fill.steps()))
        self._log.tracks.append(fill.track(indices, self._log, Code.REQUESTED_UNCHANGED, gate, message))
