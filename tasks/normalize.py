"""Turn, convert and align whatever needs it, and keep exactly the pixels that will be compared."""

from __future__ import annotations

from ..evidence.records.cases import Case
from ..evidence.store.store import Store
from .checks.table import check_of
from .stage import Batch, each_case, run_stage, stage_task


@stage_task("normalize")
def normalize(batch: Batch) -> Batch:
    return run_stage(batch, "normalize", each_case(batch, normalize_case))


def normalize_case(store: Store, case: Case) -> None:
    if not (case.halted or case.reused):
        check_of(case).normalize(store, case)
