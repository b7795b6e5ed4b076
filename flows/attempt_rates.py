"""Attempt statistics as a flow, so that they can be scheduled."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from prefect.artifacts import create_table_artifact

from ..evidence.analysis.attempts.rates import DEFAULT_PRECISION
from ..evidence.analysis.attempts.summary import AttemptReport, report_attempts
from ..evidence.analysis.releases.pooling import choose_runs
from ..evidence.store.store import DEFAULT_STORE, Store
from ..reports.exports.attempt_files import export_attempts
from ..reports.output_folder import OutputFolder
from .runtime.definition import pixelfence_flow


@pixelfence_flow("attempts")
def attempts(
    runs: list[str] | None = None,
    *,
    release: str | None = None,
    precision: float = DEFAULT_PRECISION,
    store: str | Path = DEFAULT_STORE,
    out: str | Path | None = None,
) -> AttemptReport:
    """Pool the attempts of the named runs, or of every finished run. Read `status` for the release rules' verdict."""
    folder = OutputFolder(Path(out)) if out else None
    report = report_attempts(choose_runs(Store.open(str(store)), runs or (), release), precision=precision)
    if folder:
        export_attempts(report, folder)
    rows = [
        {
            "release": figures.release or "",
            "first-attempt violations": str(figures.first_attempt_violations),
            "delivered violations": str(figures.delivered_violations),
            "editor failures": str(figures.editor_failures),
            "unscored attempts": figures.unscored_attempts,
        }
        for figures in report.releases
    ]
    with suppress(Exception):  # the result does not depend on Prefect's showing it
        create_table_artifact(rows, key="pixelfence-attempts", description="Attempts, with 95% intervals")
    return report
