"""Which rules a frame breaks, and what breaking each one does."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from ..outcomes import Code, Finding, Gate, Status, verdict
from .contract import CoverageContract
from .results import TargetMeasurement

_FOR_A_PERSON = {"doubtful": Code.DOUBTFUL_TARGET, "recoverable": Code.TEXT_RECOVERABLE, "unsure": Code.TARGET_MAY_SHOW}
TARGET_CODES = {Code.UNCOVERED_TARGETS, Code.TARGET_STILL_VISIBLE, *_FOR_A_PERSON.values()}
_GATES = {
    Code.NO_PROCESSING_DETECTED: "processing",
    Code.UNPROCESSED_FRAMES: "processing",
    Code.UNCOVERED_TARGETS: "coverage",
    Code.TARGET_STILL_VISIBLE: "concealment",
    Code.PROTECTED_CHANGED: "containment",
    Code.TARGET_GAP: "target_gap",
    Code.HIDDEN_ORIGINAL: "hidden_original",
    Code.UNEXPLAINED_DATA: "unexplained_data",
    Code.TEXT_RECOVERABLE: "recoverable_text",
    Code.TARGET_MAY_SHOW: "unsure_target",
    Code.NOTHING_HIDDEN: "unsure_target",
    Code.NOTHING_MATCHED: "nothing_matched",
    Code.FRAMES_LOST: "frames_lost",
    Code.TRACK_LOST: "lost_track",
    Code.DOUBTFUL_TARGET: "doubtful_target",
    Code.LOCATION_KEPT: "location",
    Code.SOUND_KEPT: "sound_kept",
    Code.SOUND_LOST: "sound_lost",
    Code.FRAME_RATE_CHANGED: "frame_rate",
}


@dataclass(frozen=True)
class Rules:
    """The contract as it applies to these inputs."""

    contract: CoverageContract
    has_targets: bool
    still: bool
    found_nothing: bool = False
    """Whether detectors were to give the targets, and saw none in the whole source."""

    @property
    def absence(self) -> Code:
        return Code.NO_PROCESSING_DETECTED if self.still else Code.UNPROCESSED_FRAMES

    @property
    def judges_targets(self) -> bool:
        return self.has_targets and self.contract.require != "generic"

    @property
    def judges_absence(self) -> bool:
        """A frame in which a detector finds nothing needs no processing."""
        return not self.judges_targets or (self.contract.require == "both" and not self.contract.find)

    @property
    def judges_hiding(self) -> bool:
        """With no target to go by, a frame that was changed must have had something hidden."""
        return self.contract.concealment and (self.found_nothing or not self.judges_targets)

    def gate(self, code: Code) -> Gate:
        if code is self.absence and self.contract.allow_unprocessed:
            return "report"
        return getattr(self.contract.gates, _GATES[code]) if code in _GATES else "block"

    def finding(self, code: Code, message: str) -> Finding:
        return Finding(code=code, message=message, gate=self.gate(code))

    def status(self, codes: Iterable[Code]) -> Status:
        return verdict(self.finding(code, "") for code in codes)

    def broken_by(self, target: TargetMeasurement) -> list[Code]:
        if target.state == "covered" or not (target.required and self.judges_targets):
            return []
        if target.state in _FOR_A_PERSON:
            return [_FOR_A_PERSON[target.state]]
        broken = {
            Code.UNCOVERED_TARGETS: target.covered_ratio < self.contract.min_covered_ratio,
            Code.TARGET_STILL_VISIBLE: target.state == "visible",
        }
        return [code for code, is_broken in broken.items() if is_broken]


def in_order(codes: set[Code]) -> tuple[Code, ...]:
    return tuple(code for code in Code if code in codes) if codes else ()
