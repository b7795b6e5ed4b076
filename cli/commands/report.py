"""`pixelfence report`: write a stored run's report again."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from ...evidence.analysis.reviews.decided import at_worst, decided
from ...evidence.analysis.reviews.newest import open_release
from ...evidence.analysis.wording import counted_cases, decisions_note
from ...evidence.store.store import DEFAULT_STORE, Store
from ...reports.exports.run_files import export_run
from ...reports.html.page import REPORT
from ...reports.output_folder import OutputFolder
from ...verifier.outcomes import Outcome
from .. import running, terminal


class ReportResult(Outcome):
    run_id: str
    report: str


def command(
    run: running.RunArgument,
    base: Annotated[str | None, typer.Option(metavar="RUN", help="Also show what changed since this run.")] = None,
    cases: Annotated[
        list[str] | None, typer.Option("--case", metavar="ID", help="Pictures of this case only; repeatable.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Write the evidence to this folder.")] = Path(
        "pixelfence-report"
    ),
    evidence: terminal.EvidenceOption = None,
    store: terminal.StoreOption = DEFAULT_STORE,
    as_json: terminal.JsonOption = False,
) -> None:
    """Write a stored run's report.html, and the other files of `run --out`. It exits with the run's verdict."""
    opened = Store.open(store)
    stored, before = open_release(opened, run), open_release(opened, base) if base else None
    for case in cases or ():
        stored.case(case)
    # Only now, so that a mistyped name does not cost the report that is already there.
    shown = at_worst(stored, now := decided(stored))
    export_run(shown, OutputFolder(out), evidence, before, pictured=cases or ())
    summary = shown.summary
    result = ReportResult(
        status=summary.status, findings=summary.findings, run_id=summary.run_id, report=str(out / REPORT)
    )

    def show() -> None:
        terminal.say_status(summary.status, f"{summary.suite}, {counted_cases(summary)}")
        if note := decisions_note(stored.summary, now.summary):
            terminal.say(note)
        terminal.say(f"Report: {result.report}")

    terminal.finish(result, as_json, show)
