"""What commands print. Results go to standard output; progress and errors go to standard error."""

from __future__ import annotations

import re
import shutil
import textwrap
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from ..evidence.records.evidence_level import EvidenceLevel
from ..verifier.outcomes import Box, Finding, Hint, Outcome, Status

JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document instead of text.")]
OutOption = Annotated[Path | None, typer.Option("--out", metavar="DIR", help="Write the evidence to this folder.")]
EvidenceOption = Annotated[
    EvidenceLevel | None,
    typer.Option("--evidence", help="Which pixels --out may show. Default: full, but none for anonymization."),
]
StoreOption = Annotated[
    str,
    typer.Option("--store", metavar="URL", envvar="PIXELFENCE_STORE", help="A folder, or a URL such as s3://bucket/x."),
]

_COLORS = {Status.PASS: "green", Status.REVIEW: "yellow", Status.FAIL: "red", Status.ERROR: "magenta"}
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
# A CI runner obeys a line that starts with two colons, however far it is indented, and these three signs anywhere.
_WORKFLOW_COMMAND = re.compile(r"^\s*:(?=:)|##(?=\[)", re.MULTILINE)


def finish(outcome: Outcome, as_json: bool, show: Callable[[], None], *, report_only: bool = False) -> NoReturn:
    """End a command: print the outcome one way or the other, and exit with its status's code."""
    if as_json:
        typer.echo(outcome.model_dump_json(indent=2).replace("##[", "#\\u0023["))
    else:
        show()
    raise typer.Exit(0 if report_only and outcome.status is not Status.ERROR else outcome.status.exit_code)


def begin_serving(outcome: Outcome, as_json: bool, *lines: str) -> None:
    """For a command that stays up. Its JSON is one line, so that a script can read it without waiting for the end."""
    if as_json:
        typer.echo(outcome.model_dump_json())
    else:
        say("\n".join(lines))


def plain(text: object) -> str:
    """Users' text with terminal control characters made visible."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], str(text))


def _echo(text: str, *, err: bool = False) -> None:
    """After any wrapping, since that can bring any word to the start of a line."""
    typer.echo(_WORKFLOW_COMMAND.sub(r"\g<0> ", text), err=err)


def say(text: object = "", *, err: bool = False) -> None:
    _echo(plain(text), err=err)


def say_status(status: Status, text: str = "") -> None:
    _echo(f"{typer.style(status.value, fg=_COLORS[status], bold=True)}  {plain(text)}".rstrip())


def say_labelled(label: str, text: str, *, color: str | None = None, err: bool = False) -> None:
    """A label with its text wrapped beside it. Paths are never broken."""
    indent = " " * (len(label) + 2)
    width = max(shutil.get_terminal_size((120, 24)).columns - len(indent), 40)
    lines = [
        part
        for line in plain(text).splitlines()
        for part in textwrap.wrap(line, width, break_long_words=False, break_on_hyphens=False)
    ]
    _echo(f"{typer.style(plain(label), fg=color, bold=True)}  " + f"\n{indent}".join(lines), err=err)


def say_findings(findings: Iterable[Finding], *, err: bool = False) -> None:
    for finding in findings:
        gate = "" if finding.gate == "block" or finding.code.is_error else f" (gate: {finding.gate})"
        color = None if finding.status is Status.PASS else _COLORS[finding.status]
        say_labelled(finding.code.value, finding.message + gate, color=color, err=err)


def say_hints(hints: Iterable[Hint], *, err: bool = False) -> None:
    for hint in hints:
        say_labelled(f"hint: {hint.cause}", f"{hint.message} {hint.next_step}", color="cyan", err=err)


def say_check(result: Outcome, title: str, rows: Iterable[tuple[str, str]]) -> None:
    """How the result of any one check begins."""
    say_status(result.status, title)
    say_findings(result.findings)
    for label, text in rows:
        say_labelled(f"  {label:<9}", text)


def say_closing(
    result: Outcome, not_checked: Sequence[str], written: Sequence[Path], change: Box | None = None
) -> None:
    """And how it ends. `change` is the first of those that nobody has said were meant."""
    if result.status is Status.PASS and not_checked:
        say_labelled("Not checked:", "; ".join(not_checked) + ".")
    if result.status is Status.REVIEW and change:
        box = ",".join(map(str, change))
        say(f"Name the changes that were meant, and the rest is judged without you: add --box {box}")
    if written:
        folder = written[0].parent
        say(f"Wrote {', '.join(dict.fromkeys(file.relative_to(folder).parts[0] for file in written))} to {folder}")


def say_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Cells are text, never markup. A `Status` is coloured, and None is a dash."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for heading in headings:
        table.add_column(Text(plain(heading)), overflow="fold")
    for row in rows:
        table.add_row(
            *(
                Text(cell.value, f"bold {_COLORS[cell]}")
                if isinstance(cell, Status)
                else Text("-" if cell is None else plain(cell))
                for cell in row
            )
        )
    console = Console(width=shutil.get_terminal_size((160, 24)).columns)
    with console.capture() as drawn:
        console.print(table)
    _echo(drawn.get().removesuffix("\n"))
