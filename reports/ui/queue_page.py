"""What waits for a person, and what they decide."""

from __future__ import annotations

from collections import Counter

from pydantic import BaseModel, Field

from ...evidence.analysis.reviews.deciding import decide
from ...evidence.analysis.reviews.queue import review_queue
from ...evidence.analysis.wording import cause_of
from ...evidence.records.decisions import Action, Decision
from ...verifier.outcomes import Finding, Record, Status
from ..html.page_data import Row
from ..html.rows import brief_row
from .open_store import OpenStore
from .runs_page import RunTally, full_rows, release_heads, tally_of

_LOGGED = 500  # the latest; `pixelfence review log` has them all


class QueueEntry(Record):
    id: str
    request: str | None = None  # where several of the case wait
    status: Status
    reason: str
    drifts: list[Finding] = []  # these are in no record of the case


class QueueGroup(Record):
    """The cases of one run that have one cause."""

    run_id: str
    cause: str
    failing: bool  # then they can be waived; otherwise approved or rejected
    entries: list[QueueEntry]


class Queue(Record):
    groups: list[QueueGroup]


class DecisionLog(Record):
    decisions: list[Decision]
    count: int


class Ruled(BaseModel):
    """One decision on some cases of a run."""

    action: Action
    cases: list[str] = Field(min_length=1)
    request: str | None = None
    reviewer: str
    note: str
    expires: str | None = None


class Aftermath(Record):
    rows: list[Row]
    run: RunTally


def queue_of(opened: OpenStore) -> Queue:
    """What `pixelfence review` lists, and the failures that block the latest release of each suite."""

    def make() -> Queue:
        grouped: dict[tuple[str, str, bool], list[QueueEntry]] = {}
        waiting = review_queue(opened.store, None, opened.decisions, cache=not opened.read_only)
        requests = Counter((one.run_id, one.case) for one in waiting)
        for one in waiting:
            request = one.request if requests[one.run_id, one.case] > 1 else None
            drifts = one.findings[len(one.findings) - len(one.drifts) :]
            entry = QueueEntry(
                id=one.case, request=request, status=Status.REVIEW, reason=one.findings[0].message, drifts=drifts
            )
            grouped.setdefault((one.run_id, one.cause, False), []).append(entry)
        for head in {head.suite: head for head in release_heads(opened)}.values():
            for case in opened.decided(head.run_id).summary.cases:
                if case.status is Status.FAIL and not case.waiver:
                    entry = QueueEntry(id=case.id, status=case.status, reason=brief_row(case).reason)
                    grouped.setdefault((head.run_id, cause_of(case), True), []).append(entry)
        groups = [
            QueueGroup(run_id=run_id, cause=cause, failing=failing, entries=entries)
            for (run_id, cause, failing), entries in grouped.items()
        ]
        return Queue(groups=sorted(groups, key=lambda group: (group.run_id, len(group.entries)), reverse=True))

    return opened.kept("queue", None, (opened.runs_state(), opened.decisions_state()), make)


def decision_log(opened: OpenStore) -> DecisionLog:
    count, _ = opened.decisions_state()
    return DecisionLog(
        decisions=sorted(opened.decisions, key=lambda one: one.decided, reverse=True)[:_LOGGED], count=count
    )


def record(opened: OpenStore, run_id: str, ruled: Ruled) -> Aftermath:
    run, said = opened.decided(run_id), ruled.model_dump(exclude={"cases"})
    with opened.deciding:
        decide(run, ruled.cases, **said, decisions=opened.decisions)
    run = opened.decided(run_id)
    return Aftermath(rows=full_rows(run, ruled.cases), run=tally_of(opened, run))
