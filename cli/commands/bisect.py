"""`pixelfence bisect`: one edit, the files from each boundary, and no suite."""

from __future__ import annotations

from typing import Annotated

import typer

from ... import flows
from ...evidence.records.cases import BoundaryRange, BoundaryResult, Origin
from ...evidence.store.runs import StoredRun
from ...evidence.store.store import DEFAULT_STORE, Store
from ...evidence.store.urls import redact
from ...evidence.suites.suite_file import load_contract
from ...reports.exports.run_files import export_run
from ...verifier.outcomes import Code, Outcome, VerificationError
from .. import running, terminal
from ..run_view import show_case, show_report_path
from .check import MaskConventionOption, MaskFitOption


class BisectResult(Outcome):
    run_id: str
    earliest_boundary: str | None
    earliest_range: BoundaryRange | None
    origins: list[Origin]
    boundaries: list[BoundaryResult]


def command(
    source: Annotated[str, typer.Argument(help="The image before the edit: a file or a URL.")],
    mask: Annotated[str, typer.Argument(help="The image that marks what may change.")],
    artifacts: Annotated[list[str], typer.Argument(metavar="NAME=PATH...", help="Each boundary, in pipeline order.")],
    contract: Annotated[str, typer.Option(metavar="FILE", help="A contract file, or exact, feathered or drift.")],
    mask_convention: MaskConventionOption = None,
    mask_fit: MaskFitOption = None,
    store: terminal.StoreOption = DEFAULT_STORE,
    out: terminal.OutOption = None,
    evidence: terminal.EvidenceOption = None,
    as_json: terminal.JsonOption = False,
) -> None:
    """Find the boundary where each change to one image was born, and where it healed."""
    with running.run_output(out, [source, mask, *(pair.partition("=")[2] for pair in artifacts)]) as folder:
        named, limits = _named(artifacts), load_contract(contract)
        opened = Store.open(store, create=True)
        with running.flow_session():
            summary = flows.bisect(
                source, mask, {**named}, limits, mask_convention=mask_convention, mask_fit=mask_fit, store=opened.url
            )
        run = StoredRun(opened, summary)
        if folder:
            export_run(run, folder, evidence)
    case = next(run.cases())
    result = BisectResult(
        status=case.status,
        findings=tuple(case.findings),
        run_id=run.summary.run_id,
        earliest_boundary=case.earliest_boundary,
        earliest_range=case.earliest_range,
        origins=case.origins,
        boundaries=case.attempts[0].boundaries,
    )

    def show() -> None:
        show_case(case, hashes=False)
        terminal.say(f"Run {result.run_id}.")
        show_report_path(out)

    terminal.finish(result, as_json, show)


def _named(pairs: list[str]) -> dict[str, str]:
    named: dict[str, str] = {}
    for pair in pairs:
        name, _, location = pair.partition("=")
        if not (name and location) or "://" in name:
            raise VerificationError(
                Code.USAGE, f"`{redact(pair)}` is not NAME=PATH. Name its boundary, as in export=final.png."
            )
        if name in named:
            raise VerificationError(Code.USAGE, f"two boundaries are named `{name}`. Rename one.")
        named[name] = location
    return named
