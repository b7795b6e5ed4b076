"""What waits for a person."""

from __future__ import annotations

from collections.abc import Iterator

from ....verifier.judge.results import OPINION_STATUSES, Opinion
from ....verifier.outcomes import Code, Finding, Record, Status
from ...records.runs import RunInfo
from ...store.reviews import Decisions
from ...store.runs import StoredRun, list_runs
from ...store.store import Store
from ..history.figures import delivered_attempts
from ..history.out_of_range import CasesOutOfRange, OutOfRange, out_of_range_until
from ..history.timeline import releases_in
from ..wording import cause_of
from .decided import cases_named, decided
from .newest import joined


class Waiting(Record):
    run_id: str
    suite: str
    release: str | None
    case: str
    request: str
    attempt: int
    findings: list[Finding]
    cause: str  # the same for those that can probably be decided together
    drifts: tuple[OutOfRange, ...] = ()
    severity: float | None = None  # of its worst place
    opinion: Opinion | None = None

    @property
    def urgency(self) -> tuple[int, float]:
        """The lowest first: what a judge thinks ill of, and then the most severe."""
        return list(OPINION_STATUSES).index(self.opinion or "unsure"), -(self.severity or 0)


def current_runs(store: Store) -> list[StoredRun]:
    """The newest measurement of each case of each release. A suite's runs without a release count as one."""
    grouped: dict[tuple[str, str | None], list[RunInfo]] = {}
    for info in (info for info in list_runs(store) if not info.is_experiment):
        grouped.setdefault((info.suite, info.release), []).append(info)
    return [run for runs in grouped.values() if (run := joined(store, runs))]


def review_queue(
    store: Store, run: StoredRun | None = None, decisions: Decisions | None = None, *, cache: bool = True
) -> list[Waiting]:
    """Of one run, or of the current ones. Then only the latest release is held to its range, as a breach lasts."""
    decisions = decisions or Decisions(store)
    runs = [run] if run else current_runs(store)
    finished = {(each.summary.suite, each.summary.name) for each in runs}
    latest = {r.runs[0].suite: r.name for r in releases_in(store) if (r.runs[0].suite, r.name) in finished}
    waiting = []
    for stored in runs:
        summary, beyond_range = stored.summary, {}
        if summary.range_gate != "report" and (run or latest.get(summary.suite) == summary.name):
            beyond_range = out_of_range_until(store, summary, decisions, cache=cache)[summary.name]
        waiting += sorted(_waiting_in(decided(stored, decisions), beyond_range), key=lambda one: one.urgency)
    return waiting


def _waiting_in(run: StoredRun, beyond_range: CasesOutOfRange) -> Iterator[Waiting]:
    summary = run.summary
    asking = [case.id for case in summary.cases if any(f.status is Status.REVIEW for f in case.findings)]
    for case in cases_named(run, [*asking, *beyond_range]):
        own = beyond_range.get(case.id, [])
        out_of_range = [Finding(code=Code.REGRESSION, gate="review", message=f"{measure}.") for measure in own]
        for attempt in delivered_attempts(case) if case.status is not Status.ERROR else ():
            asks = attempt.status is Status.REVIEW or (case.waiver and attempt.questions)
            if asks or (own and not attempt.review):
                yield Waiting(
                    run_id=run.home_of(case.id).run_id,
                    suite=summary.suite,
                    release=summary.release,
                    case=case.id,
                    request=attempt.request,
                    attempt=attempt.number,
                    findings=[*attempt.questions, *out_of_range],
                    cause=cause_of(attempt, Status.REVIEW)
                    if asks
                    else f"{own[0].rule} is out of range at {own[0].boundary}",
                    drifts=tuple(own),
                    severity=attempt.worst_severity,
                    opinion=attempt.opinion,
                )
