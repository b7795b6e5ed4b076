"""Give each rule of a contract the frames that it is to see. A rule that is not named here sees every frame."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from ..edit.normalization import NormalizedPair
from ..edit.rules import RULES
from ..edit.surveying import survey_pair
from ..edit.zones import divide
from ..measures import Measure
from ..outcomes import Code, Transform
from .clip import Clip
from .dilation import Dilation
from .fills import Fills
from .framing import ClipFraming, Shot
from .keeping import Keeping
from .presence import REQUESTED, Presence
from .protected import HALO, LOCAL, WHOLE, Protected, runs_of
from .residual import Residual, residual_of
from .sampling import Oracles, Samples
from .sightings import Sighting, Sightings
from .steadiness import note_tone_jumps, note_unsteadiness
from .tracks import OpenTrack, TrackLog

SAMPLED = {"max_blank_fraction"}
_ELSEWHERE = {"kept_changed", "nothing_to_keep", "unchanged_fraction", "changes.max_count", "changes.max_fraction"}
_REFUSED = {"shifted_border_things"}  # with `registration`
_NO_LIMIT = {"max_protected_fraction", "halo.max_fraction"}  # where they are 1
_ALL_OVER = 0.85  # of a frame, as for a still
_WRONG_RANGE = (255 / 219) ** 0.5  # half of what limited range, read as full, takes off the contrast
_FLAT = 8  # levels of spread, under which a frame says little of its contrast


class ClipWatch:
    def __init__(self, clip: Clip, log: TrackLog, oracles: Oracles) -> None:
        contract, masks, self._free = clip.contract, clip.masks, clip.free
        self._contract, self._masks, self._log, self._oracles = contract, masks, log, oracles
        self.sightings = Sightings(contract, log, stated=masks.stated)
        self.protected = Protected(contract, log, self.sightings, whole=not self._free)
        self._presence = Presence(contract, log, self.protected)
        self._fills, self.samples, self._dilation = Fills(speech=contract.sound == "replaced"), Samples(), Dilation()
        framing = {rule.key for rule in RULES if (rule.follows or rule.key).startswith("reframe.")}
        self._framing = framing - {"reframe.min_matched"}  # `order` asks that of every frame
        routed = {LOCAL, *WHOLE, *HALO, *REQUESTED, *framing, *SAMPLED, *_ELSEWHERE, *_REFUSED}
        keys = {limit.key for limit in contract.limits() if not (limit.key in _NO_LIMIT and limit.value == 1)}
        self._each, self._sampled = keys - routed, keys & SAMPLED
        self._jumps, self._contrasts = array("f", [0]), array("f")
        self._previous: Residual | None = None
        self._standing: list[tuple[str, OpenTrack]] = []  # what the latest sample showed
        self.keeping = Keeping(contract, log, masked=masks.stated) if contract.keep else None
        self._maps = not self._free or contract.changes is not None
        if self._free:
            self._each = {key for key in self._each if key.startswith("strict_regions.")}
        self.saw_protected = self.saw_requested = False

    def add(self, shots: Iterable[Shot]) -> bool:
        """One batch, which is held in memory. False if it was empty."""
        frames = []
        for shot in shots:
            frames.append(frame := residual_of(shot, self._previous))
            self._jumps.extend([0] * (frame.number - len(self._jumps)))
            if self._previous and self._previous.number == frame.number - 1:
                self._jumps[-1] = self._previous.tone_step(frame)
            if len(frame.samples) and frame.samples[:, 0].std() > _FLAT:
                self._contrasts.append(frame.tone[0, 0] * shot.after.gain / shot.before.gain)
            self._previous = frame
        for run in runs_of(frames):
            for frame in run:
                self._add_frame(frame)
            if self._maps:
                survey = self.protected.judge_run(run)
                self.protected.judge_halo(run)
                self._presence.score(self._fills.touched(), survey)
        return bool(frames)

    def transforms(self) -> Iterator[Transform]:
        return self._dilation.transforms(self._log)

    def judge_framing(self, framing: ClipFraming, count: int) -> None:
        if framing.aligned:
            pair, mask = framing.aligned
            survey = self.protected.survey(pair, mask, divide(mask, self._contract))
            self.protected.note(survey, {"reframe.min_resolution"} if self._free else self._framing, 1, count)

    def finish(self, count: int, rate: float) -> None:
        self.sightings.close()
        if self.keeping:
            self.keeping.finish(count)
        if not self._free:
            note_tone_jumps(self._jumps, self._log)
            contrast = float(np.median(self._contrasts or [1]))
            if self._contract.max_color_change is not None and not 1 / _WRONG_RANGE < contrast < _WRONG_RANGE:
                message = f"it has {contrast:.0%} of the source's contrast. Check its range tag: full or limited"
                gate = self._contract.gates.max_color_change
                gate = "review" if gate == "block" else gate
                self._log.add(self._log.everywhere(1, count, Code.COLOR_CHANGED, gate, message), "range")
        if not self._masks.stated:
            return self._judge_changes(count)
        if self._contract.min_requested_fraction:
            self._presence.finish(self._fills.all, rate, moving=self._masks.marks_frames)
        for fill in self._fills.all:
            note_unsteadiness(fill, self._contract, self._log)

    def _add_frame(self, frame: Residual) -> None:
        number, zones = frame.number, frame.layout.zones
        self.saw_protected = self.saw_protected or bool(zones.protected.any())
        self.saw_requested = self.saw_requested or bool(zones.requested.any())
        self._fills.add(frame)
        if self.keeping:
            self.keeping.add(frame.shot)
        if self._maps and not self._masks.stated and self._contract.max_local_change is None:
            self._list_changes(frame)
        elif self._each and zones.protected.any():
            self.protected.note(self.protected.survey_of(frame), self._each, number, number)
        if self.samples.begins_span(frame):
            self._dilation.add(frame)
            self._standing = self._judge_sample(frame)
        for key, track in self._standing:
            self._log.add(replace(track, first=number, last=number, path=[(number, track.box)]), key)

    def _judge_sample(self, frame: Residual) -> list[tuple[str, OpenTrack]]:
        shot, number, found = frame.shot, frame.number, []
        if self._sampled and self._masks.stated:
            found += self.protected.broken(self.protected.survey_of(frame), self._sampled, number, number)
        if frame.layout.mask.stated or not self._masks.stated:
            found += [(track.message.partition(":")[0], track) for track in self._oracles.judge(shot)]
        return found

    def _list_changes(self, frame: Residual) -> None:
        """Under the plain pixel rule, every patch of changed pixels is a change."""
        pair, layout = NormalizedPair(*frame.shot.pictures()), frame.layout
        survey = survey_pair(pair, layout.mask, layout.zones, self._contract)
        places = [Sighting(one.bbox, one.area, one.strength, bool(one.severity), 1) for one in survey.changes or ()]
        self.sightings.add(frame.number, places)
        self.protected.note(survey, self._each, frame.number, frame.number)

    def _judge_changes(self, count: int) -> None:
        contract, log, share = self._contract, self._log, round(min(self.sightings.largest_share, 1), 4)
        changes = sum(track.code is Code.UNEXPLAINED_CHANGES for track in log.tracks)

        if not (self._free or changes) and contract.min_requested_fraction:
            gate, message = contract.gates.min_requested_fraction, "no place changed, so nothing was edited"
            log.add(log.everywhere(1, count, Code.REQUESTED_UNCHANGED, gate, message))
        if not self._free and share > _ALL_OVER:
            message = f"the picture changed all over: up to {share:.0%} of a frame"
            log.add(log.everywhere(1, count, Code.RECOMPOSED, contract.gates.max_protected_fraction, message))
        if limits := contract.changes:
            for key, value in (("max_count", changes), ("max_fraction", share)):
                limit, rule = getattr(limits, key), f"changes.{key}"
                log.measure(Measure(rule=rule, value=value, limit=limit, held=value <= limit, gate=limits.gate))
                for track in (one for one in log.tracks if value > limit and one.code is Code.UNEXPLAINED_CHANGES):
                    track.gate, track.message = limits.gate, f"{track.message}; {value:g} exceeds `{rule}` {limit:g}"
