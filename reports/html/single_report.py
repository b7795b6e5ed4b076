"""The report of one `check` or `cover`: a run's case view, without a store."""

from __future__ import annotations

import hashlib
import io
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ...evidence.records.cases import Attempt, Boundary, BoundaryResult, Case, CaseKind, File, Fixture, MaskFile, Media
from ...evidence.records.evidence_level import EvidenceLevel, level_in_force
from ...evidence.store.urls import redact
from ...verifier.coverage.tables import TableName
from ...verifier.edit.comparison import Comparison
from ...verifier.media import ImageInput, Picture, load_picture
from ...verifier.outcomes import Code, VerificationError
from ..output_folder import OutputFolder
from .bundles import Bundles
from .case_page import readings_of
from .layers import Framing, Layers
from .page import REPORT, add_case, write_page
from .page_data import CasePage, Exhibit, Overview, View
from .places import FEW_WHOLE_PIXELS, boxes_of, framing_for, places_of
from .rows import row_of
from .views import coverage_frames
from .views.edit_pictures import EditPictures
from .views.protocol import noting

if TYPE_CHECKING:
    from ...verifier.coverage.check import Coverage
    from ...verifier.oracles import OracleInput
    from ...verifier.oracles.alone import OraclesResult

BOUNDARY = "candidate"
_HASHED_BYTES = 256 * 2**20  # a longer video is not read again just for its hash


def write_check_report(
    comparison: Comparison,
    folder: OutputFolder,
    *,
    level: EvidenceLevel | None,
    source: str,
    candidate: str,
    mask: str | None,
) -> Path:
    """The three names are the paths as the user gave them."""
    level, edit = level or "full", comparison.result
    before, after = comparison.source, comparison.candidate
    if any(transform.kind in {"color", "registration", "reframe"} for transform in edit.transforms):
        before, after = _reread(source) or comparison.enlarged().source, _reread(candidate) or after
    result = BoundaryResult(
        boundary=BOUNDARY,
        artifact=named_file(candidate, after),
        status=edit.status,
        findings=[f for f in edit.findings if not any(f in oracle.findings for oracle in edit.oracles)],
        oracles=list(edit.oracles),
        hints=edit.hints,
        edit=edit,
    )
    places, boxes = places_of(result), boxes_of(result, level)
    bundles = Bundles(folder)
    layers = Layers(bundles, framing_for(level, boxes, before.size, FEW_WHOLE_PIXELS))
    exhibit = Exhibit(view=EditPictures(layers, before).measured(comparison, after), places=places)
    fixture = single_fixture("edit", named_file(source, before), mask=mask)
    fixture.mask = fixture.mask or MaskFile(auto=bool(edit.changes))
    return write_single(folder, bundles, fixture, result, exhibit, level)


def write_oracles_report(
    judged: OraclesResult,
    given: OracleInput,
    folder: OutputFolder,
    *,
    level: EvidenceLevel | None,
    source: str,
    candidate: str,
) -> Path:
    """Of a check with no contract."""
    level, bundles, before, after, view = level or "full", Bundles(folder), None, None, View()
    with suppress(VerificationError):  # `exact_bytes` takes files that are no pictures
        before, after = given.source, given.candidate
    result = BoundaryResult(
        boundary=BOUNDARY, artifact=named_file(candidate, after), status=judged.status, oracles=list(judged.oracles)
    )
    if before and after:
        framing = framing_for(level, boxes_of(result, level), after.size, FEW_WHOLE_PIXELS)
        view = EditPictures(Layers(bundles, framing), before).unmeasured(after)
    exhibit = Exhibit(view=view, places=places_of(result))
    return write_single(folder, bundles, single_fixture("edit", named_file(source, before)), result, exhibit, level)


def write_check_error_report(
    error: VerificationError,
    folder: OutputFolder,
    *,
    level: EvidenceLevel | None,
    source: str,
    candidate: str,
    mask: str | None,
) -> Path:
    """With both pictures where they can be read, since a wrong size or colour space is best seen."""
    level, bundles, view = level or "full", Bundles(folder), View()
    shown = level == "full" and error.code not in {Code.USAGE, Code.INVALID_CONTRACT, Code.LIMIT_EXCEEDED}
    before, after = (_reread(name) if shown else None for name in (source, candidate))
    if before:
        view = EditPictures(Layers(bundles, Framing(FEW_WHOLE_PIXELS)), before).unmeasured(after)
    fixture = single_fixture("edit", named_file(source, before), mask=mask)
    return write_single(
        folder, bundles, fixture, _errored(error, named_file(candidate, after)), Exhibit(view=view), level
    )


