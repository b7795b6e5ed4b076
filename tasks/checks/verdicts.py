"""Conclude a case: give each boundary its status and each attempt its origins, and then weigh them."""

from __future__ import annotations

from ...evidence.analysis.reviews.verdicts import FindDecision, weigh_case
from ...evidence.records.cases import Attempt, Boundary, BoundaryRange, BoundaryResult, Case
from ...verifier.outcomes import Code, Finding, Status, verdict
from .fault_trail import trace_faults
from .reduced_copies import carry_faults
from .table import check_of


def conclude(case: Case, find_decision: FindDecision) -> None:
    for attempt in case.attempts:
        if not case.halted and attempt.disposition != "failed":
            _conclude_attempt(case, attempt)
    weigh_case(case, find_decision)


def _conclude_attempt(case: Case, attempt: Attempt) -> None:
    carry_faults(case.fixture, attempt)
    for index, (boundary, result) in enumerate(zip(case.fixture.boundaries, attempt.boundaries, strict=True)):
        if result.artifact.error:
            result.findings = [result.artifact.error]
        elif not boundary.compare:
            result.status = None
            continue
        elif not _measured(case, index, boundary, result):
            result.findings.append(Finding(code=Code.INTERNAL_ERROR, message="it was never measured. Run it again."))
        nothing_due = not (result.all_findings or result.measured or result.oracles)
        result.status = None if nothing_due else verdict(result.all_findings)

    order = [boundary.name for boundary in case.fixture.boundaries]
    origins = [*attempt.origins, *trace_faults(check_of(case), case.fixture, attempt)]
    attempt.origins = sorted(origins, key=lambda origin: (order.index(origin.seen_at), origin.range is not None))
    if attempt.origins:
        first = attempt.origins[0]
        earlier = attempt.boundaries[: order.index(first.seen_at)]
        unseen = next((index for index, result in enumerate(earlier) if result.status is Status.ERROR), None)
        if unseen is None:
            attempt.earliest_boundary = first.seen_at
        else:
            seen = [result.boundary for result in earlier[:unseen] if result.status is not None]
            attempt.earliest_range = BoundaryRange(after=seen[-1] if seen else None, by=first.seen_at)


def _measured(case: Case, index: int, boundary: Boundary, result: BoundaryResult) -> bool:
    if any(finding.code.is_error for finding in result.findings):
        return True
    if index == case.fixture.last_boundary and len(result.oracles) < len(case.fixture.oracles):
        return False
    return result.measured is not None or not check_of(case).owes_measurement(boundary)
