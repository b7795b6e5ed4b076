"""A case as one row of the overview."""

from __future__ import annotations

from collections.abc import Iterable

from ...evidence.analysis.history.figures import telling_attempts, worst_attempt
from ...evidence.analysis.wording import case_reason
from ...evidence.records.cases import Attempt, Case, CaseSummary, telling_origins
from ...verifier.outcomes import Hint, Status
from .page_data import CasePage, Cell, Reading, Reference, Row

BAD_STATUSES = (Status.FAIL, Status.ERROR)
"""Of an attempt that is not clean. One that waits for a review may yet be."""


def telling_attempt(case: Case) -> int | None:
    """The position of the attempt that the case's origins come from."""
    shown = worst_attempt(telling_attempts(case))
    return next((index for index, attempt in enumerate(case.attempts) if attempt is shown), None)


def bad_attempts(case: Case) -> int:
    return sum(attempt.status in BAD_STATUSES for attempt in case.attempts)


def brief_row(
    case: CaseSummary, run_id: str | None = None, *, attempts: int = 1, bad_attempts: int = 0, retried: bool = False
) -> Row:
    """All that a run's summary and its table of attempts know."""
    origins = telling_origins(case.origins)
    hint = next((origin.hints[0] for origin in origins if origin.hints), None)
    findings = sorted(case.findings, key=lambda finding: -finding.status.severity)
    return Row(
        id=case.id,
        run_id=run_id,
        status=case.status,
        operation=case.operation,
        severity=case.severity,
        attempts=attempts,
        bad_attempts=bad_attempts,
        retried=retried,
        decided="waived" if case.waiver else None,
        origin=origins[0].place if origins else "",
        cause=hint.cause if hint else "",
        advice=hint.next_step if hint else "",
        hints=_said(hint for origin in case.origins for hint in origin.hints),
        codes=list(dict.fromkeys(finding.code.value for finding in findings)),
        reason=case_reason(case).partition(": ")[2],
    )


def row_of(page: CasePage, reference: Reference | None = None) -> Row:
    case, index = page.case, page.attempt
    brief = brief_row(
        case,
        page.run_id,
        attempts=len(case.attempts),
        bad_attempts=0 if case.halted else bad_attempts(case),
        retried=any(attempt.number > 1 for attempt in case.attempts),
    )
    views = [exhibit.view for exhibit in page.exhibits[index]] if index is not None and page.exhibits else []
    pictured = [*views[case.fixture.last_boundary :][:1], *reversed(views)]
    review = None if index is None else case.attempts[index].review
    hints = [hint for attempt in case.attempts for one in (*attempt.origins, *attempt.boundaries) for hint in one.hints]
    return brief.model_copy(
        update={
            "cells": {} if index is None or case.halted else _cells(case.attempts[index], page.readings[index]),
            "decided": brief.decided or (review and ("approved" if review.decision == "approve" else "rejected")),
            "reason": brief.reason or (f"approved by {review.signature}" if review else ""),
            "hints": _said(hints),
            "page": reference,
            "thumbnail": next((view.thumbnail for view in pictured if view.thumbnail), None),
        }
    )


def worst_first(rows: Iterable[Row]) -> list[Row]:
    def order(row: Row) -> tuple[float, ...]:
        return -row.status.severity, bool(row.decided), -(row.severity or 0), not row.origin, not row.bad_attempts

    return sorted(rows, key=order)


def _said(hints: Iterable[Hint]) -> str:
    return " ".join(dict.fromkeys(text for hint in hints for text in (hint.cause, hint.message, hint.next_step)))


def _cells(attempt: Attempt, readings: list[Reading | None]) -> dict[str, Cell]:
    born = {origin.boundary for origin in attempt.origins}
    healed = {origin.healed_at for origin in attempt.origins}
    order = [result.boundary for result in attempt.boundaries]
    suspects = {
        name
        for span in (origin.range for origin in attempt.origins if origin.range)
        for name in order[order.index(span.after) + 1 if span.after else 0 : order.index(span.by) + 1]
    }
    return {
        name: Cell(
            status=result.status,
            mark="origin" if name in born else "suspect" if name in suspects else "healed" if name in healed else None,
            figure=reading.figure if reading and result.status is not Status.PASS else "",
        )
        for name, result, reading in zip(order, attempt.boundaries, readings, strict=True)
    }
