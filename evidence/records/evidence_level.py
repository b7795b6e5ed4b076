"""How much of a picture an output may show."""

from __future__ import annotations

from typing import Literal

EvidenceLevel = Literal["full", "crops", "none"]
"""Which pixels an output may show: whole images, only the places that findings point at, or none."""


def level_in_force(asked: EvidenceLevel | None, *, conceals: bool) -> EvidenceLevel:
    """Unless asked, an anonymization shows no pixels: its failed frames show the very thing that was to be hidden."""
    return asked or ("none" if conceals else "full")
