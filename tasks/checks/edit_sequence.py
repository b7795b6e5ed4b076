"""What an artifact's place in the pipeline means for its findings."""

from __future__ import annotations

from ...evidence.records.cases import Attempt, BoundaryResult, Fixture
from ...verifier.edit.normalization import framing_of
from ...verifier.outcomes import Code, Status

_REDUCED = 0.9  # of the predecessor's resolution; cutting a size to a multiple of 16 takes less
_NOT_CARRIED = {Code.REQUESTED_UNCHANGED, Code.UNEXPLAINED_CHANGES}  # a smaller copy shows these as well
_CARRIED = "already at "


def is_reduced(previous: BoundaryResult, result: BoundaryResult) -> bool:
    before, now = (framing_of(side.transforms).get("scale", 1) for side in (previous, result))
    return now < _REDUCED * before


def carry_faults(previous: BoundaryResult, result: BoundaryResult) -> None:
    """A reduced copy keeps the faults of what it was made from, so that a thumbnail never excuses an export."""
    known = _NOT_CARRIED | {finding.code for finding in result.findings}
    for finding in previous.findings:
        if finding.code not in known and finding.status is not Status.PASS:
            where = (
                ""
                if finding.message.startswith(_CARRIED)
                else f"{_CARRIED}{previous.boundary}, before it was reduced: "
            )
            result.findings.append(finding.model_copy(update={"message": where + finding.message}))


def excuse_waiting(fixture: Fixture, attempt: Attempt) -> None:
    """An upload is not edited yet. That is no fault where it only reports, and the edit does come later."""
    waiting: list[BoundaryResult] = []
    for boundary, result in zip(fixture.boundaries, attempt.boundaries, strict=False):
        if result.edit is None:
            continue
        if all(finding.code is not Code.REQUESTED_UNCHANGED for finding in result.findings):
            for early in waiting:
                early.findings = [finding for finding in early.findings if finding.code is not Code.REQUESTED_UNCHANGED]
                early.hints = tuple(hint for hint in early.hints if hint.cause != "no_op")
            return
        if boundary.gate == "report":
            waiting.append(result)
