"""One case with its pictures, drawn when it is asked for."""

from __future__ import annotations

import itertools
import json
from collections.abc import Sequence
from contextlib import suppress

from ...evidence.analysis.reviews.decided import with_decisions
from ...evidence.records.cases import Case
from ...evidence.records.evidence_level import EvidenceLevel
from ...evidence.store.runs import StoredRun
from ...evidence.store.store import Store
from ...evidence.store.stored_media import stored_picture
from ...verifier.imaging.filters import resized
from ...verifier.media import decode
from ...verifier.outcomes import VerificationError
from ..html.bundles import Bundles, Shelf
from ..html.case_page import case_page, in_run
from ..html.layers import Framing, Layers
from ..html.page import case_json
from ..html.page_data import BaseExhibits, CasePage, Exhibit, Reference
from ..html.places import FEW_WHOLE_PIXELS, MANY_WHOLE_PIXELS
from ..html.rows import row_of, telling_attempt
from ..html.run_report import picture_cost
from ..html.views.table import VIEWS
from .open_store import OpenStore

# In decoded pixels, of which about 40 million take a second: see docs/benchmarks/report.md.
_WHOLE_COST = 40_000_000  # up to here, large photographs are sent whole
_THUMBNAIL_COST = 30_000_000  # the most that is spent on the thumbnail of a video, or of crops
_numbers = itertools.count()


class Parcel(Bundles):
    """The texts of one answer, as one bundle. No two have the same number, so the page may keep what it has decoded."""

    def __init__(self) -> None:
        self._number = next(_numbers)
        self.texts: dict[str, int] = {}

    def add(self, text: str, shelf: Shelf = "cases") -> Reference:
        return self._number, self.texts.setdefault(text, len(self.texts))

    def exhibits(
        self, store: Store, case: Case, level: EvidenceLevel, frames: Sequence[int] = (), like: Sequence[Exhibit] = ()
    ) -> list[list[Exhibit]]:
        whole = FEW_WHOLE_PIXELS if picture_cost(case) <= _WHOLE_COST else MANY_WHOLE_PIXELS
        return VIEWS[case.fixture.kind](store, self, whole).exhibits(case, level, frames=frames, like=like)

    def answer(self, page: CasePage, **more: object) -> str:
        rest = json.dumps({"bundle": self._number, "texts": list(self.texts), **more})
        return f'{{"page":{case_json(page)},{rest[1:]}'


def case_answer(
    opened: OpenStore, run_id: str, case_id: str, base_id: str | None, *, pictures: bool, frames: Sequence[int] = ()
) -> str:
    run, parcel = opened.stored(run_id), Parcel()
    opened.decisions_state()
    case = run.case(case_id)
    if opened.decisions.of(case_id):
        case = with_decisions(run.summary.suite, case, opened.decisions)
    level = opened.level_of(run, case)
    page = case_page(run.store, case, level, parcel.exhibits(run.store, case, level, frames) if pictures else [])
    base = _in_base(opened, opened.stored(base_id), page, parcel) if base_id and pictures else None
    return parcel.answer(in_run(page, run).model_copy(update={"base": base}))


def _in_base(opened: OpenStore, base: StoredRun, page: CasePage, parcel: Parcel) -> BaseExhibits | None:
    """With the frames and crops that the page shows, as far as the base's own level allows."""
    case = base.case(page.case.id) if any(case.id == page.case.id for case in base.summary.cases) else None
    if not (case := case and _one_attempt(case)):
        return None
    level = opened.level_of(base, case)
    matched = level in ("full", page.level) and case.fixture.source.sha256 == page.case.fixture.source.sha256
    like = page.exhibits[page.attempt] if matched and page.attempt is not None else []
    last = page.case.fixture.last_boundary
    [exhibits] = parcel.exhibits(base.store, case, level, like=[*like[last:], *like[:last]])
    names = (boundary.name for boundary in case.fixture.boundaries)
    return BaseExhibits(name=base.summary.name, exhibits=dict(zip(names, exhibits, strict=False)))


def _one_attempt(case: Case, request: str | None = None) -> Case | None:
    """The one that the verdict comes from, of the case or of one of its requests."""
    attempts = [attempt for attempt in case.attempts if request in (None, attempt.request)]
    index = telling_attempt(case.model_copy(update={"attempts": attempts}))
    return None if index is None else case.model_copy(update={"attempts": [attempts[index]]})


def thumbnail_of(opened: OpenStore, run_id: str, case_id: str, request: str | None) -> str | None:
    """Of what was delivered, as a JPEG in base64."""
    run, parcel = opened.stored(run_id), Parcel()
    case = _one_attempt(run.case(case_id), request)
    if case is None or case.halted or (level := opened.level_of(run, case)) == "none":
        return None
    result, reference = case.attempts[0].boundaries[case.fixture.last_boundary], None
    if level == "full" and result.artifact.media and result.artifact.media.still:
        with suppress(VerificationError):  # the case's own page says why
            made = {
                role: decode(run.store.get(sha256), role).pixels
                for role, sha256 in result.outputs.items()
                if role in {"candidate", "failing", "seen"}
            }
            pixels = made["candidate"] if "candidate" in made else stored_picture(run.store, result.artifact).pixels
            lost = made["seen"][..., 0] == 0 if "seen" in made else None
            failing = made["failing"][..., 0] > 0 if "failing" in made else None
            failing = None if failing is None else resized(failing, (pixels.shape[1], pixels.shape[0]))
            reference = Layers(parcel, Framing(pixels.size)).thumbnail(pixels, failing, lost)
    elif picture_cost(case) <= _THUMBNAIL_COST:
        reference = row_of(case_page(run.store, case, level, parcel.exhibits(run.store, case, level))).thumbnail
    return reference and list(parcel.texts)[reference[1]]
