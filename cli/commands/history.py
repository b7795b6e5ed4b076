"""`pixelfence history`: each measure by case and release."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from ...evidence.analysis.history import tables
from ...evidence.analysis.history.series import HistoryRelease, load_history
from ...evidence.analysis.history.steps import MeasureStep, find_steps
from ...evidence.store.store import DEFAULT_STORE, Store
from ...verifier.outcomes import Code, Outcome, Status, VerificationError
from .. import terminal
from ..history_view import show_history


class HistoryResult(Outcome):
    """With `rows` after these."""

    releases: list[HistoryRelease]
    steps: list[MeasureStep]


def command(
    suite: Annotated[str | None, typer.Option(metavar="NAME", help="Only this suite: its name, or its file.")] = None,
    cases: Annotated[list[str] | None, typer.Option("--case", metavar="ID", help="Only this case; repeatable.")] = None,
    operation: Annotated[str | None, typer.Option(metavar="NAME", help="Only cases of this operation.")] = None,
    boundary: Annotated[str | None, typer.Option(metavar="NAME", help="Only this boundary.")] = None,
    rule: Annotated[str | None, typer.Option(metavar="KEY", help="Only this measure.")] = None,
    last: Annotated[int | None, typer.Option(metavar="N", min=1, help="Only the latest N releases.")] = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print the rows as CSV instead of text.")] = False,
    parquet: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the rows to this file.")] = None,
    per_release: Annotated[
        bool, typer.Option("--per-release", help="Give --csv and --parquet each release's rate, latency and cost.")
    ] = False,
    store: terminal.StoreOption = DEFAULT_STORE,
    as_json: terminal.JsonOption = False,
) -> None:
    """Show each measure by case and release, and the release in which it stepped."""
    if as_csv and as_json:
        raise VerificationError(Code.USAGE, "--csv and --json cannot both be printed. Choose one.")
    if suite and suite.lower().endswith((".yaml", ".yml", ".json")):
        from ...evidence.suites.suite_file import SuiteFile

        suite = SuiteFile(suite).suite.name
    opened = Store.existing(store)
    history = load_history(
        opened, suite=suite, cases=cases or (), operation=operation, boundary=boundary, rule=rule, last=last
    )
    if not history.releases:
        raise VerificationError(
            Code.UNKNOWN_RUN,
            f"no finished run in {opened.name} has such cases. Make one with `pixelfence run SUITE --release NAME`.",
        )
    if parquet:
        _write(parquet, tables.as_parquet(history, of_releases=per_release))
    if as_csv:
        _print(tables.releases_as_csv(history) if per_release else tables.rows_as_csv(history))
    elif as_json:
        result = HistoryResult(status=Status.PASS, releases=history.releases, steps=find_steps(history))
        head = result.model_dump_json(indent=2).removesuffix("\n}")
        _print(chain([f'{head},\n  "rows": ['.encode()], tables.rows_as_json(history), [b"\n  ]\n}\n"]))
    else:
        show_history(history, find_steps(history), every=bool(cases or rule))


def _print(pieces: Iterable[bytes]) -> None:
    for piece in pieces:
        typer.echo(piece, nl=False)


def _write(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise VerificationError(
            Code.OUTPUT_ERROR, f"{path} cannot be written: {error.strerror}. Name another file with --parquet."
        ) from None
