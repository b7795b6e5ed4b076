"""Weigh the places that the map finds on single frames by how long they last.

A codec's noise comes and goes. Damage stays in its place or moves with the scene.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..change.places import Place
from ..edit.contract import Contract
from ..measures import DOUBT, Measure
from ..outcomes import Code, Gate
from .residual import Residual
from .tracks import OpenTrack, TrackLog

_PATIENCE = 2  # frames that a track waits for its place to come back
_MOST_PLACES = 12  # of one frame, the most severe; the frame has failed by then


@dataclass
class _Seen:
    track: OpenTrack
    frames: int = 0
    severity: float = 0
    total: float = 0


class Sightings:
    def __init__(self, contract: Contract, log: TrackLog, *, stated: bool) -> None:
        self._contract, self._log, self._stated = contract, log, stated
        self._limit = contract.max_local_change or 0
        self._open: list[_Seen] = []
        self.largest_share = 0.0  # of one frame, that its places cover

    def saw(self, score: float, gate: Gate | None = None) -> None:
        if self._stated:
            own: Gate = self._contract.gates.max_local_change
            value = round(score, 2)
            self._log.measure(
                Measure(rule="max_local_change", value=value, limit=self._limit, held=not gate, gate=gate or own)
            )

    def add(self, frame: Residual, places: Sequence[Place]) -> None:
        number, size = frame.number, self._log.size
        self.close(number - _PATIENCE - 1)
        self.largest_share = max(self.largest_share, sum(place.area for place in places) / (size[0] * size[1]))
        for place in places[:_MOST_PLACES]:
            here = OpenTrack.over(number, number, Code.LOCAL_CHANGE, "block", "", place.bbox, place.score)
            seen = next((one for one in self._open if one.track.near(place.bbox, size)), None)
            if seen is None:
                self._open.append(seen := _Seen(here, 1))
            else:
                seen.frames += seen.track.last < number
                seen.track.take(here)
            seen.severity = max(seen.severity, place.severity)

    def close(self, before: float = float("inf")) -> None:
        """Rule on the tracks that were last seen before this frame."""
        for seen in (one for one in self._open if one.track.last < before):
            self._rule(seen)
        self._open = [one for one in self._open if one.track.last >= before]

    def _rule(self, seen: _Seen) -> None:
        track, limit = seen.track, self._limit
        import os

        if os.environ.get("DBG"):
            print("   seen", track.first, track.last, seen.frames, track.score, seen.severity, track.box)
        score = track.score
        if limit and score <= limit / DOUBT:
            return self.saw(score)
        where = list(self._log.in_source(track.box))
        if not self._stated:
            track.code, track.gate = Code.UNEXPLAINED_CHANGES, "report" if self._contract.changes else "review"
            track.message = f"{where} changed, and no mask says what was meant to change"
        else:
            gate: Gate = self._contract.gates.max_local_change
            unsure = score <= limit * DOUBT or seen.severity < self._contract.least_failing_severity
            track.gate = "review" if unsure and gate == "block" else gate
            against = f"a score of {score:.3g} {'exceeds' if score > limit else 'nears'} {limit:g}"
            track.message = f"protected region changed above drift at {where}: {against}"
            self.saw(score, track.gate)
        self._log.tracks.append(track)
