"""What the containment check reports."""

from __future__ import annotations

import base64
import html
from collections.abc import Callable
from dataclasses import dataclass, field

from pydantic import PrivateAttr

from ..imaging.components import Component
from ..measures import Measure
from ..oracles import OracleResult
from ..outcomes import Box, Hint, Outcome, Record, Transform
from .areas import AreaResult, Change, LocalChange, MaskPart
from .contract import Contract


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
    oracles: tuple[OracleResult, ...] = ()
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
