"""Hash the fixture against its lock, and check every file's format and geometry from its header."""

from __future__ import annotations

from functools import partial

from ..evidence.records.cases import Case
from ..evidence.store.fetching import fixture_hashes
from ..evidence.store.reuse import recall
from ..evidence.store.store import Store
from ..evidence.suites.lock import change_finding, changed_roles
from ..verifier.outcomes import Code, Finding
from .checks.table import validate_as_its_kind
from .stage import Batch, each_case, run_stage, stage_task


@stage_task("validate")
def validate(batch: Batch) -> Batch:
    return run_stage(batch, "validate", each_case(batch, partial(validate_case, reuse=batch.reuse)))


def validate_case(store: Store, case: Case, *, reuse: bool = True) -> None:
    fixture = case.fixture
    case.hashes = fixture_hashes(fixture)
    case.problems += [file.error for file in fixture.files().values() if file.error]
    if not case.halted and case.locked and (roles := changed_roles(case.locked, case.hashes)):
        case.problems.append(change_finding(case.id, case.version, roles))
    names = [boundary.name for boundary in fixture.boundaries]
    if any([result.boundary for result in attempt.boundaries] not in ([], names) for attempt in case.attempts):
        message = f"this version of the case has other boundaries ({', '.join(names)}). Use its newest version."
        case.problems.append(Finding(code=Code.FIXTURE_CHANGED, message=message))
    if not (case.halted or (reuse and recall(store, case))):
        validate_as_its_kind(store, case)
