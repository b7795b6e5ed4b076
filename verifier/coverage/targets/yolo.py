"""YOLO labels: a text file for each frame, with a class and fractions of the frame on each line."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from ...inputs.files import decode_text, read_file
from ...inputs.tables import split_lines
from ...outcomes import Code
from .linking import link
from .outlines import Polygons
from .protocol import MAX_DECLARATIONS, MAX_FRAME, Declaration, TargetFile, quoted

CLIPS = True
_CLASS_FILES = ("classes.txt", "obj.names")  # LabelImg's and Darknet's
_OTHER_FILES = {*_CLASS_FILES, "train.txt", "val.txt", "test.txt"}
_INNER_FOLDERS = ("labels", "obj_train_data", "train")  # where Ultralytics and CVAT put them
_MAX_FILE_BYTES = 16 * 2**20  # thousands of polygons on one frame
_SPILL = 1.5  # of the frame: a box may pass its edge, but a larger number is in pixels
_ROW = re.compile(r"\s*\d+(\s+[01]?\.\d+(e-\d+)?){2}(\s+[\d.e-]+){2,}\s*")

_Line = tuple[str, int, list[str]]
"""Where it is, its frame, and its cells."""


def recognizes(text: str) -> bool:
    """One file, for a still."""
    lines = [line for line in islice(split_lines(text[:10_000]), 3) if line.strip()]
    return bool(lines) and _ROW.fullmatch(lines[0]) is not None


def read(text: str, reading: TargetFile) -> Iterator[Declaration]:
    reading.require_few_rows(text)
    if reading.frame_count != 1:
        raise reading.error(None, "is one YOLO label file, for one frame. Name the folder that holds them all.")
    return _declarations(list(_rows(text, "", 1)), [], reading)


def read_folder(folder: Path, reading: TargetFile) -> Iterator[Declaration]:
    classes: list[str] = []
    while True:
        for file in (folder / name for name in _CLASS_FILES if (folder / name).is_file()):
            classes = [line.strip() for line in split_lines(_text(file, reading))]
        inner = next((folder / name for name in _INNER_FOLDERS if (folder / name).is_dir()), None)
        if inner is None or inner.is_symlink():
            break
        folder = inner
    files = [file for file in sorted(folder.glob("[!.]*.[tT][xX][tT]")) if file.name.lower() not in _OTHER_FILES]
    if not files:
        raise reading.error(None, "is a folder with no YOLO label files. Name the one that holds the .txt files.")
    rows: list[_Line] = []
    for file, frame in _frames(files, reading).items():
        rows += _rows(_text(file, reading), f"{file.name}, ", frame)
        if len(rows) > MAX_DECLARATIONS:
            raise reading.too_many()
    return _declarations(rows, classes, reading)


def _text(file: Path, reading: TargetFile) -> str:
    return decode_text(read_file(file, limit=_MAX_FILE_BYTES), f"{reading.name}/{file.name}", Code.INVALID_TARGETS)


def _rows(text: str, prefix: str, frame: int) -> Iterator[_Line]:
    for number, line in enumerate(split_lines(text), 1):
        if cells := line.split():
            yield f"{prefix}line {number}", frame, cells


def _frames(files: list[Path], reading: TargetFile) -> dict[Path, int]:
    """By the names of the reference's own files, or else by the number that ends each name."""
    if reading.frame_names or reading.frame_count == 1:
        frames = reading.frames_by_stem()
        if named := {file: frames[file.stem] for file in files if file.stem in frames}:
            return named
        if reading.frame_count == 1:
            if len(files) > 1:
                raise reading.error(None, "has no label file with the reference's name. Name the right file.")
            return {files[0]: 1}
    parts = {file: re.fullmatch(r"(.*?)(\d{1,12})", file.stem) for file in files}
    if odd := next((file for file, match in parts.items() if not match or int(match[2]) > MAX_FRAME), None):
        raise reading.error(odd.name, "the name ends in no frame number. Name it like clip_12.txt, or remove it.")
    clips = {match[1] for match in parts.values() if match}
    own = clips if len(clips) == 1 else {clip for clip in clips if clip.rstrip("_-") in reading.frames_by_stem()}
    if len(own) != 1:
        raise reading.error(None, f"holds the labels of {len(clips)} videos. Keep the reference's own in a folder.")
    digits = {file: match[2] for file, match in parts.items() if match and match[1] in own}
    first = _first_number(list(digits.values()), reading)
    reading.notes.append(f"Read as YOLO labels, with file names that count frames from {first}.")
    return {file: int(number) + 1 - first for file, number in digits.items()}


def _first_number(digits: list[str], reading: TargetFile) -> int:
    """Ultralytics counts from 1 and pads nothing. With padding, CVAT counts from 0 and FFmpeg from 1."""
    numbers = [int(one) for one in digits]
    if 0 in numbers:
        return 0
    if not any(one.startswith("0") for one in digits) or max(numbers) >= reading.count_frames():
        return 1
    raise reading.error(
        None,
        "has file names that may count frames from 0 or from 1. Add an empty label file for the first frame if they "
        "count from 0, and for the last frame if they count from 1.",
    )


def _declarations(rows: list[_Line], classes: list[str], reading: TargetFile) -> Iterator[Declaration]:
    """A row may end in a confidence, and then in a track's id, which is the one whole number among fractions."""
    tracked = all(len(cells) > 5 and cells[-1].isdecimal() and cells[-1] != "0" for _, _, cells in rows)
    items = [_declaration(row, classes, tracked, reading) for row in rows]
    if tracked and len({(item.frame, item.id) for item in items}) == len(items):
        return iter(items)
    return (item for track in link(items, reading.max_gap) for item in track)


def _declaration(row: _Line, classes: list[str], tracked: bool, reading: TargetFile) -> Declaration:
    where, frame, cells = row
    if len(cells) < 5:
        raise reading.error(where, "a YOLO row has a class, a centre's x and y, a width and a height. Complete it.")
    category = reading.whole(cells[0], "class", where)
    kind = classes[category] if category < len(classes) and classes[category] else f"class {category}"
    name = f"track-{cells[-1]}" if tracked else ""
    numbers = [reading.number(cell, "place", where) for cell in cells[1 : len(cells) - tracked]]
    if (largest := max(numbers[: len(numbers) // 2 * 2])) > _SPILL:
        raise reading.error(where, f"{quoted(largest)} is no fraction of the frame. Divide by its width and height.")
    if len(numbers) >= 6:
        ring: list[object] = list(numbers[: len(numbers) // 2 * 2])
        outline = Polygons.parse([ring], where, reading).scaled(reading.width, reading.height)
        return Declaration(where, frame, name, outline.extent, kind, outline=outline)
    x, y, width, height = (
        value * size for value, size in zip(numbers, (reading.width, reading.height) * 2, strict=False)
    )
    return Declaration(where, frame, name, (x - width / 2, y - height / 2, x + width / 2, y + height / 2), kind)
