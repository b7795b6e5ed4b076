"""Shapes of targets: polygons, run-length masks, and a keyframe's shape carried to another frame."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ...imaging.shapes import fill_shapes
from ...outcomes import Box, Code
from .protocol import MAX_COORDINATE, Extent, Outline, TargetFile

MAX_POLYGON_POINTS = 10_000  # as for polygons in a suite
MAX_RUNS = 1_000_000  # a ragged mask across an 8K frame has about 100,000
_ELLIPSE_POINTS = 64  # leaves out 0.2% of the area


@dataclass(frozen=True, eq=False, slots=True)
class Polygons:
    rings: tuple[np.ndarray, ...]  # each of shape (points, 2)

    @classmethod
    def parse(cls, rings: list[list[object]], where: str, reading: TargetFile) -> Polygons:
        """From flat lists of x, y, x, y."""
        require_few_points(sum(map(len, rings)) / 2, where, reading)
        if not rings or any(len(ring) < 6 or len(ring) % 2 for ring in rings):
            raise reading.error(where, "a polygon needs an x and a y for three points or more. Redraw it.")
        numbers = ([reading.number(value, "polygon", where) for value in ring] for ring in rings)
        return cls(tuple(np.array(ring, float).reshape(-1, 2) for ring in numbers))

    @classmethod
    def rectangle(cls, extent: Extent) -> Polygons:
        left, top, right, bottom = extent
        return cls((np.array([[left, top], [right, top], [right, bottom], [left, bottom]], float),))

    @classmethod
    def ellipse(cls, x: float, y: float, across: float, down: float) -> Polygons:
        angles = np.linspace(0, math.tau, _ELLIPSE_POINTS, endpoint=False)
        return cls((np.stack([x + across * np.cos(angles), y + down * np.sin(angles)], axis=1),))

    def turned(self, degrees: float, about: tuple[float, float] | None = None) -> Polygons:
        """Clockwise, by default about its centre."""
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        centre = self.rings[0].mean(axis=0) if about is None else about
        return Polygons(tuple((ring - centre) @ np.array([[cos, sin], [-sin, cos]]) + centre for ring in self.rings))

    def scaled(self, across: float, down: float) -> Polygons:
        return Polygons(tuple(ring * (across, down) for ring in self.rings))

    @property
    def extent(self) -> Extent:
        points = np.concatenate(self.rings)
        return (*points.min(axis=0).tolist(), *points.max(axis=0).tolist())

    def draw(self, box: Box) -> np.ndarray:
        size = (box[2] - box[0], box[3] - box[1])
        clipped = (_clip(ring - box[:2], size) for ring in self.rings)
        polygons = [tuple((x, y) for x, y in ring.tolist()) for ring in clipped if len(ring)]
        return fill_shapes((), polygons, size, name="a target", code=Code.INVALID_TARGETS)


@dataclass(frozen=True, eq=False, slots=True)
class RunLengths:
    """Alternating runs of outside and inside pixels over `area`, along its columns (COCO) or its rows (CVAT)."""

    ends: np.ndarray
    area: Box
    by_columns: bool

    @classmethod
    def parse(cls, counts: list[object], area: Box, where: str, reading: TargetFile, *, by_columns: bool) -> RunLengths:
        require_few_runs(len(counts), where, reading)
        width, height = area[2] - area[0], area[3] - area[1]
        lengths = [count for count in counts if type(count) is int and count >= 0]
        if len(lengths) < len(counts) or sum(lengths) != width * height or max(width, height) > MAX_COORDINATE:
            raise reading.error(
                where, f"the mask's runs do not add up to its {width}x{height} pixels. Export it again."
            )
        if not any(lengths[1::2]):
            raise reading.error(where, "the mask holds no pixel. Remove it or redraw it.")
        return cls(np.cumsum(lengths, dtype=np.int64), area, by_columns)

    @property
    def extent(self) -> Extent:
        left, top, right, bottom = self.area
        length = bottom - top if self.by_columns else right - left
        stops = self.ends[1::2]
        starts = self.ends[::2][: len(stops)]
        first_line, first = np.divmod(starts[stops > starts], length)
        last_line, last = np.divmod(stops[stops > starts] - 1, length)
        across = (int(first_line[0]), int(last_line[-1]) + 1)
        along = (0, length) if (first_line != last_line).any() else (int(first.min()), int(last.max()) + 1)
        columns, rows = (across, along) if self.by_columns else (along, across)
        return left + columns[0], top + rows[0], left + columns[1], top + rows[1]

    def draw(self, box: Box) -> np.ndarray:
        left, top, right, bottom = self.area
        columns, rows = np.arange(box[0], box[2]) - left, np.arange(box[1], box[3]) - top
        lines, along, length = (columns, rows, bottom - top) if self.by_columns else (rows, columns, right - left)
        inside = np.array([np.searchsorted(self.ends, line * length + along, side="right") % 2 == 1 for line in lines])
        return np.ascontiguousarray(inside.T) if self.by_columns else inside


@dataclass(frozen=True, slots=True)
class Stretched:
    """An outline that filled `box`, stretched over whichever box it is drawn in."""

    outline: Outline
    box: Box

    def draw(self, box: Box) -> np.ndarray:
        inside = self.outline.draw(self.box)
        for axis, length in enumerate((box[3] - box[1], box[2] - box[0])):
            inside = inside.take(((np.arange(length) + 0.5) * inside.shape[axis] / length).astype(np.intp), axis)
        return inside


def turned_box(extent: Extent, degrees: float) -> tuple[Extent, Outline | None]:
    """As CVAT turns one: clockwise about its centre."""
    if not degrees % 180 or extent[2] <= extent[0] or extent[3] <= extent[1]:
        return extent, None
    outline = Polygons.rectangle(extent).turned(degrees)
    return outline.extent, outline


def require_few_points(count: float, where: str, reading: TargetFile) -> None:
    if count > MAX_POLYGON_POINTS:
        raise reading.error(where, f"a shape has over {MAX_POLYGON_POINTS:,} points. Simplify it.", Code.LIMIT_EXCEEDED)


def require_few_runs(count: int, where: str, reading: TargetFile) -> None:
    if count > MAX_RUNS:
        raise reading.error(
            where, f"a mask has over {MAX_RUNS:,} runs. Export it as a polygon or a box.", Code.LIMIT_EXCEEDED
        )


def _clip(ring: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The part of a polygon inside a rectangle at the origin, by Sutherland and Hodgman's method."""
    for axis, edge, sign in ((0, 0, 1), (1, 0, 1), (0, size[0], -1), (1, size[1], -1)):
        depth = sign * (ring[:, axis] - edge)
        inside = depth >= 0
        if inside.all():
            continue
        crosses = inside != np.roll(inside, -1)
        share = np.divide(depth, depth - np.roll(depth, -1), out=np.zeros_like(depth), where=crosses)
        crossings = ring + share[:, None] * (np.roll(ring, -1, axis=0) - ring)
        ring = np.stack([ring, crossings], axis=1)[np.stack([inside, crosses], axis=1)]
    return np.clip(ring, 0, size)  # a crossing may miss the edge by a rounding error
