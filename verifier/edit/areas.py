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


class Change(Record):
    """A place that changed, in a check without a mask."""

    bbox: Box
    area: int  # in source pixels
    strength: float  # its highest score above drift, or under the plain pixel rule its largest delta
