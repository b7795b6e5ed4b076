"""YOLO labels: a text file for each frame, with a class and fractions of the frame on each line."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from ...inputs.files import decode_text, read_file
from ...inputs.tables import split_lines
from ...outcomes import Code
from .linking import link
from .outlines import MAX_POLYGON_POINTS, Polygons, require_few_points
from .protocol import MAX_DECLARATIONS, MAX_FRAME, Declaration, TargetFile, quoted
from .yolo_rows import Split, has_keypoints, split_rows

_CLASS_FILES = ("classes.txt", "obj.names")  # LabelImg's and Darknet's
_DATA_FILES = ("data.yaml", "dataset.yaml")  # Ultralytics'
_IMAGE_LISTS = {"train", "val", "valid", "validation", "test"}  # Darknet's, unless the source has an image so named
# Where Ultralytics, Roboflow and CVAT put them.
_INNER_FOLDER = re.compile(r"labels|obj_\w+_data|(train|val|valid|validation|test)\d*", re.IGNORECASE)
_MAX_FILE_BYTES = 16 * 2**20  # thousands of polygons on one frame
_MAX_ROWS = 10_000  # of one frame; Ultralytics writes at most 300 unless it is told otherwise
_OTHER_CELLS = 3  # of a row, beside its points: a class, a confidence and an id
_MAX_STRIDE = 60  # that is suspected without being told: one frame a second
_SPILL = 1.5  # of the frame: a box may pass its edge, but a larger number is in pixels
_ROW = re.compile(r"\s*\d+(\.0*)?([ \t]+-?([01]|[01]?\.\d*|\d(\.\d*)?e-\d+)(?!\S)){4}")


class _Label(NamedTuple):
    where: str
    frame: int
    category: int
    numbers: np.ndarray


class _DataFile(BaseModel):
    names: dict[int, str | int] | list[str | int] = []
    kpt_shape: list[int] | None = None


@dataclass
class _DataSet:
    files: list[Path] = field(default_factory=list)
    folders: set[Path] = field(default_factory=set)  # that were read, since links may lead to one again
    classes: dict[int, str] = field(default_factory=dict)
    keypoints: bool | None = None
    """None unless a data.yaml says."""


def recognizes(text: str) -> bool:
    """One file, for a still."""
    return _ROW.match(text[:10_000]) is not None


def read(text: str, reading: TargetFile) -> Iterator[Declaration]:
    if reading.frame_count != 1:
        raise reading.error(None, "is one YOLO label file, for one frame. Name the folder that holds them all.")
    return _declarations(list(_rows(text, "", 1, reading)), _DataSet(), reading)


def read_folder(folder: Path, reading: TargetFile) -> Iterator[Declaration]:
    _gather(folder, found := _DataSet(), reading)
    if not found.files:
        raise reading.error(None, "is a folder with no YOLO label files. Name the one that holds the .txt files.")
    rows: list[_Label] = []
    for file, frame in _frames(found.files, reading).items():
        rows += _rows(_text(file, reading), f"{file.name}, ", frame, reading)
        if len(rows) > MAX_DECLARATIONS:
            raise reading.too_many()
    return _declarations(rows, found, reading)


def _gather(folder: Path, found: _DataSet, reading: TargetFile) -> None:
    """From every split, since the frames of one video are dealt out among them."""
    from ...inputs.documents import Document

    found.folders.add(folder.resolve())
    for file in (folder / name for name in _CLASS_FILES if (folder / name).is_file()):
        found.classes = dict(enumerate(line.strip() for line in islice(split_lines(_text(file, reading)), MAX_FRAME)))
    for file in (folder / name for name in _DATA_FILES if (folder / name).is_file()):
        content = read_file(file, limit=_MAX_FILE_BYTES)
        stated = Document.from_bytes(content, f"{reading.name}/{file.name}", Code.INVALID_TARGETS).parse(_DataFile)
        names = stated.names.items() if isinstance(stated.names, dict) else enumerate(stated.names)
        found.classes |= {number: str(name) for number, name in names}
        found.keypoints = stated.kpt_shape is not None
    has_inner = False
    for inner in sorted(folder.glob("*/")):
        if _INNER_FOLDER.fullmatch(inner.name) and inner.resolve() not in found.folders:
            has_inner = True
            _gather(inner, found, reading)
    if not has_inner:
        images = reading.frames_by_stem() if reading.frame_names or reading.frame_count == 1 else {}
        for file in sorted(folder.glob("[!.]*.[tT][xX][tT]")):
            if file.name.lower() not in _CLASS_FILES and (file.stem in images or file.stem.lower() not in _IMAGE_LISTS):
                found.files.append(file)


def _text(file: Path, reading: TargetFile) -> str:
    return decode_text(read_file(file, limit=_MAX_FILE_BYTES), f"{reading.name}/{file.name}", Code.INVALID_TARGETS)


def _rows(text: str, prefix: str, frame: int, reading: TargetFile) -> Iterator[_Label]:
    if next(islice(re.finditer(r"\S[^\r\n]*", text), _MAX_ROWS, None), None):
        problem = f"one frame has over {_MAX_ROWS:,} rows. Keep the labels that are targets."
        raise reading.error(f"{prefix}line {_MAX_ROWS + 1:,} or later", problem, Code.LIMIT_EXCEEDED)
    for number, line in enumerate(split_lines(text), 1):
        if not (cells := line.split(maxsplit=2 * MAX_POLYGON_POINTS + _OTHER_CELLS)):
            continue
        where = f"{prefix}line {number}"
        require_few_points((len(cells) - _OTHER_CELLS) / 2, where, reading)
        if len(cells) < 5:
            raise reading.error(where, "a YOLO row has a class, a centre's x and y, a width and a height. Complete it.")
        numbers = np.array([reading.number(cell, "place", where) for cell in cells[1:]])
        yield _Label(where, frame, reading.whole(cells[0], "class", where), numbers)


def _frames(files: list[Path], reading: TargetFile) -> dict[Path, int]:
    """By the names of the source's own files, or else by the number that ends each name."""
    if named := reading.frames_by_name({file.name: file.name for file in files}):
        return {file: named[file.name] for file in files if file.name in named}
    if reading.frame_count == 1:
        if len(files) > 1:
            raise reading.error(None, "has no label file with the source's name. Name the right file.")
        return {files[0]: 1}
    parts = {file: re.fullmatch(r"(.*?)(\d{1,12})", file.stem) for file in files}
    if odd := next((file for file, match in parts.items() if not match or int(match[2]) > MAX_FRAME), None):
        raise reading.error(odd.name, "the name ends in no frame number. Name it like clip_12.txt, or remove it.")
    clips = {match[1] for match in parts.values() if match}
    own = clips if len(clips) == 1 else {clip for clip in clips if clip.rstrip("_-") in reading.frames_by_stem()}
    if len(own) != 1:
        raise reading.error(None, f"holds the labels of {len(clips)} videos. Keep the source's own in a folder.")
    digits = {file: match[2] for file, match in parts.items() if match and match[1] in own}
    first = _first_number(list(digits.values()), reading)
    reading.notes.append(f"Read as YOLO labels, with file names that count frames from {first}.")
    if reading.stride is None and first and not any(one.startswith("0") for one in digits.values()):
        _doubt_stride(max(map(int, digits.values())), reading)
    # With a `vid_stride` of 3, Ultralytics skips two frames before each one that it counts.
    return {file: int(number) * (reading.stride or 1) + 1 - first for file, number in digits.items()}


