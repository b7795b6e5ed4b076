"""Hold a suite to its lock, and bring the lock up to date."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel

from ...verifier.outcomes import Code, Finding, Outcome, Record, VerificationError, verdict
from ..records.cases import Case, LockedCase
from ..store.fetching import fetch_cases, fixture_hashes
from ..store.reviews import require_signed
from ..store.store import DamagedRecordError, Store, sha256_of
from ..store.urls import is_url, redact
from .lock_file import Lock, Version, lock_location, read_lock, write_lock
from .locked_defaults import default_hashes, moved_defaults, settings_of, short_hash
from .suite_file import SuiteFile

_RULES = "release_rules"  # stands in the place of a case's id
_ACCEPT = "If that is intended, run `pixelfence lock SUITE --accept {} --reviewer NAME --reason TEXT`."


class LockChange(Record):
    case: str
    change: Literal["added", "accepted", "removed", "unchanged", "refused"]
    version: int | None
    roles: tuple[str, ...] = ()


class LockResult(Outcome):
    lock: str
    cases: tuple[LockChange, ...]


@dataclass(frozen=True)
class _State:
    """A case, or the release rules, as the suite has them now."""

    hashes: dict[str, str]
    settings: dict[str, BaseModel] = field(default_factory=dict)
    tiers: tuple[str, ...] | None = None

    def changes_from(self, version: Version, lock: Lock) -> tuple[str, ...]:
        roles = changed_roles(version.hashes, self.hashes)
        if not {"contract", "settings"} & set(roles):  # which would say it all
            for part, settings in self.settings.items():
                pinned = lock.defaults.get(version.defaults.get(part, ""), {})
                roles += tuple(f"default of `{key}` in {part}" for key in moved_defaults(settings, pinned))
        return (*roles, "tiers") if _tiers_changed(version, self.tiers) else roles


def pin(case: Case, lock: Lock, store: Store, version: int | None = None) -> None:
    """Hold a case to its newest locked version, or turn it back into an older one."""
    versions = lock.cases.get(case.id, ())
    if version is None:
        if versions and versions[-1].hashes:
            _hold(case, versions[-1], lock, case.tiers)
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
    case.fixture = kept.case.fixture
    _hold(case, wanted, lock, None)


def _hold(case: Case, version: Version, lock: Lock, tiers: tuple[str, ...] | None) -> None:
    """The files are compared later, once they are fetched."""
    case.version, case.locked = version.version, version.hashes
    hashes = version.hashes | {"contract": fixture_hashes(case.fixture)["contract"]}
    if roles := _State(hashes, settings_of(case.fixture), tiers).changes_from(version, lock):
        case.problems.append(change_finding(case.id, version.version, roles))


def suite_changes(lock: Lock, suite: SuiteFile, chosen: Collection[str]) -> Iterator[Finding]:
    """What no chosen case would show: a case that left the suite or its tier, and the release rules."""
    yield from map(_removal_finding, _removed_cases(lock, suite))
    for entry in suite.suite.cases:
        versions = lock.cases.get(entry.id)
        if versions and entry.id not in chosen and _tiers_changed(versions[-1], entry.tiers):
            yield change_finding(entry.id, versions[-1].version, ("tiers",))
    if lock.release_rules and (roles := _rules_of(suite).changes_from(lock.release_rules[-1], lock)):
        yield change_finding(_RULES, lock.release_rules[-1].version, roles)


def _tiers_changed(version: Version, tiers: tuple[str, ...] | None) -> bool:
    return version.tiers is not None and tiers is not None and set(version.tiers) != set(tiers)


def _rules_of(suite: SuiteFile) -> _State:
    rules = suite.suite.release_rules
    stated = rules.model_dump(mode="json", exclude_defaults=True) if rules else {}
    return _State({"settings": sha256_of(stated)}, {"the rules": rules} if rules else {})


def _removed_cases(lock: Lock, suite: SuiteFile) -> list[str]:
    present = {entry.id for entry in suite.suite.cases}
    return [case_id for case_id, versions in lock.cases.items() if versions[-1].hashes and case_id not in present]


def _removal_finding(case_id: str) -> Finding:
    message = f"the locked case `{case_id}` is gone from the suite. {_ACCEPT.format('CASE')}"
    return Finding(code=Code.FIXTURE_CHANGED, message=message)


def changed_roles(locked: dict[str, str], found: dict[str, str]) -> tuple[str, ...]:
    return tuple(role for role in {**locked, **found} if locked.get(role) != found.get(role))


def change_finding(case_id: str, version: int | None, roles: tuple[str, ...]) -> Finding:
    message = f"the {' and the '.join(roles)} of `{case_id}` changed since version {version} was locked. "
    advice = _ACCEPT.format(_RULES if case_id == _RULES else "CASE")
    return Finding(code=Code.FIXTURE_CHANGED, message=message + advice)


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
    only: str | None = None,
) -> LockResult:
    """Lock new cases. A changed or removed case stays as it was unless `accept` names it, or holds `all`.

    With `only`, no other case is looked at.
    """
    location = lock_location(suite.location)
    if write and is_url(location):
        raise VerificationError(Code.USAGE, f"{redact(location)} is remote. Lock a local copy, then upload both files.")
    if accept:
        require_signed(reviewer, reason, note_flag="--reason")
    lock = read_lock(suite) or Lock()
    removed = [] if only else _removed_cases(lock, suite)
    for case_id in set(accept) - {"all", _RULES, *removed}:
        suite.entry(case_id)
    if not (suite.suite.cases or removed):
        raise VerificationError(Code.NO_CASES, f"{suite.document.name} has no cases to lock. Add some.")
    defaults, changes, findings = dict(lock.defaults), list[LockChange](), list[Finding]()

    def updated(name: str, versions: tuple[Version, ...], state: _State) -> tuple[Version, ...]:
        number = versions[-1].version if versions else 0
        roles = state.changes_from(versions[-1], lock) if versions else ()
        if (roles or not versions) and (not write or (versions and not {name, "all"} & set(accept))):
            changes.append(LockChange(case=name, change="refused", version=number or None, roles=roles))
            if not versions:
                findings.append(Finding(code=Code.FIXTURE_CHANGED, message=f"`{name}` is not in the lock yet."))
            else:
                findings.append(change_finding(name, number, roles) if state.hashes else _removal_finding(name))
            return versions
        found = {part: default_hashes(settings) for part, settings in state.settings.items()}
        pinned = {part: short_hash(hashes) for part, hashes in found.items()}
        defaults.update({pinned[part]: hashes for part, hashes in found.items()})
        if versions and not roles:  # and it gains whatever was not pinned yet
            changes.append(LockChange(case=name, change="unchanged", version=number))
            gained = {"tiers": state.tiers, "defaults": versions[-1].defaults | pinned}
            return (*versions[:-1], versions[-1].model_copy(update=gained))
        change = "added" if not versions else "accepted" if state.hashes else "removed"
        changes.append(LockChange(case=name, change=change, version=number + 1, roles=roles))
        return *versions, Version(
            version=number + 1,
            hashes=state.hashes,
            tiers=state.tiers,
            defaults=pinned,
            locked=datetime.now(UTC).date(),
            reviewer=reviewer.strip() or None,
            reason=reason.strip() or None,
        )

    cases, rules = dict(lock.cases), lock.release_rules
    for entry in (entry for entry in suite.suite.cases if only in (None, entry.id)):
        case = _fetched(store, suite, entry.id)
        state = _State(fixture_hashes(case.fixture), settings_of(case.fixture), case.tiers)
        cases[case.id] = updated(case.id, cases.get(case.id, ()), state)
        if changes[-1].change != "refused":
            _keep_fixture(store, LockedCase(suite=suite.suite.name, case=case), state.hashes)
    for case_id in removed:
        cases[case_id] = updated(case_id, cases[case_id], _State({}))
    if (rules or write) and not only:
        rules = updated(_RULES, rules, _rules_of(suite))
        if not changes[-1].roles:  # they are no case, so they are listed only when they changed
            changes.pop()
    if write and (new := Lock(cases=cases, release_rules=rules, defaults=defaults)) != lock:
        write_lock(new, location)
    return LockResult(status=verdict(findings), findings=tuple(findings), lock=redact(location), cases=tuple(changes))


def _fetched(store: Store, suite: SuiteFile, case_id: str) -> Case:
    try:
        fetch_cases(store, [case := suite.case(case_id)])
        if error := next((file.error for file in case.files() if file.error), None):
            raise VerificationError(error.code, error.message)
    except VerificationError as error:
        raise VerificationError(error.code, f"case `{case_id}`: {error.message} The lock is unchanged.") from None
    return case


def _keep_fixture(store: Store, locked: LockedCase, hashes: dict[str, str]) -> None:
    """This is what keeps a version runnable after its files change."""
    key = _fixture_key(locked.case.id, hashes)
    with suppress(DamagedRecordError):
        if (kept := store.read(key, LockedCase)) and kept.suite != locked.suite:  # a purge must see both owners
            key = _fixture_key(f"{locked.suite} {locked.case.id}", hashes)
    store.write(key, locked)
