"""Boundaries that come before the edit."""

from __future__ import annotations

from collections.abc import Iterable

from ...evidence.records.cases import Attempt, BoundaryResult, Fixture
from ...verifier.outcomes import Code, Finding


def excuse_waiting(fixture: Fixture, attempt: Attempt) -> None:
    """An upload is not edited yet. That is no fault where it only reports, and the edit does come later."""
    waiting: list[BoundaryResult] = []
    for boundary, result in zip(fixture.boundaries, attempt.boundaries, strict=False):
        if result.edit is None:
            continue
        if not _unedited(result.findings):
            for early in waiting:
                early.findings = [finding for finding in early.findings if finding.code is not Code.REQUESTED_UNCHANGED]
                early.hints = tuple(hint for hint in early.hints if hint.cause != "no_op")
            return
        if boundary.gate == "report":
            waiting.append(result)


def is_excused(result: BoundaryResult) -> bool:
    return result.edit is not None and _unedited(result.edit.findings) and not _unedited(result.findings)


def _unedited(findings: Iterable[Finding]) -> bool:
    return any(finding.code is Code.REQUESTED_UNCHANGED for finding in findings)
