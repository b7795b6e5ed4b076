"""`pixelfence init`: a first suite from a folder of files."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Annotated

import typer

from ...evidence.analysis.wording import counted
from ...evidence.suites.layouts import find_cases
from ...evidence.suites.suite_template import draft_suite
from ...verifier.outcomes import Code, Outcome, Status, VerificationError
from .. import terminal


class Drafted(Outcome):
    suite: str
    cases: list[str]
    boundaries: list[str]
    notes: list[str]


def command(
    folder: Annotated[Path, typer.Argument(help="Holds sources, masks and outputs.")] = Path(),
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: suite.yaml in the folder.")] = None,
    as_json: terminal.JsonOption = False,
) -> None:
    """Write a commented suite from a folder of files."""
    path = out or folder
    path = path / "suite.yaml" if path.is_dir() else path
    layout = find_cases(folder)
    text, notes = draft_suite(layout, folder.resolve().name or "suite", path.parent)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        cause = "it exists, and init never overwrites" if isinstance(error, FileExistsError) else error.strerror
        raise VerificationError(Code.OUTPUT_ERROR, f"cannot write {path}: {cause}. Name another with --out.") from None
    ids = [case.id for case in layout.cases]

    def show() -> None:
        terminal.say(f"Wrote {path}: {counted(len(ids), 'case')}, boundaries {', '.join(layout.boundaries)}.")
        for note in notes:
            terminal.say_labelled("check", note, color="yellow")
        terminal.say(f"Read it, then: pixelfence run {shlex.quote(str(path))} --out report")

    result = Drafted(status=Status.PASS, suite=str(path), cases=ids, boundaries=layout.boundaries, notes=notes)
    terminal.finish(result, as_json, show)
