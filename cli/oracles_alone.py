"""`pixelfence check` with oracles and no contract."""

from __future__ import annotations

from pathlib import Path
from typing import NoReturn

from ..evidence.records.evidence_level import EvidenceLevel
from ..reports.output_folder import InputNames, OutputFolder
from ..verifier.edit.oracle_calls import oracle_specs
from ..verifier.media.loading import Encoded
from ..verifier.oracles.alone import OraclesResult, judge_alone
from . import terminal
from .edit_options import oracles_of


def check_by_oracles(
    source: str | Encoded,
    candidate: str | Encoded,
    oracles: list[str],
    folder: OutputFolder | None,
    level: EvidenceLevel | None,
    as_json: bool,
) -> NoReturn:
    result, given = judge_alone(source, candidate, oracle_specs(oracles_of(oracles)))
    names = InputNames(*(file.name if isinstance(file, Encoded) else file for file in (source, candidate)))
    written = []
    if folder:
        from ..reports.html.single_report import write_oracles_report

        kept = result
        if level == "none":
            unread = tuple(oracle.model_copy(update={"content": ()}) for oracle in result.oracles)
            kept = result.model_copy(update={"oracles": unread})
        report = write_oracles_report(kept, given, folder, names, level or "full")
        written = [folder.write_result(kept), report]
    terminal.finish(result, as_json, lambda: _show(result, names.candidate, written))


def _show(result: OraclesResult, name: str, written: list[Path]) -> None:
    rows = []
    for oracle in result.oracles:
        if not oracle.findings:
            rows.append(("oracle", f"{oracle.name}: {oracle.status}. {oracle.message}"))
        if oracle.boxes:
            rows.append(("where", ", ".join(f"{box.label} {list(box.bbox)}" for box in oracle.boxes)))
    terminal.say_check(result, name, rows)
    terminal.say_closing(result, result.not_checked, written)
