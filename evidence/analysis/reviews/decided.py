"""A stored run as it stands with today's decisions. Its records are not changed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError
from pydantic_core import to_json

from ....verifier.outcomes import Record
from ...records.cases import Case, Stage
from ...records.runs import Table
from ...store.reviews import Decisions
from ...store.runs import StoredRun, read_batch, stage_key
from ...store.store import Store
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

    def cases(self, stage: Stage = "oracle") -> Iterator[Case]:
        known = self.reweighed if stage == "oracle" else {}
        return (known.get(case.id, case) for case in super().cases(stage))

    def case(self, case_id: str, stage: Stage = "oracle") -> Case:
        return (self.reweighed.get(case_id) if stage == "oracle" else None) or super().case(case_id, stage)

    def table_bytes(self, table: Table) -> bytes:
        return self.table(table).to_parquet(index=False)

    def table(self, table: Table) -> pd.DataFrame:
        import pandas as pd

        stored = StoredRun(self.store, self.summary, parts=self.parts).table(table)
        again = table_of(table, self.summary, self.reweighed.values())
        return self.in_order(pd.concat([stored.loc[~stored["case"].isin(self.reweighed)], again]))


def decided(run: StoredRun, decisions: Decisions | None = None) -> StoredRun:
    """Given its own earlier result, it reads only the cases that have had their first decision since."""
    decisions, summary = decisions or Decisions(run.store), run.summary
    named = [case.id for case in summary.cases if decisions.of(case.id)]
    if not named:
        return run
    reweighed = {case.id: with_decisions(summary.suite, case, decisions) for case in cases_named(run, named)}
    cases = [reweighed[case.id].summary() if case.id in reweighed else case for case in summary.cases]
    attempts = partial(_DecidedRun(run.store, summary, reweighed, parts=run.parts).table, "attempts")
    now = summary.model_copy(update=run_verdict(summary, cases, attempts))
    return _DecidedRun(run.store, now, reweighed, parts=run.parts)


def at_worst(run: StoredRun, now: StoredRun) -> StoredRun:
    """As it ended, unless a decision that let it pass no longer holds, or it has since been rejected."""
    return now if now.summary.status.severity > run.summary.status.severity else run


def with_decisions(suite: str, stored: Case, decisions: Decisions) -> Case:
    case = stored.model_copy(update={"attempts": [attempt.model_copy() for attempt in stored.attempts]})
    weigh_case(case, decisions.standing)
    apply_waiver(suite, case, decisions)
    return case


def cases_named(run: StoredRun, case_ids: Iterable[str]) -> Iterator[Case]:
    """In the suite's order. Neighbours are read together, and a remote store gives several batches at once."""
    known = run.reweighed if isinstance(run, _DecidedRun) else {}
    places = {case_id: run.place_of(case_id) for case_id in case_ids}
    ids = [case.id for case in run.summary.cases if case.id in places]
    batches = groupby((places[one] for one in ids if one not in known), lambda place: (place[0].run_id, place[1]))
    wanted = [(run_id, batch, [at for _, _, at in group]) for (run_id, batch), group in batches]
    read = chain.from_iterable(read_each(run.store, lambda each: _cases_at(run.store, *each), wanted))
    for case_id in ids:
        yield known.get(case_id) or next(read)


def _cases_at(store: Store, run_id: str, batch: int, positions: list[int]) -> list[Case]:
    """Building a case costs about three times as much as parsing it, so the rest of the batch is only parsed."""
    with suppress(ValidationError):
        if parsed := store.read(stage_key(run_id, batch, "oracle"), _ParsedBatch):
            return [Case.model_validate_json(to_json(parsed.cases[position])) for position in positions]
    cases = read_batch(store, run_id, batch)  # it raises, and says what is lost or damaged
    return [cases[position] for position in positions]
