"""`pixelfence store`: check the store, and remove from it."""

from __future__ import annotations

import hashlib
import re
from datetime import timedelta
from io import BufferedReader
from typing import Annotated, cast

import typer

from ...evidence.analysis.wording import counted
from ...evidence.store.integrity import verify_store
from ...evidence.store.locations import reading
from ...evidence.store.purge import purge_pixels
from ...evidence.store.retention import collect_garbage, set_pin
from ...evidence.store.store import DEFAULT_STORE, SHA256, Store
from ...evidence.store.urls import redact
from ...verifier.outcomes import Code, VerificationError
from .. import running, terminal

app = typer.Typer(add_completion=False, help="Check the store, and remove old runs or sensitive pixels.")

DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Say what would be removed, and remove nothing.")]
_UNITS = {"s": "seconds", "h": "hours", "d": "days", "": "days", "w": "weeks"}


@app.command()
def verify(
    repair: Annotated[
        bool, typer.Option("--repair", help="Remove corrupt blobs, and restore or remove damaged records.")
    ] = False,
    store: terminal.StoreOption = DEFAULT_STORE,
    as_json: terminal.JsonOption = False,
) -> None:
    """Hash every blob, and read every record."""
    result = verify_store(Store.existing(store), repair=repair)

    def show() -> None:
        for done in result.repaired:
            terminal.say(done)
        terminal.say_findings(result.findings)
        terminal.say_status(result.status, f"{counted(result.blobs, 'blob')} and {counted(result.runs, 'run')} checked")

    terminal.finish(result, as_json, show)


@app.command()
def gc(
    older_than: Annotated[str, typer.Option(metavar="AGE", help="Such as 30d, 12h or 8w.")],
    generations: Annotated[
        bool, typer.Option("--generations", help="Also remove unfinished generations, whose calls were paid for.")
    ] = False,
    dry_run: DryRunOption = False,
    store: terminal.StoreOption = DEFAULT_STORE,
    as_json: terminal.JsonOption = False,
) -> None:
    """Remove runs by age, except pinned ones, and then the blobs that nothing refers to."""
    age = re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([shdw]?)", older_than)
    if age is None:
        raise VerificationError(Code.USAGE, f"`{older_than}` is no age. Write hours, days or weeks: 12h, 30d or 8w.")
    limit = timedelta(**{_UNITS[age[2]]: float(age[1])})
    result = collect_garbage(Store.existing(store), limit, generations=generations, dry_run=dry_run)

    def show() -> None:
        verb = "Would remove" if dry_run else "Removed"
        for run_id in result.removed_runs:
            terminal.say(f"  {run_id}")
        blobs = f"{counted(result.removed_blobs, 'blob')} ({result.removed_bytes / 2**20:,.1f} MiB)"
        terminal.say(f"{verb} {counted(len(result.removed_runs), 'run')} and {blobs}.")
        if result.pinned_runs:
            terminal.say(f"Kept because pinned: {', '.join(result.pinned_runs)}")
        if result.removed_generations:
            terminal.say(f"{verb} {counted(len(result.removed_generations), 'unfinished generation')}.")
        if result.kept_generations:
            terminal.say(
                f"Kept {counted(len(result.kept_generations), 'unfinished generation')}. "
                "Finish with `pixelfence generate --resume`, or remove with --generations."
            )
        if result.deferred:
            terminal.say("Something is writing to the store, so blobs and unfinished runs wait for the next gc.")

    terminal.finish(result, as_json, show)


@app.command()
def pin(
    run: running.RunArgument, store: terminal.StoreOption = DEFAULT_STORE, as_json: terminal.JsonOption = False
) -> None:
    """Keep a run whatever its age."""
    result = set_pin(Store.existing(store), run, pinned=True)
    terminal.finish(result, as_json, lambda: terminal.say(f"Run {result.run_id} is pinned."))


@app.command()
def unpin(
    run: running.RunArgument, store: terminal.StoreOption = DEFAULT_STORE, as_json: terminal.JsonOption = False
) -> None:
    """Let gc remove a pinned run again."""
    result = set_pin(Store.existing(store), run, pinned=False)
    terminal.finish(result, as_json, lambda: terminal.say(f"Run {result.run_id} is not pinned."))


@app.command()
def purge(
    case: Annotated[str | None, typer.Option(metavar="ID", help="Every file of this case.")] = None,
    file: Annotated[str | None, typer.Option(metavar="FILE", help="One file: a copy of it, or its SHA-256.")] = None,
    suite: Annotated[
        str | None, typer.Option(metavar="NAME", help="With --case: its suite, if several have it.")
    ] = None,
    shared: Annotated[bool, typer.Option("--shared", help="With --case: also files that other cases use.")] = False,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Kept in the record of the removal.")] = "",
    dry_run: DryRunOption = False,
    store: terminal.StoreOption = DEFAULT_STORE,
    as_json: terminal.JsonOption = False,
) -> None:
    """Remove a case's or a file's pixels from every run, pinned or not. The figures stay."""
    if (case is None) == (file is None):
        raise VerificationError(Code.USAGE, "Give either --case ID or --file FILE.")
    if file and not SHA256.fullmatch(file):
        with reading(file, redact(file)) as stream:
            file = hashlib.file_digest(cast(BufferedReader, stream), "sha256").hexdigest()
    result = purge_pixels(
        Store.existing(store), case_id=case, sha256=file, suite=suite, shared=shared, reason=reason, dry_run=dry_run
    )

    def show() -> None:
        verb = "Would remove" if dry_run else "Removed"
        terminal.say(f"{verb} {counted(len(result.removed), 'blob')} from {counted(len(result.runs), 'run')}.")
        if result.unreferenced:
            terminal.say(f"That includes {counted(result.unreferenced, 'blob')} that no record tied to any case.")
        terminal.say(f"Cases that lose pixels: {', '.join(result.cases) or 'none'}")
        terminal.say_findings(result.findings)
        if not result.recorded:
            terminal.say("The disk is still full, so the store has no record of this purge. Keep this output.")
        terminal.say("Reports and exports outside the store, and the original files, are yours to remove.")

    terminal.finish(result, as_json, show)
