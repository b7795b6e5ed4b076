"""Tell a target file's format from its content, and read it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal, TypeAlias

from ...inputs.files import decode_text, read_file, require_size
from ...outcomes import Code, VerificationError
from . import coco, cvat, label_studio, mot, plain_csv, yolo
from .protocol import Format, TargetFile
from .target_set import TargetSet

MAX_TARGETS_BYTES = 64 * 2**20  # a million rows of CSV or MOT take about 45 MiB

TargetFormat = Literal["cvat", "label-studio", "coco", "yolo", "mot", "csv"]
TargetsInput: TypeAlias = str | os.PathLike[str] | bytes | Iterable[Mapping[str, object]]

FORMATS: dict[TargetFormat, Format] = {
    "cvat": cvat,
    "label-studio": label_studio,
    "coco": coco,
    "yolo": yolo,
    "mot": mot,
    "csv": plain_csv,
}
"""The first that recognizes a file reads it."""


def load_targets(
    targets: TargetsInput,
    *,
    width: int,
    height: int,
    frame_count: int | None,
    max_gap: int,
    format: TargetFormat | None = None,
    name: str | None = None,
    source_name: str | None = None,
    frame_names: Sequence[str] = (),
    clock: Callable[[], Sequence[float | None]] | None = None,
    stride: int | None = None,
) -> TargetSet:
    """Read targets from a path, a file's bytes, or rows with the CSV's columns, and validate them for a source.

    Up to `max_gap` missing frames in a row are interpolated. When `frame_count` is not known yet, call
    `require_frames` on the result once it is. `name` is the file's name in messages, and `source_name` picks a
    still's own image out of a data set, as `frame_names` do for a folder of frames.
    `clock` gives the time of each of a video's frames, and `stride` is Ultralytics' `vid_stride`.
    """
    if format is not None and format not in FORMATS:
        raise VerificationError(Code.USAGE, f"{format!r} is no target format. Choose from: {', '.join(FORMATS)}.")
    path = Path(targets) if isinstance(targets, str | os.PathLike) else None
    name = name or (str(targets) if path else "the list of targets")
    reading = TargetFile(name, width, height, frame_count, source_name, max_gap, frame_names, clock, stride)
    if path and os.path.isdir(path) and format in {None, "yolo"}:  # noqa: PTH112 - never raises
        format, declarations = "yolo", yolo.read_folder(path, reading)
    elif isinstance(targets, str | os.PathLike | bytes):
        targets = targets if isinstance(targets, bytes) else read_file(targets, limit=MAX_TARGETS_BYTES)
        text = _text(targets, reading)
        format = format or next(key for key, reader in FORMATS.items() if reader.recognizes(text))
        declarations = FORMATS[format].read(text, reading)
    elif isinstance(targets, Iterable):
        format, declarations = "csv", plain_csv.read_rows(targets, reading)
    else:
        raise reading.error(None, f"is a {type(targets).__name__}. Pass a path, or rows with the CSV's columns.")
    # Annotation tools let a box pass the frame's edge. In a CSV, that suggests a source of another size.
    return TargetSet(declarations, reading, clips=format != "csv")


def _text(data: bytes, reading: TargetFile) -> str:
    require_size(len(data), MAX_TARGETS_BYTES, reading.name)
    if data.startswith(b"PK\x03\x04"):
        raise reading.error(None, "is a ZIP archive or a workbook. Unpack the annotations, or save the sheet as CSV.")
    text = decode_text(data, reading.name, Code.INVALID_TARGETS)
    if not text or text.isspace():
        raise reading.error(None, "is empty. Add a target, or leave the targets out.")
    return text
