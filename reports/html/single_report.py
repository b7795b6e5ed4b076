"""The report of one `check` or `cover`: a run's case view, without a store."""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...evidence.records.cases import Attempt, Boundary, BoundaryResult, Case, CaseKind, File, Fixture, MaskFile, Media
from ...evidence.records.evidence_level import EvidenceLevel
from ...evidence.store.urls import redact
from ...verifier.coverage.tables import TableName
from ...verifier.edit.comparison import Comparison
from ...verifier.inputs.files import display_name, file_sha256
from ...verifier.media import ImageInput, Picture, load_picture
from ...verifier.outcomes import Code, Outcome, VerificationError
from ..output_folder import InputNames, OutputFolder
from .bundles import Bundles
from .case_page import readings_of
from .layers import Framing, Layers
from .page import REPORT, case_json, write_page
from .page_data import CasePage, Exhibit, Overview, View
from .places import FEW_WHOLE_PIXELS, boxes_of, framing_for, places_of
from .rows import row_of
from .views import coverage_frames
from .views.edit_pictures import EditPictures
from .views.protocol import noting
from .views.video_edit import ClipPictures, framings_of

if TYPE_CHECKING:
    from ...verifier.coverage.check import Coverage
    from ...verifier.oracles import OracleInput, OracleResult
    from ...verifier.oracles.alone import OraclesResult
    from ...verifier.video_edit.inputs import VideoInputs
    from ...verifier.video_edit.results import VideoEditResult

_BOUNDARY = "candidate"
_HASHED_BYTES = 256 * 2**20  # a longer video is not read again just for its hash


def write_check_report(comparison: Comparison, folder: OutputFolder, names: InputNames, level: EvidenceLevel) -> Path:
    edit = comparison.result
    before, after = comparison.source, comparison.candidate
    if any(transform.kind in {"color", "registration", "reframe"} for transform in edit.transforms):
        before, after = _reread(names.source) or comparison.enlarged().source, _reread(names.candidate) or after
    result = _boundary_result(edit, _named_file(names.candidate, after), edit.oracles, hints=edit.hints, edit=edit)
    places, boxes = places_of(result), boxes_of(result, level)
    bundles = Bundles(folder)
    layers = Layers(bundles, framing_for(level, boxes, before.size, FEW_WHOLE_PIXELS))
    exhibit = Exhibit(view=EditPictures(layers, before).measured(comparison, after), places=places)
    fixture = _single_fixture("edit", names, before)
    fixture.mask = fixture.mask or MaskFile(auto=bool(edit.changes))
    return _write_single(folder, bundles, fixture, result, exhibit, level, edit.instruction)


def write_video_edit_report(
    found: VideoEditResult,
    inputs: VideoInputs,
    folder: OutputFolder,
    names: InputNames,
    level: EvidenceLevel,
    progress: Callable[[int, int], None] | None,
) -> Path:
    bundles, fixture = Bundles(folder), _single_fixture("video_edit", names)
    oracles = [one.model_copy(update={"findings": ()}) for one in found.oracles]  # the clip has those, with frames
    result = _boundary_result(found, _named_file(names.candidate), oracles, video_edit=found)
    pictures = ClipPictures(bundles, result, framings_of([found], found.pictures(), level, FEW_WHOLE_PIXELS))
    pictures.draw(inputs, filmed=level == "full", progress=progress)
    fixture.mask = fixture.mask or MaskFile(boxes=tuple(inputs.boxes), auto=not inputs.masked)
    return _write_single(folder, bundles, fixture, result, pictures.exhibit(), level)


def write_oracles_report(
    judged: OraclesResult, given: OracleInput, folder: OutputFolder, names: InputNames, level: EvidenceLevel
) -> Path:
    """Of a check with no contract."""
    bundles, before, after, view = Bundles(folder), None, None, View()
    with suppress(VerificationError):  # `exact_bytes` takes files that are no pictures
        before, after = given.source, given.candidate
    result = _boundary_result(judged, _named_file(names.candidate, after), judged.oracles)
    if before and after:
        framing = framing_for(level, boxes_of(result, level), after.size, FEW_WHOLE_PIXELS)
        view = EditPictures(Layers(bundles, framing), before).unmeasured(after)
    exhibit = Exhibit(view=view, places=places_of(result))
    return _write_single(folder, bundles, _single_fixture("edit", names, before), result, exhibit, level)


