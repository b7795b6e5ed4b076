"""Check that the store still holds what its records say."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from ...verifier.outcomes import Code, Finding, Outcome, VerificationError, verdict
from ..records.cases import Case
from .blob_references import Holding, all_files, cases_so_far, derived_blobs, generation_holdings, locked_holdings
from .purge import purged_blobs
from .reviews import all_decisions
from .runs import is_complete, open_run, run_ids, run_info, start_key
from .store import SHA256, Store, blob_key, is_whole

_READERS = 4
_MOST_NAMES = 3
# Not reviews/: without a damaged rejection, the approval before it would hold again.
_REPAIRABLE = ("runs", "fixtures", "generations", "purges", "texts", "history", "schedules")


class Verification(Outcome):
    blobs: int
    runs: int
    corrupt: list[str]
    missing: list[str]
    damaged: list[str]  # records
    repaired: list[str]  # what was done about each


def verify_store(store: Store, *, repair: bool = False) -> Verification:
    damaged = list(_damaged_records(store))
    repaired = [_repair(store, key) for key in damaged if repair]
    findings = [] if repair else [store.damaged(key).finding for key in damaged]
    users: dict[str, dict[str, None]] = {}
    purged: set[str] = set()

    @contextmanager
    def noting_errors() -> Iterator[None]:
        try:
            yield
        except VerificationError as error:
            if error.finding not in findings:
                findings.append(error.finding)

    # Before the blobs are listed, so that a run in progress refers to none that the list lacks.
    ids = run_ids(store)
    places = {f"run {run_id}": _run_holdings(store, run_id) for run_id in ids}
    places |= {"a locked version": locked_holdings(store), "an unfinished generation": generation_holdings(store)}
    for place, held in places.items():
        with noting_errors():
            for sha256, name in (reference for holding in held for reference in _references(holding.case)):
                if len(names := users.setdefault(sha256, {})) < _MOST_NAMES:
                    names[f"{name} in {place}"] = None
    with noting_errors():
        all_decisions(store)
    with noting_errors():
        purged = purged_blobs(store)

    present = [key[-64:] for key in store.folder.walk("blobs") if SHA256.fullmatch(key.rpartition("/")[2])]
    with ThreadPoolExecutor(_READERS) as pool:
        intact = dict(zip(present, pool.map(store.has_intact, present), strict=True))
    corrupt = [sha256 for sha256 in present if not intact[sha256] and store.has(sha256)]
    missing = sorted(users.keys() - intact.keys() - purged)
    again = "run or lock its suite again"
    for sha256 in corrupt:
        if repair:
            store.folder.delete(blob_key(sha256))
        advice = f"It was removed: {again}." if repair else f"Restore it from a backup, or {again}."
        message = f"blob {sha256} no longer has its hash ({', '.join(users.get(sha256, ['unused']))}). {advice}"
        findings.append(Finding(code=Code.CORRUPT_BLOB, message=message))
    for sha256 in missing:
        message = f"blob {sha256} is gone ({', '.join(users[sha256])}). Restore it, or {again}."
        findings.append(Finding(code=Code.MISSING_ARTIFACT, message=message))
    return Verification(
        status=verdict(findings),
        findings=tuple(findings),
        blobs=len(present),
        runs=len(ids),
        corrupt=corrupt,
        missing=missing,
        damaged=damaged,
        repaired=repaired,
    )


def _damaged_records(store: Store) -> Iterator[str]:
    for key in (key for folder in _REPAIRABLE for key in store.records(folder)):
        with suppress(FileNotFoundError):
            if not is_whole(store.folder.read(key)):
                yield key


def _repair(store: Store, key: str) -> str:
    run_id = key.split("/")[1]
    if key == start_key(run_id) and (info := run_info(store, run_id)):
        store.write(key, info)
        return f"{key} was damaged, and is restored."
    store.folder.delete(key)
    return f"{key} was damaged, and is removed. Repeat the command that wrote it, with --resume if it has that."


def _run_holdings(store: Store, run_id: str) -> Iterator[Holding]:
    cases = cases_so_far(store, run_id)
    if is_complete(store, run_id):
        run = open_run(store, run_id)
        for table in ("results", "attempts"):
            run.table_bytes(table)
        cases = run.cases()
    yield from (Holding(None, run_id, case) for case in cases)


def _references(case: Case) -> Iterator[tuple[str, str]]:
    yield from ((file.sha256, file.name) for file in all_files(case) if file.sha256 and not file.error)
    yield from ((sha256, f"made for {case.id}") for sha256 in derived_blobs(case))
