"""From the findings of boundaries, through gates and people's decisions, to the verdicts of cases and runs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from ....verifier.outcomes import Code, Finding, Gate, Status, verdict, worst
from ...records.cases import Attempt, Case, CaseSummary
from ...records.decisions import Decision
from ...records.runs import RunInfo
from ..attempts.release_rules import judge_release
from ..history.figures import telling_attempts, worst_attempt
from ..wording import counted, prefixed, some

if TYPE_CHECKING:
    import pandas as pd

FindDecision = Callable[[Case, Attempt], Decision | None]

SHAPE_CODES = (Code.SIZE_MISMATCH, Code.COLOR_MISMATCH, Code.FRAME_COUNT_MISMATCH, Code.FRAMES_MISALIGNED)
"""Errors that are a measured fact about an artifact, although they leave its pixels unscored."""
# These describe an artifact that was read, so they weigh only where its boundary does. Any other error weighs anywhere.
_LOCAL_ERRORS = {*SHAPE_CODES, Code.ORACLE_ERROR}
_GATES: tuple[Gate, ...] = ("report", "review", "block")


def weigh_case(case: Case, find_decision: FindDecision) -> None:
    """It starts from the boundaries' own findings, so a stored case can be weighed again."""
    for attempt in case.attempts:
        if not case.halted and attempt.disposition != "failed":
            _weigh_attempt(case, attempt)
            if attempt.status is not Status.ERROR and (decision := find_decision(case, attempt)):
                _apply(decision, attempt)
    case.findings = case_findings(case)
    case.status = verdict(case.findings)
    if shown := worst_attempt(telling_attempts(case)):
        case.earliest_boundary, case.earliest_range = shown.earliest_boundary, shown.earliest_range
        case.origins = shown.origins
        measured = shown.boundaries[case.fixture.last_boundary].measured
        case.severity = None if shown.status is Status.PASS else shown.worst_severity
        case.not_checked = measured.not_checked if measured else ()


def case_findings(case: Case) -> list[Finding]:
    return [*case.problems, *(() if case.halted else _attempt_findings(case))]


def answer(attempt: Attempt, how: str) -> None:
    """Its questions stay on record, and no longer weigh."""
    attempt.findings = [
        Finding(code=finding.code, message=f"{finding.message} ({how})", gate="report")
        if finding.status is Status.REVIEW
        else finding
        for finding in attempt.findings
    ]
    attempt.status = verdict(attempt.findings)


def run_verdict(info: RunInfo, cases: Sequence[CaseSummary], attempts: Callable[[], pd.DataFrame]) -> dict[str, Any]:
    """The fields of a `RunSummary` that follow from its cases. A waived failure is counted, and does not weigh."""
    findings = [*info.problems, *(judge_release(attempts(), info.release_rules) if info.release_rules else ())]
    counts = Counter(case.status for case in cases)
    return {
        "status": worst([verdict(findings), *{case.weight for case in cases}]),
        "findings": (*findings, *_grouped_findings(cases)),
        "run_findings": tuple(findings),
        "counts": {status: counts[status] for status in Status},
        "waived": sum(case.waiver is not None for case in cases),
        "cases": tuple(cases),
    }


def _weigh_attempt(case: Case, attempt: Attempt) -> None:
    attempt.findings, attempt.review = [], None
    for boundary, result in zip(case.fixture.boundaries, attempt.boundaries, strict=True):
        for finding in result.all_findings if result.status else ():
            if case.fixture.weighs(boundary) or _weighs_anywhere(finding):
                weaker = _GATES[min(_GATES.index(finding.gate), _GATES.index(boundary.gate))]
                gate = finding.gate if finding.code.is_error else weaker
                prefix = f"at {boundary.name}: " if len(attempt.boundaries) > 1 else ""
                attempt.findings.append(Finding(code=finding.code, message=prefix + finding.message, gate=gate))
    attempt.status = verdict(attempt.findings)


def _weighs_anywhere(finding: Finding) -> bool:
    return finding.code.is_error and finding.code not in _LOCAL_ERRORS


def _apply(decision: Decision, attempt: Attempt) -> None:
    if decision.decision == "reject":
        attempt.findings.append(Finding(code=Code.REVIEW_REJECTED, message=f"rejected by {decision.signature}"))
    elif attempt.status is Status.FAIL and not attempt.questions:
        return
    else:
        answer(attempt, f"approved by {decision.signature}")
    attempt.review, attempt.status = decision, verdict(attempt.findings)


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
            findings += [prefixed(prefix, one) for one in attempt.findings if telling or _weighs_anywhere(one)]
        if not scored:
            why = attempts[-1].note or "Look at the editor's own logs."
            findings.append(Finding(code=Code.EDITOR_ERROR, message=f"request {request} returned nothing. {why}"))
        elif not delivered:
            message = f"request {request} delivered nothing after {counted(len(attempts), 'attempt')}"
            findings.append(Finding(code=Code.NOT_DELIVERED, message=message))
    return findings


def _grouped_findings(cases: Sequence[CaseSummary]) -> list[Finding]:
    """One finding for each code that weighs on a case, worst first. A waived failure is only reported."""
    grouped: dict[tuple[Code, Gate], dict[str, str]] = {}
    for case in cases:
        for finding in case.findings:
            if finding.status is not Status.PASS:
                waived = case.waiver and finding.status is Status.FAIL
                name = f"{case.id} (waived)" if waived else case.id
                key = (finding.code, "report" if waived else finding.gate)
                grouped.setdefault(key, {}).setdefault(name, finding.message)
    findings = []
    for (code, gate), messages in grouped.items():
        ids = list(messages)
        message = f"in {len(ids):,} cases: {some(ids)}" if ids[1:] else f"{ids[0]}: {messages[ids[0]]}"
        findings.append(Finding(code=code, gate=gate, message=message))
    return sorted(findings, key=lambda finding: -finding.status.severity)
