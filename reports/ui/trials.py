"""Judge a stored case again with more permitted boxes or strict regions. Nothing of it is kept."""

from __future__ import annotations

import copy
from collections.abc import Callable
from pathlib import Path

from ...evidence.analysis.reviews.waivers import apply_waiver
from ...evidence.records.cases import Case
from ...evidence.records.evidence_level import EvidenceLevel
from ...evidence.store.folders import Folder, LocalFolder
from ...evidence.store.store import Store
from ...evidence.suites.suite_editing import case_lines
from ...verifier.outcomes import Code, VerificationError
from ..html.case_page import case_page, in_run
from .amendments import Amendment, require_unchanged, suite_of
from .case_pictures import Parcel
from .open_store import OpenStore

_LOCKED = "The suite is locked, so with these lines the case is an ERROR until the lock accepts them. Saving does both."

Judge = Callable[[Store, Case, EvidenceLevel | None], None]
"""Takes a fetched case through the remaining stages, as a run with that evidence level does."""


class _Overlay(LocalFolder):
    """Reads through to a store, and keeps every write to itself."""

    def __init__(self, root: Path, under: Folder) -> None:
        super().__init__(root, under.name)
        self._under = under

    def read(self, key: str) -> bytes:
        return self._under.read(key) if super().size(key) is None else super().read(key)

    def size(self, key: str) -> int | None:
        return self._under.size(key) if super().size(key) is None else super().size(key)

    def children(self, key: str) -> list[str]:
        return sorted({*self._under.children(key), *super().children(key)})

    def as_path(self, key: str, scratch: Callable[[], Path]) -> Path:
        return self._under.as_path(key, scratch) if super().size(key) is None else super().as_path(key, scratch)


def trial_answer(opened: OpenStore, run_id: str, case_id: str, amendment: Amendment, judge: Judge) -> str:
    """By the stages of a run, so the verdict is the one that the suite will give with the lines in the answer."""
    run, parcel = opened.seen(run_id), Parcel()
    stored = run.case(case_id)
    case, suite = _amended(run.case(case_id, "fetch"), amendment), None
    with run.store.scratch() as scratch:
        store = copy.copy(run.store)
        store.folder = _Overlay(scratch, run.store.folder)
        judge(store, case, run.summary.evidence)
        apply_waiver(run.summary.suite, case, opened.decisions)
        try:
            suite = suite_of(run)
            caveat = _LOCKED if require_unchanged(suite, store, stored) else None
        except VerificationError as error:
            caveat = f"The next run may differ: {error.message}"
        # Otherwise a region drawn anywhere would become a finding, and show what the level leaves out.
        if opened.level_of(run, stored) == "full":
            page = case_page(store, case, "full", parcel.exhibits(store, case, "full"))
        else:
            page = case_page(store, case, "none", [])
    known = suite if suite and any(entry.id == case_id for entry in suite.suite.cases) else None
    lines = case_lines(known, case_id, amendment.permitted, amendment.strict_regions)
    lines = lines if known else f"# Add these to the mask and the strict regions that the case has.\n{lines}"
    return parcel.answer(in_run(page, run).model_copy(update={"offers": []}), lines=lines, caveat=caveat)


def _amended(case: Case, amendment: Amendment) -> Case:
    fixture = case.fixture
    if fixture.mask is None:
        raise VerificationError(Code.USAGE, f"case `{case.id}` has no mask and no contract, so a box changes nothing.")
    case.locked = case.version = None
    if amendment.permitted:
        fixture.mask.boxes, fixture.mask.auto = fixture.mask.boxes + amendment.permitted, False
    fixture.add_rules(case.id, amendment.strict_regions)
    return case