def write_cover_report(
    coverage: Coverage,
    folder: OutputFolder,
    *,
    level: EvidenceLevel | None,
    source: str,
    candidate: str,
    targets: str | None,
    media: tuple[ImageInput, ImageInput] | None = None,
) -> Path:
    """The three names are paths. Where the source and the candidate are in memory instead, `media` holds them."""
    found = coverage.result
    level = level_in_force(level, conceals=found.contract.concealment)

    def lines(table: TableName) -> Iterator[str]:
        for chunk in coverage.tables.csv_chunks(table):
            yield from io.StringIO(chunk.decode(), newline="")

    bundles, notes = Bundles(folder), []
    numbers = found.pictures()
    frames = coverage_frames.describe_frames(found, numbers, lines)
    framings = coverage_frames.frame_framings([frames], numbers, level, (found.width, found.height), FEW_WHOLE_PIXELS)
    with noting(notes):
        coverage_frames.picture_frames(bundles, frames, framings, found, media or (source, candidate))
    result = BoundaryResult(
        boundary=BOUNDARY,
        artifact=named_file(candidate),
        status=found.status,
        findings=list(found.findings),
        coverage=found,
    )
    exhibit = coverage_frames.exhibit_of(frames, numbers, " ".join(notes) or None, [])
    return write_single(
        folder, bundles, single_fixture("coverage", named_file(source), targets=targets), result, exhibit, level
    )


def write_cover_error_report(
    error: VerificationError, folder: OutputFolder, *, source: str, candidate: str, targets: str | None
) -> Path:
    fixture = single_fixture("coverage", named_file(source), targets=targets)
    return write_single(folder, Bundles(folder), fixture, _errored(error, named_file(candidate)), Exhibit(), "none")


def _errored(error: VerificationError, artifact: File) -> BoundaryResult:
    finding = error.finding.model_copy(update={"message": _text(error.message)})
    return BoundaryResult(boundary=BOUNDARY, artifact=artifact, findings=[finding], hints=error.hints)


def single_fixture(kind: CaseKind, source: File, *, mask: str | None = None, targets: str | None = None) -> Fixture:
    return Fixture(
        kind=kind,
        source=source,
        mask=MaskFile(file=named_file(mask)) if mask else None,
        targets=named_file(targets) if targets else None,
        boundaries=[Boundary(name=BOUNDARY, gate="block")],
    )


def write_single(
    folder: OutputFolder,
    bundles: Bundles,
    fixture: Fixture,
    result: BoundaryResult,
    exhibit: Exhibit,
    level: EvidenceLevel,
) -> Path:
    assert result.status
    attempt = Attempt(request="r1", number=1, disposition="delivered", status=result.status, boundaries=[result])
    case = Case(
        id=result.artifact.name, status=result.status, findings=result.all_findings, fixture=fixture, attempts=[attempt]
    )
    page = CasePage(case=case, level=level, attempt=0, exhibits=[[exhibit]], readings=readings_of(case))
    page = page.model_copy(update={"instructions": [result.edit and result.edit.instruction]})
    overview = Overview(
        kind="single",
        title=case.id,
        status=case.status,
        rows=[row_of(page, add_case(bundles, page))],
    )
    return write_page(folder, overview, bundles, folder.free_name(REPORT))


def _reread(name: str) -> Picture | None:
    """A pipe cannot be read twice, and opening one again would wait for ever."""
    with suppress(VerificationError):
        return load_picture(name) if os.path.isfile(name) else None  # noqa: PTH113 - never raises
    return None


def named_file(name: str, picture: Picture | None = None) -> File:
    file = File(name=_text(redact(name)))
    with suppress(OSError, ValueError):
        if Path(name).is_file() and (size := Path(name).stat().st_size) <= _HASHED_BYTES:
            with Path(name).open("rb") as stream:
                file.sha256, file.size = hashlib.file_digest(stream, "sha256").hexdigest(), size
    if picture:
        header = picture.header
        file.media = Media(
            format=header.format,
            width=picture.width,
            height=picture.height,
            depth=header.depth,
            orientation=header.orientation,
            color=str(header.color),
        )
    return file


def _text(name: str) -> str:
    """A file name may hold bytes that are no text."""
    return name.encode(errors="replace").decode()
