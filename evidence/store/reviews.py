"""Decisions by people. They are append-only, and hold only for the same pixels under the same contract."""

from __future__ import annotations

import secrets
from datetime import UTC, datetime
from typing import Literal

from ...verifier.outcomes import Code, Finding, Record, Status, VerificationError
from ..records.cases import Attempt, Case
from ..records.decisions import Decision
from .runs import StoredRun, is_complete, list_runs, open_run
from .store import Store, sha256_of


class Waiting(Record):
    run_id: str
    release: str | None
    case: str
    request: str
    findings: list[Finding]


def subject_of(case: Case, attempt: Attempt) -> str:
    """A hash of what a reviewer saw: the fixture, and the pixels and colour space wherever a verdict can come from."""
    pairs = zip(case.fixture.boundaries, attempt.boundaries, strict=True)
    weighing = [result for boundary, result in pairs if boundary.compare and boundary.gate != "report"]
    files = [result.artifact for result in weighing]
    seen = [[file.pixel_sha256 or file.sha256, file.media and file.media.color_sha256] for file in files]
    asked = sorted({finding.code.value for result in weighing for finding in result.all_findings})
    return sha256_of([case.id, case.hashes, seen, asked])


def decisions_on(store: Store, subject: str) -> list[Decision]:
    """Oldest first."""
    keys = (f"reviews/{subject}/{name}" for name in store.folder.children(f"reviews/{subject}"))
    return [decision for key in keys if (decision := store.read(key, Decision))]


def standing_decision(store: Store, case: Case, attempt: Attempt) -> Decision | None:
    return next(reversed(decisions_on(store, subject_of(case, attempt))), None)


def all_decisions(store: Store) -> list[Decision]:
    found = (decision for subject in store.folder.children("reviews") for decision in decisions_on(store, subject))
    return sorted(found, key=lambda decision: decision.decided)


def reviewable(case: Case) -> list[Attempt]:
    """The delivered attempts that wait for a decision, or that had one."""
    return [
        attempt
        for attempt in case.attempts
        if attempt.disposition == "delivered" and (attempt.status is Status.REVIEW or attempt.review)
    ]


def current_runs(store: Store) -> list[StoredRun]:
    """The newest finished run of each suite, release and selection. Replays are experiments, and do not count."""
    newest: dict[object, str] = {}
    for info in list_runs(store):
        key = (info.suite, info.release, info.selection)
        if key not in newest and not info.replay_of and is_complete(store, info.run_id):
            newest[key] = info.run_id
    return [open_run(store, run_id) for run_id in newest.values()]


def waiting_in(run: StoredRun) -> list[Waiting]:
    if not any(finding.status is Status.REVIEW for finding in run.summary.findings):
        return []
    return [
        Waiting(
            run_id=run.summary.run_id,
            release=run.summary.release,
            case=case.id,
            request=attempt.request,
            findings=[finding for finding in attempt.findings if finding.status is Status.REVIEW],
        )
        for case in run.cases()
        for attempt in reviewable(case)
        if attempt.status is Status.REVIEW and standing_decision(run.store, case, attempt) is None
    ]


def decide(
    store: Store,
    run_id: str,
    case: Case,
    decision: Literal["approve", "reject"],
    *,
    reviewer: str,
    note: str,
    request: str | None = None,
) -> list[Decision]:
    if not (reviewer.strip() and note.strip()):
        raise VerificationError(Code.USAGE, "A decision needs both --reviewer NAME and --note TEXT.")
    attempts = [attempt for attempt in reviewable(case) if request in {None, attempt.request}]
    if not attempts:
        which = f"request {request} of case `{case.id}`" if request else f"case `{case.id}`"
        raise VerificationError(
            Code.USAGE,
            f"nothing in {which} waits for review in run {run_id}, where the case is {case.status}. "
            "A decision cannot lift an ERROR or a blocking FAIL: fix the cause, or change the contract.",
        )
    subjects = {subject_of(case, attempt): attempt for attempt in attempts}
    if len(subjects) > 1 and request is None:
        requests = ", ".join(attempt.request for attempt in attempts)
        raise VerificationError(
            Code.USAGE, f"case `{case.id}` has different pixels in the requests {requests}. Name one with --request."
        )
    made = []
    for subject, attempt in subjects.items():
        record = Decision(
            subject=subject,
            decision=decision,
            reviewer=reviewer.strip(),
            note=note,
            decided=datetime.now(UTC),
            run_id=run_id,
            case=case.id,
            contract_sha256=case.hashes["contract"],
            artifacts={result.boundary: result.artifact.sha256 or "" for result in attempt.boundaries},
        )
        # Numbered, so that the order of decisions does not rest on the clocks of reviewers' machines.
        number = len(store.folder.children(f"reviews/{subject}")) + 1
        store.write(f"reviews/{subject}/{number:06d}-{secrets.token_hex(4)}.json", record)
        made.append(record)
    return made
