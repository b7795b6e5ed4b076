"""The files that `--out` receives from `pixelfence attempts`."""

from __future__ import annotations

from ...evidence.analysis.attempts.summary import AttemptReport, attempts_csv
from ..output_folder import OutputFolder


def export_attempts(report: AttemptReport, folder: OutputFolder) -> None:
    folder.write("attempts.csv", attempts_csv(report))
    folder.write_result(report)
