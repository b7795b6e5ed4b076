"""The lock file: what each version of each case is pinned to. Only `pixelfence lock` writes it."""

from __future__ import annotations

from contextlib import suppress
from datetime import date
from typing import Annotated, Literal

from pydantic import Field, ValidationError

from ...verifier.inputs.documents import MAX_DOCUMENT_BYTES
from ...verifier.inputs.files import decode_text
from ...verifier.outcomes import Code, Record, VerificationError
from ..store.locations import list_names, read_location
from ..store.urls import local_path, redact
from .suite_file import SuiteFile


class Version(Record):
    version: int
    hashes: dict[str, str]  # empty when the case was removed from the suite
    tiers: tuple[str, ...] | None = None  # None until they are pinned
    defaults: dict[str, str] = {}  # for each contract and oracle, its entry in the lock's `defaults`
    locked: date
    reviewer: str | None = None
    reason: str | None = None


class Lock(Record):
    schema_version: Literal[1] = 1
    cases: dict[str, Annotated[tuple[Version, ...], Field(min_length=1)]] = {}
    release_rules: tuple[Version, ...] = ()
    defaults: dict[str, dict[str, str]] = {}  # a hash for each setting; most cases share their entries


def lock_location(suite_location: str) -> str:
    """suite.yaml is locked by suite.lock."""
    folder, slash, name = suite_location.partition("?")[0].rpartition("/")
    return f"{folder}{slash}{name.rpartition('.')[0] or name}.lock"


def read_lock(suite: SuiteFile) -> Lock | None:
    location = lock_location(suite.location)
    try:
        return _read(location)
    except VerificationError as error:
        if error.code is not Code.MISSING_ARTIFACT:
            raise
    if stray := _left_behind(location, {entry.id for entry in suite.suite.cases}):
        raise VerificationError(
            Code.FIXTURE_CHANGED,
            f"{redact(stray)} locks cases of {suite.document.name}, but no suite has its name any more. "
            f"Rename it to {redact(location)}, or delete it if the suite is to be unlocked.",
        )
    return None


def write_lock(lock: Lock, location: str) -> None:
    path = local_path(location)
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_text(lock.model_dump_json(indent=2, exclude_none=True) + "\n", encoding="utf-8")
        partial.replace(path)
    except OSError as error:
        raise VerificationError(
            Code.OUTPUT_ERROR, f"cannot write {path}: {error.strerror}. The lock is unchanged; fix that and run again."
        ) from None


def _read(location: str) -> Lock:
    name = redact(location)
    try:
        text = decode_text(read_location(location, limit=4 * MAX_DOCUMENT_BYTES), name, Code.INVALID_SUITE)
        return Lock.model_validate_json(text)
    except ValidationError as error:
        raise VerificationError(
            Code.INVALID_SUITE,
            f"{name} is not a lock file that this pixelfence can read ({error.errors()[0]['msg']}). "
            "Resolve any merge conflict in it, or restore it from version control.",
        ) from None


def _left_behind(location: str, case_ids: set[str]) -> str | None:
    """The lock of a suite that was renamed: it is in the same folder, has some of its cases, and has no suite."""
    folder = location[: location.rfind("/") + 1]
    names = []
    with suppress(VerificationError):  # a web server cannot be listed
        names = list_names(folder)
    owned = {lock_location(name) for name in names if name.lower().endswith((".yaml", ".yml", ".json"))}
    for name in (name for name in names if name.endswith(".lock") and name not in owned):
        with suppress(VerificationError):  # another program's
            if _read(folder + name).cases.keys() & case_ids:
                return folder + name
    return None
