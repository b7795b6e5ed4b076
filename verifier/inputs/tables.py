"""CSV as spreadsheets save it and open it."""

from __future__ import annotations

import csv
import math
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice

from ..outcomes import Code, VerificationError

_LONGEST_LINE = 2**20  # splitting a longer one into cells could take gigabytes
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")  # what spreadsheets evaluate (OWASP, "CSV injection")
_DELIMITERS = ",;\t|"
HEADER_WITHIN_ROWS = 20  # title rows, notes and Excel's `sep=;` line come before the header


def column_name(heading: str) -> str:
    return re.sub(r"[\s-]+", "_", heading.strip().lower())


def read_table(text: str, *, required: Collection[str], name: str, code: Code) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row that is not empty, with its line number and its stripped cells by `column_name`.

    The header is the first row that holds every required column, under whichever delimiter makes it so.
    """
    rows, columns = _find_header(text, required, name, code)
    if twice := sorted({column for column in columns if column and columns.count(column) > 1}):
        raise VerificationError(code, f"{name} has two columns named `{twice[0]}`. Remove or rename one.")
    for line, cells in rows:
        if any(cells[len(columns) :]):
            raise VerificationError(
                code, f"{name}, line {line}: more cells than the header has columns. Quote cells that hold a separator."
            )
        if any(cells) and [column_name(cell) for cell in cells] != columns:
            padded = cells + [""] * len(columns)
            yield line, {column: cell for column, cell in zip(columns, padded, strict=False) if column}


def split_lines(text: str) -> Iterator[str]:
    """Each line with its ending, of any platform, without a second copy of the whole text."""
    return (match[0] for match in re.finditer(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n", text))


def parse_number(cell: str) -> float:
    """`12`, `12.0` or `12,5`. Raises ValueError for anything else, and for `1,200`, which has two readings."""
    if "," in cell and re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", cell):
        raise ValueError(cell)
    number = float(cell.replace(",", "."))
    if not math.isfinite(number):
        raise ValueError(cell)
    return number


def _find_header(
    text: str, required: Collection[str], name: str, code: Code
) -> tuple[Iterator[tuple[int, list[str]]], list[str]]:
    missing = list(required)
    for delimiter in _DELIMITERS:
        rows = _rows(text, delimiter, name, code)
        with suppress(VerificationError):  # under the wrong delimiter, good quotes can look unclosed
            for _, cells in islice(rows, HEADER_WITHIN_ROWS):
                columns = [column_name(cell) for cell in cells]
                absent = [column for column in required if column not in columns]
                if not absent:
                    return rows, columns
                missing = min(missing, absent, key=len)
    raise VerificationError(
        code, f"{name}, line 1: the header lacks {', '.join(missing)}. It needs the columns {', '.join(required)}."
    )


def _rows(text: str, delimiter: str, name: str, code: Code) -> Iterator[tuple[int, list[str]]]:
    ended = False

    def lines() -> Iterator[str]:
        nonlocal ended
        for line in split_lines(text):
            if len(line) > _LONGEST_LINE:
                raise csv.Error("the line is too long")
            yield line
        ended = True

    reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            if ended:  # the reader would hand over the rest of the file as one cell, and its rows would be lost
                raise csv.Error("the file ends inside quotes")
            yield reader.line_num, [cell.strip() for cell in cells]
            start = reader.line_num + 1
    except csv.Error as error:
        raise VerificationError(
            code, f"{name}, line {start}: {error}. Look for an unclosed quote, or save it again as CSV."
        ) from None


def as_cell(value: object) -> object:
    """A value to write, such that a spreadsheet never runs users' text as a formula."""
    if isinstance(value, bool):
        return str(value).lower()
    return f"'{value}" if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS) else value
