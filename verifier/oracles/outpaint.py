"""The canvas grew, the source lies on it unchanged, and the new area holds content."""

from __future__ import annotations

from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field, model_validator

from ..change.network import EDGE
from ..imaging.blankness import noisy
from ..imaging.delta import pixel_delta
from ..imaging.filters import blur, correlation, fitted_size, fraction, luma, resized, seen
from ..imaging.shapes import window
from ..inputs.values import Fraction, Level
from ..outcomes import Box
from .fill import PLAIN, blends_in, detail, flat_fill
from .judging import Judging, Step, cannot_run
from .placement import find_offset
from .protocol import Oracle, OracleInput, OracleVerdict
from .source_copy import Score, judge_copy

Length = Annotated[int, Field(ge=0, le=1_000_000)]

_TURNS = {"right": 0, "bottom": 1, "left": 2, "top": 3}  # quarter turns of numpy.rot90 that make a side the right one
_EDGE = 24  # how deep into the source its edge is taken to reach, in pixels
_WORKING_SIDE = 1024
_STRETCH = 0.15  # change outwards over change along the edge: near 1 in a photograph, near 0 when stretched
_COPY = 0.8  # correlation with the source, mirrored or repeated
_EVEN_LINE = 3  # levels between a line's extremes: a bar of one colour after a lossy export
_MOSTLY = 0.9
_BLURRED = 0.4  # of fine contrast lost, as under the `drift` contract
_BROKEN, _STRAINED = 4, 2.5  # the step across the source's edge, against the steps just inside it


class Outpaint(Oracle):
    canvas: tuple[Length, Length] | None = None
    offset: tuple[Length, Length] | None = None
    overlap: Length = 0
    channel_tolerance: Level = 0
    max_changed_fraction: Fraction = 0
    max_local_change: Score | None = None
    max_color_shift: Step = 6
    max_blank_fraction: Fraction = 0.01
    max_flat_fraction: Fraction = 0.5
    max_stretched_fraction: Fraction = 0.25
    max_noise_fraction: Fraction = 0.25

    @model_validator(mode="before")
    @classmethod
    def _allow_noise(cls, given: Any) -> Any:
        """An `offset` promises the source's very pixels there. A source that is looked for may be generated again."""
        if not isinstance(given, dict) or given.keys() & {"channel_tolerance", "max_changed_fraction"}:
            return given
        limit = given.get("max_local_change", None if given.get("offset") else EDGE)
        return given if limit is None else given | {"max_local_change": limit, "max_changed_fraction": 1}

    def judge(self, given: OracleInput) -> OracleVerdict:
        given, judging = given.as_delivered(), Judging()
        (width, height), found = given.source.size, given.candidate.size
        canvas, (left, top) = self.canvas or found, self.offset or (0, 0)
        if left + width > canvas[0] or top + height > canvas[1] or canvas == (width, height):
            source = f"the {width}x{height} source" + (f" at {list(self.offset)}" if self.offset else "")
            misfit = f"a {canvas[0]}x{canvas[1]} canvas does not hold {source} and a new area"
            if self.canvas:
                raise cannot_run(f"{misfit}. Correct `canvas` or `offset`.")
            judging.fail(misfit)
        elif found != canvas:
            judging.fail(f"the canvas is {found[0]}x{found[1]}, not the promised {canvas[0]}x{canvas[1]}")
        else:
            left, top = self.offset or find_offset(seen(given.source), seen(given.candidate))
            judging.evidence |= {"canvas": list(canvas), "offset": [left, top]}
            placed = (left, top, left + width, top + height)
            margins = {"left": left, "top": top, "right": canvas[0] - placed[2], "bottom": canvas[1] - placed[3]}
            self._judge_source(given, placed, margins, judging)
            for side in [side for side, margin in margins.items() if margin]:
                self._judge_side(given, placed, side, judging)
        return judging.verdict(f"the source is preserved at {[left, top]}, and the new area holds content")

    def _judge_source(self, given: OracleInput, placed: Box, margins: dict[str, int], judging: Judging) -> None:
        left, top, right, bottom = (self.overlap if margin else 0 for margin in margins.values())
        width, height = given.source.size
        if left + right >= width or top + bottom >= height:
            raise cannot_run(f"an `overlap` of {self.overlap} leaves nothing of the source to compare. Narrow it.")
        kept = (placed[0] + left, placed[1] + top, placed[2] - right, placed[3] - bottom)
        source = replace(given.source, pixels=given.source.pixels[top : height - bottom, left : width - right])
        copy = replace(given.candidate, pixels=given.candidate.pixels[window(kept)])
        changed = pixel_delta(source.pixels, copy.pixels) > self.channel_tolerance
        fault = f"the source is not preserved at {list(placed[:2])}"
        if not judging.at_most("max_changed_fraction", float(changed.mean()), self.max_changed_fraction, fault):
            judging.mark("changed", changed, kept)
        if self.max_local_change is not None:
            frame = judge_copy(source, copy, kept, (self.max_local_change, self.max_color_shift), judging)
            if frame.optics.visible and frame.optics.detail_lost > _BLURRED:
                judging.fail("the source was blurred")

    def _judge_side(self, given: OracleInput, placed: Box, side: str, judging: Judging) -> None:
        """Looks at the canvas turned so that this side is on the right: `edge` is the first new column."""
        width, height = given.candidate.size
        box, edge = {
            "right": ((placed[2], 0, width, height), placed[2]),
            "bottom": ((0, placed[3], width, height), placed[3]),
            "left": ((0, 0, placed[0], height), width - placed[0]),
            "top": ((0, 0, width, placed[1]), height - placed[1]),
        }[side]
        on_source = np.zeros((height, width), bool)
        on_source[window(placed)] = True
        rgb, alpha, on_source = (
            np.rot90(samples, _TURNS[side]) for samples in (seen(given.candidate), given.candidate.alpha8(), on_source)
        )
        rows, columns = on_source[:, edge - 1], on_source.any(axis=0)
        flat, plain, known_color = _flatness(rgb[:, max(edge - _EDGE, 0) :], on_source[:, max(edge - _EDGE, 0) :], edge)
        new = rgb[:, edge:]
        even = np.ptp(new, axis=0).max(axis=1) <= _EVEN_LINE
        blank = even & ~known_color
        if alpha[rows, edge - 1].min() >= 128:
            blank = blank | (alpha[:, edge:] < 128)
        source, grown = luma(rgb[rows][:, columns]), luma(new[rows])
        stretched = float((_stretched_lines(np.hstack([source[:, -1:], grown])) & ~even).mean())
        faults = len(judging.ruling.findings)
        judging.at_most(f"max_blank_fraction.{side}", blank.mean(), self.max_blank_fraction, f"the {side} is blank")
        judging.at_most(f"max_flat_fraction.{side}", flat, self.max_flat_fraction, f"the {side} is flat or blurred")
        featureless = _stretched_lines(source[:, -_EDGE:]).sum() > _EDGE / 2 or plain > _MOSTLY / 2
        if stretched > self.max_stretched_fraction and featureless:
            judging.doubt(f"the {side} looks stretched, but the picture has too little detail there to be sure")
        else:
            fault = f"the {side} is the source's edge, stretched"
            judging.at_most(f"max_stretched_fraction.{side}", stretched, self.max_stretched_fraction, fault)
        if _is_copy(source, grown):
            judging.fail(f"the {side} is the source again, mirrored or repeated")
        noise = _added_noise(rgb[rows, max(edge - _EDGE, 0) :], min(edge, _EDGE))
        judging.at_most(f"max_noise_fraction.{side}", noise, self.max_noise_fraction, f"the {side} is noise")
        step = judging.evidence[f"edge_step.{side}"] = _edge_step(rgb[rows], edge, int(columns.sum()))
        if step > _BROKEN and len(judging.ruling.findings) == faults:
            judging.fail(f"the {side} does not continue the picture")
        elif step > _STRAINED:
            judging.doubt(f"the {side} may not continue the picture: the source's edge shows")
        if len(judging.ruling.findings) > faults:
            judging.point(f"no content ({side})", box)
        elif plain > _MOSTLY:
            judging.doubt(f"the {side} is plain, but so is the source's edge: content and padding look alike there")
        elif new.shape[1] < 4:
            judging.doubt(f"the {side} is too narrow to tell content from padding")