def export_check_error(error: VerificationError, folder: OutputFolder, names: InputNames, level: EvidenceLevel) -> None:
    """With both pictures where they can be read, since a wrong size or colour space is best seen."""
    bundles, view = Bundles(folder), View()
    shown = level == "full" and error.code not in {Code.USAGE, Code.INVALID_CONTRACT, Code.LIMIT_EXCEEDED}
    before, after = (_reread(name) if shown else None for name in (names.source, names.candidate))
    artifact = _named_file(names.candidate, after)
    result = BoundaryResult(boundary=_BOUNDARY, artifact=artifact, findings=[error.finding], hints=error.hints)
    with suppress(VerificationError):  # the first error is the one to report
        if before:
            view = EditPictures(Layers(bundles, Framing(FEW_WHOLE_PIXELS)), before).unmeasured(after)
        _write_single(folder, bundles, _single_fixture("edit", names, before), result, Exhibit(view=view), level)
    with suppress(VerificationError):
        folder.write_result(error.result)


def write_cover_report(
    coverage: Coverage,
    media: tuple[ImageInput, ImageInput],
    folder: OutputFolder,
    names: InputNames,
    level: EvidenceLevel,
) -> Path:
    found = coverage.result

    def lines(table: TableName) -> Iterator[str]:
        for chunk in coverage.tables.csv_chunks(table):
            yield from io.StringIO(chunk.decode(), newline="")

    bundles, notes = Bundles(folder), []
    numbers = found.pictures()
    frames = coverage_frames.describe_frames(found, numbers, lines)
    framings = coverage_frames.frame_framings([frames], numbers, level, (found.width, found.height), FEW_WHOLE_PIXELS)
    with noting(notes):
        coverage_frames.picture_frames(bundles, frames, framings, found, media)
    result = _boundary_result(found, _named_file(names.candidate), (), coverage=found)
    exhibit = coverage_frames.exhibit_of(frames, numbers, " ".join(notes) or None, [])
    return _write_single(folder, bundles, _single_fixture("coverage", names), result, exhibit, level)


def _boundary_result(found: Outcome, artifact: File, oracles: Sequence[OracleResult], **more: Any) -> BoundaryResult:
    own = [finding for finding in found.findings if not any(finding in oracle.findings for oracle in oracles)]
    return BoundaryResult(
        boundary=_BOUNDARY, artifact=artifact, status=found.status, findings=own, oracles=list(oracles), **more
    )


def _single_fixture(kind: CaseKind, names: InputNames, source: Picture | None = None) -> Fixture:
    return Fixture(
        kind=kind,
        source=_named_file(names.source, source),
        mask=MaskFile(file=_named_file(names.mask)) if names.mask else None,
        targets=_named_file(names.targets) if names.targets else None,
        boundaries=[Boundary(name=_BOUNDARY, gate="block")],
    )


def _write_single(
    folder: OutputFolder,
    bundles: Bundles,
    fixture: Fixture,
    result: BoundaryResult,
    exhibit: Exhibit,
    level: EvidenceLevel,
    instruction: str | None = None,
) -> Path:
    assert result.status
    attempt = Attempt(request="r1", number=1, disposition="delivered", status=result.status, boundaries=[result])
    case = Case(
        id=result.artifact.name, status=result.status, findings=result.all_findings, fixture=fixture, attempts=[attempt]
    )
    readings = readings_of(case)
    page = CasePage(
        case=case, level=level, attempt=0, exhibits=[[exhibit]], readings=readings, instructions=[instruction]
    )
    row = row_of(page, bundles.add(case_json(page)))
    overview = Overview(kind="single", title=case.id, status=case.status, rows=[row])
    return write_page(folder, overview, bundles, folder.free_name(REPORT))


def _reread(name: str) -> Picture | None:
    """A pipe cannot be read twice, and opening one again would wait for ever."""
    with suppress(VerificationError):
        return load_picture(name) if os.path.isfile(name) else None  # noqa: PTH113 - never raises
    return None


def _named_file(name: str, picture: Picture | None = None) -> File:
    file = File(name=display_name(redact(name)))
    with suppress(OSError, ValueError):
        if Path(name).is_file() and (size := Path(name).stat().st_size) <= _HASHED_BYTES:
            file.sha256, file.size = file_sha256(Path(name)), size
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
