"""The lock file: the hashes that each version of each case is pinned to. Only `pixelfence lock` writes it."""

from __future__ import annotations

from collections.abc import Collection
from datetime import UTC, date, datetime
from typing import Annotated, Literal

from pydantic import Field, ValidationError

from ...verifier.inputs.documents import MAX_DOCUMENT_BYTES
from ...verifier.inputs.files import decode_text
from ...verifier.outcomes import Code, Finding, Outcome, Record, VerificationError, verdict
from ..records.cases import Case, LockedCase
from ..store.fetching import fetch_cases, fixture_hashes
from ..store.locations import read_location
from ..store.store import Store, sha256_of
from ..store.urls import is_url, local_path, redact
from .suite_file import SuiteFile

_ACCEPT = "If that is intended, run `pixelfence lock SUITE --accept CASE --reviewer NAME --reason TEXT`."


class Version(Record):
    version: int
    hashes: dict[str, str]  # empty when the case was removed from the suite
    locked: date
    reviewer: str | None = None
    reason: str | None = None


class Lock(Record):
    schema_version: Literal[1] = 1
    cases: dict[str, Annotated[tuple[Version, ...], Field(min_length=1)]] = {}


class LockChange(Record):
    case: str
    change: Literal["added", "accepted", "removed", "unchanged", "refused"]
    version: int | None
    roles: tuple[str, ...] = ()


class LockResult(Outcome):
    lock: str
    cases: tuple[LockChange, ...]


def lock_location(suite_location: str) -> str:
    """suite.yaml is locked by suite.lock."""
    folder, slash, name = suite_location.partition("?")[0].rpartition("/")
    return f"{folder}{slash}{name.rpartition('.')[0] or name}.lock"


def read_lock(suite_location: str) -> Lock | None:
    location = lock_location(suite_location)
    name = redact(location)
    try:
        text = decode_text(read_location(location, limit=4 * MAX_DOCUMENT_BYTES), name, Code.INVALID_SUITE)
        return Lock.model_validate_json(text)
    except VerificationError as error:
        if error.code is Code.MISSING_ARTIFACT:
            return None
        raise
    except ValidationError as error:
        raise VerificationError(
            Code.INVALID_SUITE,
            f"{name} is not a lock file that this pixelfence can read ({error.errors()[0]['msg']}). "
            "Resolve any merge conflict in it, or restore it from version control.",
        ) from None


def pin(case: Case, lock: Lock, store: Store, version: int | None = None) -> None:
    """Hold a case to its newest locked version, or turn it back into an older one."""
    versions = lock.cases.get(case.id, ())
    if version is None:
        if versions and versions[-1].hashes:
            case.version, case.locked = versions[-1].version, versions[-1].hashes
        else:
            message = "the case is not in the lock. Add it with `pixelfence lock SUITE`."
            case.problems.append(Finding(code=Code.FIXTURE_CHANGED, message=message))
        return
    wanted = next((entry for entry in versions if entry.version == version and entry.hashes), None)
    if wanted is None:
        known = ", ".join(str(entry.version) for entry in versions if entry.hashes) or "none"
        raise VerificationError(Code.NO_CASES, f"the lock has no version {version} of `{case.id}`. It has: {known}.")
    kept = store.read(_fixture_key(case.id, wanted.hashes), LockedCase)
    if kept is None:
        raise VerificationError(
            Code.MISSING_ARTIFACT,
            f"version {version} of `{case.id}` is not in the store {store.name}. "
            "Name the --store that `pixelfence lock` used, or check out the commit that had that version.",
        )
    case.fixture, case.version, case.locked = kept.case.fixture, version, wanted.hashes


def removed_cases(lock: Lock, suite: SuiteFile) -> list[str]:
    present = {entry.id for entry in suite.suite.cases}
    return [case_id for case_id, versions in lock.cases.items() if versions[-1].hashes and case_id not in present]


def removal_finding(case_id: str) -> Finding:
    return Finding(code=Code.FIXTURE_CHANGED, message=f"the locked case `{case_id}` is gone from the suite. {_ACCEPT}")


