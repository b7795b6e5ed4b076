"""Pair two runs by case, and say what changed between them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, get_args

from ....verifier.outcomes import Code, Finding, Gate, Outcome, Record, Status, VerificationError, verdict
from ...records.cases import Case, CaseSummary
from ...store.reviews import Decisions
from ...store.runs import StoredRun
from ...suites.lock import changed_roles
from ..history.digests import CaseDigest, digest_of
from ..history.figures import Gauge
from ..history.out_of_range import CasesOutOfRange, OutOfRange, out_of_range_until, range_findings
from ..reviews.decided import cases_named, decided
from ..reviews.extent import Failure, failure_of, worsening
from ..wording import case_reason, counted, some, waiver_note

Change = Literal[
    "error",  # the candidate could not be evaluated
    "missing",
    "newly_failing",
    "worse",  # it failed before, and now fails much worse, has a new origin, or its waiver has ended
    "needs_review",
    "drifting",  # it passes, but a measure has left the range of its good releases
    "moved",
    "still_failing",
    "retrying",  # still delivered clean, but no longer at the first attempt
    "not_comparable",
    "added",
    "fixed",
    "unchanged",
]
_UNPAIRED: tuple[Change, ...] = ("error", "missing", "not_comparable", "added")
_MUCH_WORSE = 1  # a failure must more than double


class CaseChange(Record):
    id: str
    change: Change
    base_status: Status | None
    candidate_status: Status | None
    base_boundary: str | None
    candidate_boundary: str | None
    detail: str
    drifts: tuple[OutOfRange, ...] = ()
    waived: bool = False  # in the candidate, so that its change does not weigh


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


class _Side(NamedTuple):
    """What is kept of a case, so that large runs need not be held in memory."""

    summary: CaseSummary
    digest: CaseDigest
    gauges: tuple[Gauge, ...]
    first_attempt_failed: bool
    hashes: dict[str, str] = {}  # these two only once the whole case has been read
    failure: Failure | None = None

    @property
    def status(self) -> Status:
        return self.summary.status

    @property
    def boundary(self) -> str | None:
        return self.summary.earliest_boundary or (self.summary.earliest_range and str(self.summary.earliest_range))

    @property
    def outcome(self) -> tuple[object, ...]:
        summary, digest = self.summary, self.digest
        return digest.seen, digest.requests, digest.values, self.gauges, summary.findings, summary.origins


def compare_runs(
    base: StoredRun,
    candidate: StoredRun,
    *,
    regressions_only: bool = False,
    decisions: Decisions | None = None,
    beyond_range: CasesOutOfRange | None = None,
    cache: bool = True,
) -> RunComparison:
    """With today's decisions. Unless `regressions_only`, the candidate's own verdict weighs too."""
    decisions = decisions or Decisions(candidate.store)
    base, candidate = decided(base, decisions), decided(candidate, decisions)
    summary = candidate.summary
    if beyond_range is None:
        beyond_range = out_of_range_until(candidate.store, summary, decisions, base.summary, cache=cache)[summary.name]
    before, after = (_unread_sides(run, cache=cache) for run in (base, candidate))
    to_read = {one for one in before | after if decisions.of(one) or _needs_reading(before.get(one), after.get(one))}
    for run, sides in ((base, before), (candidate, after)):
        sides |= {case.id: _with_case(sides[case.id], case) for case in cases_named(run, to_read & sides.keys())}
    changes = [
        _case_change(name, before.get(name), after.get(name), beyond_range.get(name, ())) for name in after | before
    ]
    changes.sort(key=lambda case: get_args(Change).index(case.change))
    counts = Counter(case.change for case in changes)
    pairs = len(changes) - sum(counts[change] for change in _UNPAIRED)
    fixed = counts["fixed"] + sum(case.change == "drifting" and case.base_status is Status.FAIL for case in changes)

    findings = [*_regressions(changes), *range_findings(beyond_range, summary.range_gate)]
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
        paired_test=paired_test(pairs, counts["newly_failing"], fixed),
        cases=tuple(changes),
    )


def paired_test(pairs: int, newly_failing: int, fixed: int) -> PairedTest:
    from scipy.special import bdtr

    p_value = min(2 * float(bdtr(min(newly_failing, fixed), newly_failing + fixed, 0.5)), 1.0) if pairs else None
    return PairedTest(pairs=pairs, newly_failing=newly_failing, fixed=fixed, p_value=p_value)


def _unread_sides(run: StoredRun, *, cache: bool) -> dict[str, _Side]:
    digests = {}
    for run_id in reversed(run.summary.joins or [run.summary.run_id]):
        if (digest := digest_of(run.store, run_id, cache=cache)) is None:
            raise VerificationError(Code.UNKNOWN_RUN, f"run {run_id} has just been removed. Name another.")
        digests |= {case.id: (case, digest.layouts[case.layout], case.first_failed > 0) for case in digest.cases}
    return {case.id: _Side(case, *digests[case.id]) for case in run.summary.cases}


def _needs_reading(before: _Side | None, after: _Side | None) -> bool:
    """Only the whole cases say what changed in a fixture, or whether another failure is a worse one."""
    if before is None or after is None:
        return False
    both_fail = before.status is after.status is Status.FAIL
    return before.digest.fixture != after.digest.fixture or (both_fail and before.outcome != after.outcome)


def _with_case(side: _Side, case: Case) -> _Side:
    return side._replace(
        first_attempt_failed=any(attempt.number == 1 and attempt.status is Status.FAIL for attempt in case.attempts),
        hashes=case.hashes,
        failure=failure_of(case) if case.status is Status.FAIL else None,
    )


def _reason(side: _Side) -> str:
    return waiver_note(side.summary) or case_reason(side.summary)


def _case_change(
    case_id: str, before: _Side | None, after: _Side | None, beyond_range: Sequence[OutOfRange]
) -> CaseChange:
    change, detail = _classify(before, after)
    if beyond_range and change in ("fixed", "moved", "retrying", "unchanged"):
        change, detail = "drifting", "; ".join(map(str, beyond_range))
    waived = bool(after and after.summary.waiver and after.summary.weight is Status.PASS)
    return CaseChange(
        id=case_id,
        change=change,
        base_status=before and before.status,
        candidate_status=after and after.status,
        base_boundary=before and before.boundary,
        candidate_boundary=after and after.boundary,
        detail=_reason(after) if after and waived else detail,
        drifts=tuple(beyond_range),
        waived=waived,
    )


def _classify(before: _Side | None, after: _Side | None) -> tuple[Change, str]:
    if after is None:
        return "missing", "it is not in the candidate run"
    reason = _reason(after)
    if after.status is Status.ERROR:
        return "error", reason
    if before is None:
        return "added", "it is not in the base run"
    if before.status is Status.ERROR:
        return "not_comparable", "the base could not be evaluated"
    if roles := changed_roles(before.hashes, after.hashes):
        return "not_comparable", f"the {' and the '.join(roles)} changed"
    # By its weight, since a person must look even where its failure is waived.
    asked_before = before.summary.weight is Status.REVIEW and before.digest.seen == after.digest.seen
    if after.summary.weight is Status.REVIEW and not asked_before:
        return "needs_review", reason
    if after.status is Status.FAIL and before.status is not Status.FAIL:
        return "newly_failing", reason
    if before.status is Status.FAIL and after.status is Status.PASS:
        return "fixed", ""
    waiver_ended = next((f.message for f in after.summary.findings if f.code is Code.WAIVER_ENDED), None)
    if _is_no_op(before) and after.failure and not _is_no_op(after) and not waiver_ended:
        return "needs_review", f"the base made no edit, and so did no harm. This makes one, and fails: {reason}"
    worse = before.failure and after.failure and worsening(before.failure.extent, after.failure, _MUCH_WORSE)
    if worse := waiver_ended or worse:
        return "worse", worse
    if before.boundary and after.boundary and before.boundary != after.boundary:
        return "moved", f"from {before.boundary} to {after.boundary}"
    if after.status is Status.FAIL:
        return "still_failing", reason
    if after.first_attempt_failed and not before.first_attempt_failed:
        return "retrying", "a first attempt broke the contract, and none did in the base"
    return "unchanged", ""


def _is_no_op(side: _Side) -> bool:
    return side.failure is not None and Code.REQUESTED_UNCHANGED in side.failure.extent.faults


def _regressions(changes: Sequence[CaseChange]) -> Iterator[Finding]:
    def of(*kinds: Change) -> list[CaseChange]:
        return [case for case in changes if case.change in kinds and not case.waived]

    unvouched = [case for case in of("added", "not_comparable") if case.candidate_status is not Status.PASS]
    groups: list[tuple[list[CaseChange], Code, Gate, str]] = [
        (of("error"), Code.NOT_COMPARABLE, "block", "could not be evaluated in the candidate"),
        (of("missing"), Code.NOT_COMPARABLE, "block", "of the base did not run in the candidate"),
        (of("newly_failing"), Code.REGRESSION, "block", "began to fail"),
        (of("worse"), Code.REGRESSION, "block", "failed before, and got worse or lost a waiver"),
        (of("needs_review"), Code.REGRESSION, "review", "began to need a review"),
        (unvouched, Code.REGRESSION, "review", "did not pass, with no base to compare with"),
    ]
    for cases, code, gate, what in groups:
        if cases:
            names = some([case.id for case in cases])
            yield Finding(code=code, gate=gate, message=f"{counted(len(cases), 'case')} {what}: {names}")
