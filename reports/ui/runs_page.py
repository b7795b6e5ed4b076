"""The list of runs, and one run's overview."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise

from ...evidence.analysis.history.drifting import drift_findings, drifts_until
from ...evidence.analysis.history.timeline import name_of, read_each
from ...evidence.analysis.releases.run_comparison import RunComparison, compare_runs
from ...evidence.analysis.reviews.decided import cases_named, decided
from ...evidence.records.runs import RunInfo
from ...evidence.store.runs import StoredRun, open_run, run_info
from ...verifier.outcomes import Finding, Record, Status, verdict, worst
from ..html.case_page import case_page
from ..html.page_data import Overview, Row
from ..html.rows import BAD_STATUSES, brief_row, row_of
from ..html.run_report import run_overview
from .open_store import OpenStore

_KEPT_RUNS = 5_000  # their lines in the list, of about a kilobyte each


class ListedRun(Record):
    run_id: str
    suite: str
    release: str | None
    started: datetime
    finished: bool
    tags: list[str]
    rank: int | None  # for the run that stands for a release: its place in release order
    previous: str | None  # then the run that stands for the release before


class RunList(Record):
    runs: list[ListedRun]  # newest first


class RunTally(Record):
    status: Status
    counts: dict[Status, int]
    waived: int
    out_of_range: list[Finding]  # where that makes the release's verdict worse than its run's


def run_list(opened: OpenStore) -> RunList:
    every, finished = state = opened.runs_state()

    def make() -> RunList:
        heads = release_heads(opened)
        ranks = {info.run_id: rank for rank, info in enumerate(heads)}
        previous = {later.run_id: info.run_id for info, later in pairwise(heads) if info.suite == later.suite}
        infos = filter(None, read_each(opened.store, lambda run_id: run_info(opened.store, run_id), list(every)))
        listed = [
            ListedRun(
                **info.model_dump(include={"run_id", "suite", "release", "started"}),
                finished=info.run_id in finished,
                tags=_tags(info),
                rank=ranks.get(info.run_id),
                previous=previous.get(info.run_id),
            )
            for info in sorted(infos, key=lambda info: info.started, reverse=True)
        ]
        return RunList(runs=listed)

    return opened.kept("list", None, state, make)


def release_heads(opened: OpenStore) -> list[RunInfo]:
    """The finished run that stands for each release, in release order."""
    _, finished = opened.runs_state()
    heads = (next((run for run in release.runs if run.run_id in finished), None) for release in opened.releases())
    return [head for head in heads if head]


def _tags(info: RunInfo) -> list[str]:
    tags = {
        "replay": info.replay_of,
        "bisection": info.probe or not info.suite_location,
        "generated": info.lane == "generated",
        f"tier {info.selection.tier}": info.selection.tier,
        "some cases": info.selection.left_out and not info.selection.tier,
    }
    return [tag for tag, holds in tags.items() if holds]


def tally_of(opened: OpenStore, run: StoredRun) -> RunTally:
    """The verdict that a schedule would give. The history is read only where it could make that worse."""
    summary = run.summary
    at_worst = {"block": Status.FAIL, "review": Status.REVIEW, "report": Status.PASS}[summary.drift_gate]
    found = (
        _out_of_range(opened, summary.suite).get(summary.run_id, [])
        if at_worst.severity > summary.status.severity
        else []
    )
    status = worst([summary.status, verdict(found)])
    return RunTally(status=status, counts=summary.counts, waived=summary.waived, out_of_range=found)


def _out_of_range(opened: OpenStore, suite: str) -> dict[str, list[Finding]]:
    """By the run that stands for each release, from one pass over the suite's history."""

    def make() -> dict[str, list[Finding]]:
        heads = [head for head in release_heads(opened) if head.suite == suite]
        if not heads[1:]:
            return {}
        drifts = drifts_until(opened.store, heads[-1], opened.decisions, cache=not opened.read_only)
        return {head.run_id: drift_findings(drifts.get(name_of(head), {}), head.drift_gate) for head in heads}

    return opened.kept("ranges", suite, (opened.runs_state(), opened.decisions_state()), make, _KEPT_RUNS)


def run_tally(opened: OpenStore, run_id: str) -> RunTally:
    """The run itself is not kept, so that a long list pushes out none that is being looked at."""

    def make() -> RunTally:
        return tally_of(opened, decided(open_run(opened.store, run_id), opened.decisions))

    return opened.kept("tally", run_id, (opened.runs_state(), opened.decisions_state()), make, _KEPT_RUNS)


def overview_of(opened: OpenStore, run_id: str) -> Overview:
    """From the run's summary and tables, which is quick however large it is. `full_rows` adds the cells."""
    run, ended = opened.decided(run_id), opened.stored(run_id)
    attempts = run.table("attempts")
    attempts = attempts.assign(bad=attempts["status"].isin(BAD_STATUSES), again=attempts["attempt"].fillna(1) > 1)
    counts = attempts.groupby("case").agg({"attempt": "count", "bad": "sum", "again": "any"})
    tried = {case: rest for case, *rest in counts.itertuples()}
    named = [case.id for case in run.summary.cases if opened.decisions.of(case.id)]
    rows = {row.id: row for row in full_rows(run, named)}
    for case in run.summary.cases:
        if case.id not in rows:
            count, bad, again = tried[case.id]
            rows[case.id] = brief_row(case, attempts=count, bad_attempts=bad, retried=again)
    boundaries = ended.table("results")["boundary"].dropna().unique().tolist()
    return run_overview(run, ended.summary, [rows[case.id] for case in run.summary.cases], boundaries)


def full_rows(run: StoredRun, case_ids: Sequence[str]) -> list[Row]:
    return [row_of(case_page(run.store, case, "none", [])) for case in cases_named(run, case_ids)]


def comparison(opened: OpenStore, base_id: str, run_id: str) -> RunComparison:
    def make() -> RunComparison:
        base, run = opened.decided(base_id), opened.decided(run_id)
        return compare_runs(base, run, regressions_only=True, decisions=opened.decisions, cache=not opened.read_only)

    return opened.kept("comparison", (base_id, run_id), (opened.runs_state(), opened.decisions_state()), make)