def _flatness(rgb: np.ndarray, on_source: np.ndarray, edge: int) -> tuple[float, float, np.ndarray]:
    """For a strip that starts with the source's edge: the shares of its new part that are a flat fill and that are
    plain, and for each new column whether the source's edge has its colour."""
    area = np.zeros_like(on_source)
    area[:, min(edge, _EDGE) :] = True
    columns = int(area[0].sum())
    size = fitted_size((0, 0, *area.shape[::-1]), _WORKING_SIDE)
    rgb, area, around = (resized(np.ascontiguousarray(samples), size) for samples in (rgb, area, on_source))
    known = blends_in(rgb, around)[size[1] // 2]
    known = known[np.arange(on_source.shape[1]) * size[0] // on_source.shape[1]][-columns:]
    return fraction(flat_fill(rgb, area, around), area), fraction(detail(rgb, area) < PLAIN, area), known


def _added_noise(rgb: np.ndarray, edge: int) -> float:
    """The share of the new columns that is noise, beyond the share of the source's. Read at full resolution."""
    bands = rgb[np.arange(len(rgb)) // 64 % (rgb.size // _WORKING_SIDE**2 + 1) == 0]
    old, new = (noisy(part, np.ones(part.shape[:2], bool)).mean() for part in np.split(bands, [edge], axis=1))
    return max(0.0, float(new - old))


def _edge_step(rgb: np.ndarray, edge: int, depth: int) -> float:
    """How much more the picture changes across column `edge` than across the columns before it, along most of it.

    Lines three apart are compared, and smoothed along the edge, so that a codec or a slight blend changes little.
    """
    near = rgb[:, edge - min(depth, 8) : edge + 2].astype(np.float32)
    if near.shape[1] < 10:
        return 0
    lines = np.stack([blur(near[:, [column]], 2)[:, 0] for column in range(10)], axis=1)
    steps = np.median(np.abs(lines[:, 3:] - lines[:, :-3]).max(axis=2), axis=0)
    return round(float(steps[-1] / (steps[:4].mean() + 2)), 2)


def _stretched_lines(gray: np.ndarray) -> np.ndarray:
    """For each column but the first: whether it differs from the one before far less than it varies within itself."""
    outwards, along = (np.abs(np.diff(gray, axis=axis)).sum(axis=0) for axis in (1, 0))
    return outwards < _STRETCH * along[1:]


def _is_copy(source: np.ndarray, grown: np.ndarray) -> bool:
    """Compares change outwards only: a horizon that really continues has none."""
    depth = min(grown.shape[1], source.shape[1] - 1)
    copies = (source[:, ::-1], source[:, -2::-1], source)
    return depth >= 4 and any(
        correlation(np.diff(copy[:, :depth]), np.diff(grown[:, :depth])) > _COPY for copy in copies
    )
