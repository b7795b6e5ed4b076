"""The five files that `--out` receives from a run."""

from __future__ import annotations

from collections.abc import Collection

from ...evidence.records.cases import BoundaryResult
from ...evidence.records.evidence_level import EvidenceLevel
from ...evidence.store.runs import StoredRun
from ...verifier.outcomes import ErrorResult
from ..html.run_report import write_run_report
from ..output_folder import RUN_JSON, OutputFolder
from .junit import error_junit_xml, junit_xml
from .markdown import error_markdown, summary_markdown


def export_run(
    run: StoredRun,
    folder: OutputFolder,
    level: EvidenceLevel | None = None,
    base: StoredRun | None = None,
    pictured: Collection[str] = (),
) -> None:
    """run.json goes last, so that it is never found beside half of its evidence. Only the report holds pixels."""
    folder.write("results.parquet", run.table_bytes("results"))
    folder.write("junit.xml", junit_xml(run.summary))
    folder.write("summary.md", summary_markdown(run.summary))
    level = level or run.summary.evidence
    write_run_report(run, folder, level=level, base=base, pictured=pictured)
    head = run.summary.model_dump_json(indent=2, exclude={"cases"}).removesuffix("\n}")
    with folder.creating(RUN_JSON) as path, path.open("w", encoding="utf-8") as file:
        file.write(f'{head},\n  "cases": [')
        for index, case in enumerate(run.cases()):  # one at a time: whole records are large
            shown = case.with_results(BoundaryResult.redacted) if level == "none" else case
            file.write(f"{',' * bool(index)}\n    {shown.model_dump_json()}")
        file.write("\n  ]\n}\n")


def export_error(error: ErrorResult, folder: OutputFolder) -> None:
    """For a run that has no result, so that CI shows why instead of showing nothing."""
    folder.write("junit.xml", error_junit_xml(error))
    folder.write("summary.md", error_markdown(error))
    folder.write(RUN_JSON, error.model_dump_json(indent=2) + "\n")
