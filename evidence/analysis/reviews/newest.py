"""A release as its name means it: the newest measurement of each case, from whichever of its runs."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from ...records.runs import RunInfo, Selection
from ...store.runs import StoredRun, list_runs, newest_measurements, open_run, runs_by_release
from ...store.store import Store
from .verdicts import run_verdict


def open_release(store: Store, reference: str) -> StoredRun:
    """A run's id means that run alone. So does `latest`, unless that run only amends another."""
    run = open_run(store, reference)
    whole = reference == run.summary.release or (reference == "latest" and run.summary.amends)
    return release_of(run) if whole else run


def release_of(run: StoredRun) -> StoredRun:
    """All that is known today of the release that a run belongs to."""
    runs = runs_by_release(list_runs(run.store)).get((run.summary.suite, run.summary.name), ())
    return joined(run.store, runs) or run


def joined(store: Store, runs: Iterable[RunInfo]) -> StoredRun | None:
    """None if none of them has finished."""
    found = list(newest_measurements(store, runs).values())
    parts = tuple(summary for summary, _ in found)
    if not parts[1:]:
        return StoredRun(store, parts[0]) if parts else None
    newest = {case.id: case for summary, own in found for case in summary.cases if case.id in own}
    order = dict.fromkeys(case.id for summary in reversed(parts) for case in summary.cases if case.id in newest)
    summary = parts[0].model_copy(
        update={
            "cases": tuple(newest[case_id] for case_id in order),
            "joins": tuple(part.run_id for part in parts),
            "selection": Selection(left_out=tuple(one for one in parts[0].selection.left_out if one not in newest)),
            "problems": tuple(dict.fromkeys(problem for part in parts for problem in part.problems)),
            "reused_cases": 0,
        }
    )
    attempts = partial(StoredRun(store, summary, parts=parts).table, "attempts")
    return StoredRun(store, summary.model_copy(update=run_verdict(summary, summary.cases, attempts)), parts=parts)
