"""The files that `check` leaves. The result is written last, so that it is never beside half of its evidence."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from ...evidence.records.evidence_level import EvidenceLevel
from ...verifier.edit.comparison import Comparison
from ...verifier.edit.overlay import crop_boxes, draw_overlay
from ...verifier.edit.results import EditResult
from ...verifier.imaging.masks import Mask
from ...verifier.imaging.shapes import window
from ...verifier.media import encode_png
from ...verifier.oracles import OracleInput
from ...verifier.oracles.alone import OraclesResult
from ...verifier.video_edit.inputs import VideoInputs
from ...verifier.video_edit.results import VideoEditResult
from ..html.single_report import write_check_report, write_oracles_report, write_video_edit_report
from ..output_folder import InputNames, OutputFolder

Judged = TypeVar("Judged", EditResult, VideoEditResult, OraclesResult)


def export_check(
    comparison: Comparison, mask: Mask, folder: OutputFolder, names: InputNames, level: EvidenceLevel
) -> list[Path]:
    """Without a mask, mask.png is the proposed one: every change that was found."""
    if level == "none":
        comparison = replace(comparison, result=_kept_at(level, comparison.result.wordless()))
    drawn = mask.levels if comparison.zones.halo is not None else mask.requested
    pictures = {"mask.png": drawn if mask.stated else comparison.enlarged().zones.requested}
    if level == "full":
        pictures["overlay.png"] = draw_overlay(comparison)
    elif level == "crops":
        overlay = draw_overlay(comparison)
        for box in crop_boxes(comparison):
            pictures[f"overlay-{'-'.join(map(str, box))}.png"] = overlay[window(box)]
    written = [folder.write(folder.free_name(name), encode_png(pixels)) for name, pixels in pictures.items()]
    written.append(write_check_report(comparison, folder, names, level))
    return [folder.write_result(comparison.result), *written]


def export_video_edit(
    result: VideoEditResult,
    inputs: VideoInputs,
    folder: OutputFolder,
    names: InputNames,
    level: EvidenceLevel,
    progress: Callable[[int, int], None] | None = None,
) -> list[Path]:
    report = write_video_edit_report(kept := _kept_at(level, result), inputs, folder, names, level, progress)
    return [folder.write_result(kept), report]


def export_oracles(
    result: OraclesResult, given: OracleInput, folder: OutputFolder, names: InputNames, level: EvidenceLevel
) -> list[Path]:
    report = write_oracles_report(kept := _kept_at(level, result), given, folder, names, level)
    return [folder.write_result(kept), report]


def _kept_at(level: EvidenceLevel, result: Judged) -> Judged:
    """What an oracle read in a picture is as private as the picture."""
    unread = tuple(oracle.model_copy(update={"content": ()}) for oracle in result.oracles)
    return result.model_copy(update={"oracles": unread}) if level == "none" else result
