"""Which cases, in which records, hold which blobs."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from ..records.cases import STAGES, Attempt, Case, CaseBatch, File, Fixture, LockedCase
from .generations import CallRecord, GenerationInfo
from .runs import run_ids, run_info
from .store import Store, is_whole

_HASH = re.compile(rb"(?<![0-9a-f])[0-9a-f]{64}(?![0-9a-f])")
_STAGE_RECORD = re.compile(rf".*/(\d+)-({'|'.join(STAGES)})\.json")


class Holding(NamedTuple):
    suite: str | None  # None where the record that names it is lost
    run_id: str | None
    case: Case


def holdings(store: Store) -> Iterator[Holding]:
    """From every run as far as it got, from locked versions, and from editor calls that have no run yet."""
    for run_id in run_ids(store):
        info = run_info(store, run_id)
        yield from (Holding(info and info.suite, run_id, case) for case in cases_so_far(store, run_id))
    yield from locked_holdings(store)
    yield from generation_holdings(store)


def locked_holdings(store: Store) -> Iterator[Holding]:
    for key in store.records("fixtures"):
        if locked := store.read(key, LockedCase):
            yield Holding(locked.suite, None, locked.case)


def generation_holdings(store: Store) -> Iterator[Holding]:
    for name in run_ids(store, "generations"):
        generation = store.read(f"generations/{name}/start.json", GenerationInfo)
        for key in store.records(f"generations/{name}/calls"):
            if call := store.read(key, CallRecord):
                yield Holding(generation and generation.suite, None, _as_case(call))


def _as_case(call: CallRecord) -> Case:
    files = call.exchange | {f"artifact {name}": file for name, file in call.artifacts.items()}
    fixture = Fixture(kind="edit", source=call.exchange["source"], boundaries=[])
    return Case(
        id=call.case, fixture=fixture, attempts=[Attempt(request="", number=1, disposition="failed", exchange=files)]
    )


def cases_so_far(store: Store, run_id: str) -> Iterator[Case]:
    """From each batch's last record, which holds all that the earlier ones do."""
    found = filter(None, map(_STAGE_RECORD.fullmatch, store.records(f"runs/{run_id}/stages")))
    last = {match[1]: match[0] for match in sorted(found, key=lambda match: (match[1], STAGES.index(match[2])))}
    for key in last.values():
        if record := store.read(key, CaseBatch):
            yield from record.cases


def all_files(case: Case) -> list[File]:
    exchanged = (file for attempt in case.attempts for file in attempt.exchange.values())
    return [*case.files(), *case.instructions(), *exchanged]


def derived_blobs(case: Case) -> set[str]:
    """What pixelfence made from the case's files."""
    blobs = {file.normalized for file in case.files() if file.normalized != file.sha256}
    blobs |= {mask.converted for _, mask in case.fixture.masks()}
    blobs |= {sha256 for _, result in case.results() for sha256 in result.outputs.values()}
    return {sha256 for sha256 in blobs if sha256}


def hashes_in(record: bytes) -> set[str]:
    """Read as text, so that a blob counts in whichever field, of whichever version, it is named."""
    return {found.decode() for found in _HASH.findall(record)}


def unreferenced_blobs(store: Store, roots: Iterable[str]) -> dict[str, int]:
    """The keys and sizes of the blobs that no record under `roots` names. It raises unless it could read them all."""
    wanted: set[str] = set()
    for key in (key for root in roots for key in store.records(root)):
        if not key.endswith(("/start.json", "/run.json", "/measures.json")):  # these need no blob
            with suppress(FileNotFoundError):
                if not is_whole(record := store.folder.read(key)):
                    raise store.damaged(key)
                wanted |= hashes_in(record)
    return {key: size for key, size in store.folder.walk("blobs").items() if key[-64:] not in wanted}
