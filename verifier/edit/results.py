"""What the containment check reports."""

from __future__ import annotations

import base64
import html
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Self

from pydantic import PrivateAttr

from ..imaging.components import Component
from ..judge.results import Judgment, Opinion
from ..kept.things import Kept
from ..measured import Figure, Place
from ..measures import Measure
from ..oracles import OracleResult
from ..outcomes import Box, Code, Hint, Outcome, Record, Status, Transform
from .areas import AreaResult, Change, LocalChange, MaskPart
from .contract import Contract
from .rules import rule_of


class PixelView(Record):
    rgba: tuple[int, int, int, int]  # as stored: up to 65535 when depth is 16
    depth: int
    over_black: tuple[int, int, int]
    over_white: tuple[int, int, int]


class WorstPixel(Record):
    """The protected pixel with the largest delta; the first in reading order among equals."""

    x: int
    y: int
    delta: int
    source: PixelView
    candidate: PixelView


class Metrics(Record):
    """Over protected pixels only, in 8-bit units. Information: no rule reads them."""

    mse: float
    psnr: float | None  # null when the pixels are identical
    ssim: float | None  # null when no window lies wholly in the protected area


@dataclass(frozen=True)
class _Illustrator:
    """No part of a result's value: all are equal, and a pickled one is empty."""

    draw: Callable[[EditResult], bytes | None] | None = field(default=None, compare=False)

    def __reduce__(self) -> tuple[type[_Illustrator], tuple[()]]:
        return _Illustrator, ()


class EditResult(Outcome):
    width: int
    height: int
    protected_pixels: int
    protected_changed: int
    protected_changed_fraction: float
    requested_pixels: int
    requested_changed: int
    requested_changed_fraction: float
    max_protected_delta: int
    protected_bbox: Box | None
    png_color_metadata_sha256: str | None
    violations: tuple[str, ...]
    components: tuple[Component, ...]
    component_count: int
    components_truncated: bool
    local_changes: tuple[LocalChange, ...] = ()
    changes: tuple[Change, ...] = ()
    parts: tuple[MaskPart, ...] = ()
    kept: tuple[Kept, ...] = ()
    oracles: tuple[OracleResult, ...] = ()
    instruction: str | None = None
    opinion: Opinion | None = None
    judgment: Judgment | None = None
    not_checked: tuple[str, ...] = ()
    hints: tuple[Hint, ...] = ()
    worst_pixel: WorstPixel | None = None
    halo: AreaResult | None = None
    strict_regions: tuple[AreaResult, ...] = ()
    metrics: Metrics | None = None
    measures: tuple[Measure, ...] = ()
    transforms: tuple[Transform, ...] = ()
    source_color: str
    candidate_color: str
    contract: Contract
    _illustrator: _Illustrator = PrivateAttr(default_factory=_Illustrator)

    def illustrate_with(self, draw: Callable[[EditResult], bytes | None]) -> None:
        """`draw` makes the PNG that a notebook shows, and must hold no pixels meanwhile."""
        self._illustrator = _Illustrator(draw)

    def figures(self) -> list[Figure]:
        figures = []
        for measure in self.measures:
            rule = rule_of(measure.rule)
            value = min(measure.value, measure.limit) if rule and rule.stops_at_limit else measure.value
            figures.append(Figure(measure.rule, value, measure.limit, rule.at_least) if rule else Figure.of(measure))
        if not any(figure.rule in ("max_protected_delta", "max_color_change") for figure in figures):
            # Nothing else would show a tint below the tolerance, or a fault that grows stronger and no larger.
            figures.append(Figure("max_protected_delta", self.max_protected_delta, 255))
        return figures

    def places(self) -> list[Place]:
        return list(_places(self))

    def pictures(self) -> list[int]:
        return [1]

    def redacted(self) -> Self:
        return self.wordless().model_copy(update={"worst_pixel": None})

    def wordless(self) -> Self:
        """Without the instruction, and all that may quote it."""
        judgment = self.judgment and self.judgment.model_copy(update={"reason": None, "questions": ()})
        changes = tuple(change.model_copy(update={"reason": None}) for change in self.changes)
        return self.model_copy(update={"instruction": None, "judgment": judgment, "changes": changes})

    def _repr_html_(self) -> str:
        counts = (
            f"{self.protected_changed} of {self.protected_pixels} protected and "
            f"{self.requested_changed} of {self.requested_pixels} requested pixels changed"
        )
        lines = [f"{finding.code}: {finding.message}" for finding in self.findings]
        lines += [f"hint: {hint.message} {hint.next_step}" for hint in self.hints]
        page = f"<p><b>{self.status}</b> {counts}</p>" + "".join(f"<p>{html.escape(line)}</p>" for line in lines)
        if png := self._illustrator.draw and self._illustrator.draw(self):
            page += f'<img alt="overlay" src="data:image/png;base64,{base64.b64encode(png).decode()}">'
        return page


def _places(edit: EditResult) -> Iterator[Place]:
    def painted(label: str, detail: str, bbox: Box, failing: bool, **more: Any) -> Place:
        return Place(label=label, detail=detail, bbox=bbox, failing=failing, painted=True, **more)

    broken = [measure.rule for measure in edit.measures if not measure.held]
    protected = any(finding.code is Code.PROTECTED_CHANGED for finding in edit.findings)
    for thing in sorted(edit.kept, key=lambda thing: -thing.status.severity):
        label = "New text" if thing.kind == "new text" else f"Kept {thing.kind}"
        for box in thing.places[:3] or [thing.bbox]:
            yield Place(label=label, bbox=box, failing=thing.status is not Status.PASS)
    for number, change in enumerate(() if edit.contract.keep else edit.changes, 1):
        detail = f"{change.area:,} px, strength {change.strength:.3g}"
        detail = f"{change.label}, {detail}" if change.label else detail
        failing = edit.status is not Status.PASS
        yield painted(
            f"Change {number}",
            detail,
            change.bbox,
            failing,
            number=number,
            severity=change.severity,
            boxes=change.boxes,
        )
    for area in edit.strict_regions:
        if area.changed_bbox:
            failing = any(rule.startswith(f"strict_regions.{area.name}.") for rule in broken)
            yield painted(f"Strict region {area.name}", f"{area.changed:,} px", area.changed_bbox, failing)
    for number, change in enumerate(edit.local_changes, 1):
        if change.bbox == (0, 0, edit.width, edit.height):
            yield Place(label="Whole frame", bbox=change.bbox, failing=True)
        else:
            yield painted(
                f"Local change {number}", f"score {change.score:g}", change.bbox, True, severity=change.severity
            )
    for part in edit.parts if "max_untouched_parts" in broken else ():
        if not part.changed:
            yield Place(label="Unfinished part of the mask", bbox=part.bbox, failing=True)
    if edit.halo and edit.halo.changed_bbox:
        failing = any(rule.startswith("halo.") for rule in broken)
        yield painted("Halo", f"{edit.halo.changed:,} px", edit.halo.changed_bbox, failing)
    if edit.changes or (edit.contract.max_local_change is not None and not protected):
        return  # the changed pixels that are left are drift
    counted = protected and bool({"max_protected_fraction", "max_component_area"} & set(broken))
    parts = [
        painted(f"Component {number}", f"{part.area:,} px", part.bbox, counted)
        for number, part in enumerate(edit.components, 1)
    ]
    if worst := edit.worst_pixel:  # after the three largest, so that it is still in sight in a list
        point = (worst.x, worst.y, worst.x + 1, worst.y + 1)
        parts.insert(3, painted("Worst pixel", f"delta {worst.delta}", point, protected))
    yield from parts
