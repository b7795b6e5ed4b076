"""Write a ranking: its page, its result, and the masks that the editors agree on."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...evidence.analysis.ranking.results import RankedEdit, RankedJob, Ranking
from ...evidence.records.cases import Case, File
from ...evidence.records.evidence_level import EvidenceLevel
from ...evidence.store.folders import StoreError
from ...evidence.store.judge_text import stored_instruction, with_words
from ...evidence.store.runs import StoredRun
from ...evidence.store.store import Store
from ...evidence.store.stored_media import stored_picture
from ...verifier.imaging.filters import fitted_size, resized, seen
from ...verifier.imaging.shapes import window
from ...verifier.media import encode_png
from ...verifier.outcomes import Status, VerificationError
from ..html.layers import jpeg_text
from ..html.page import policy_hash, template_at
from ..output_folder import OutputFolder

_HERE = Path(__file__).parent
_SIDE = 480  # pixels of a picture on the page
_MOST_PICTURES = 2000  # about 60 MB


class _Cell(NamedTuple):
    edit: RankedEdit
    picture: str | None
    reason: str


class _Strip(NamedTuple):
    job: RankedJob
    size: tuple[int, int]
    instruction: str | None
    picture: str | None
    mask: str | None
    cells: list[_Cell]


def export_ranking(ranking: Ranking, run: StoredRun, folder: OutputFolder, level: EvidenceLevel) -> Path:
    """The result goes last, so that it is never found beside half of its evidence."""
    from markupsafe import Markup

    sheets = (_HERE.parent / "html" / "page" / "styles" / "base.css", _HERE / "ranking.css")
    style = "\n".join(sheet.read_text("utf-8") for sheet in sheets)
    page = template_at(_HERE / "ranking.html.j2").render(
        ranking=ranking,
        strips=list(_strips(ranking, run, folder, level)),
        style=Markup(style),
        style_hash=policy_hash(style),
    )
    path = folder.write(folder.free_name("report.html"), page)
    folder.write_result(ranking)
    return path


def _strips(ranking: Ranking, run: StoredRun, folder: OutputFolder, level: EvidenceLevel) -> Iterator[_Strip]:
    store, cases, room = run.store, {case.id: case for case in run.cases()}, _MOST_PICTURES
    order = [editor.name for editor in ranking.editors]
    for number, job in enumerate(ranking.jobs, 1):
        case = cases[job.edits[0].case]
        measured = (cases[edit.case].attempts[0].boundaries[0].measured for edit in job.edits)
        size = next(((one.width, one.height) for one in measured if one), (4, 3))
        room -= len(job.edits) + 1
        pictured, mask = level == "full" and room >= 0, None
        if job.proposed_boxes:
            marked = np.zeros(size[::-1], bool)
            for box in job.proposed_boxes:
                marked[window(box)] = True
            folder.write(mask := folder.free_name(f"mask-{number}.png"), encode_png(marked))
        cells = [
            _Cell(
                edit,
                _picture(store, cases[edit.case].attempts[0].boundaries[0].artifact) if pictured else None,
                _reason(store, cases[edit.case], edit, worded=level != "none"),
            )
            for edit in sorted(job.edits, key=lambda edit: (order.index(edit.editor), edit.attempt))
        ]
        instruction = stored_instruction(store, case, case.attempts[0]) if level != "none" else None
        yield _Strip(job, size, instruction, _picture(store, case.fixture.source) if pictured else None, mask, cells)


def _reason(store: Store, case: Case, edit: RankedEdit, *, worded: bool) -> str:
    attempt = case.attempts[0]
    if edit.basis == "judge" and worded and (judged := with_words(store, case, attempt, attempt.boundaries[0])):
        return (judged.judgment and judged.judgment.reason) or ""
    weighing = [finding for finding in case.findings if finding.status is not Status.PASS]
    return weighing[0].message if weighing and (edit.basis == "pixel rules" or edit.opinion == "error") else ""


def _picture(store: Store, file: File) -> str | None:
    """None where it cannot be read, which its case's error explains."""
    try:
        picture = stored_picture(store, file)
    except StoreError:
        raise
    except VerificationError:
        return None
    small = resized(seen(picture), fitted_size((0, 0, *picture.size), _SIDE))
    return f"data:image/jpeg;base64,{jpeg_text(small, quality=80)}"
