"""The report of one `check` on clips."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from ...evidence.records.cases import BoundaryResult, MaskFile
from ...evidence.records.evidence_level import EvidenceLevel
from ...verifier.video_edit.inputs import VideoInputs
from ...verifier.video_edit.results import VideoEditResult
from ..output_folder import InputNames, OutputFolder
from .bundles import Bundles
from .places import FEW_WHOLE_PIXELS
from .single_report import BOUNDARY, named_file, single_fixture, write_single
from .views.video_edit import ClipPictures, framings_of


def write_video_edit_report(
    found: VideoEditResult,
    inputs: VideoInputs,
    folder: OutputFolder,
    *,
    level: EvidenceLevel | None,
    progress: Callable[[int, int], None] | None = None,
) -> Path:
    level, bundles = level or "full", Bundles(folder)
    source, candidate, mask = inputs.names
    names = InputNames(source or "source", candidate or "candidate", mask)
    result = BoundaryResult(
        boundary=BOUNDARY,
        artifact=named_file(names.candidate),
        status=found.status,
        findings=list(found.findings),
        video_edit=found,
    )
    pictures = ClipPictures(bundles, result, framings_of([found], found.pictures(), level, FEW_WHOLE_PIXELS))
    pictures.draw(inputs, filmed=level == "full", progress=progress)
    fixture = single_fixture("video_edit", names)
    fixture.mask = fixture.mask or MaskFile(boxes=tuple(inputs.boxes), auto=not inputs.masked)
    return write_single(folder, bundles, fixture, result, pictures.exhibit(), level)
