"""Pair two runs by case, and say what changed between them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from ....verifier.measures import Measure
from ....verifier.outcomes import Code, Finding, Gate, Outcome, Record, Status, verdict
from ...records.cases import Case
from ...store.runs import StoredRun
from ...suites.lock import changed_roles
from ..wording import case_reason, counted

Change = Literal[
    "error",  # the candidate could not be evaluated
    "missing",
    "newly_failing",
    "needs_review",
    "moved",
    "still_failing",
    "retrying",  # still delivered clean, but no longer at the first attempt
    "drifting",
    "not_comparable",
    "added",
    "fixed",
    "unchanged",
]
_UNPAIRED: tuple[Change, ...] = ("error", "missing", "not_comparable", "added")
_DRIFT = 0.25  # of the room that the base left below a limit: four such releases would use it up
_NAMED_CASES = 5


class Drift(Record):
    rule: str
    base: float
    candidate: float
    limit: float


class CaseChange(Record):
    id: str
    change: Change
    base_status: Status | None
    candidate_status: Status | None
    base_boundary: str | None
    candidate_boundary: str | None
    detail: str
    drifts: tuple[Drift, ...] = ()


class ComparedRun(Record):
    run_id: str
    suite: str
    release: str | None
    lane: str
    status: Status


class PairedTest(Record):
    """McNemar's exact test, two-sided: could chance alone split the changed verdicts this unevenly?"""

    pairs: int
    newly_failing: int
    fixed: int
    p_value: float | None  # None without pairs


class RunComparison(Outcome):
    base: ComparedRun
    candidate: ComparedRun
    regressions_only: bool
    counts: dict[Change, int]
    paired_test: PairedTest
    cases: tuple[CaseChange, ...]  # the gravest changes first


@dataclass(frozen=True)
class _Side:
    """What is kept of a case, so that large runs need not be held in memory."""

    status: Status
    hashes: dict[str, str]
    boundary: str | None
    reason: str
    first_attempt_failed: bool
    tightest: dict[str, Measure]


def compare_runs(base: StoredRun, candidate: StoredRun, *, regressions_only: bool = False) -> RunComparison:
    """The candidate's own verdict weighs too, unless `regressions_only`. What could not be evaluated always does."""
    before, after = ({case.id: _side(case) for case in run.cases()} for run in (base, candidate))
    changes = [_case_change(case_id, before.get(case_id), after.get(case_id)) for case_id in after | before]
    changes.sort(key=lambda case: get_args(Change).index(case.change))
    counts = Counter(case.change for case in changes)
    pairs = len(changes) - sum(counts[change] for change in _UNPAIRED)

    findings = list(_regressions(changes))
    if not pairs:
        message = "no case was evaluated in both runs under the same fixture and contract. Run the base again."
        findings.append(Finding(code=Code.NOT_COMPARABLE, message=message))
    if regressions_only:
        known = {(finding.code, finding.gate) for finding in base.summary.run_findings}
        findings += [f for f in candidate.summary.run_findings if f.code.is_error or (f.code, f.gate) not in known]
    else:
        findings += candidate.summary.findings
    return RunComparison(
        status=verdict(findings),
        findings=tuple(findings),
        base=ComparedRun.model_validate(dict(base.summary)),
        candidate=ComparedRun.model_validate(dict(candidate.summary)),
        regressions_only=regressions_only,
        counts={change: counts[change] for change in get_args(Change)},
        paired_test=paired_test(pairs, counts["newly_failing"], counts["fixed"]),
        cases=tuple(changes),
    )


def paired_test(pairs: int, newly_failing: int, fixed: int) -> PairedTest:
    from scipy.special import bdtr

    p_value = min(2 * float(bdtr(min(newly_failing, fixed), newly_failing + fixed, 0.5)), 1.0) if pairs else None
    return PairedTest(pairs=pairs, newly_failing=newly_failing, fixed=fixed, p_value=p_value)


