"""Remove old runs, and then the blobs that nothing refers to."""

from __future__ import annotations

from collections.abc import Callable, Collection
from contextlib import nullcontext, suppress
from datetime import UTC, datetime, timedelta

from ...verifier.outcomes import Outcome, Status
from .blob_references import hashes_in, unreferenced_blobs
from .folders import PARTIAL, StoreFullError
from .leases import holders, lease
from .reviews import Decisions
from .runs import (
    REMOVED_RUNS,
    find_run,
    is_complete,
    list_runs,
    newest_measurements,
    run_ids,
    run_info,
    runs_by_release,
    summary_key,
)
from .store import Store, blob_key


class Pin(Outcome):
    run_id: str
    pinned: bool


class Sweep(Outcome):
    dry_run: bool
    removed_runs: list[str]
    pinned_runs: list[str]  # old enough to go
    removed_generations: list[str]
    kept_generations: list[str]  # unfinished and old enough to go, but paid for
    removed_blobs: int
    removed_bytes: int
    deferred: bool  # a writer was at work, so blobs and unfinished runs were left


def set_pin(store: Store, reference: str, *, pinned: bool) -> Pin:
    with lease(store):
        run_id = find_run(store, reference).run_id
        if pinned:
            store.folder.write(f"pins/{run_id}", b"")
        else:
            for each in {run_id, *(info.run_id for info in list_runs(store) if info.release == reference)}:
                store.folder.delete(f"pins/{each}")
    return Pin(status=Status.PASS, run_id=run_id, pinned=pinned)


def collect_garbage(store: Store, age: timedelta, *, generations: bool = False, dry_run: bool = False) -> Sweep:
    """Everything is read before anything is removed, so a store that cannot be read whole loses nothing."""
    with nullcontext() if dry_run else lease(store, "sweeper"):
        busy = holders(store, "writer") > 0
        pins, ids, now = set(store.folder.children("pins")), run_ids(store), datetime.now(UTC)
        old = [run_id for run_id in ids if now - _started(store, run_id) >= age]
        doomed = [run_id for run_id in old if run_id not in pins and (not busy or is_complete(store, run_id))]
        doomed = sorted(set(doomed) - _still_speaking(store, set(doomed)))
        unfinished = run_ids(store, "generations")
        stale = [name for name in unfinished if now - _time_in(name) >= age]
        abandoned = stale if generations and not busy else []
        roots = [
            *(f"runs/{run_id}" for run_id in set(ids) - set(doomed)),
            *(f"generations/{name}" for name in set(unfinished) - set(abandoned)),
            "fixtures",
        ]
        garbage = {} if busy else unreferenced_blobs(store, roots)
        for waiver in (each for each in Decisions(store) if each.expires and each.expires > now):
            for sha256 in filter(None, (*waiver.artifacts.values(), *(one.compared for one in waiver.waived))):
                garbage.pop(blob_key(sha256), None)  # later failures are held against these pictures

        def remove() -> None:
            for run_id in doomed:
                store.folder.delete(summary_key(run_id))  # first, so that half a run never reads as a result
                store.folder.delete(f"runs/{run_id}")
            for name in abandoned:
                store.folder.delete(f"generations/{name}")
            if not busy:
                remove_blobs(store, garbage)

        if not dry_run:
            write_then_remove(store, _figures(store, doomed), remove)
    return Sweep(
        status=Status.PASS,
        dry_run=dry_run,
        removed_runs=doomed,
        pinned_runs=[run_id for run_id in old if run_id in pins],
        removed_generations=abandoned,
        kept_generations=[] if abandoned else stale,
        removed_blobs=len(garbage),
        removed_bytes=sum(garbage.values()),
        deferred=busy,
    )


def remove_blobs(store: Store, keys: Collection[str]) -> None:
    """First go the remembered measurements and texts that came from them, and last the remains of broken writes."""
    gone = {key[-64:] for key in keys}
    for key in [*store.records("results"), *store.records("texts")] if gone else ():
        with suppress(FileNotFoundError):
            if hashes_in(store.folder.read(key)) & gone:
                store.folder.delete(key)
    for key in (*keys, *store.folder.walk(PARTIAL)):
        store.folder.delete(key)


def write_then_remove(store: Store, records: dict[str, bytes], remove: Callable[[], None]) -> bool:
    """On a full disk the order is turned round, since only the removal makes room. False if even that made none."""

    def written() -> bool:
        with suppress(StoreFullError):
            for key, record in records.items():
                store.folder.write(key, record)
            return True
        return False

    first = written()
    remove()
    return first or written()


def _still_speaking(store: Store, doomed: set[str]) -> set[str]:
    """While any run of a release stays, so do its newest measurements, or its name would mean older or fewer."""
    releases = runs_by_release(list_runs(store)).values()
    split = (runs for runs in releases if {info.run_id in doomed for info in runs} == {True, False})
    return {run_id for runs in split for run_id in newest_measurements(store, runs)}


def _figures(store: Store, ids: list[str]) -> dict[str, bytes]:
    """They outlive their runs, or a slow trend would move the range that it is held to."""
    found: dict[str, bytes] = {}
    for run_id in ids:
        with suppress(FileNotFoundError):
            names = ("measures.json", "start.json")
            found |= {f"{REMOVED_RUNS}/{run_id}/{name}": store.folder.read(f"runs/{run_id}/{name}") for name in names}
    return found


def _started(store: Store, run_id: str) -> datetime:
    """A run may have lost its first record; its id holds the time too."""
    info = run_info(store, run_id)
    return info.started if info else _time_in(run_id)


def _time_in(run_id: str) -> datetime:
    return datetime.strptime(run_id[:15], "%Y%m%d-%H%M%S").replace(tzinfo=UTC)
