"""Gather the batches into tables and a summary. Writing the summary is what completes a run."""

from __future__ import annotations

import io
from datetime import UTC, datetime

from prefect import task
from prefect.cache_policies import NO_CACHE

from ..evidence.analysis.history.digests import Digest, digest_key
from ..evidence.analysis.result_tables import table_of
from ..evidence.analysis.reviews.verdicts import run_verdict
from ..evidence.analysis.reviews.waivers import apply_waiver
from ..evidence.records.cases import STAGES, Case, CaseBatch, CaseSummary
from ..evidence.records.runs import RunInfo, RunSummary, Table
from ..evidence.store.reviews import Decisions
from ..evidence.store.runs import read_batch, stage_key, summary_key, table_key
from ..evidence.store.store import Store

_BATCHES_AT_ONCE = 20  # one Parquet row group; bounds memory


@task(name="aggregate", task_run_name="aggregate", cache_policy=NO_CACHE, persist_result=False, retries=0)
def aggregate(store_url: str, info: RunInfo) -> RunSummary:
    import pyarrow as pa
    import pyarrow.parquet as pq

    store = Store(store_url)
    cases: list[CaseSummary] = []
    parts: dict[Table, list[pa.Table]] = {"results": [], "attempts": []}
    decisions, digest, reused = Decisions(store), Digest(), 0
    for first in range(0, info.batches, _BATCHES_AT_ONCE):
        indexes = range(first, min(first + _BATCHES_AT_ONCE, info.batches))
        records = [case for index in indexes for case in _with_waivers(store, info, index, decisions)]
        cases += [case.summary() for case in records]
        reused += sum(case.reused for case in records)
        digest.add(records)
        for table, found in parts.items():
            found.append(pa.Table.from_pandas(table_of(table, info, records), preserve_index=False))
    for table, found in parts.items():
        buffer = io.BytesIO()
        pq.write_table(pa.concat_tables(found), buffer)
        store.folder.write(table_key(info.run_id, table), buffer.getvalue())
    store.write(digest_key(info.run_id), digest)

    tries = len(store.folder.children(f"runs/{info.run_id}/tries"))
    summary = RunSummary(
        **dict(info),
        **run_verdict(info, cases, pa.concat_tables(parts["attempts"]).to_pandas),
        finished=datetime.now(UTC),
        reused_cases=reused,
        task_retries=max(tries - info.batches * len(STAGES), 0),
    )
    store.write(summary_key(info.run_id), summary)
    return summary


def _with_waivers(store: Store, info: RunInfo, batch: int, decisions: Decisions) -> list[Case]:
    """Here, since a waiver is for one suite, and must not have expired when the run ends."""
    cases = read_batch(store, info.run_id, batch)
    if sum(apply_waiver(info.suite, case, decisions) for case in cases):
        store.write(stage_key(info.run_id, batch, "oracle"), CaseBatch(cases=cases))
    return cases
