"""What waits for a person, and what they decide."""

from __future__ import annotations

from collections import Counter

from pydantic import BaseModel, Field

from ...evidence.analysis.reviews.deciding import decide
from ...evidence.analysis.reviews.queue import review_queue
from ...evidence.analysis.wording import cause_of, prefixed
from ...evidence.records.decisions import Action, Decision
from ...verifier.outcomes import Finding, Record, Status
from ..html.page_data import Row
from ..html.rows import BAD_STATUSES, brief_row
from .open_store import OpenStore, reference_to
from .runs_page import RunTally, full_rows, release_heads, tally_of

_LOGGED = 500  # the latest; `pixelfence review log` has them all


class QueueEntry(Record):
    id: str
    request: str | None = None  # the one that waits, which is the one to show and to decide
    several: bool = False  # of the case's requests wait
    status: Status
    reason: str
    severity: float | None = None
    out_of_range: list[Finding] = []  # these are in no record of the case


class QueueGroup(Record):
    """The cases of one run that have one cause."""

    run_id: str
    cause: str
    status: Status  # REVIEW can be approved or rejected, and FAIL waived. An ERROR needs its cause mended
    entries: list[QueueEntry]


class Queue(Record):
    groups: list[QueueGroup]
    findings: list[Finding]  # against the latest releases as a whole, such as a broken release rule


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
    overrule: list[str] = []  # the ids of other people's decisions, which the reviewer was shown


class Aftermath(Record):
    rows: list[Row]
    run: RunTally  # of the release


def queue_of(opened: OpenStore) -> Queue:
    """What `pixelfence review` lists, and all that keeps the latest release of each suite from passing."""

    def make() -> Queue:
        grouped: dict[tuple[str, str, Status], list[QueueEntry]] = {}
        findings = []
        waiting = review_queue(opened.store, None, opened.decisions, cache=not opened.read_only)
        requests = Counter((one.run_id, one.case) for one in waiting)
        for one in waiting:
            entry = QueueEntry(
                id=one.case,
                request=one.request,
                several=requests[one.run_id, one.case] > 1,
                status=Status.REVIEW,
                reason=one.findings[0].message,
                severity=one.severity,
                out_of_range=one.findings[len(one.findings) - len(one.drifts) :],
            )
            grouped.setdefault((one.run_id, one.cause, Status.REVIEW), []).append(entry)
        for reference in {head.suite: reference for reference, head in release_heads(opened).items()}.values():
            run = opened.decided(reference)
            bad = (case for case in run.summary.cases if case.weight in BAD_STATUSES)
            for case in sorted(bad, key=lambda case: -(case.severity or 0)):
                entry = QueueEntry(
                    id=case.id, status=case.status, reason=brief_row(case).reason, severity=case.severity
                )
                grouped.setdefault((run.home_of(case.id).run_id, cause_of(case), case.status), []).append(entry)
            about = f"{run.summary.suite} {run.summary.name}: "
            findings += [prefixed(about, one) for one in run.summary.run_findings if one.status is not Status.PASS]
        groups = [
            QueueGroup(run_id=run_id, cause=cause, status=status, entries=entries)
            for (run_id, cause, status), entries in grouped.items()
        ]
        groups.sort(key=lambda group: (group.run_id, len(group.entries)), reverse=True)
        return Queue(groups=groups, findings=findings)

    return opened.kept("queue", None, opened.state(), make)


def decision_log(opened: OpenStore) -> DecisionLog:
    count, _ = opened.decisions_state()
    newest_first = sorted(opened.decisions, key=lambda one: one.decided, reverse=True)
    return DecisionLog(decisions=newest_first[:_LOGGED], count=count)


def record(opened: OpenStore, run_id: str, ruled: Ruled) -> Aftermath:
    run, said = opened.seen(run_id), ruled.model_dump(exclude={"cases"})
    with opened.deciding:
        decide(run, ruled.cases, **said, decisions=opened.decisions)
    release = opened.decided(reference_to(run.summary))
    return Aftermath(rows=full_rows(opened.decided(run_id), ruled.cases), run=tally_of(opened, release))
