"""Weigh the places that the map finds on single frames by how bold they are and how long they last.

A codec's noise comes and goes. Damage stays in its place or moves with the scene.
"""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..edit.contract import Contract
from ..measures import Measure
from ..outcomes import Box, Code, Gate
from .tracks import OpenTrack, TrackLog

_PATIENCE = 2  # frames that a track waits for its place to come back
_MOST_PLACES = 12  # of one frame, the most severe; the frame has failed by then
# A place's weight gains its excess and `_SEEN` on each frame that has it, and fades in between. So one frame needs a
# bold patch of 8 px a side, and a place that barely stands out needs a dozen frames.
_SEEN, _FADING = 1.5, 0.85
_DOUBTFUL, _SURE = 9, 14
_TRAIL, _LONGEST_TRAIL = 0.2, 4  # of its boldest excess, and frames: what a codec leaves of a place that has gone


class Sighting(NamedTuple):
    bbox: Box
    area: int
    score: float
    harmful: bool  # too severe, or too bold, to be an editor's own trace
    excess: float  # over its cells, the sum of how many times the limit each scores beyond the limit


@dataclass
class _Followed:
    track: OpenTrack
    excess: array[float] = field(default_factory=lambda: array("f"))  # for each frame since its first
    harmful: bool = False

    def weight(self) -> float:
        weight = most = 0.0
        for excess in self.excess:
            weight = _FADING * weight + (excess + _SEEN if excess else 0)
            most = max(most, weight)
        return most

    def trim(self) -> None:
        track, bold = self.track, _TRAIL * max(self.excess)
        for way in (1, -1):
            faint = next(index for index, excess in enumerate(self.excess[::way]) if excess >= bold)
            if faint <= _LONGEST_TRAIL:
                track.first, track.last = track.first + faint * (way > 0), track.last - faint * (way < 0)
        start = max(index for index, (frame, _) in enumerate(track.path) if frame <= track.first)
        track.path = [(max(frame, track.first), box) for frame, box in track.path[start:] if frame <= track.last]
        track.worst = min(max(track.worst, track.first), track.last)


class Sightings:
    def __init__(self, contract: Contract, log: TrackLog, *, stated: bool) -> None:
        self._contract, self._log, self._stated = contract, log, stated
        self._open: list[_Followed] = []
        self.largest_share = 0.0  # of one frame, that its places cover
        self._measure(0, contract.gates.max_local_change)

    def add(self, number: int, places: Sequence[Sighting]) -> None:
        size = self._log.size
        self.close(number - _PATIENCE - 1)
        self.largest_share = max(self.largest_share, sum(place.area for place in places) / (size[0] * size[1]))
        for place in places[:_MOST_PLACES]:
            here = OpenTrack.over(number, number, Code.LOCAL_CHANGE, "block", "", place.bbox, place.score)
            seen = next((one for one in self._open if one.track.near(place.bbox, size)), None)
            if seen is None:
                self._open.append(seen := _Followed(here))
            else:
                seen.track.take(here)
            seen.excess.extend([0] * (number + 1 - seen.track.first - len(seen.excess)))
            seen.excess[-1] += place.excess
            seen.harmful |= place.harmful

    def close(self, before: float = float("inf")) -> None:
        """Rule on the tracks that were last seen before this frame."""
        for seen in (one for one in self._open if one.track.last < before):
            self._rule(seen)
        self._open = [one for one in self._open if one.track.last >= before]

    def _rule(self, seen: _Followed) -> None:
        contract, track, weight = self._contract, seen.track, seen.weight()
        gate: Gate = contract.gates.max_local_change
        unsure = weight <= _SURE or not seen.harmful
        gate = "review" if unsure and gate == "block" and weight > _DOUBTFUL else gate
        self._measure(weight, gate)
        if contract.max_local_change is not None:
            if weight <= _DOUBTFUL:
                return
            seen.trim()
        where = list(self._log.in_source(track.box))
        if self._stated:
            slight = "brief enough to be a codec's" if weight <= _SURE else "slight enough to be the editor's own trace"
            doubt = f", and is {slight}" * unsure
            track.gate = gate
            track.message = f"protected region changed above drift at {where}: it scores {track.score:.3g}{doubt}"
        else:
            track.code, track.gate = Code.UNEXPLAINED_CHANGES, "report" if contract.changes else "review"
            track.message = f"{where} changed, and no mask says what was meant to change"
        self._log.tracks.append(track)

    def _measure(self, weight: float, gate: Gate) -> None:
        if self._stated and self._contract.max_local_change is not None:
            held = weight <= _DOUBTFUL
            self._log.measure(
                Measure(rule="lasting_change", value=round(weight, 1), limit=_DOUBTFUL, held=held, gate=gate)
            )
