"""From measured boundaries to the verdicts of attempts and cases."""

from __future__ import annotations

from collections.abc import Callable

from ...evidence.records.cases import Attempt, Boundary, BoundaryRange, BoundaryResult, Case
from ...evidence.records.decisions import Decision
from ...verifier.outcomes import Code, Finding, Gate, Status, verdict
from .fault_trail import SHAPE_CODES, trace_faults
from .table import check_of

_GATES: tuple[Gate, ...] = ("report", "review", "block")
# These describe an artifact that was read, so they weigh only where its boundary does. Any other error weighs anywhere.
_LOCAL_ERRORS = {*SHAPE_CODES, Code.ORACLE_ERROR}


def conclude(case: Case, find_decision: Callable[[Case, Attempt], Decision | None]) -> None:
    for attempt in case.attempts:
        if case.halted or attempt.disposition == "failed":
            continue
        _conclude_attempt(case, attempt)
        if attempt.status is Status.REVIEW and (decision := find_decision(case, attempt)):
            _apply(decision, attempt)
    case.findings = list(case.problems)
    if not case.halted:
        case.findings += _attempt_findings(case)
    delivered = [attempt for attempt in case.attempts if attempt.disposition == "delivered"]
    case.status = verdict(case.findings)
    if telling := delivered or [attempt for attempt in case.attempts if attempt.boundaries][-1:]:
        shown = max(telling, key=lambda attempt: (attempt.status.severity, bool(attempt.origins)))
        case.earliest_boundary, case.earliest_range = shown.earliest_boundary, shown.earliest_range
        case.origins = shown.origins


def _conclude_attempt(case: Case, attempt: Attempt) -> None:
    attempt.findings = []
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
        for finding in result.all_findings:
            if case.fixture.weighs(boundary) or _weighs_anywhere(finding):
                weaker = _GATES[min(_GATES.index(finding.gate), _GATES.index(boundary.gate))]
                gate = finding.gate if finding.code.is_error else weaker
                prefix = f"at {boundary.name}: " if len(attempt.boundaries) > 1 else ""
                attempt.findings.append(Finding(code=finding.code, message=prefix + finding.message, gate=gate))
    attempt.status = verdict(attempt.findings)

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


def _weighs_anywhere(finding: Finding) -> bool:
    return finding.code.is_error and finding.code not in _LOCAL_ERRORS


def _apply(decision: Decision, attempt: Attempt) -> None:
    """Reached only from REVIEW, so a decision never lifts an ERROR or a FAIL."""
    attempt.review = decision
    said = f"{decision.reviewer}: {decision.note}" if decision.note else decision.reviewer
    if decision.decision == "approve":
        attempt.findings = [
            Finding(code=finding.code, message=f"{finding.message} (approved by {said})", gate="report")
            if finding.status is Status.REVIEW
            else finding
            for finding in attempt.findings
        ]
    else:
        attempt.findings.append(Finding(code=Code.REVIEW_REJECTED, message=f"rejected by {said}"))
    attempt.status = verdict(attempt.findings)


def _attempt_findings(case: Case) -> list[Finding]:
    findings = []
    requests: dict[str, list[Attempt]] = {}
    for attempt in case.attempts:
        requests.setdefault(attempt.request, []).append(attempt)
    if not requests:
        return [Finding(code=Code.MISSING_ARTIFACT, message="the case has no attempt. Give it artifacts.")]
    for request, attempts in requests.items():
        delivered = any(attempt.disposition == "delivered" for attempt in attempts)
        of_request = f"request {request}, " if len(requests) > 1 else ""
        scored = [attempt for attempt in attempts if attempt.disposition != "failed"]
        for attempt in scored:
            telling = attempt.disposition == "delivered" or (not delivered and attempt is scored[-1])
            prefix = f"{of_request}attempt {attempt.number}, " if len(case.attempts) > 1 else ""
            findings += [
                finding.model_copy(update={"message": prefix + finding.message})
                for finding in attempt.findings
                if telling or _weighs_anywhere(finding)
            ]
        if not scored:
            why = attempts[-1].note or "Look at the editor's own logs."
            findings.append(Finding(code=Code.EDITOR_ERROR, message=f"request {request} returned nothing. {why}"))
        elif not delivered:
            message = f"request {request} delivered nothing after {len(attempts)} attempt{'s' * (len(attempts) != 1)}"
            findings.append(Finding(code=Code.NOT_DELIVERED, message=message))
    return findings
