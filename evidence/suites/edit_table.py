"""A table of edits by several editors, as `pixelfence rank` reads it, and the run that evaluates it."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import PurePosixPath

from ...verifier.edit.contract import Contract
from ...verifier.inputs.documents import suggest, validate
from ...verifier.inputs.files import decode_text
from ...verifier.inputs.tables import parse_number, read_table
from ...verifier.judge.requests import checked_instruction
from ...verifier.judge.spec import NO_JUDGE, JudgeChoice, JudgeSpec, judge_spec
from ...verifier.outcomes import Code, Finding, VerificationError
from ..records.cases import Attempt, Boundary, BoundaryResult, Case, Fixture
from ..records.runs import RunSubject
from ..store.fetching import file_at
from ..store.judge_text import instruction_file
from ..store.locations import read_location
from ..store.urls import beside, redact
from .plan import Plan
from .suite import AUTO, MaskEntry
from .suite_file import mask_file

_CODE = Code.INVALID_SUITE
_MAX_BYTES = 64 * 2**20
_REQUIRED = ("source", "candidate", "editor")
_OPTIONAL = ("instruction", "box", "mask", "attempt")
_ALIASES = {"prompt": "instruction", "boxes": "box"}


@dataclass(frozen=True)
class EditRow:
    source: str
    candidate: str
    editor: str
    instruction: str | None
    mask: MaskEntry
    attempt: int


def plan_ranking(location: str, contract: Contract, judge: JudgeChoice | None = None) -> Plan:
    """A case for each row, whose `operation` is its editor and whose one attempt has the row's number."""
    name = redact(location)
    rows, unread = _read_rows(location, name)
    spec = None if judge == NO_JUDGE or not any(row.instruction for row in rows) else _judge(judge)
    if spec is None and judge not in (None, NO_JUDGE):
        raise VerificationError(
            Code.USAGE, f"A judge is named, and {name} has no `instruction` for it. Add that column."
        )
    seen, cases = Counter[str](), []
    for row in rows:
        seen[stem := f"{_stem(row.source)}/{row.editor}"] += 1
        cases.append(_case(stem + f" #{seen[stem]}" * (seen[stem] > 1), row, contract, spec))
    message = f"these columns of {name} are not read: {', '.join(unread[:20])}."
    problems = [Finding(code=Code.IGNORED_COLUMNS, message=message, gate="report")] * bool(unread)
    return Plan(RunSubject(suite=f"rank-{PurePosixPath(name).stem}", problems=tuple(problems)), cases, len(cases))


def _judge(choice: JudgeChoice | None) -> JudgeSpec:
    try:
        return judge_spec(choice)
    except VerificationError as error:
        if error.code is Code.USAGE:
            raise
        raise VerificationError(
            error.code, f"{error.message}\nOr rank by the pixels alone, with --judge none."
        ) from None


def _stem(source: str) -> str:
    """cup, of cup.png and of cup/source.png alike."""
    path = PurePosixPath(redact(source).replace("\\", "/"))
    return path.parent.name or path.stem if path.stem.lower() in {"source", "input", "original"} else path.stem


def _case(case_id: str, row: EditRow, contract: Contract, judge: JudgeSpec | None) -> Case:
    fixture = Fixture(
        kind="edit",
        source=file_at(row.source),
        mask=mask_file(row.mask, file_at),
        instruction=instruction_file(row.instruction),
        judge=judge if row.instruction else None,
        boundaries=[Boundary(name="output", gate="block", contract=contract)],
    )
    result = BoundaryResult(boundary="output", artifact=file_at(row.candidate))
    attempt = Attempt(request="r1", number=row.attempt, disposition="delivered", boundaries=[result])
    return Case(id=case_id, operation=row.editor, fixture=fixture, attempts=[attempt])


def _read_rows(location: str, name: str) -> tuple[list[EditRow], list[str]]:
    text = decode_text(read_location(location, limit=_MAX_BYTES), name, _CODE)
    rows, unread, spelt = dict[EditRow, int](), dict[str, None](), dict[str, str]()
    for line, written in read_table(text, required=_REQUIRED, name=name, code=_CODE):
        cells = {_ALIASES.get(column, column): cell for column, cell in written.items() if cell}
        unread |= dict.fromkeys(column for column in cells if column not in _REQUIRED + _OPTIONAL)
        if "editor" in cells:  # FLUX and Flux are one editor
            cells["editor"] = spelt.setdefault(" ".join(cells["editor"].casefold().split()), cells["editor"])
        row = _row(cells, location, f"{name}, line {line}")
        if rows.setdefault(row, line) != line:
            raise VerificationError(_CODE, f"{name}, line {line} repeats line {rows[row]}. Remove one of them.")
    for column in unread:
        if get_close_matches(column, _OPTIONAL, cutoff=0.8) or column.startswith(("mask", "instruction")):
            problem = f"has a column `{column}`, which is not read. {suggest(column, _OPTIONAL)}"
            raise VerificationError(_CODE, f"{name} {problem}")
    if not rows:
        raise VerificationError(Code.NO_CASES, f"{name} lists no edits. Give it a row for each.")
    return list(rows), list(unread)


def _row(cells: dict[str, str], location: str, where: str) -> EditRow:
    if absent := [column for column in _REQUIRED if column not in cells]:
        raise VerificationError(_CODE, f"{where}: `{absent[0]}` is empty. Fill it in, or remove the row.")
    try:
        attempt = parse_number(cells.get("attempt", "1"))
    except ValueError:
        attempt = -1.0
    if not (attempt.is_integer() and 0 <= attempt < 10**9):
        raise VerificationError(_CODE, f"{where}: `attempt` is {cells['attempt'][:40]!r}. Number them 1, 2, 3.")
    edges = re.findall(r"[^\s,;\[\]()]+", cells.get("box", ""))
    if len(edges) % 4 or not all(re.fullmatch(r"\d{1,9}(\.0*)?", edge, re.ASCII) for edge in edges):
        problem = f"`box` is {cells['box'][:60]!r}. Write left,top,right,bottom in whole pixels, with ; between boxes."
        raise VerificationError(_CODE, f"{where}: {problem}")
    boxes = [[int(float(edge)) for edge in edges[start : start + 4]] for start in range(0, len(edges), 4)]
    path = beside(location, cells["mask"]) if cells.get("mask", AUTO) != AUTO else None if boxes else AUTO
    try:
        instruction = checked_instruction(cells["instruction"]) if "instruction" in cells else None
    except VerificationError as error:
        raise VerificationError(error.code, f"{where}: {error.message}") from None
    return EditRow(
        source=beside(location, cells["source"]),
        candidate=beside(location, cells["candidate"]),
        editor=cells["editor"],
        instruction=instruction,
        mask=validate(MaskEntry, {"path": path, "boxes": boxes}, name=where, code=_CODE),
        attempt=int(attempt),
    )
