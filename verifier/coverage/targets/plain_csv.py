"""The CSV of visual-verifier: a header, then one box a row. Frames count from 1; `x2` and `y2` are exclusive."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches

from ...inputs.tables import column_name, read_table
from ...outcomes import Code
from .protocol import UNKNOWN_TYPE, Declaration, TargetFile, quoted

COLUMNS = ("frame_number", "target_id", "x1", "y1", "x2", "y2")
_OPTIONAL_COLUMNS = ("target_type", "required", "source", "doubtful")
_SOURCES = ("manual", "interpolated", "detector")
_TRUE, _FALSE = ("", "1", "1.0", "true", "yes", "y"), ("0", "0.0", "false", "no", "n")


def recognizes(text: str) -> bool:
    """Whatever no other format claims, so that the error lists the columns that are missing."""
    return True


def read(text: str, reading: TargetFile) -> Iterator[Declaration]:
    reading.require_few_rows(text)
    rows = read_table(text, required=COLUMNS, name=reading.name, code=Code.INVALID_TARGETS)
    return _declarations(((f"line {line}", row) for line, row in rows), reading)


def read_rows(rows: Iterable[object], reading: TargetFile) -> Iterator[Declaration]:
    """The same columns as mappings, such as `csv.DictReader` and `DataFrame.to_dict("records")` give."""

    def cells(row: object, where: str) -> tuple[str, dict[str, str]]:
        if not isinstance(row, Mapping):
            raise reading.error(where, f"expected a mapping with the keys {', '.join(COLUMNS)}.")
        texts = {column_name(str(key)): "" if value is None else str(value).strip() for key, value in row.items()}
        return where, {key: "" if text in {"nan", "<NA>"} else text for key, text in texts.items()}  # pandas' blanks

    return _declarations((cells(row, f"row {index}") for index, row in enumerate(rows, 1)), reading)


def _declarations(rows: Iterable[tuple[str, dict[str, str]]], reading: TargetFile) -> Iterator[Declaration]:
    columns: dict[str, str] = {}
    rounded = 0
    for where, row in rows:
        columns |= row
        declaration = _declaration(row, where, reading)
        rounded += any(edge != int(edge) for edge in declaration.extent)
        yield declaration
    if rounded:
        reading.notes.append(f"Boxes with fractional coordinates were rounded to whole pixels: {rounded}.")
    for column in [column for column in columns if column not in COLUMNS + _OPTIONAL_COLUMNS]:
        if near := get_close_matches(column, [known for known in _OPTIONAL_COLUMNS if known not in columns], n=1):
            reading.notes.append(f"The column {quoted(column)} is not read. Did you mean `{near[0]}`?")


def _declaration(row: dict[str, str], where: str, reading: TargetFile) -> Declaration:
    frame = reading.whole(row.get("frame_number"), "frame_number", where, least=1)
    if not row.get("target_id"):
        raise reading.error(where, "`target_id` has no value. Give each target a name that stays the same over frames.")
    left, top, right, bottom = (reading.number(row.get(key), key, where) for key in COLUMNS[2:])
    if right - left < 1 or bottom - top < 1:
        raise reading.error(
            where,
            f"[{left:g}, {top:g}, {right:g}, {bottom:g}] is no box. Give `x2` and `y2` as the right and bottom edges "
            "in pixels, not as a width and height or as fractions.",
        )
    required, source = row.get("required", "").lower(), row.get("source", "").lower()
    doubtful = row.get("doubtful", "").lower() or "no"
    for key, value in (("required", required), ("doubtful", doubtful)):
        if value not in _TRUE + _FALSE:
            raise reading.error(where, f"`{key}` is {quoted(row[key])}. Write true or false.")
    if source and source not in _SOURCES:
        raise reading.error(where, f"`source` is {quoted(row['source'])}. Choose from: {', '.join(_SOURCES)}.")
    return Declaration(
        where,
        frame,
        row["target_id"],
        (left, top, right, bottom),
        type=row.get("target_type") or UNKNOWN_TYPE,
        required=required in _TRUE,
        interpolated=source == "interpolated",
        doubtful=doubtful in _TRUE,
    )
