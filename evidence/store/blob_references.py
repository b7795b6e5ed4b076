"""Which cases, in which records, hold which blobs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ..records.cases import STAGES, Attempt, Case, CaseBatch, File, Fixture, LockedCase
from ..records.runs import RunInfo
from .generations import CallRecord, GenerationInfo
from .runs import list_runs, stage_key
from .store import Store


class Holding(NamedTuple):
    suite: str | None
    run_id: str | None
    case: Case


def holdings(store: Store) -> Iterator[Holding]:
    """From every run as far as it got, from locked versions, and from editor calls that have no run yet."""
    for info in list_runs(store):
        yield from (Holding(info.suite, info.run_id, case) for case in cases_so_far(store, info))
    for key in store.folder.walk("fixtures"):
        if locked := store.read(key, LockedCase):
            yield Holding(locked.suite, None, locked.case)
    for name in store.folder.children("generations"):
        generation = store.read(f"generations/{name}/start.json", GenerationInfo)
        for key in store.folder.walk(f"generations/{name}/calls"):
            if call := store.read(key, CallRecord):
                yield Holding(generation and generation.suite, None, _as_case(call))


def _as_case(call: CallRecord) -> Case:
    files = call.exchange | {f"artifact {name}": file for name, file in call.artifacts.items()}
    fixture = Fixture(kind="edit", source=call.exchange["source"], boundaries=[])
    return Case(
        id=call.case, fixture=fixture, attempts=[Attempt(request="", number=1, disposition="failed", exchange=files)]
    )


def cases_so_far(store: Store, info: RunInfo) -> Iterator[Case]:
    for batch in range(info.batches):
        records = (store.read(stage_key(info.run_id, batch, stage), CaseBatch) for stage in reversed(STAGES))
        if record := next(filter(None, records), None):
            yield from record.cases


def all_files(case: Case) -> list[File]:
    return [*case.files(), *(file for attempt in case.attempts for file in attempt.exchange.values())]


def derived_blobs(case: Case) -> set[str]:
    """What pixelfence made from the case's files."""
    blobs = {file.normalized for file in case.files() if file.normalized != file.sha256}
    blobs |= {mask.converted for _, mask in case.fixture.masks()}
    blobs |= {sha256 for _, result in case.results() for sha256 in result.outputs.values()}
    return {sha256 for sha256 in blobs if sha256}


def blobs_of(case: Case) -> set[str]:
    return {file.sha256 for file in all_files(case) if file.sha256} | derived_blobs(case)
