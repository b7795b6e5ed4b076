"""What a run looks like in the Prefect UI. The store has the results, so a failure to show them fails nothing."""

from __future__ import annotations

import time
from contextlib import suppress
from typing import Any

from prefect.artifacts import (
    create_markdown_artifact,
    create_progress_artifact,
    create_table_artifact,
    update_progress_artifact,
)
from prefect.client.orchestration import get_client
from prefect.context import FlowRunContext

from ...evidence.records.runs import RunInfo, RunSummary
from ...reports.exports.markdown import summary_markdown

_PROGRESS_SECONDS = 2
_MOST_ROWS = 500  # the UI draws a table artifact whole


class RunDisplay:
    def __init__(self, info: RunInfo) -> None:
        self._progress: Any = None
        self._shown = time.monotonic()
        with suppress(Exception):
            if (context := FlowRunContext.get()) and context.flow_run:
                name = " ".join(filter(None, (info.suite, info.release, info.run_id)))
                with get_client(sync_client=True) as client:
                    client.set_flow_run_name(context.flow_run.id, name)
            self._progress = create_progress_artifact(0, description=f"Stages of run {info.run_id}")

    def progress(self, share: float) -> None:
        if self._progress and (share == 1 or time.monotonic() - self._shown > _PROGRESS_SECONDS):
            self._shown = time.monotonic()
            with suppress(Exception):
                update_progress_artifact(self._progress, 100 * share)

    def finish(self, summary: RunSummary) -> None:
        worst_first = sorted(summary.cases, key=lambda case: -case.status.severity)[:_MOST_ROWS]
        rows = [
            {
                "case": case.id,
                "status": case.status.value,
                "earliest boundary": str(case.earliest_boundary or case.earliest_range or ""),
                "findings": ", ".join(dict.fromkeys(finding.code.value for finding in case.findings)),
            }
            for case in worst_first
        ]
        with suppress(Exception):
            create_markdown_artifact(summary_markdown(summary), key="pixelfence-summary", description="Summary")
            create_table_artifact(rows, key="pixelfence-cases", description="Cases, worst first")