def _side(case: Case) -> _Side:
    tightest: dict[str, Measure] = {}
    for attempt in case.attempts:
        if attempt.disposition == "delivered":
            result = attempt.boundaries[case.fixture.last_boundary]
            measures = [(measure.rule, measure) for measure in (result.edit.measures if result.edit else ())]
            measures += [(f"{oracle.name}.{m.rule}", m) for oracle in result.oracles for m in oracle.measures]
            for rule, measure in measures:
                tightest[rule] = min(measure, tightest.get(rule, measure), key=_room)
    return _Side(
        status=case.status,
        hashes=case.hashes,
        boundary=case.earliest_boundary or (case.earliest_range and str(case.earliest_range)),
        reason=case_reason(case),
        first_attempt_failed=any(attempt.number == 1 and attempt.status is Status.FAIL for attempt in case.attempts),
        tightest=tightest,
    )


def _room(measure: Measure) -> float:
    """Negative beyond the limit."""
    return abs(measure.limit - measure.value) * (1 if measure.held else -1)


def _case_change(case_id: str, before: _Side | None, after: _Side | None) -> CaseChange:
    change, detail = _classify(before, after)
    drifts = tuple(_drifts(before, after)) if before and after and change in ("unchanged", "retrying") else ()
    if drifts and change == "unchanged":
        change = "drifting"
        detail = "; ".join(f"{d.rule}: {d.base:.4g} to {d.candidate:.4g}, limit {d.limit:.4g}" for d in drifts)
    return CaseChange(
        id=case_id,
        change=change,
        base_status=before and before.status,
        candidate_status=after and after.status,
        base_boundary=before and before.boundary,
        candidate_boundary=after and after.boundary,
        detail=detail,
        drifts=drifts,
    )


def _classify(before: _Side | None, after: _Side | None) -> tuple[Change, str]:
    if after is None:
        return "missing", "it is not in the candidate run"
    if after.status is Status.ERROR:
        return "error", after.reason
    if before is None:
        return "added", "it is not in the base run"
    if before.status is Status.ERROR:
        return "not_comparable", "the base could not be evaluated"
    if roles := changed_roles(before.hashes, after.hashes):
        return "not_comparable", f"the {' and the '.join(roles)} changed"
    if after.status is Status.FAIL and before.status is not Status.FAIL:
        return "newly_failing", after.reason
    if after.status is Status.REVIEW and before.status is not Status.REVIEW:
        return "needs_review", after.reason
    if before.status is Status.FAIL and after.status is Status.PASS:
        return "fixed", ""
    if before.boundary and after.boundary and before.boundary != after.boundary:
        return "moved", f"from {before.boundary} to {after.boundary}"
    if after.status is Status.FAIL:
        return "still_failing", after.reason
    if after.first_attempt_failed and not before.first_attempt_failed:
        return "retrying", "a first attempt broke the contract, and none did in the base"
    return "unchanged", ""


def _drifts(before: _Side, after: _Side) -> Iterator[Drift]:
    for rule, now in after.tightest.items():
        then = before.tightest.get(rule)
        if then and _room(then) > 0 and _room(now) <= (1 - _DRIFT) * _room(then):
            yield Drift(rule=rule, base=then.value, candidate=now.value, limit=now.limit)


def _regressions(changes: Sequence[CaseChange]) -> Iterator[Finding]:
    def of(*kinds: Change) -> list[CaseChange]:
        return [case for case in changes if case.change in kinds]

    unvouched = [case for case in of("added", "not_comparable") if case.candidate_status is not Status.PASS]
    groups: list[tuple[list[CaseChange], Code, Gate, str]] = [
        (of("error"), Code.NOT_COMPARABLE, "block", "could not be evaluated in the candidate"),
        (of("missing"), Code.NOT_COMPARABLE, "block", "of the base did not run in the candidate"),
        (of("newly_failing"), Code.REGRESSION, "block", "began to fail"),
        (of("needs_review"), Code.REGRESSION, "review", "began to need a review"),
        (unvouched, Code.REGRESSION, "review", "did not pass, with no base to compare with"),
    ]
    for cases, code, gate, what in groups:
        if cases:
            names = ", ".join(case.id for case in cases[:_NAMED_CASES]) + (", ..." if cases[_NAMED_CASES:] else "")
            yield Finding(code=code, gate=gate, message=f"{counted(len(cases), 'case')} {what}: {names}")
