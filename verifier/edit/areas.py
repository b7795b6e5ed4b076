"""The places and areas that a result reports on."""

from __future__ import annotations

from ..judge.results import Label
from ..outcomes import Box, Record


class LocalChange(Record):
    bbox: Box
    score: float
    area: int | None = None  # in source pixels; none for the frame as a whole
    severity: float | None = None


class MaskPart(Record):
    """One connected part of the requested area."""

    bbox: Box
    changed: bool  # whether it plainly holds other content, and all along it if it is a stroke
    score: float | None = None  # none where only its pixels are counted
    left_over: float = 0  # of a stroke: the share of what it was traced over that is still there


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
    severity: float | None = None
    boxes: tuple[Box, ...] = ()  # that hold it and little else, to make a mask of
    label: Label | None = None  # where a judge read the instruction
    reason: str | None = None  # private content, like the instruction
