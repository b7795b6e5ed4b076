"""Ask each oracle whether the operation was done, apply people's decisions, and conclude each case."""

from __future__ import annotations

from functools import partial

from ..evidence.records.cases import Case
from ..evidence.store.picture_text import withhold_words
from ..evidence.store.reviews import standing_decision
from ..evidence.store.runs import run_info
from ..evidence.store.store import Store
from .checks.asking import ask_oracles
from .checks.catching import caught
from .checks.judging import ask_judge
from .checks.verdicts import conclude
from .stage import Batch, each_case, run_stage, stage_task


@stage_task("oracle")
def oracle(batch: Batch) -> Batch:
    info = run_info(Store(batch.store_url), batch.run_id)
    judge = partial(judge_case, wordless=info is not None and info.evidence == "none")
    return run_stage(batch, "oracle", each_case(batch, judge))


def judge_case(store: Store, case: Case, *, wordless: bool = False) -> None:
    if case.fixture.judge and not case.halted:
        ask_judge(store, case)
    if case.fixture.oracles and not case.halted:
        with caught(case.problems.append):
            ask_oracles(store, case)
        for _, result in case.results() if wordless else ():
            result.oracles = [withhold_words(store, case, result, judged) for judged in result.oracles]
    conclude(case, partial(standing_decision, store))
