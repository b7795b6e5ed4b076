"""The places and areas that a result reports on."""

from __future__ import annotations

from ..outcomes import Box, Record


class LocalChange(Record):
    bbox: Box
    score: float


class AreaResult(Record):
    """The halo, or a strict region."""

    name: str
    pixels: int
    changed: int
    changed_fraction: float
    max_delta: int
    changed_bbox: Box | None
