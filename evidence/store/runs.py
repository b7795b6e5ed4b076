"""Runs in the store. A run is a result only once its summary, which is written last, exists."""

from __future__ import annotations

import io
import re
import secrets
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from ...verifier.inputs.documents import suggest
from ...verifier.outcomes import Code, VerificationError
from ..records.cases import Case, CaseBatch, Stage
from ..records.runs import (
    RunInfo,
    RunSummary,
    Table,
)
from .folders import StoreError
from .store import DamagedRecordError, Store

if TYPE_CHECKING:
    import pandas as pd


_RUN_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{6}")


def new_run_id() -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"


def start_key(run_id: str) -> str:
    return f"runs/{run_id}/start.json"


def summary_key(run_id: str) -> str:
    return f"runs/{run_id}/run.json"


def stage_key(run_id: str, batch: int, stage: Stage) -> str:
    return f"runs/{run_id}/stages/{batch:06d}-{stage}.json"


def table_key(run_id: str, table: Table) -> str:
    return f"runs/{run_id}/{table}.parquet"


def read_batch(store: Store, run_id: str, batch: int, stage: Stage = "oracle") -> list[Case]:
    record = store.read(stage_key(run_id, batch, stage), CaseBatch)
    if record is None:
        raise _lost(store, stage_key(run_id, batch, stage))
    return record.cases


def _lost(store: Store, key: str) -> StoreError:
    return StoreError(Code.STORE_ERROR, f"{key} is missing from the store {store.name}. Run the suite again.")


@dataclass(frozen=True)
class StoredRun:
    store: Store
    summary: RunSummary

    def cases(self) -> Iterator[Case]:
        """In the suite's order, read a batch at a time."""
        for batch in range(self.summary.batches):
            yield from read_batch(self.store, self.summary.run_id, batch)

    def case(self, case_id: str) -> Case:
        ids = [case.id for case in self.summary.cases]
        if case_id not in ids:
            raise VerificationError(
                Code.NO_CASES, f"run {self.summary.run_id} has no case `{case_id}`. {suggest(case_id, ids)}"
            )
        batch, position = divmod(ids.index(case_id), self.summary.batch_size)
        return read_batch(self.store, self.summary.run_id, batch)[position]

    def table_bytes(self, table: Table) -> bytes:
        try:
            return self.store.folder.read(table_key(self.summary.run_id, table))
        except FileNotFoundError:
            raise _lost(self.store, table_key(self.summary.run_id, table)) from None

    def table(self, table: Table) -> pd.DataFrame:
        import pandas as pd

        return pd.read_parquet(io.BytesIO(self.table_bytes(table)))


def run_ids(store: Store, folder: str = "runs") -> list[str]:
    return [name for name in store.folder.children(folder) if _RUN_ID.fullmatch(name)]


def run_info(store: Store, run_id: str) -> RunInfo | None:
    """The summary repeats the first record, so only a run that never finished is lost with that."""
    for key in (start_key(run_id), summary_key(run_id)):
        with suppress(DamagedRecordError):
            if info := store.read(key, RunInfo):
                return info
    return None


def list_runs(store: Store) -> list[RunInfo]:
    """Newest first, finished or not."""
    found = (run_info(store, run_id) for run_id in run_ids(store))
    return sorted((info for info in found if info), key=lambda info: info.started, reverse=True)


def is_complete(store: Store, run_id: str) -> bool:
    return store.folder.size(summary_key(run_id)) is not None


def find_run(store: Store, reference: str) -> RunInfo:
    """By id or either end of one; or the newest of the fullest finished runs of a release; or `latest`."""
    if _RUN_ID.fullmatch(reference) and (info := run_info(store, reference)):
        return info
    runs = list_runs(store)
    of_release = [info for info in runs if info.release == reference and not (info.replay_of or info.probe)]
    if len(suites := sorted({info.suite for info in of_release})) > 1:
        raise VerificationError(
            Code.UNKNOWN_RUN,
            f"release `{reference}` was run for the suites {', '.join(suites)}. Give a run id from `pixelfence runs`.",
        )
    of_release.sort(key=lambda info: len(info.selection.left_out))  # a rerun of one case does not stand for it
    named = of_release or (runs if reference == "latest" else [])
    if named:
        return next((info for info in named if is_complete(store, info.run_id)), named[0])
    ends = [info for info in runs if info.run_id.startswith(reference) or info.run_id.endswith(reference)]
    if len(ends) == 1 and len(reference) >= 6:
        return ends[0]
    advice = "`pixelfence runs` lists them." if runs else "It holds no runs: is it the right --store?"
    raise VerificationError(
        Code.UNKNOWN_RUN, f"the store {store.name} has no single run or release named `{reference}`. {advice}"
    )


def open_run(store: Store, reference: str) -> StoredRun:
    run_id = find_run(store, reference).run_id
    summary = store.read(summary_key(run_id), RunSummary)
    if summary is None:
        raise VerificationError(
            Code.UNKNOWN_RUN,
            f"run {run_id} has not finished, so it is no result. "
            "If it was interrupted, repeat its command with --resume.",
        )
    return StoredRun(store, summary)
