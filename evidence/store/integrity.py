"""Check that the store still holds what its records say."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

from ...verifier.outcomes import Code, Finding, Outcome, VerificationError, verdict
from ..records.runs import RunInfo
from .blob_references import all_files, cases_so_far, derived_blobs
from .purge import purged_blobs
from .reviews import all_decisions
from .runs import is_complete, open_run, run_ids, start_key
from .store import SHA256, Store, blob_key

_READERS = 4
_MOST_NAMES = 3


class Verification(Outcome):
    blobs: int
    runs: int
    corrupt: list[str]
    missing: list[str]


def verify_store(store: Store, *, repair: bool = False) -> Verification:
    findings: list[Finding] = []
    users: dict[str, dict[str, None]] = {}
    ids = run_ids(store)
    for run_id in ids:  # before the blobs are listed, so that a run in progress refers to none that the list lacks
        try:
            for sha256, name in _references(store, run_id):
                names = users.setdefault(sha256, {})
                if len(names) < _MOST_NAMES:
                    names[f"{name} in run {run_id}"] = None
        except VerificationError as error:
            findings.append(error.finding)
    try:
        all_decisions(store)
    except VerificationError as error:
        findings.append(error.finding)

    present = [key[-64:] for key in store.folder.walk("blobs") if SHA256.fullmatch(key.rpartition("/")[2])]
    with ThreadPoolExecutor(_READERS) as pool:
        corrupt = [sha256 for sha256 in pool.map(lambda sha256: _if_corrupt(store, sha256), present) if sha256]
    missing = sorted(users.keys() - set(present) - purged_blobs(store))
    for sha256 in corrupt:
        if repair:
            store.folder.delete(blob_key(sha256))
        advice = "It was removed: run its suite again." if repair else "Restore it from a backup, or use --repair."
        message = f"blob {sha256} no longer has its hash ({', '.join(users.get(sha256, ['unused']))}). {advice}"
        findings.append(Finding(code=Code.CORRUPT_BLOB, message=message))
    for sha256 in missing:
        message = f"blob {sha256} is gone ({', '.join(users[sha256])}). Restore it, or run its suite again."
        findings.append(Finding(code=Code.MISSING_ARTIFACT, message=message))
    return Verification(
        status=verdict(findings),
        findings=tuple(findings),
        blobs=len(present),
        runs=len(ids),
        corrupt=corrupt,
        missing=missing,
    )


def _references(store: Store, run_id: str) -> list[tuple[str, str]]:
    info = store.read(start_key(run_id), RunInfo)
    if info is None:
        return []
    if is_complete(store, run_id):
        run = open_run(store, run_id)
        for table in ("results", "attempts"):
            run.table_bytes(table)
        cases = run.cases()
    else:
        cases = cases_so_far(store, info)
    found = []
    for case in cases:
        found += [(file.sha256, file.name) for file in all_files(case) if file.sha256 and not file.error]
        found += [(sha256, f"made for {case.id}") for sha256 in derived_blobs(case)]
    return found


def _if_corrupt(store: Store, sha256: str) -> str | None:
    try:
        with store.local_file(sha256):
            return None
    except VerificationError as error:
        if error.code not in {Code.CORRUPT_BLOB, Code.MISSING_ARTIFACT}:
            raise
        return sha256 if error.code is Code.CORRUPT_BLOB else None
