"""A history as JSON, CSV and Parquet. It can hold millions of rows, so none of them becomes an object."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from pydantic_core import to_json

from ....verifier.inputs.tables import as_cell
from .series import History, HistoryRelease, Series

_COLUMNS = (*Series._fields, "release", "run_id", "value", "limit")


def rows_as_json(history: History) -> Iterator[bytes]:
    """The items of an array, a line each."""

    def members(names: Sequence[str], values: Sequence[object]) -> str:
        return json.dumps(dict(zip(names, values, strict=True)), separators=(",", ":"))[1:-1]

    lines = _lines(history, members, ('"value":', '"limit":'), ",\n{", "}")
    yield next(lines, b"").removeprefix(b",")
    yield from lines


def rows_as_csv(history: History) -> Iterator[bytes]:
    yield f"{_cells(_COLUMNS)}\r\n".encode()
    yield from _lines(history, lambda _, values: _cells(values), ("", ""), "", "\r\n")


def releases_as_csv(history: History) -> Iterator[bytes]:
    rows = _release_rows(history)
    for cells in (*rows[:1], *(row.values() for row in rows)):
        yield f"{_cells(list(cells))}\r\n".encode()


def as_parquet(history: History, *, of_releases: bool) -> bytes:
    import pyarrow as pa
    import pyarrow.parquet as pq

    buffer = io.BytesIO()
    if of_releases:
        pq.write_table(pa.Table.from_pylist(_release_rows(history)), buffer)
        return buffer.getvalue()
    names = [pa.array([series[at] for series in history.series], pa.string()) for at in range(len(Series._fields))]
    schema = pa.schema([(name, pa.float64() if name in ("value", "limit") else pa.string()) for name in _COLUMNS])
    with pq.ParquetWriter(buffer, schema) as writer:
        for found in history.readings:
            where = (history.releases[found.release].release, found.run_id)
            repeated = (pa.repeat(pa.scalar(text, pa.string()), len(found.series)) for text in where)
            columns = [*(name.take(found.series) for name in names), *repeated, found.values, found.limits]
            writer.write_table(pa.table(columns, schema=schema))
    return buffer.getvalue()


def _lines(
    history: History,
    written: Callable[[Sequence[str], Sequence[object]], str],
    labels: tuple[str, str],
    start: str,
    end: str,
) -> Iterator[bytes]:
    """A run's rows at a time. What rows share is written once."""
    heads = np.array([f"{start}{written(Series._fields, series)},".encode() for series in history.series], object)
    for found in (found for found in history.readings if len(found.series)):
        where = written(("release", "run_id"), (history.releases[found.release].release, found.run_id))
        limits, places = np.unique(found.limits, return_inverse=True)
        pieces = np.empty((len(found.series), 4), object)
        pieces[:, 0], pieces[:, 1] = heads[found.series], f"{where},{labels[0]}".encode()
        pieces[:, 2] = to_json(found.values.tolist())[1:-1].split(b",")  # faster than repr
        pieces[:, 3] = np.array([f",{labels[1]}{limit!r}{end}".encode() for limit in limits.tolist()], object)[places]
        yield b"".join(pieces.ravel().tolist())


def _cells(values: Sequence[object]) -> str:
    text = io.StringIO()
    csv.writer(text).writerow(map(as_cell, values))
    return text.getvalue().removesuffix("\r\n")


def _release_rows(history: History) -> list[dict[str, object]]:
    def row(release: HistoryRelease) -> dict[str, object]:
        figures = release.model_dump(mode="json")
        counts = {status.lower(): count for status, count in figures.pop("counts").items()}
        return figures | counts

    return list(map(row, history.releases))
