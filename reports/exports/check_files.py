"""The files that a containment check leaves: the converted mask and overlays."""

from __future__ import annotations

from pathlib import Path

from ...evidence.records.evidence_level import EvidenceLevel
from ...verifier.edit.comparison import Comparison
from ...verifier.edit.overlay import crop_boxes, draw_overlay
from ...verifier.imaging.masks import Mask
from ...verifier.imaging.shapes import window
from ...verifier.media import encode_png
from ..output_folder import OutputFolder


def write_check_evidence(folder: OutputFolder, comparison: Comparison, mask: Mask, level: EvidenceLevel) -> list[Path]:
    """Without a mask, mask.png is the proposed one: every change that was found."""
    drawn = mask.levels if comparison.zones.halo is not None else mask.requested
    pictures = {"mask.png": drawn if mask.stated else comparison.enlarged().zones.requested}
    if level == "full":
        pictures["overlay.png"] = draw_overlay(comparison)
    elif level == "crops":
        overlay = draw_overlay(comparison)
        for box in crop_boxes(comparison):
            pictures[f"overlay-{'-'.join(map(str, box))}.png"] = overlay[window(box)]
    return [folder.write(folder.free_name(name), encode_png(pixels)) for name, pixels in pictures.items()]
