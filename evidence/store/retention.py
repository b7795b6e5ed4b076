"""Remove old runs, and then the blobs that nothing refers to."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from contextlib import nullcontext, suppress
from datetime import UTC, datetime, timedelta

from ...verifier.outcomes import Outcome, Status
from ..records.runs import RunInfo
from .folders import PARTIAL
from .leases import holders, lease
from .runs import find_run, is_complete, run_ids, start_key, summary_key
from .store import Store

_HASH = re.compile(rb"(?<![0-9a-f])[0-9a-f]{64}(?![0-9a-f])")


class Pin(Outcome):
    run_id: str
    pinned: bool


class Sweep(Outcome):
    dry_run: bool
    removed_runs: list[str]
    pinned_runs: list[str]  # old enough to go
    removed_blobs: int
    removed_bytes: int
    deferred: bool  # a writer was at work, so blobs and unfinished runs were left


def set_pin(store: Store, reference: str, *, pinned: bool) -> Pin:
    with lease(store):
        run_id = find_run(store, reference).run_id
        if pinned:
            store.folder.write(f"pins/{run_id}", b"")
        else:
            store.folder.delete(f"pins/{run_id}")
    return Pin(status=Status.PASS, run_id=run_id, pinned=pinned)


def collect_garbage(store: Store, age: timedelta, *, dry_run: bool = False) -> Sweep:
    with nullcontext() if dry_run else lease(store, "sweeper"):
        busy = holders(store, "writer") > 0
        pins, ids, now = set(store.folder.children("pins")), run_ids(store), datetime.now(UTC)
        old = [run_id for run_id in ids if now - _started(store, run_id) >= age]
        doomed = [run_id for run_id in old if run_id not in pins and (not busy or is_complete(store, run_id))]
        garbage: dict[str, int] = {}
        abandoned: list[str] = []  # generations that never became a run
        if not busy:
            calls = {f"generations/{name}": _time_in(name) for name in store.folder.children("generations")}
            abandoned = [key for key, started in calls.items() if now - started >= age]
            roots = [
                *(f"runs/{run_id}" for run_id in ids if run_id not in doomed),
                *calls.keys() - abandoned,
                "fixtures",
            ]
            wanted = {sha256 for root in roots for key in store.folder.walk(root) for sha256 in hashes_in(store, key)}
            garbage = {key: size for key, size in store.folder.walk("blobs").items() if key[-64:] not in wanted}
        if not dry_run:
            for run_id in doomed:
                store.folder.delete(summary_key(run_id))  # first, so that half a run never reads as a result
                store.folder.delete(f"runs/{run_id}")
            for key in abandoned:
                store.folder.delete(key)
            if not busy:
                remove_blobs(store, garbage)
    return Sweep(
        status=Status.PASS,
        dry_run=dry_run,
        removed_runs=doomed,
        pinned_runs=[run_id for run_id in old if run_id in pins],
        removed_blobs=len(garbage),
        removed_bytes=sum(garbage.values()),
        deferred=busy,
    )


def hashes_in(store: Store, key: str) -> set[str]:
    """Read as text, not parsed: a record that is damaged, or from a later version, still protects its blobs."""
    if key.endswith(".json"):
        with suppress(FileNotFoundError):
            return {found.decode() for found in _HASH.findall(store.folder.read(key))}
    return set()


def remove_blobs(store: Store, keys: Collection[str]) -> None:
    """Along with the remembered measurements that mention them, and the remains of interrupted writes."""
    gone = {key[-64:] for key in keys}
    stale: Iterable[str] = (key for key in store.folder.walk("results") if hashes_in(store, key) & gone) if gone else ()
    for key in (*stale, *keys, *store.folder.walk(PARTIAL)):
        store.folder.delete(key)


def _started(store: Store, run_id: str) -> datetime:
    """A run whose removal was interrupted may have lost its first record; its id holds the time too."""
    info = store.read(start_key(run_id), RunInfo)
    return info.started if info else _time_in(run_id)


def _time_in(run_id: str) -> datetime:
    return datetime.strptime(run_id[:15], "%Y%m%d-%H%M%S").replace(tzinfo=UTC)
