"""Gather an oracle's measurements, faults and doubts into one verdict."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Annotated

import numpy as np
from pydantic import Field, JsonValue

from ..imaging.components import Component, find_components
from ..measures import Ruling
from ..outcomes import Box, Code, Finding, VerificationError
from .protocol import LabelledBox, OracleContent, OracleInput, OracleVerdict

Step = Annotated[float, Field(ge=0, le=255)]  # a limit in levels

_BOXES_PER_LABEL = 10  # the largest are enough to show a person where to look
_REASONS = 8  # in one message
_QUOTED = 500  # characters: as long as the longest phrase in a setting


@dataclass
class Judging:
    """A fault outranks a doubt. Limits are recorded under `block`; `run_oracle` puts them under the oracle's gate."""

    ruling: Ruling = field(default_factory=Ruling)
    doubts: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    boxes: list[LabelledBox] = field(default_factory=list)
    evidence: dict[str, JsonValue] = field(default_factory=dict)
    content: list[OracleContent] = field(default_factory=list)

    def at_most(self, rule: str, value: float, limit: float, fault: str) -> bool:
        message = f"{fault}: {value:.6g} exceeds {limit_of(rule, limit)}"
        self.ruling.at_most(rule, float(value), limit, "block", Code.ORACLE_FAILED, message)
        return value <= limit

    def at_least(self, rule: str, value: float, limit: float, fault: str) -> bool:
        message = f"{fault}: {value:.6g} is below {rule} {limit:g}"
        self.ruling.at_least(rule, float(value), limit, "block", Code.ORACLE_FAILED, message)
        return value >= limit

    def fail(self, fault: str) -> None:
        self.ruling.findings.append(Finding(code=Code.ORACLE_FAILED, message=fault))

    def doubt(self, reason: str) -> None:
        self.doubts.append(reason)

    def point(self, label: str, box: Box) -> None:
        self.boxes.append(LabelledBox(label=label, bbox=box))

    def quote(self, label: str, text: str, box: Box) -> None:
        """The one way to report what a picture says."""
        self.content.append(OracleContent(label=label, text=text[:_QUOTED], bbox=box))

    def mark(self, label: str, pixels: np.ndarray, area: Box | None = None) -> tuple[Component, ...]:
        """Point at the largest components. `pixels` may be a view of `area` alone, at any scale."""
        height, width = pixels.shape
        left, top, right, bottom = area or (0, 0, width, height)
        scale = np.array([(right - left) / width, (bottom - top) / height] * 2)
        components, _ = find_components(pixels, most=_BOXES_PER_LABEL)
        for component in components:
            self.point(label, tuple(np.rint(component.bbox * scale + (left, top) * 2).astype(int).tolist()))
        return components

    def verdict(self, passed: str) -> OracleVerdict:
        faults = [finding.message for finding in self.ruling.findings]
        reasons = faults or self.doubts or [passed]
        more = [f"and {len(reasons) - _REASONS} more"] if len(reasons) > _REASONS else []
        return OracleVerdict(
            outcome="fail" if faults else "unsure" if self.doubts else "pass",
            message="; ".join(reasons[:_REASONS] + more),
            measures=tuple(self.ruling.measures),
            boxes=tuple(self.boxes),
            evidence=self.evidence,
            notes=tuple(self.notes),
            content=tuple(self.content),
        )


def limit_of(rule: str, limit: float) -> str:
    """With its name if it is a setting."""
    return f"{rule} {limit:g}" if rule.startswith("max_") else f"{limit:g}"


def cannot_run(reason: str) -> VerificationError:
    return VerificationError(Code.ORACLE_ERROR, reason)


def require_same_size(given: OracleInput) -> None:
    source, candidate = given.source, given.candidate
    if source.size != candidate.size:
        raise cannot_run(
            f"{candidate.name} is {candidate.width}x{candidate.height} but the source is "
            f"{source.width}x{source.height}. Export it at the source's size."
        )


def requested_area(given: OracleInput, meaning: str) -> np.ndarray:
    """The case's mask, for an oracle that compares source and candidate pixel by pixel."""
    if given.mask is None:
        raise cannot_run(f"the case has no mask. Give it one that marks {meaning}.")
    require_same_size(given)
    requested = given.mask.requested
    if requested.shape != given.source.pixels.shape[:2] or requested.all() or not requested.any():
        raise cannot_run(f"{given.mask.name} must have the source's size and mark {meaning}, but not everything.")
    return requested


def require_inside(box: Box, size: tuple[int, int], key: str) -> None:
    if box[2] > size[0] or box[3] > size[1]:
        raise cannot_run(f"`{key}` {list(box)} reaches outside the {size[0]}x{size[1]} image. Correct the box.")
