"""A run's figures in one small record, so that a long history need not read whole runs."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from ....verifier.outcomes import SCHEMA_VERSION, Status
from ...records.cases import Case, Draft
from ...store.folders import StoreError
from ...store.reviews import seen_in
from ...store.runs import REMOVED_RUNS, is_complete, open_run
from ...store.store import DamagedRecordError, Store, sha256_of
from .figures import Gauge, delivered_attempts, figures_of


class CaseDigest(NamedTuple):
    id: str
    operation: str | None
    status: Status
    waived: bool
    fixture: str  # differs once the fixture or the contract does
    seen: tuple[tuple[str, str | None], ...]  # a `Seen` for each delivered attempt
    layout: int
    values: tuple[float, ...]  # one for each gauge of the layout
    requests: int
    first_scored: int
    first_failed: int
    latency: float | None  # of all attempts; None unless each states its own
    cost: float | None


class Digest(Draft):
    schema_version: int = SCHEMA_VERSION
    layouts: list[tuple[Gauge, ...]] = []
    cases: list[CaseDigest] = []

    def add(self, cases: Iterable[Case]) -> None:
        layouts = {layout: index for index, layout in enumerate(self.layouts)}
        for case in cases:
            figures = figures_of(case)
            firsts = [attempt.status for attempt in case.attempts if attempt.number == 1]
            self.cases.append(
                CaseDigest(
                    id=case.id,
                    operation=case.operation,
                    status=case.status,
                    waived=case.waiver is not None,
                    fixture=sha256_of(case.hashes)[:16],
                    seen=tuple(seen_in(case, attempt) for attempt in delivered_attempts(case)),
                    layout=layouts.setdefault(tuple(figures), len(layouts)),
                    values=tuple(figures.values()),
                    requests=len({attempt.request for attempt in case.attempts}),
                    first_scored=len(firsts) - firsts.count(Status.ERROR),
                    first_failed=firsts.count(Status.FAIL),
                    latency=total([attempt.latency for attempt in case.attempts]),
                    cost=total([attempt.cost for attempt in case.attempts]),
                )
            )
        self.layouts = list(layouts)


def digest_key(run_id: str, folder: str = "runs") -> str:
    return f"{folder}/{run_id}/measures.json"


def digest_of(store: Store, run_id: str, *, cache: bool = True) -> Digest | None:
    """None for an unfinished run. A run without one gets it from its cases, and keeps it unless `cache` is off."""
    if not is_complete(store, run_id):
        return store.read(digest_key(run_id, REMOVED_RUNS), Digest)
    with suppress(DamagedRecordError):
        if digest := store.read(digest_key(run_id), Digest):
            return digest
    digest = Digest()
    digest.add(open_run(store, run_id).cases())
    if cache:
        with suppress(StoreError):  # reading history needs no right to write
            store.write(digest_key(run_id), digest)
    return digest


def total(parts: list[float | None]) -> float | None:
    known = [part for part in parts if part is not None]
    return sum(known) if parts and len(known) == len(parts) else None
