"""`pixelfence bisect`: one edit, the files from each boundary, and no suite."""

from __future__ import annotations

import os
from typing import Annotated

import typer

from ... import flows
from ...evidence.records.cases import BoundaryRange, BoundaryResult, Origin
from ...evidence.store.runs import StoredRun
from ...evidence.store.store import DEFAULT_STORE, Store
from ...evidence.store.urls import redact
from ...evidence.suites.contract_files import load_contract
from ...evidence.suites.suite import EVERY_BOUNDARY
from ...reports.exports.run_files import export_run
from ...verifier.edit.contract import Contract
from ...verifier.edit.oracle_calls import oracle_specs
from ...verifier.judge.spec import judge_for
from ...verifier.outcomes import Code, Outcome, VerificationError
from .. import edit_options, running, terminal
from ..judge_options import InstructionOption, JudgeModelOption, JudgeOption, JudgeTrustOption, judge_of
from ..run_view import show_case, show_report_path


class BisectResult(Outcome):
    run_id: str
    earliest_boundary: str | None
    earliest_range: BoundaryRange | None
    origins: list[Origin]
    boundaries: list[BoundaryResult]


def command(
    source: Annotated[str, typer.Argument(help="The image before the edit: a file or a URL.")],
    artifacts: Annotated[
        list[str],
        typer.Argument(metavar="[MASK] NAME=PATH...", help="The mask, if there is one; then each boundary, in order."),
    ],
    contract: Annotated[
        list[str],
        typer.Option(
            metavar="[NAME=]FILE",
            help=f"A contract file, or {edit_options.SHIPPED}. With NAME=, for that boundary; repeatable.",
        ),
    ],
    box: edit_options.BoxOption = None,
    keep: edit_options.KeepOption = None,
    instruction: InstructionOption = None,
    judge: JudgeOption = None,
    judge_model: JudgeModelOption = None,
    judge_trust: JudgeTrustOption = None,
    oracle: edit_options.OracleOption = None,
    mask_convention: edit_options.MaskConventionOption = None,
    mask_fit: edit_options.MaskFitOption = None,
    store: terminal.StoreOption = DEFAULT_STORE,
    out: terminal.OutOption = None,
    evidence: terminal.EvidenceOption = None,
    as_json: terminal.JsonOption = False,
) -> None:
    """Find the boundary where each change to one image was born, and where it healed."""
    mask = artifacts.pop(0) if not _is_pair(artifacts[0]) or os.path.lexists(artifacts[0]) else None
    with running.run_output(out, [source, mask or "", *(pair.partition("=")[2] for pair in artifacts)]) as folder:
        named, boxes, oracles = _named(artifacts), edit_options.boxes_of(box), edit_options.oracles_of(oracle)
        contracts = {name: one.keeping(keep) for name, one in _contracts(contract).items()}
        oracle_specs(oracles)  # a mistake is reported without waiting for Prefect
        judge_for(instruction, judging := judge_of(judge, judge_model, judge_trust))
        opened = Store.open(store, create=True)
        with running.flow_session():
            summary = flows.bisect(
                source,
                mask,
                {**named},
                None,
                contracts={**contracts},
                boxes=boxes,
                oracles=oracles,
                instruction=instruction,
                judge=judging,
                mask_convention=mask_convention,
                mask_fit=mask_fit,
                store=opened.url,
                evidence=evidence,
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
        if not _is_pair(pair):
            raise VerificationError(
                Code.USAGE, f"`{redact(pair)}` is not NAME=PATH. Name its boundary, as in export=final.png."
            )
        if name in named:
            raise VerificationError(Code.USAGE, f"two boundaries are named `{name}`. Rename one.")
        named[name] = location
    if not named:
        raise VerificationError(Code.USAGE, "Name at least one boundary and its artifact, as NAME=PATH.")
    return named


def _is_pair(text: str) -> bool:
    name, _, location = text.partition("=")
    return bool(name and location) and "://" not in name


def _contracts(written: list[str]) -> dict[str, Contract]:
    contracts = {}
    for text in written:
        name, _, location = (
            text.partition("=") if _is_pair(text) and not os.path.lexists(text) else (EVERY_BOUNDARY, "", text)
        )
        if name in contracts:
            which = "all boundaries" if name == EVERY_BOUNDARY else f"`{name}`"
            raise VerificationError(
                Code.USAGE, f"two contracts are given for {which}. Name one's boundary, as NAME=FILE."
            )
        contracts[name] = load_contract(location)
    return contracts
