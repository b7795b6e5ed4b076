"""Revise each frame's measurement by what the whole clip has shown."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

from ...outcomes import Code
from ..concealment.detail import CERTAIN
from ..pairing import FramePair
from ..results import FrameMeasurement, TargetMeasurement
from ..rules import TARGET_CODES, Rules, in_order
from ..tables import Tables
from ..targets import TargetSet
from .fades import BLANK, WASHED_OUT, Fades
from .lost import LostTracks
from .steadiness import WeakStretches
from .tracks import Tracker


class Hindsight:
    def __init__(self, rules: Rules, declared: TargetSet | None) -> None:
        self.tracker = Tracker()
        self._rules, self._declared = rules, declared if rules.judges_targets else None
        self._measured, self._fades, self._lost = Tables(), Fades(), LostTracks()
        self._weak = WeakStretches(rules.contract.max_visible_detail)

    def add(self, pair: FramePair, measured: FrameMeasurement) -> None:
        self._measured.append(frame := self.tracker.link(measured))
        self._fades.add(frame)
        self._weak.add(frame)
        if self._rules.contract.concealment and not self._rules.still:
            self._lost.watch(pair, frame)

    def frames(self) -> Iterator[FrameMeasurement]:
        """One for each source frame: the worst, where the candidate shows it more than once."""
        fades = self._fades.frames()
        for number, repeats in groupby(self._measured, key=lambda frame: frame.frame):
            revised = (self._revised(frame, any(number in fade for fade in fades)) for frame in repeats)
            yield max(revised, key=lambda frame: (self._rules.status(frame.codes).severity, len(frame.codes)))

    def _is_faded_away(self, target: TargetMeasurement, contrast: float) -> bool:
        """A treatment changes too little in a faded frame to be mapped. Detail that still correlates does show."""
        if contrast < BLANK:
            return (target.visible_detail or 0) < CERTAIN
        return (
            target.state in {"uncovered", "unsure"}
            and target.covered_ratio < self._rules.contract.min_covered_ratio
            and (self._rules.contract.concealment or contrast < WASHED_OUT)
        )

    def _revised(self, frame: FrameMeasurement, fading: bool) -> FrameMeasurement:
        rules, targets = self._rules, []
        for target in frame.targets:
            if target.state == "covered" and self._weak.include(frame.frame, target):
                target = target.model_copy(update={"state": "unsure"})
            elif fading and self._is_faded_away(target, frame.contrast):
                target = target.model_copy(update={"state": "covered"})
            targets.append(target)
        codes = set(frame.codes) - TARGET_CODES | {code for target in targets for code in rules.broken_by(target)}
        washed_out = fading and frame.contrast < WASHED_OUT
        if washed_out or (fading and rules.contract.concealment and not codes & TARGET_CODES):  # or a track is lost
            codes.discard(rules.absence)
        if washed_out:
            codes.discard(Code.FRAMES_MISALIGNED)
        already_fails = rules.absence in codes and rules.gate(rules.absence) == "block"
        lost = [] if already_fails else self._lost.boxes.get(frame.frame, [])
        unchecked = self._declared.unchecked_on(frame.frame) if self._declared else []
        codes |= {code for code, boxes in ((Code.TRACK_LOST, lost), (Code.TARGET_GAP, unchecked)) if boxes}
        return frame.model_copy(
            update={
                "codes": in_order(codes),
                "targets": tuple(targets),
                "misalignment": None if washed_out else frame.misalignment,
                "suspect_boxes": (*lost, *unchecked),
            }
        )
