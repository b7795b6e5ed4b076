"""Every frame's measurements, kept on disk so that memory stays flat, and written out as CSV."""

from __future__ import annotations

import csv
import io
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Literal

from ..inputs.tables import as_cell
from ..outcomes import Box
from .results import FrameMeasurement, TargetMeasurement

TableName = Literal["frames", "regions", "targets"]
TABLE_NAMES: tuple[TableName, ...] = ("frames", "regions", "targets")

_IN_MEMORY_BYTES = 2**20

_Rows = Iterator[tuple[object, ...]]


class Tables:
    def __init__(self) -> None:
        self._spool = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._spool.close)

    def append(self, frame: FrameMeasurement) -> None:
        self._spool.seek(0, io.SEEK_END)
        self._spool.write(frame.model_dump_json().encode() + b"\n")

    def __iter__(self) -> Iterator[FrameMeasurement]:
        position = 0
        while True:
            self._spool.seek(position)
            if not (line := self._spool.readline()):
                return
            position += len(line)
            yield FrameMeasurement.model_validate_json(line)

    def csv(self, name: TableName) -> bytes:
        return b"".join(self.csv_chunks(name))

    def csv_chunks(self, name: TableName) -> Iterator[bytes]:
        """The header, then one frame's rows at a time."""
        header, rows = _TABLES[name]
        yield f"{header}\r\n".encode()
        for frame in self:
            text = io.StringIO()
            csv.writer(text).writerows([as_cell(value) for value in row] for row in rows(frame))
            yield text.getvalue().encode()


def read_targets(lines: Iterable[str]) -> Iterator[tuple[int, TargetMeasurement]]:
    """The table of targets read back, with each row's frame."""
    for row in csv.DictReader(lines):
        named = {"id": _unquoted(row["target_id"]), "type": _unquoted(row["target_type"]), "bbox": box_of(row)}
        detail = {"visible_detail": row["visible_detail"] or None}
        yield int(row["frame_number"]), TargetMeasurement.model_validate(row | named | detail)


def box_of(row: dict[str, str]) -> Box:
    return int(row["x1"]), int(row["y1"]), int(row["x2"]), int(row["y2"])


def _unquoted(cell: str) -> str:
    """The tables put a quote before what a spreadsheet would take for a formula."""
    return cell[1:] if cell[:1] == "'" and cell[1:].lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def _frame_rows(frame: FrameMeasurement) -> _Rows:
    accepted = sum(not region.rejected for region in frame.regions)
    yield (
        frame.frame,
        frame.seconds,
        " ".join(frame.codes),
        frame.processed,
        accepted,
        len(frame.regions) - accepted,
        len(frame.targets),
        sum(target.state == "covered" for target in frame.targets),
        frame.noise,
        frame.brightness_change,
        frame.protected_changed_fraction,
        frame.misalignment,
        " ".join(",".join(map(str, box)) for box in frame.suspect_boxes),
    )


def _region_rows(frame: FrameMeasurement) -> _Rows:
    for one in frame.regions:
        measures = one.area, one.changed_ratio, one.mean_difference, one.severity
        yield frame.frame, *one.bbox, *measures, not one.rejected, " ".join(one.rejected), one.track


def _target_rows(frame: FrameMeasurement) -> _Rows:
    for one in frame.targets:
        measures = one.state, one.covered_ratio, one.visible_detail
        yield frame.frame, one.id, *one.bbox, one.type, one.required, one.interpolated, *measures


_TABLES: dict[TableName, tuple[str, Callable[[FrameMeasurement], _Rows]]] = {
    "frames": (
        "frame_number,seconds,codes,processed,accepted_regions,rejected_regions,targets,covered_targets,"
        "noise,brightness_change,protected_changed_fraction,misalignment,suspect_boxes",
        _frame_rows,
    ),
    "regions": (
        "frame_number,x1,y1,x2,y2,area,changed_ratio,mean_difference,severity,accepted,rejected_by,track",
        _region_rows,
    ),
    "targets": (
        "frame_number,target_id,x1,y1,x2,y2,target_type,required,interpolated,state,covered_ratio,visible_detail",
        _target_rows,
    ),
}
