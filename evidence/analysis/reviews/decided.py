"""A stored run as it stands with today's decisions. Its records are not changed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from ...records.cases import Case
from ...records.runs import Table
from ...store.reviews import Decisions
from ...store.runs import StoredRun, read_batch
from ..history.timeline import read_each
from ..result_tables import table_of
from .verdicts import run_verdict, weigh_case
from .waivers import apply_waiver

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class _DecidedRun(StoredRun):
    reweighed: dict[str, Case]

    def cases(self) -> Iterator[Case]:
        return (self.reweighed.get(case.id, case) for case in super().cases())

    def case(self, case_id: str) -> Case:
        return self.reweighed.get(case_id) or super().case(case_id)

    def table(self, table: Table) -> pd.DataFrame:
        import pandas as pd

        stored = super().table(table)
        parts = [stored[~stored["case"].isin(self.reweighed)], table_of(table, self.summary, self.reweighed.values())]
        order = {case.id: index for index, case in enumerate(self.summary.cases)}
        return pd.concat(parts).sort_values("case", key=lambda ids: ids.map(order), kind="stable", ignore_index=True)


def decided(run: StoredRun, decisions: Decisions | None = None) -> StoredRun:
    """Given its own earlier result, it reads only the cases that have had their first decision since."""
    decisions, summary = decisions or Decisions(run.store), run.summary
    named = [case.id for case in summary.cases if decisions.of(case.id)]
    if not named:
        return run
    reweighed = {case.id: with_decisions(summary.suite, case, decisions) for case in cases_named(run, named)}
    cases = [reweighed[case.id].summary() if case.id in reweighed else case for case in summary.cases]
    attempts = partial(_DecidedRun(run.store, summary, reweighed).table, "attempts")
    return _DecidedRun(run.store, summary.model_copy(update=run_verdict(summary, cases, attempts)), reweighed)


def with_decisions(suite: str, stored: Case, decisions: Decisions) -> Case:
    case = stored.model_copy(update={"attempts": [attempt.model_copy() for attempt in stored.attempts]})
    weigh_case(case, decisions.standing)
    apply_waiver(suite, case, decisions)
    return case


def cases_named(run: StoredRun, case_ids: Iterable[str]) -> Iterator[Case]:
    """In the suite's order. No batch is read twice, and a remote store gives several at once."""
    known, summary = run.reweighed if isinstance(run, _DecidedRun) else {}, run.summary
    named = set(case_ids)
    for unknown in sorted(named - {case.id for case in summary.cases}):
        run.case(unknown)  # it raises, and suggests an id
    places = {case.id: divmod(at, summary.batch_size) for at, case in enumerate(summary.cases) if case.id in named}
    numbers = sorted({batch for case_id, (batch, _) in places.items() if case_id not in known})
    batches = read_each(run.store, partial(read_batch, run.store, summary.run_id), numbers)
    current, cases = None, []
    for case_id, (batch, position) in places.items():
        if case_id not in known and batch != current:
            current, cases = batch, next(batches)
        yield known.get(case_id) or cases[position]
