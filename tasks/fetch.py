"""Copy every file of every boundary into the store, before anything looks at it."""

from __future__ import annotations

from functools import partial
from itertools import takewhile

from ..evidence.records.cases import STAGES, Case, CaseBatch, Stage
from ..evidence.store.blob_references import derived_blobs
from ..evidence.store.fetching import fetch_cases
from ..evidence.store.runs import stage_key
from ..evidence.store.store import DamagedRecordError, Store
from ..evidence.suites.plan import unpack
from .stage import Batch, run_stage, stage_task


@stage_task("fetch")
def fetch(batch: Batch) -> Batch:
    assert batch.packed is not None
    cases = unpack(batch.packed)
    if batch.resumption is None:
        return run_stage(batch, "fetch", fetch_cases, cases)
    store = Store(batch.store_url)
    fetch_cases(store, cases)
    _forget_what_may_be_stale(store, batch, cases)
    return run_stage(batch, "fetch", lambda *_: None, cases)


def _forget_what_may_be_stale(store: Store, batch: Batch, cases: list[Case]) -> None:
    """A resumed run must equal a fresh one.

    Verdicts rest on decisions and on users' code, so they are always given again. Measurements are kept only while
    their files are the same, and never where a detector made them.
    """
    done = f"runs/{batch.run_id}/resumed/{batch.resumption}-{batch.index:06d}"
    if store.folder.size(done) is not None:  # Dask repeats a task whose worker is lost, even after the later stages
        return
    kept = list(takewhile(partial(_still_holds, store, batch, cases), STAGES[:-1]))
    for stage in reversed(STAGES[len(kept) :]):  # the last first, so that a kill leaves none without its forerunner
        store.folder.delete(stage_key(batch.run_id, batch.index, stage))
    store.folder.write(done, b"")


def _still_holds(store: Store, batch: Batch, fetched: list[Case], stage: Stage) -> bool:
    try:
        record = store.read(stage_key(batch.run_id, batch.index, stage), CaseBatch)
    except DamagedRecordError:
        return False
    return record is not None and all(
        [(file.sha256, file.error) for file in old.files()] == [(file.sha256, file.error) for file in new.files()]
        and (stage == "fetch" or not new.fixture.uses_a_detector)
        and old.problems == new.problems  # an error may have passed, such as a lack of memory
        and not any(finding.code.is_error for _, result in old.results() for finding in result.findings)
        and all(map(store.has_intact, derived_blobs(old)))
        for old, new in zip(record.cases, fetched, strict=True)
    )
