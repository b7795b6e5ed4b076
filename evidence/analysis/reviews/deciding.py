"""Record a person's decision on one case or on several."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from datetime import UTC, datetime

from ....verifier.outcomes import Code, Status, VerificationError
from ...records.cases import Attempt, Case
from ...records.decisions import Action, Decision
from ...store.reviews import Decisions, holding, require_signed, seen_in
from ...store.runs import StoredRun
from ..history.figures import delivered_attempts, telling_attempts
from ..wording import counted
from .decided import cases_named, with_decisions
from .extent import failure_of
from .looks import as_waived, failing_artifacts
from .waivers import expiry, waiver_subject, waivers_of

_DONE = {"approve": "approved", "reject": "rejected", "waive": "waived"}
_REFUSALS = {
    Status.ERROR: "A decision cannot lift an ERROR, and an ERROR cannot be waived: fix its cause.",
    Status.FAIL: "An approval cannot lift a blocking FAIL: fix the cause, change the contract, or waive it.",
    Status.REVIEW: "Only a FAIL can be waived. Approve or reject it.",
    Status.PASS: "Only a FAIL can be waived.",
}


class OverruleError(VerificationError):
    """A decision would overturn those of other people."""

    def __init__(self, theirs: Sequence[Decision]) -> None:
        said = "; ".join(f"`{one.case}` was {_DONE[one.decision]} by {one.signature}" for one in theirs[:5])
        more = f"; and {counted(len(theirs) - 5, 'more decision')}" * bool(theirs[5:])
        super().__init__(Code.USAGE, f"{said}{more}. Nothing is recorded. To overturn that, add --overrule.")
        self.theirs = theirs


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
    overrule: bool | Collection[str] = False,
    decisions: Decisions | None = None,
) -> list[Decision]:
    """Nothing is recorded unless every case can take the decision.

    `overrule` allows it to overturn other people's decisions: any, or those with these ids.
    """
    require_signed(reviewer, note)
    if expires and action != "waive":
        raise VerificationError(Code.USAGE, "Only a waiver expires. Drop --expires, or use `review waive`.")
    if request and action == "waive":
        raise VerificationError(Code.USAGE, "A waiver is for a whole case. Drop --request.")
    until = expiry(expires) if action == "waive" else None
    decisions = decisions or Decisions(run.store)
    decisions.refresh()
    suite, reviewer, made, theirs = run.summary.suite, " ".join(reviewer.split()), list[Decision](), list[Decision]()

    def is_theirs(decision: Decision) -> bool:
        allowed = overrule if isinstance(overrule, bool) else decision.id in overrule
        return not allowed and decision.reviewer.casefold() != reviewer.casefold()

    for stored in cases_named(run, case_ids):
        case, run_id = with_decisions(suite, stored, decisions), run.home_of(stored.id).run_id
        if action == "withdraw":
            attempt, held = _to_withdraw(suite, case, request, decisions)
            overturned = replaced = [one for one in held if not is_theirs(one)] or held
        elif action in actions_for(case):
            attempt = telling_attempts(case)[-1] if until else _chosen(action, case, request)
            replaced = _replaced(action, suite, case, attempt, decisions)
            overturned = [one for one in replaced if (one.decision == "reject") != (action == "reject")]
        else:
            raise VerificationError(
                Code.USAGE, f"case `{case.id}` is {case.status} in run {run_id}. {_REFUSALS[case.status]}"
            )
        theirs += filter(is_theirs, overturned)
        seen = seen_in(case, attempt)
        decision = Decision(
            subject=seen.subject,
            decision=action,
            reviewer=reviewer,
            note=" ".join(note.split()),
            decided=datetime.now(UTC),
            run_id=run_id,
            case=case.id,
            contract_sha256=case.hashes["contract"],
            artifacts={result.boundary: result.artifact.sha256 or "" for result in attempt.boundaries},
            suite=suite,
            pixel_sha256=seen.pixels,
            replaces=tuple(one.id for one in replaced),
        )
        made.append(_as_waiver(decision, suite, case, until) if until else decision)
    if theirs:
        raise OverruleError(theirs)
    decisions.add(made)
    return made


def _as_waiver(decision: Decision, suite: str, case: Case, until: datetime) -> Decision:
    failing = [attempt for attempt in telling_attempts(case) if attempt.status is Status.FAIL]
    return decision.model_copy(
        update={
            "subject": waiver_subject(suite, case),
            "expires": until,
            "extent": failure_of(case).extent,
            "waived": tuple(dict.fromkeys(as_waived(result) for _, result in failing_artifacts(case))),
            "answers": tuple(seen_in(case, attempt).subject for attempt in failing) or (decision.subject,),
        }
    )


def _replaced(action: Action, suite: str, case: Case, attempt: Attempt, decisions: Decisions) -> list[Decision]:
    """A waiver stands beside approvals, which answer questions. A rejection stands beside neither."""
    attempts = telling_attempts(case) if action == "waive" else [attempt]
    held = [one for each in attempts for one in holding(decisions.of(case.id), seen_in(case, each))]
    held = [one for one in held if action != "waive" or one.decision == "reject"]
    waivers = waivers_of(suite, case, decisions) if action != "approve" else []
    return [
        *held,
        *(one for one in waivers[:1] if action == "waive" or (one.expires or one.decided) > datetime.now(UTC)),
    ]


def _to_withdraw(suite: str, case: Case, request: str | None, decisions: Decisions) -> tuple[Attempt, list[Decision]]:
    """The newest of what holds: the case's waivers, or the approvals or rejections of one request."""
    attempts = [attempt for attempt in telling_attempts(case) if request in (None, attempt.request)]
    held = [(each, found) for each in attempts if (found := holding(decisions.of(case.id), seen_in(case, each)))]
    if len({found[0].id for _, found in held}) > 1:
        requests = ", ".join(attempt.request for attempt, _ in held)
        raise VerificationError(
            Code.USAGE, f"case `{case.id}` has decisions on the requests {requests}. Name one with --request."
        )
    if attempts and not request and (waivers := waivers_of(suite, case, decisions)):
        held.append((attempts[-1], waivers))
    if not held:
        raise VerificationError(
            Code.USAGE, f"no decision holds for `{case.id}` in this run. `pixelfence review log` names the run of each."
        )
    return max(held, key=lambda each: decisions.of(case.id).index(each[1][0]))


def _open_to(action: Action, case: Case) -> list[Attempt]:
    if action == "reject":
        return telling_attempts(case)
    return [
        attempt
        for attempt in delivered_attempts(case)
        if all(f.status is not Status.FAIL or f.code is Code.REVIEW_REJECTED for f in attempt.findings)
        or (case.waiver and attempt.questions)
    ]


def _chosen(action: Action, case: Case, request: str | None) -> Attempt:
    """Never a guess between pictures, though one that waits for review is the one meant."""
    attempts = [attempt for attempt in _open_to(action, case) if request in (None, attempt.request)]
    if not attempts:
        requests = ", ".join(attempt.request for attempt in _open_to(action, case))
        raise VerificationError(
            Code.USAGE, f"case `{case.id}` has no request `{request}` to {action}. Name one of: {requests}."
        )
    attempts = [attempt for attempt in attempts if attempt.questions or attempt.review] or attempts
    if len({seen_in(case, attempt) for attempt in attempts}) > 1:
        requests = ", ".join(attempt.request for attempt in attempts)
        raise VerificationError(
            Code.USAGE, f"case `{case.id}` has different pixels in the requests {requests}. Name one with --request."
        )
    return attempts[0]
