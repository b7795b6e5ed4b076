"""Count what changed in each zone of a delta."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..imaging.shapes import bounding_box
from ..media.strips import map_strips
from ..outcomes import Box
from .areas import AreaResult

_STRIP_PIXELS = 2**19  # one byte a pixel, so four times the usual strip still fits the cache


@dataclass(frozen=True, eq=False)
class Tally:
    pixels: int
    changed: int
    max_delta: int
    worst: tuple[int, int]  # x and y of the first pixel with that delta
    marked: np.ndarray  # the changed pixels

    @property
    def fraction(self) -> float:
        return self.changed / max(self.pixels, 1)

    @property
    def bbox(self) -> Box | None:
        return bounding_box(self.marked) if self.changed else None

    def area(self, name: str, left: int = 0, top: int = 0) -> AreaResult:
        box = self.bbox
        return AreaResult(
            name=name,
            pixels=self.pixels,
            changed=self.changed,
            changed_fraction=self.fraction,
            max_delta=self.max_delta,
            changed_bbox=box and (box[0] + left, box[1] + top, box[2] + left, box[3] + top),
        )


def tally(delta: np.ndarray, zone: np.ndarray, tolerance: int) -> Tally:
    marked = np.zeros(delta.shape, bool)

    def count(rows: slice) -> tuple[int, int, int, int]:
        pixels = int(np.count_nonzero(zone[rows]))
        if not (pixels and delta[rows].max()):
            return pixels, 0, 0, 0
        inside = delta[rows] * zone[rows]
        at = int(inside.argmax())
        changed = int(np.count_nonzero(np.greater(inside, tolerance, out=marked[rows])))
        return pixels, changed, int(inside.flat[at]), rows.start * delta.shape[1] + at

    counts = map_strips(count, delta.shape, _STRIP_PIXELS)
    _, _, max_delta, at = max(counts, key=lambda strip: strip[2])
    y, x = divmod(at, delta.shape[1])
    return Tally(sum(strip[0] for strip in counts), sum(strip[1] for strip in counts), max_delta, (x, y), marked)
