"""Write what a reviewer drew into the suite, and judge the case's stored artifacts again under it."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from pydantic import BaseModel

from ...evidence.records.cases import Case
from ...evidence.records.runs import RunSummary
from ...evidence.store.fetching import fetch_cases, fixture_hashes
from ...evidence.store.leases import lease
from ...evidence.store.reviews import require_signed
from ...evidence.store.runs import StoredRun
from ...evidence.store.store import Store, sha256_of
from ...evidence.store.urls import is_url
from ...evidence.suites.lock import changed_roles, pin, update_lock
from ...evidence.suites.lock_file import read_lock
from ...evidence.suites.permitting import permitted_boxes
from ...evidence.suites.plan import Choice, ChosenCases, Plan
from ...evidence.suites.suite_editing import SuiteEdit, edit_case
from ...evidence.suites.suite_file import SuiteFile
from ...verifier.edit.sections import StrictRegion
from ...verifier.imaging.shapes import WrittenBox
from ...verifier.measured import Place
from ...verifier.outcomes import Box, Code, Record, VerificationError
from ..html.page_data import Row
from .open_store import OpenStore, reference_to
from .runs_page import RunTally, full_rows, tally_of

Evaluate = Callable[[Plan, Store], RunSummary]


class Amendment(BaseModel):
    """What was drawn, and the listed changes that were and were not ticked."""

    boxes: tuple[WrittenBox, ...] = ()
    strict_regions: tuple[StrictRegion, ...] = ()
    meant: tuple[Place, ...] = ()
    unmeant: tuple[Place, ...] = ()
    size: tuple[int, int] = (0, 0)  # of the frame that they are in

    @property
    def permitted(self) -> tuple[Box, ...]:
        return *permitted_boxes(self.meant, self.unmeant, self.size), *self.boxes


class ConfirmedAmendment(Amendment):
    shown: str  # the `digest` of the draft that the reviewer saw
    reviewer: str = ""  # these two for a locked suite
    note: str = ""


class AmendmentDraft(Record):
    suite: str
    diff: list[str]
    locked: bool
    digest: str


class Amended(Record):
    row: Row
    run: RunTally  # of the release


def suite_of(run: StoredRun) -> SuiteFile:
    """A run names it from where its command ran: here, or else the folder that holds the store."""
    summary = run.summary
    if summary.suite_location is None or summary.is_experiment:
        raise VerificationError(Code.USAGE, "This run is a bisection or a replay. Open the case in a run of its suite.")
    places = [summary.suite_location]
    if not (is_url(run.store.url) or is_url(summary.suite_location)):
        places.append(str(Path(run.store.url).parent / summary.suite_location))
    for location in (place for place in places if not is_url(place) and Path(place).is_file()):
        if (suite := SuiteFile(location, summary.release)).suite.name == summary.suite:
            return suite
    raise VerificationError(
        Code.MISSING_ARTIFACT,
        f"{summary.suite_location} is not on this machine, or not here. Start `pixelfence ui` where the suite was run.",
    )


def require_unchanged(suite: SuiteFile, store: Store, stored: Case) -> bool:
    """Whether the case is locked. It raises unless the suite, its files and its lock still say what the run judged."""
    case = suite.case(stored.id)
    if lock := read_lock(suite):
        pin(case, lock, store)
    fetch_cases(store, [case])
    hashes = fixture_hashes(case.fixture)
    if roles := changed_roles(stored.hashes, hashes):
        raise VerificationError(
            Code.FIXTURE_CHANGED,
            f"the {' and the '.join(roles)} of `{case.id}` changed in {suite.document.name} since this run. "
            "Open the case in its release, or run the suite again.",
        )
    if case.problems or case.locked not in (None, hashes):
        raise VerificationError(
            Code.FIXTURE_CHANGED, f"`{case.id}` differs from its lock. See `pixelfence lock --check`."
        )
    return lock is not None


def draft_of(opened: OpenStore, run_id: str, case_id: str, amendment: Amendment) -> AmendmentDraft:
    with opened.amending:
        return _drafted(opened.seen(run_id), case_id, amendment)[1]


def amend(opened: OpenStore, run_id: str, case_id: str, said: ConfirmedAmendment, evaluate: Evaluate) -> Amended:
    run = opened.seen(run_id)
    with opened.amending, lease(run.store):
        edit, draft = _drafted(run, case_id, said)
        if draft.digest != said.shown:
            raise VerificationError(Code.USAGE, f"{draft.suite} has changed since this was shown. Save again.")
        if draft.locked:
            require_signed(said.reviewer, said.note)
        edit.write()
        try:
            if draft.locked:
                signed = {"reviewer": said.reviewer, "reason": said.note, "only": case_id}
                update_lock(edit.edited, run.store, accept=[case_id], write=True, **signed)
            summary = evaluate(_plan(run, edit.edited, case_id), run.store)
        except VerificationError as error:
            raise VerificationError(error.code, f"{draft.suite} is written, but then: {error.message}") from None
    [row] = full_rows(opened.decided(summary.run_id), [case_id])
    return Amended(row=row, run=tally_of(opened, opened.decided(reference_to(summary))))


def _drafted(run: StoredRun, case_id: str, amendment: Amendment) -> tuple[SuiteEdit, AmendmentDraft]:
    suite, stored = suite_of(run), run.case(case_id)
    if not (amendment.permitted or amendment.strict_regions):
        raise VerificationError(Code.USAGE, "There is nothing to save. Tick a change, or draw a box or a region.")
    locked = require_unchanged(suite, run.store, stored)
    edit = edit_case(suite, case_id, amendment.permitted, amendment.strict_regions)
    edit.edited.case(case_id)  # it raises for a region whose name is taken
    diff = edit.diff()
    digest = sha256_of([line for line in diff if line.startswith(("+", "-"))])
    return edit, AmendmentDraft(suite=suite.document.name, diff=diff, locked=locked, digest=digest)


def _plan(run: StoredRun, suite: SuiteFile, case_id: str) -> Plan:
    """The suite's case as the next run will have it, with the artifacts that the reviewer saw."""
    summary, fetched = run.summary, run.case(case_id, "fetch")
    chosen = ChosenCases(suite, run.store, Choice(cases=[case_id]))
    [case] = chosen
    case.attempts = [attempt.model_copy(update={"stages": []}) for attempt in fetched.attempts]
    case.problems += fetched.problems
    inherited = summary.model_dump(include={"suite_location", "lane", "evidence"})
    origin = {"amends": summary.amends or summary.run_id, "fetched": summary.recency[0]}
    return Plan(chosen.subject.model_copy(update=inherited | origin), [case], 1)
