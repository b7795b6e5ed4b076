"""`pixelfence show`: a stored run or case, and the exact files that were compared."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from ...evidence.analysis.reviews.decided import at_worst, decided
from ...evidence.analysis.reviews.newest import open_release
from ...evidence.analysis.wording import decisions_note
from ...evidence.records.cases import Case
from ...evidence.records.runs import RunSummary
from ...evidence.store.store import DEFAULT_STORE, Store
from ...reports.exports.file_export import export_files
from ...reports.output_folder import OutputFolder
from .. import running, terminal
from ..run_view import show_case, show_run


class RunInFull(RunSummary):
    cases: tuple[Case, ...]  # pyright: ignore[reportIncompatibleVariableOverride]


def command(
    run: running.RunArgument,
    case: Annotated[str | None, typer.Option(metavar="ID", help="One case, with every boundary and hash.")] = None,
    export: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Copy the compared files out of the store, unredacted.")
    ] = None,
    store: terminal.StoreOption = DEFAULT_STORE,
    as_json: terminal.JsonOption = False,
) -> None:
    """Print a stored run. It exits with the run's verdict, or the case's."""
    ended = open_release(Store.open(store), run)
    stored = at_worst(ended, now := decided(ended))
    summary = stored.summary
    chosen = [max(ended.case(case), now.case(case), key=lambda one: one.status.severity)] if case else None
    written = (
        export_files(stored.store, chosen or stored.cases(), OutputFolder(export, kind="export")) if export else None
    )
    verdict = {"status": chosen[0].status, "findings": tuple(chosen[0].findings)} if chosen else {}
    cases = tuple(chosen or (stored.cases() if as_json else ()))

    def show() -> None:
        if chosen:
            show_case(chosen[0])
        else:
            show_run(summary)
            if note := decisions_note(ended.summary, now.summary):
                terminal.say(note)
        if written is not None:
            terminal.say(f"Exported {written:,} files to {export}; SHA256SUMS lists them.")

    terminal.finish(RunInFull(**{**dict(summary), **verdict, "cases": cases}), as_json, show)
