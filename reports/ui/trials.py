"""Judge a stored case again with more permitted boxes or strict regions. Nothing of it is kept."""

from __future__ import annotations

import copy
import math
import posixpath
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel

from ...evidence.records.cases import Case, MaskFile
from ...evidence.store.folders import Folder, LocalFolder
from ...evidence.store.runs import StoredRun, read_batch
from ...evidence.store.store import Store
from ...evidence.store.urls import is_url
from ...evidence.suites.suite_file import with_regions
from ...verifier.edit.sections import StrictRegion
from ...verifier.imaging.shapes import WrittenBox
from ...verifier.outcomes import Code, VerificationError
from ..html.case_page import case_page
from .case_pictures import Parcel
from .open_store import OpenStore

Judge = Callable[[Store, Case], None]
"""Takes a fetched case through the remaining stages."""


class Amendment(BaseModel):
    boxes: tuple[WrittenBox, ...] = ()
    strict_regions: tuple[StrictRegion, ...] = ()


class _Overlay(LocalFolder):
    """Reads through to a store, and keeps every write to itself."""

    def __init__(self, root: Path, under: Folder) -> None:
        super().__init__(root, under.name)
        self._under = under

    def read(self, key: str) -> bytes:
        return self._under.read(key) if super().size(key) is None else super().read(key)

    def size(self, key: str) -> int | None:
        return self._under.size(key) if super().size(key) is None else super().size(key)

    def as_path(self, key: str, scratch: Any) -> Path:
        return self._under.as_path(key, scratch) if super().size(key) is None else super().as_path(key, scratch)


def trial_answer(opened: OpenStore, run_id: str, case_id: str, amendment: Amendment, judge: Judge) -> str:
    """By the stages of a run, so the verdict is the one that the suite will give with the lines in the answer."""
    run, parcel = opened.stored(run_id), Parcel()
    stored = run.case(case_id)
    case = _amended(_as_fetched(run, case_id), amendment)
    with run.store.scratch() as scratch:
        store = copy.copy(run.store)
        store.folder = _Overlay(scratch, run.store.folder)
        judge(store, case)
        # Otherwise a region drawn anywhere would become a finding, and show what the level leaves out.
        if opened.level_of(run, stored) == "full":
            page = case_page(store, case, "full", parcel.exhibits(store, case, "full"))
        else:
            page = case_page(store, case, "none", [])
    lines = _suite_lines(stored, amendment, run.summary.suite_location)
    return parcel.answer(page.model_copy(update={"offers": []}), lines=lines)


def _as_fetched(run: StoredRun, case_id: str) -> Case:
    batch, position = divmod([case.id for case in run.summary.cases].index(case_id), run.summary.batch_size)
    return read_batch(run.store, run.summary.run_id, batch, "fetch")[position]


def _amended(case: Case, amendment: Amendment) -> Case:
    fixture = case.fixture
    if fixture.mask is None:
        raise VerificationError(Code.USAGE, f"case `{case.id}` has no mask and no contract, so a box changes nothing.")
    case.locked = case.version = None
    if amendment.boxes:
        fixture.mask.boxes, fixture.mask.auto = fixture.mask.boxes + amendment.boxes, False
    fixture.strict_regions += amendment.strict_regions
    for boundary in fixture.boundaries:
        if boundary.contract and not boundary.source:
            boundary.contract = with_regions(boundary.contract, amendment.strict_regions, case.id)
    return case


def _suite_lines(case: Case, amendment: Amendment, suite_location: str | None) -> str:
    def line(key: str, value: object) -> str:
        text = yaml.safe_dump(value, default_flow_style=True, sort_keys=False, width=math.inf, allow_unicode=True)
        return f"{key}: {text}"

    mask, text = case.fixture.mask, ""
    if mask and amendment.boxes:
        widened = mask.model_copy(update={"boxes": mask.boxes + amendment.boxes})
        written = widened.model_dump(
            mode="json", include={"convention", "fit", "boxes", "polygons"}, exclude_defaults=True
        )
        text += line("mask", _path_of(mask, suite_location) | written)
    if regions := amendment.strict_regions:
        text += "# Keep any strict regions that the case already lists.\n" * bool(case.fixture.strict_regions)
        text += line("strict_regions", [region.model_dump(mode="json", exclude_defaults=True) for region in regions])
    return text


def _path_of(mask: MaskFile, suite_location: str | None) -> dict[str, str]:
    """A record names a file from where the command ran, and a suite names it from its own folder."""
    if mask.file is None:
        return {}
    name, folder = mask.file.name, posixpath.dirname(suite_location or "")
    alike = not (is_url(name) or is_url(folder)) and posixpath.isabs(name) == posixpath.isabs(folder)
    return {"path": posixpath.relpath(name, folder or ".") if alike else name}
