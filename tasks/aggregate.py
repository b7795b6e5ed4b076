"""Gather the batches into tables and a summary. Writing the summary is what completes a run."""

from __future__ import annotations

import io
from collections import Counter
from datetime import UTC, datetime

from prefect import task
from prefect.cache_policies import NO_CACHE

from ..evidence.analysis.attempts.release_rules import judge_release
from ..evidence.analysis.result_tables import table_of
from ..evidence.records.cases import STAGES, CaseSummary
from ..evidence.records.runs import RunInfo, RunSummary, Table
from ..evidence.store.runs import read_batch, summary_key, table_key
from ..evidence.store.store import Store
from ..verifier.outcomes import Code, Finding, Gate, Status, verdict, worst

_BATCHES_AT_ONCE = 20  # one Parquet row group; bounds memory
_NAMED_CASES = 5


@task(name="aggregate", task_run_name="aggregate", cache_policy=NO_CACHE, persist_result=False, retries=0)
def aggregate(store_url: str, info: RunInfo) -> RunSummary:
    import pyarrow as pa
    import pyarrow.parquet as pq

    store = Store(store_url)
    cases: list[CaseSummary] = []
    parts: dict[Table, list[pa.Table]] = {"results": [], "attempts": []}
    reused = 0
    for first in range(0, info.batches, _BATCHES_AT_ONCE):
        indexes = range(first, min(first + _BATCHES_AT_ONCE, info.batches))
        records = [case for index in indexes for case in read_batch(store, info.run_id, index)]
        cases += [case.summary() for case in records]
        reused += sum(case.reused for case in records)
        for table, found in parts.items():
            found.append(pa.Table.from_pandas(table_of(table, info, records), preserve_index=False))
    for table, found in parts.items():
        buffer = io.BytesIO()
        pq.write_table(pa.concat_tables(found), buffer)
        store.folder.write(table_key(info.run_id, table), buffer.getvalue())

    findings = list(info.problems)
    if info.release_rules:
        attempts = pa.concat_tables(parts["attempts"]).to_pandas()
        findings += judge_release(attempts, info.release_rules)
    counts = Counter(case.status for case in cases)
    tries = len(store.folder.children(f"runs/{info.run_id}/tries"))
    summary = RunSummary(
        **dict(info),
        status=worst([verdict(findings), *counts]),
        findings=(*findings, *_case_findings(cases)),
        run_findings=tuple(findings),
        finished=datetime.now(UTC),
        counts={status: counts[status] for status in Status},
        reused_cases=reused,
        task_retries=max(tries - info.batches * len(STAGES), 0),
        cases=tuple(cases),
    )
    store.write(summary_key(info.run_id), summary)
    return summary


def _case_findings(cases: list[CaseSummary]) -> list[Finding]:
    """One finding for each code that weighs on a case, worst first."""
    grouped: dict[tuple[Code, Gate], dict[str, str]] = {}
    for case in cases:
        for finding in case.findings:
            if finding.status is not Status.PASS:
                grouped.setdefault((finding.code, finding.gate), {}).setdefault(case.id, finding.message)
    findings = []
    for (code, gate), messages in grouped.items():
        ids = list(messages)
        more = f" and {len(ids) - _NAMED_CASES:,} more" if len(ids) > _NAMED_CASES else ""
        many = f"in {len(ids):,} cases: {', '.join(ids[:_NAMED_CASES])}{more}"
        findings.append(Finding(code=code, gate=gate, message=many if ids[1:] else f"{ids[0]}: {messages[ids[0]]}"))
    return sorted(findings, key=lambda finding: -finding.status.severity)