def changed_roles(locked: dict[str, str], found: dict[str, str]) -> tuple[str, ...]:
    return tuple(role for role in {**locked, **found} if locked.get(role) != found.get(role))


def change_finding(case_id: str, version: int | None, roles: tuple[str, ...]) -> Finding:
    message = f"the {' and the '.join(roles)} of `{case_id}` changed since version {version} was locked. {_ACCEPT}"
    return Finding(code=Code.FIXTURE_CHANGED, message=message)


def _fixture_key(case_id: str, hashes: dict[str, str]) -> str:
    return f"fixtures/{sha256_of([case_id, hashes])}.json"


def update_lock(
    suite: SuiteFile,
    store: Store,
    *,
    accept: Collection[str] = (),
    reviewer: str = "",
    reason: str = "",
    write: bool = True,
) -> LockResult:
    """Lock new cases. A changed or removed case stays as it was unless `accept` names it, or holds `all`."""
    location = lock_location(suite.location)
    if write and is_url(location):
        raise VerificationError(Code.USAGE, f"{redact(location)} is remote. Lock a local copy, then upload both files.")
    if accept and not (reviewer.strip() and reason.strip()):
        raise VerificationError(Code.USAGE, "Accepting a change needs both --reviewer NAME and --reason TEXT.")
    lock = read_lock(suite.location) or Lock()
    removed = removed_cases(lock, suite)
    for case_id in set(accept) - {"all", *removed}:
        suite.entry(case_id)
    cases, changes, findings = dict(lock.cases), [], []
    for case_id in [*(entry.id for entry in suite.suite.cases), *removed]:
        try:
            hashes = {} if case_id in removed else _keep_fixture(store, suite.suite.name, suite.case(case_id))
        except VerificationError as error:
            raise VerificationError(error.code, f"case `{case_id}`: {error.message} The lock is unchanged.") from None
        versions = cases.get(case_id, ())
        number = versions[-1].version if versions else 0
        roles = changed_roles(versions[-1].hashes, hashes) if versions else ()
        if versions and not roles:
            changes.append(LockChange(case=case_id, change="unchanged", version=number))
        elif not write or (versions and not {case_id, "all"} & set(accept)):
            changes.append(LockChange(case=case_id, change="refused", version=number or None, roles=roles))
            if not versions:
                findings.append(Finding(code=Code.FIXTURE_CHANGED, message=f"`{case_id}` is not in the lock yet."))
            else:
                findings.append(change_finding(case_id, number, roles) if hashes else removal_finding(case_id))
        else:
            signed = {"reviewer": reviewer.strip() or None, "reason": reason.strip() or None}
            version = Version(version=number + 1, hashes=hashes, locked=datetime.now(UTC).date(), **signed)
            cases[case_id] = (*versions, version)
            change = "added" if not versions else "accepted" if hashes else "removed"
            changes.append(LockChange(case=case_id, change=change, version=number + 1, roles=roles))
    if not changes:
        raise VerificationError(Code.NO_CASES, f"{suite.document.name} has no cases to lock. Add some.")
    if cases != lock.cases:
        _write(Lock(cases=cases), location)
    return LockResult(status=verdict(findings), findings=tuple(findings), lock=redact(location), cases=tuple(changes))


def _keep_fixture(store: Store, suite: str, case: Case) -> dict[str, str]:
    """Copy a fixture into the store, which is what keeps its version runnable after its files change."""
    fetch_cases(store, [case])
    if error := next((file.error for file in case.files() if file.error), None):
        raise VerificationError(error.code, error.message)
    hashes = fixture_hashes(case.fixture)
    store.write(_fixture_key(case.id, hashes), LockedCase(suite=suite, case=case))
    return hashes


def _write(lock: Lock, location: str) -> None:
    path = local_path(location)
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_text(lock.model_dump_json(indent=2, exclude_none=True) + "\n", encoding="utf-8")
        partial.replace(path)
    except OSError as error:
        raise VerificationError(
            Code.OUTPUT_ERROR, f"cannot write {path}: {error.strerror}. The lock is unchanged; fix that and run again."
        ) from None
