"""A stored run as it stands with today's decisions. Its records are not changed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError
from pydantic_core import to_json

from ....verifier.outcomes import Record
from ...records.cases import Case
from ...records.runs import Table
from ...store.reviews import Decisions
from ...store.runs import StoredRun, read_batch, stage_key
from ..history.timeline import read_each
from ..result_tables import table_of
from .verdicts import run_verdict, weigh_case
from .waivers import apply_waiver

if TYPE_CHECKING:
    import pandas as pd


class _ParsedBatch(Record):
    cases: list[Any]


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
    wanted: dict[int, list[int]] = {}
    for batch, position in (place for case_id, place in places.items() if case_id not in known):
        wanted.setdefault(batch, []).append(position)
    read = chain.from_iterable(read_each(run.store, lambda batch: _cases_at(run, batch, wanted[batch]), list(wanted)))
    for case_id in places:
        yield known.get(case_id) or next(read)


def _cases_at(run: StoredRun, batch: int, positions: list[int]) -> list[Case]:
    """Building a case costs about three times as much as parsing it, so the rest of the batch is only parsed."""
    with suppress(ValidationError):
        if parsed := run.store.read(stage_key(run.summary.run_id, batch, "oracle"), _ParsedBatch):
            return [Case.model_validate_json(to_json(parsed.cases[position])) for position in positions]
    cases = read_batch(run.store, run.summary.run_id, batch)  # it raises, and says what is lost or damaged
    return [cases[position] for position in positions]
