"""Ask each oracle whether the operation was done, apply people's decisions, and conclude each case."""

from __future__ import annotations

from functools import partial

from ..evidence.records.cases import Case
from ..evidence.store.reviews import standing_decision
from ..evidence.store.store import Store
from .checks.asking import ask_oracles
from .checks.catching import caught
from .checks.verdicts import conclude
from .stage import Batch, each_case, run_stage, stage_task


@stage_task("oracle")
def oracle(batch: Batch) -> Batch:
    return run_stage(batch, "oracle", each_case(batch, judge_case))


def judge_case(store: Store, case: Case) -> None:
    if case.fixture.oracles and not case.halted:
        with caught(case.problems.append):
            ask_oracles(store, case)
    conclude(case, partial(standing_decision, store))
