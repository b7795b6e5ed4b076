"""Runs in the store. A run is a result only once its summary, which is written last, exists."""

from __future__ import annotations

import io
import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING

from ...verifier.inputs.documents import suggest
from ...verifier.outcomes import Code, VerificationError
from ..records.cases import Case, CaseBatch, Stage
from ..records.runs import RunInfo, RunSummary, Table
from .folders import StoreError
from .store import DamagedRecordError, Store

if TYPE_CHECKING:
    import pandas as pd


REMOVED_RUNS = "history"  # where `store gc` leaves a run's digest and its start.json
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
    parts: tuple[RunSummary, ...] = field(default=(), kw_only=True)  # of the runs that `summary.joins` names

    @cached_property
    def _homes(self) -> dict[str, tuple[RunSummary, int]]:
        oldest_first = reversed(self.parts or [self.summary])
        return {case.id: (part, at) for part in oldest_first for at, case in enumerate(part.cases)}

    def place_of(self, case_id: str) -> tuple[RunSummary, int, int]:
        """The run that measured a case, its batch there, and its position in that."""
        if case_id not in self._homes:
            advice = suggest(case_id, list(self._homes))
            raise VerificationError(Code.NO_CASES, f"run {self.summary.run_id} has no case `{case_id}`. {advice}")
        home, at = self._homes[case_id]
        return home, *divmod(at, home.batch_size)

    def home_of(self, case_id: str) -> RunSummary:
        return self.place_of(case_id)[0]

    def cases(self, stage: Stage = "oracle") -> Iterator[Case]:
        """In the suite's order, read a batch at a time."""
        read: dict[str, tuple[int, list[Case]]] = {}
        for home, batch, position in (self.place_of(case.id) for case in self.summary.cases):
            if read.get(home.run_id, [None])[0] != batch:
                read[home.run_id] = batch, read_batch(self.store, home.run_id, batch, stage)
            yield read[home.run_id][1][position]

    def case(self, case_id: str, stage: Stage = "oracle") -> Case:
        home, batch, position = self.place_of(case_id)
        return read_batch(self.store, home.run_id, batch, stage)[position]

    def table_bytes(self, table: Table) -> bytes:
        if self.parts:
            return self.table(table).to_parquet(index=False)
        try:
            return self.store.folder.read(table_key(self.summary.run_id, table))
        except FileNotFoundError:
            raise _lost(self.store, table_key(self.summary.run_id, table)) from None

    def table(self, table: Table) -> pd.DataFrame:
        import pandas as pd

        if not self.parts:
            return pd.read_parquet(io.BytesIO(self.table_bytes(table)))
        rows = pd.concat([StoredRun(self.store, part).table(table) for part in self.parts])
        homes = {case.id: self.home_of(case.id).run_id for case in self.summary.cases}
        return self.in_order(rows.loc[rows["case"].map(homes.get) == rows["run_id"]])

    def in_order(self, rows: pd.DataFrame) -> pd.DataFrame:
        order = {case.id: index for index, case in enumerate(self.summary.cases)}
        return rows.sort_values("case", key=lambda ids: ids.map(order), kind="stable", ignore_index=True)


def newest_measurements(store: Store, runs: Iterable[RunInfo]) -> dict[str, tuple[RunSummary, set[str]]]:
    """The newest finished run, and the earlier ones that last measured the cases it left out: each with those cases."""
    found: dict[str, tuple[RunSummary, set[str]]] = {}
    wanted: set[str] = set()
    for info in sorted(runs, key=lambda info: info.recency, reverse=True):
        if found and wanted.issubset(info.selection.left_out):
            continue
        summary = store.read(summary_key(info.run_id), RunSummary)
        if summary and (own := {case.id for case in summary.cases if not found or case.id in wanted}):
            wanted = wanted - own if found else set(info.selection.left_out)
            found[info.run_id] = summary, own
    return found


def runs_by_release(runs: Iterable[RunInfo]) -> dict[tuple[str, str], list[RunInfo]]:
    """By suite and name."""
    grouped: dict[tuple[str, str], list[RunInfo]] = {}
    for info in (info for info in runs if not info.is_experiment):
        grouped.setdefault((info.suite, info.name), []).append(info)
    return grouped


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
    """By id, or its date and time, or its last part; or the newest finished run of a release; or `latest`."""
    if _RUN_ID.fullmatch(reference) and (info := run_info(store, reference)):
        return info
    runs = list_runs(store)
    of_release = [info for info in runs if info.release == reference and not info.is_experiment]
    if len(suites := sorted({info.suite for info in of_release})) > 1:
        raise VerificationError(
            Code.UNKNOWN_RUN,
            f"release `{reference}` was run for the suites {', '.join(suites)}. Give a run id from `pixelfence runs`.",
        )
    of_release.sort(key=lambda info: info.recency, reverse=True)
    named = of_release or (runs if reference == "latest" else [])
    if named:
        return next((info for info in named if is_complete(store, info.run_id)), named[0])
    # Never a shorter start of an id, which may be a release that is named after a date and has not been run.
    ends = [info for info in runs if reference in info.run_id.rsplit("-", 1)]
    if len(ends) == 1:
        return ends[0]
    if _RUN_ID.fullmatch(reference) and store.folder.size(f"{REMOVED_RUNS}/{reference}/start.json") is not None:
        raise VerificationError(
            Code.UNKNOWN_RUN, f"`pixelfence store gc` has removed run {reference}. Its figures remain in the history."
        )
    advice = "`pixelfence runs` lists them." if runs else "It holds no runs: is it the right --store?"
    raise VerificationError(
        Code.UNKNOWN_RUN, f"the store {store.name} has no single run or release named `{reference}`. {advice}"
    )


def open_run(store: Store, reference: str) -> StoredRun:
    """One run, even for the name of a release that has several. `open_release` gives all that such a name means."""
    run_id = find_run(store, reference).run_id
    summary = store.read(summary_key(run_id), RunSummary)
    if summary is None:
        raise VerificationError(
            Code.UNKNOWN_RUN,
            f"run {run_id} has not finished, so it is no result. "
            "If it was interrupted, repeat its command with --resume.",
        )
    return StoredRun(store, summary)