def _doubt_stride(last: int, reading: TargetFile) -> None:
    """Labels made with a `vid_stride` are numbered as if the video were that many times shorter."""
    count = reading.count_frames()
    if (stride := count // last) < 2:
        return
    problem = (
        f"ends at frame {last:,} of {count:,}, as labels made with a `vid_stride` of {stride} would. State the stride "
        "with --label-stride (`label_stride`): 1 if every frame was looked at."
    )
    if stride <= min(_MAX_STRIDE, last) and count // stride == last:
        raise reading.error(None, problem)
    reading.doubts.append(f"{reading.name} {problem}")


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


def _declarations(rows: list[_Label], found: _DataSet, reading: TargetFile) -> Iterator[Declaration]:
    if not rows:
        return iter(())
    numbers = [row.numbers for row in rows]
    keypoints = has_keypoints(numbers) if found.keypoints is None else found.keypoints
    if keypoints is None:
        raise reading.error(
            None,
            "has rows that may be polygons, or boxes with keypoints. Name a folder that also holds the data set's "
            "data.yaml, which has a `kpt_shape` if they are keypoints.",
        )
    if keypoints:
        reading.notes.append("The rows have keypoints. Their boxes are the targets.")
    splits = zip(rows, split_rows(numbers, keypoints), strict=True)
    return _identified([_declaration(row, split, found, reading) for row, split in splits], reading)


def _identified(items: list[Declaration], reading: TargetFile) -> Iterator[Declaration]:
    """A row without a track's id takes that of the nearest row that it can be linked to."""
    taken = {(item.frame, item.id) for item in items if item.id}
    if len(taken) == len(items):
        yield from items
        return
    repeated = len(taken) < sum(bool(item.id) for item in items)  # so those were confidences of 1
    stated = {} if repeated else {(item.where, item.extent): item.id for item in items if item.id}
    stride = reading.stride or 1
    for track in link(items, max(reading.max_gap, stride - 1), sampled=stride > 1):
        ids = [stated.get((item.where, item.extent)) for item in track]
        latest = next(filter(None, ids), None)
        for item, own in zip(track, ids, strict=True):
            latest = own or latest
            if latest and (own or (item.frame, latest) not in taken):
                taken.add((item.frame, latest))
                item = replace(item, id=latest)
            yield item


def _declaration(row: _Label, split: Split, found: _DataSet, reading: TargetFile) -> Declaration:
    kind = found.classes.get(row.category) or f"class {row.category}"
    name = "" if split.track is None else f"track-{split.track}"
    if (largest := split.place.max()) > _SPILL:
        raise reading.error(
            row.where, f"{quoted(largest)} is no fraction of the frame. Divide by its width and height."
        )
    points = split.place.reshape(-1, 2) * (reading.width, reading.height)
    if len(points) > 2:
        return Declaration(row.where, row.frame, name, (outline := Polygons((points,))).extent, kind, outline=outline)
    (x, y), (width, height) = points.tolist()
    return Declaration(row.where, row.frame, name, (x - width / 2, y - height / 2, x + width / 2, y + height / 2), kind)
