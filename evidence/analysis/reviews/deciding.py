"""Record a person's decision on one case or on several."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime

from ....verifier.outcomes import Code, Status, VerificationError
from ...records.cases import Attempt, Case
from ...records.decisions import Action, Decision
from ...store.reviews import Decisions, require_signed, seen_in
from ...store.runs import StoredRun
from ..history.figures import delivered_attempts, telling_attempts
from .decided import cases_named, with_decisions
from .extent import failure_of
from .waivers import expiry, waiver_subject

_REFUSALS = {
    Status.ERROR: "A decision cannot lift an ERROR, and an ERROR cannot be waived: fix its cause.",
    Status.FAIL: "An approval cannot lift a blocking FAIL: fix the cause, change the contract, or waive it.",
    Status.REVIEW: "Only a FAIL can be waived. Approve or reject it.",
    Status.PASS: "Only a FAIL can be waived.",
}


def actions_for(case: Case) -> tuple[Action, ...]:
    allowed: dict[Action, bool] = {
        "approve": bool(_open_to("approve", case)),
        "reject": bool(_open_to("reject", case)),
        "waive": case.status is Status.FAIL,
    }
    return tuple(action for action in allowed if allowed[action] and case.status is not Status.ERROR)


def decide(
    run: StoredRun,
    case_ids: Sequence[str],
    action: Action,
    *,
    reviewer: str,
    note: str,
    expires: str | None = None,
    request: str | None = None,
    decisions: Decisions | None = None,
) -> list[Decision]:
    """Nothing is recorded unless every case can take the decision."""
    require_signed(reviewer, note)
    if expires and action != "waive":
        raise VerificationError(Code.USAGE, "Only a waiver expires. Drop --expires, or use `review waive`.")
    if request and action == "waive":
        raise VerificationError(Code.USAGE, "A waiver is for a whole case. Drop --request.")
    until = expiry(expires) if action == "waive" else None
    decisions = decisions or Decisions(run.store)
    decisions.refresh()
    suite, run_id, made = run.summary.suite, run.summary.run_id, []
    for stored in cases_named(run, case_ids):
        case = with_decisions(suite, stored, decisions)
        if action not in actions_for(case):
            raise VerificationError(
                Code.USAGE, f"case `{case.id}` is {case.status} in run {run_id}. {_REFUSALS[case.status]}"
            )
        attempt = telling_attempts(case)[-1] if until else _chosen(action, case, request)
        seen = seen_in(case, attempt)
        made.append(
            Decision(
                subject=waiver_subject(suite, case) if until else seen.subject,
                decision=action,
                reviewer=reviewer.strip(),
                note=note.strip(),
                decided=datetime.now(UTC),
                run_id=run_id,
                case=case.id,
                contract_sha256=case.hashes["contract"],
                artifacts={result.boundary: result.artifact.sha256 or "" for result in attempt.boundaries},
                suite=suite,
                pixel_sha256=seen.pixels,
                expires=until,
                extent=failure_of(case).extent if until else None,
            )
        )
    decisions.add(made)
    return made


def _open_to(action: Action, case: Case) -> list[Attempt]:
    if action == "reject":
        return telling_attempts(case)
    return [
        attempt
        for attempt in delivered_attempts(case)
        if all(f.status is not Status.FAIL or f.code is Code.REVIEW_REJECTED for f in attempt.findings)
    ]


def _chosen(action: Action, case: Case, request: str | None) -> Attempt:
    """Never a guess between pictures, though one that waits for review is the one meant."""
    attempts = [attempt for attempt in _open_to(action, case) if request in (None, attempt.request)]
    if not attempts:
        requests = ", ".join(attempt.request for attempt in _open_to(action, case))
        raise VerificationError(
            Code.USAGE, f"case `{case.id}` has no request `{request}` to {action}. Name one of: {requests}."
        )
    attempts = [attempt for attempt in attempts if attempt.status is Status.REVIEW or attempt.review] or attempts
    if len({seen_in(case, attempt) for attempt in attempts}) > 1:
        requests = ", ".join(attempt.request for attempt in attempts)
        raise VerificationError(
            Code.USAGE, f"case `{case.id}` has different pixels in the requests {requests}. Name one with --request."
        )
    return attempts[0]
