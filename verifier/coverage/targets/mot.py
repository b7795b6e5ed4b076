"""MOTChallenge text: `frame, id, left, top, width, height[, conf, ...]`, with frames and pixels counted from 1."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from ...inputs.tables import HEADER_WITHIN_ROWS, split_lines
from .protocol import UNKNOWN_TYPE, Declaration, TargetFile

_FIELDS = ("frame", "id", "bb_left", "bb_top", "bb_width", "bb_height")
_GROUND_TRUTH_FIELDS = 9  # MOT16 and later end on conf, class and visibility; other files have ten fields
_NO_TRACK = -1  # the id of a detection
_LONGEST_LINE = 1000  # ten numbers as numpy.savetxt prints them take 260 characters
_NUMBER = re.compile(r"[+-]?\.?\d[\d.,eE+-]*")
_CORNER_COLUMN = re.compile(r"\b(x_?[12]|x_?max|xbr|right|frame[ _-]number)\b", re.IGNORECASE)


def recognizes(text: str) -> bool:
    """Rows of numbers under no header, or under MOT's own. Other headers may mean corners instead of a size."""
    headed = False
    for line in islice(split_lines(text[: HEADER_WITHIN_ROWS * _LONGEST_LINE]), HEADER_WITHIN_ROWS):
        cells = _cells(line)
        if _is_row(cells) and len(cells) >= len(_FIELDS):
            return not headed
        if _CORNER_COLUMN.search(line):
            return False
        if len(cells) >= len(_FIELDS) and not line.startswith("#") and re.search("[,;\t]", line):
            headed = "bb_left" not in line.lower()
    return False


def read(text: str, reading: TargetFile) -> Iterator[Declaration]:
    reading.require_few_rows(text)
    fields = ignored = 0
    for number, line in enumerate(split_lines(text), 1):
        where = f"line {number}"
        if len(line) > _LONGEST_LINE:
            raise reading.error(where, "too long for a MOT row. Check that it is the right file.")
        cells = _cells(line)
        if not cells or line.startswith("#") or not (fields or _is_row(cells)):
            continue
        fields = fields or len(cells)
        if len(cells) < len(_FIELDS):
            raise reading.error(where, f"a MOT row starts with {', '.join(_FIELDS)}. Complete it or remove it.")
        if len(cells) != fields:
            raise reading.error(
                where, f"{len(cells)} values, where the first row has {fields}. Look for a comma inside a number."
            )
        declaration = _declaration(cells, number, reading)
        ignored += not declaration.required
        yield declaration
    reading.notes.append("Read as MOT: left, top, width and height, with pixels counted from 1.")
    if ignored:
        reading.notes.append(f"Rows whose `conf` is 0, which MOT ignores, are not required: {ignored}.")


def _cells(line: str) -> list[str]:
    delimiter = next((mark for mark in ";\t," if mark in line), None)
    cells = [cell.strip().strip('"') for cell in line.split(delimiter)]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _is_row(cells: list[str]) -> bool:
    """Mostly numbers, so that a damaged first row is reported, not passed over as a title."""
    numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
    return numbers > max(1, len(cells) / 2)


def _declaration(cells: list[str], line: int, reading: TargetFile) -> Declaration:
    where = f"line {line}"
    frame = reading.whole(cells[0], "frame", where, least=1)
    track = reading.whole(cells[1], "id", where, least=_NO_TRACK)
    left, top, width, height = (reading.number(cells[index], _FIELDS[index], where) for index in range(2, 6))
    extent = (left - 1, top - 1, left - 1 + width, top - 1 + height)
    required = len(cells) == len(_FIELDS) or reading.number(cells[6], "conf", where) != 0
    kind, unseen = UNKNOWN_TYPE, False
    if len(cells) == _GROUND_TRUTH_FIELDS:
        category = reading.number(cells[7], "class", where)
        kind = f"class {category:g}" if category >= 0 else UNKNOWN_TYPE
        unseen = reading.number(cells[8], "visibility", where) == 0
    in_frame = extent[0] < reading.width and extent[1] < reading.height and extent[2] > 0 and extent[3] > 0
    return Declaration(
        where,
        frame,
        f"line-{line}" if track == _NO_TRACK else str(track),
        extent,
        type=kind,
        required=required,
        absent=not in_frame and (unseen or not required),  # ground truth follows people out of the picture
    )
