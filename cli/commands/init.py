"""`pixelfence init`: a first suite from a folder of files."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Annotated

import typer

from ...evidence.analysis.wording import counted
from ...evidence.suites.editors import by_editor, edit_table
from ...evidence.suites.layouts import find_cases
from ...evidence.suites.suite_template import draft_suite
from ...verifier.outcomes import Code, Outcome, Status, VerificationError
from .. import terminal


class Drafted(Outcome):
    suite: str
    cases: list[str]
    boundaries: list[str]
    notes: list[str]
    editors: list[str] = []
    table: str | None = None  # of their edits, for `pixelfence rank`


def command(
    folder: Annotated[Path, typer.Argument(help="Holds sources, masks and outputs.")] = Path(),
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: suite.yaml in the folder.")] = None,
    editors: Annotated[
        bool | None,
        typer.Option("--editors/--pipeline", help="What a source's several outputs are. Default: by their names."),
    ] = None,
    as_json: terminal.JsonOption = False,
) -> None:
    """Write a commented suite from a folder of files."""
    path = out or folder
    path = path / "suite.yaml" if path.is_dir() else path
    found = find_cases(folder)
    layout = by_editor(found, editors=editors) or found
    names = list(dict.fromkeys(case.editor for case in layout.cases if case.editor))
    table = path.with_name("edits.csv") if names else None
    text, notes = draft_suite(layout, folder.resolve().name or "suite", path.parent)
    _create(path, text)
    if table:
        notes.append(f"{', '.join(names)} are taken for editors to compare. If they are stages, give --pipeline.")
        if table.exists():
            notes.append(f"{table} exists, and was left as it is.")
        else:
            _create(table, edit_table(layout, path.parent))
    elif len(layout.boundaries) > 1 and editors is None:
        notes.append("If those are editors to compare, and no stages of one pipeline, give --editors.")
    ids = [case.id for case in layout.cases]

    def show() -> None:
        parts = f"editors {', '.join(names)}" if names else f"boundaries {', '.join(layout.boundaries)}"
        terminal.say(f"Wrote {path}: {counted(len(ids), 'case')}, {parts}.")
        for note in notes:
            terminal.say_labelled("check", note, color="yellow")
        terminal.say(f"Read it, then: pixelfence run {shlex.quote(str(path))} --out report")
        if table:
            terminal.say(f"Or compare the editors: pixelfence rank {shlex.quote(str(table))} --out ranking")

    result = Drafted(
        status=Status.PASS,
        suite=str(path),
        cases=ids,
        boundaries=layout.boundaries,
        notes=notes,
        editors=names,
        table=table and str(table),
    )
    terminal.finish(result, as_json, show)


def _create(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        cause = "it exists, and init never overwrites" if isinstance(error, FileExistsError) else error.strerror
        raise VerificationError(Code.OUTPUT_ERROR, f"cannot write {path}: {cause}. Name another with --out.") from None
