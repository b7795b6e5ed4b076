"""Measure every boundary against the source and against its predecessor."""

from __future__ import annotations

from ..evidence.records.cases import Case
from ..evidence.store.reuse import remember
from ..evidence.store.store import Store
from .checks.table import check_of
from .stage import Batch, each_case, run_stage, stage_task


@stage_task("compare")
def compare(batch: Batch) -> Batch:
    return run_stage(batch, "compare", each_case(batch, compare_case))


def compare_case(store: Store, case: Case) -> None:
    if case.halted or case.reused:
        return
    check_of(case).compare(store, case)
    if not any(file.error for file in case.files()):
        remember(store, case)
