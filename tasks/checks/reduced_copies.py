"""A smaller copy keeps the faults of the boundary before it, so that a thumbnail never excuses an export."""

from __future__ import annotations

from itertools import pairwise

from ...evidence.records.cases import Attempt, BoundaryResult, Fixture
from ...verifier.edit.normalization import framing_of
from ...verifier.outcomes import Status

_REDUCED = 0.9  # of the predecessor's resolution; cutting a size to a multiple of 16 takes less
_CARRIED = "already at "


def is_reduced(previous: BoundaryResult, result: BoundaryResult) -> bool:
    before, now = (framing_of(side.transforms).get("scale", 1) for side in (previous, result))
    return now < _REDUCED * before


def carry_faults(fixture: Fixture, attempt: Attempt) -> None:
    pairs = zip(fixture.boundaries, attempt.boundaries, strict=True)
    for previous, result in pairwise(result for boundary, result in pairs if boundary.compare and not boundary.source):
        known = {finding.code for finding in result.all_findings if finding.status is not Status.PASS}
        for finding in previous.all_findings if is_reduced(previous, result) else ():
            if finding.code not in known and finding.status is not Status.PASS:
                where = f"{_CARRIED}{previous.boundary}, before it was reduced: "
                message = finding.message if finding.message.startswith(_CARRIED) else where + finding.message
                result.findings.append(finding.model_copy(update={"message": message}))
