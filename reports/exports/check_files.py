"""The files that a containment check leaves: its result, the converted mask, overlays and its report."""

from __future__ import annotations

from pathlib import Path

from ...evidence.records.evidence_level import EvidenceLevel
from ...verifier.edit.comparison import Comparison
from ...verifier.edit.overlay import crop_boxes, draw_overlay
from ...verifier.imaging.masks import Mask
from ...verifier.imaging.shapes import window
from ...verifier.media import encode_png
from ..html.single_report import write_check_report
from ..output_folder import InputNames, OutputFolder


def export_check(
    comparison: Comparison, mask: Mask, folder: OutputFolder, names: InputNames, level: EvidenceLevel
) -> list[Path]:
    """Without a mask, mask.png is the proposed one: every change that was found."""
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
