"""A case as one row of the overview."""

from __future__ import annotations

from ...evidence.analysis.wording import case_reason
from ...evidence.records.cases import Attempt, Case, telling_origins
from ...verifier.outcomes import Status
from .page_data import CasePage, Cell, Reference, Row
from .views.protocol import CheckView
from .views.table import VIEWS


def telling_attempt(case: Case) -> int | None:
    """The position of the attempt that the case's origins come from."""
    scored = [index for index, attempt in enumerate(case.attempts) if attempt.boundaries]
    delivered = [index for index in scored if case.attempts[index].disposition == "delivered"] or scored[-1:]
    return max(
        delivered,
        key=lambda index: (case.attempts[index].status.severity, bool(case.attempts[index].origins)),
        default=None,
    )


def bad_attempts(case: Case) -> int:
    return sum(attempt.status is not Status.PASS for attempt in case.attempts)


def row_of(page: CasePage, reference: Reference) -> Row:
    case, index = page.case, page.attempt
    origins = telling_origins(case.origins)
    hint = next((origin.hints[0] for origin in origins if origin.hints), None)
    views = [] if index is None else [exhibit.view for exhibit in page.exhibits[index]]
    pictured = [*views[case.fixture.last_boundary :][:1], *reversed(views)]
    findings = sorted(case.findings, key=lambda finding: -finding.status.severity)
    return Row(
        id=case.id,
        status=case.status,
        operation=case.operation,
        cells={} if index is None or case.halted else _cells(VIEWS[case.fixture.kind], case.attempts[index]),
        attempts=len(case.attempts),
        bad_attempts=0 if case.halted else bad_attempts(case),
        origin=origins[0].place if origins else "",
        cause=hint.cause if hint else "",
        advice=hint.next_step if hint else "",
        codes=list(dict.fromkeys(finding.code.value for finding in findings)),
        reason=case_reason(case).partition(": ")[2],
        page=reference,
        thumbnail=next((view.thumbnail for view in pictured if view.thumbnail), None),
    )


def _cells(view: type[CheckView], attempt: Attempt) -> dict[str, Cell]:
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
            figure="" if result.status is Status.PASS else view.figure(result),
        )
        for name, result in zip(order, attempt.boundaries, strict=True)
    }
