"""The list of runs, and one run's overview."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise

from ...evidence.analysis.history.out_of_range import out_of_range_until, range_findings
from ...evidence.analysis.history.timeline import read_each
from ...evidence.analysis.releases.run_comparison import RunComparison, compare_runs
from ...evidence.analysis.reviews.decided import cases_named, decided
from ...evidence.analysis.wording import counted
from ...evidence.records.runs import RunInfo
from ...evidence.store.runs import StoredRun, run_info
from ...verifier.outcomes import STATUS_UNDER, Finding, Record, Status, verdict, worst
from ..html.case_page import case_page, in_run
from ..html.page_data import Overview, Row
from ..html.rows import BAD_STATUSES, brief_row, row_of
from ..html.run_report import run_overview
from .open_store import OpenStore, reference_to

_KEPT_RUNS = 5_000  # their lines in the list, of about a kilobyte each


class ListedRun(Record):
    run_id: str
    suite: str
    release: str | None
    started: datetime
    finished: bool
    tags: list[str]
    previous: str | None = None  # for a release, the one before
    part_of: str | None = None  # for a run, its release


class RunList(Record):
    runs: list[ListedRun]  # newest first
    releases: list[ListedRun]  # the suite that ran last first, and its latest release first


class RunTally(Record):
    status: Status
    counts: dict[Status, int]
    waived: int
    out_of_range: list[Finding]  # where that makes the release's verdict worse than its run's


def run_list(opened: OpenStore) -> RunList:
    every, finished = state = opened.runs_state()

    def make() -> RunList:
        heads = release_heads(opened)
        previous = {later: ref for (ref, info), (later, after) in pairwise(heads.items()) if info.suite == after.suite}
        references = {(info.suite, info.name): ref for ref, info in heads.items()}
        infos = filter(None, read_each(opened.store, lambda run_id: run_info(opened.store, run_id), list(every)))
        runs = [
            ListedRun(
                **info.model_dump(include={"run_id", "suite", "release", "started"}),
                finished=info.run_id in finished,
                tags=_tags(info),
                part_of=None if info.is_experiment else references.get((info.suite, info.name)),
            )
            for info in sorted(infos, key=lambda info: info.started, reverse=True)
        ]
        sizes = Counter(run.part_of for run in runs if run.finished)
        releases = [
            ListedRun(
                run_id=ref,
                suite=info.suite,
                release=info.name,
                started=info.started,
                finished=True,
                tags=[counted(sizes[ref], "run")] if sizes[ref] > 1 else _tags(info),
                previous=previous.get(ref),
            )
            for ref, info in reversed(heads.items())
        ]
        suites = list(dict.fromkeys(run.suite for run in runs))
        return RunList(runs=runs, releases=sorted(releases, key=lambda release: suites.index(release.suite)))

    return opened.kept("list", None, state, make)


def release_heads(opened: OpenStore) -> dict[str, RunInfo]:
    """The newest finished run of each release, in release order, under a reference that later runs do not change."""
    _, finished = opened.runs_state()
    members = ([run for run in release.runs if run.run_id in finished] for release in opened.releases())
    return {reference_to(runs[-1]): runs[0] for runs in members if runs}


def _tags(info: RunInfo) -> list[str]:
    tags = {
        "replay": info.replay_of,
        "bisection": info.probe or not info.suite_location,
        "generated": info.lane == "generated",
        f"tier {info.selection.tier}": info.selection.tier,
        "some cases": info.selection.left_out and not (info.selection.tier or info.amends),
        "new mask": info.amends,
    }
    return [tag for tag, holds in tags.items() if holds]


def tally_of(opened: OpenStore, run: StoredRun) -> RunTally:
    """The verdict that a schedule would give. The history is read only where it could make that worse."""
    summary = run.summary
    at_worst = STATUS_UNDER[summary.range_gate]
    ranges = _out_of_range(opened, summary.suite) if at_worst.severity > summary.status.severity else {}
    found = ranges.get(summary.joins or (summary.run_id,), [])
    status = worst([summary.status, verdict(found)])
    return RunTally(status=status, counts=summary.counts, waived=summary.waived, out_of_range=found)


def _out_of_range(opened: OpenStore, suite: str) -> dict[tuple[str, ...], list[Finding]]:
    """By the runs that stand for each release, from one pass over the suite's history."""

    def make() -> dict[tuple[str, ...], list[Finding]]:
        heads = {ref: head for ref, head in release_heads(opened).items() if head.suite == suite}
        if len(heads) < 2:
            return {}
        latest = opened.stored(list(heads)[-1]).summary
        by_release = out_of_range_until(opened.store, latest, opened.decisions, cache=not opened.read_only)
        strayed = (opened.read(ref).summary for ref, head in heads.items() if by_release.get(head.name))
        return {one.joins or (one.run_id,): range_findings(by_release[one.name], one.range_gate) for one in strayed}

    return opened.kept("ranges", suite, opened.state(), make, _KEPT_RUNS)


def run_tally(opened: OpenStore, run_id: str) -> RunTally:
    """The run itself is not kept, so that a long list pushes out none that is being looked at."""

    def make() -> RunTally:
        return tally_of(opened, decided(opened.read(run_id), opened.decisions))

    return opened.kept("tally", run_id, opened.state(), make, _KEPT_RUNS)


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
            rows[case.id] = brief_row(
                case, run.home_of(case.id).run_id, attempts=count, bad_attempts=bad, retried=again
            )
    boundaries = ended.table("results")["boundary"].dropna().unique().tolist()
    return run_overview(run, ended.summary, [rows[case.id] for case in run.summary.cases], boundaries)


def full_rows(run: StoredRun, case_ids: Sequence[str]) -> list[Row]:
    return [row_of(in_run(case_page(run.store, case, "none", []), run)) for case in cases_named(run, case_ids)]


def comparison(opened: OpenStore, base_id: str, run_id: str) -> RunComparison:
    def make() -> RunComparison:
        base, run = opened.decided(base_id), opened.decided(run_id)
        return compare_runs(base, run, decisions=opened.decisions, cache=not opened.read_only)

    return opened.kept("comparison", (base_id, run_id), opened.state(), make)
