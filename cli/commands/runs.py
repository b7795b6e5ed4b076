"""`pixelfence runs`: what the store holds."""

from __future__ import annotations

from contextlib import suppress
from datetime import datetime
from typing import Annotated

import typer

from ...evidence.analysis.wording import counted_statuses
from ...evidence.records.runs import Lane, RunSummary
from ...evidence.store.runs import list_runs, summary_key
from ...evidence.store.store import DEFAULT_STORE, DamagedRecordError, Store
from ...verifier.outcomes import Outcome, Record, Status
from .. import terminal


class RunLine(Record):
    run_id: str
    suite: str
    release: str | None
    lane: Lane
    replay_of: str | None
    started: datetime
    complete: bool
    status: Status | None  # None until the run is complete
    counts: dict[Status, int] | None
    waived: int = 0


class RunListing(Outcome):
    total: int
    runs: list[RunLine]


def command(
    release: Annotated[str | None, typer.Option(metavar="NAME", help="Only the runs of this release.")] = None,
    limit: Annotated[int, typer.Option(metavar="N", min=1, help="How many to list.")] = 50,
    store: terminal.StoreOption = DEFAULT_STORE,
    as_json: terminal.JsonOption = False,
) -> None:
    """List stored runs, newest first."""
    opened = Store.open(store)
    found = [info for info in list_runs(opened) if release in (None, info.release)]
    runs = []
    for info in found[:limit]:
        summary = None
        with suppress(DamagedRecordError):  # it is no result, and must not hide the others
            summary = opened.read(summary_key(info.run_id), RunSummary)
        outcome = dict(summary) if summary else {"status": None, "counts": None}
        runs.append(RunLine.model_validate({**dict(info), **outcome, "complete": summary is not None}))

    def show() -> None:
        if not runs:
            terminal.say(f"No runs in the store {opened.name}.")
            return
        terminal.say_table(
            ["run", "status", "suite", "release", "lane", "cases"],
            (
                [
                    run.run_id,
                    run.status or "unfinished",
                    run.suite,
                    run.release,
                    run.lane + (", replay" if run.replay_of else ""),
                    run.counts and counted_statuses(run.counts, run.waived),
                ]
                for run in runs
            ),
        )
        if len(found) > limit:
            terminal.say(f"... and {len(found) - limit:,} older; raise --limit to see them.")

    terminal.finish(RunListing(status=Status.PASS, total=len(found), runs=runs), as_json, show)
