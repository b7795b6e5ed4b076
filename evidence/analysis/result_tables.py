"""A run as flat tables: one row for each artifact, and one for each attempt."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from ...verifier.outcomes import Status
from ..records.cases import Attempt, Case
from ..records.runs import RunInfo, Table

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, object]

_KEY_COLUMNS = {
    "run_id": "str",
    "suite": "str",
    "release": "str",
    "lane": "str",
    "case": "str",
    "operation": "str",
    "case_status": "str",
    "request": "str",
    "attempt": "Int64",
    "disposition": "str",  # delivered, rejected or failed
    "status": "str",  # ERROR means unscored
    "codes": "str",  # comma-separated
    "pixel_sha256": "str",  # of the last boundary's pixels; for a video, of its file
}
# Each is a field or a figure of the results that have it, and null for the others.
_MEASURED_COLUMNS = {
    "protected_changed": "Int64",
    "protected_changed_fraction": "Float64",
    "requested_changed_fraction": "Float64",
    "max_protected_delta": "Int64",
    "failed_frames": "Int64",
}
COLUMNS: dict[Table, dict[str, str]] = {
    "attempts": _KEY_COLUMNS
    | {"earliest_boundary": "str", "latency": "Float64", "cost": "Float64", "transport_retries": "Int64"},
    "results": _KEY_COLUMNS
    | {"boundary": "str", "gate": "str", "artifact": "str", "sha256": "str", "is_origin": "boolean", "hint": "str"}
    | _MEASURED_COLUMNS,
}


def table_of(table: Table, info: RunInfo, cases: Iterable[Case]) -> pd.DataFrame:
    """A case that has no attempt still has a row in each, with status ERROR."""
    import pandas as pd

    rows = _attempt_rows if table == "attempts" else _result_rows
    frame = pd.DataFrame(
        [row for case in cases for row in rows(info, case)], columns=list(COLUMNS[table]), dtype=object
    )
    return frame.astype(COLUMNS[table])


def _case_row(info: RunInfo, case: Case) -> Row:
    return {
        "run_id": info.run_id,
        "suite": info.suite,
        "release": info.release,
        "lane": info.lane,
        "case": case.id,
        "operation": case.operation,
        "case_status": case.status.value,
        "status": Status.ERROR.value,
        "codes": _codes(finding.code for finding in case.findings),
    }


def _attempt_row(info: RunInfo, case: Case, attempt: Attempt) -> Row:
    last = attempt.boundaries[case.fixture.last_boundary].artifact if attempt.boundaries else None
    return _case_row(info, case) | {
        "request": attempt.request,
        "attempt": attempt.number,
        "disposition": attempt.disposition,
        "status": attempt.status.value,
        "codes": _codes(finding.code for finding in (case.problems if case.halted else attempt.findings)),
        "pixel_sha256": last and (last.pixel_sha256 or last.sha256),
        "earliest_boundary": attempt.earliest_boundary,
        "latency": attempt.latency,
        "cost": attempt.cost,
        "transport_retries": attempt.transport_retries,
    }


def _attempt_rows(info: RunInfo, case: Case) -> list[Row]:
    return [_attempt_row(info, case, attempt) for attempt in case.attempts] or [_case_row(info, case)]


def _result_rows(info: RunInfo, case: Case) -> Iterator[Row]:
    if not case.attempts:
        yield _case_row(info, case)
    for attempt in case.attempts:
        shared = _attempt_row(info, case, attempt)
        if not attempt.boundaries:
            yield shared
        for boundary, result in zip(case.fixture.boundaries, attempt.boundaries, strict=False):
            measured = result.measured
            figures = {figure.rule: figure.value for figure in measured.figures()} if measured else {}
            yield shared | {
                "boundary": boundary.name,
                "gate": boundary.gate,
                "status": result.status and result.status.value,
                "codes": _codes(finding.code for finding in (case.problems if case.halted else result.all_findings)),
                "artifact": result.artifact.name,
                "sha256": result.artifact.sha256,
                "pixel_sha256": result.artifact.pixel_sha256,
                "is_origin": any(origin.boundary == boundary.name for origin in attempt.origins),
                "hint": result.hints[0].cause if result.hints else None,
                **{column: figures.get(column, getattr(measured, column, None)) for column in _MEASURED_COLUMNS},
            }


def _codes(codes: Iterable[str]) -> str:
    return ",".join(dict.fromkeys(map(str, codes)))
