"""Copy every file of every boundary into the store, before anything looks at it."""

from __future__ import annotations

from ..evidence.records.cases import STAGES, Case, CaseBatch
from ..evidence.store.fetching import fetch_cases
from ..evidence.store.runs import stage_key
from ..evidence.store.store import Store
from ..evidence.suites.plan import unpack
from .stage import Batch, run_stage, stage_task


@stage_task("fetch")
def fetch(batch: Batch) -> Batch:
    assert batch.packed is not None
    if batch.resumed:
        _forget_if_replaced(Store(batch.store_url), batch, unpack(batch.packed))
    return run_stage(batch, "fetch", fetch_cases, unpack(batch.packed))


def _forget_if_replaced(store: Store, batch: Batch, cases: list[Case]) -> None:
    """A resumed run must not pass files by what they were before the interruption."""
    earlier = store.read(stage_key(batch.run_id, batch.index, "fetch"), CaseBatch)
    if earlier is None:
        return
    fetch_cases(store, cases)
    before, now = ([file for case in side for file in case.files()] for side in (earlier.cases, cases))
    if any(new.sha256 not in {None, old.sha256} for old, new in zip(before, now, strict=True)):
        for stage in reversed(STAGES):
            store.folder.delete(stage_key(batch.run_id, batch.index, stage))
