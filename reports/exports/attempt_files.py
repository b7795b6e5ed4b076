"""The files that `--out` receives from `pixelfence attempts`."""

from __future__ import annotations

from ...evidence.analysis.attempts.summary import AttemptReport, attempts_csv
from ..output_folder import RESULT, OutputFolder


def export_attempts(report: AttemptReport, folder: OutputFolder) -> None:
    folder.write("attempts.csv", attempts_csv(report))
    folder.write(RESULT, report.model_dump_json(indent=2) + "\n")
