"""How visible the step along the mask's edge is, beyond what the source already has there."""

from __future__ import annotations

from typing import Annotated

import numpy as np
from pydantic import Field

from ..imaging.delta import BLACK, WHITE
from ..imaging.filters import seen
from ..imaging.shapes import bounding_box, padded, window
from ..inputs.values import Fraction
from .judging import Judging, cannot_run, requested_area
from .protocol import Oracle, OracleInput, OracleVerdict

_CELL = 32  # the edge is judged in stretches of about this many pixels, over which texture averages out
_FEWEST_CROSSINGS = 32
_ACROSS = np.arange(-1, 3)  # two pixels either side of a crossing

Step = Annotated[float, Field(ge=0, le=255)]


class Seam(Oracle):
    max_mean_step: Step = 3
    visible_step: Step = 8
    max_visible_fraction: Fraction = 0.15

    def judge(self, given: OracleInput) -> OracleVerdict:
        requested = requested_area(given, "the area that was edited")
        box = padded(bounding_box(requested) or (0, 0, *given.source.size), 2, given.source.size)
        rows, columns = _crossings(requested[window(box)])
        if not len(rows):
            raise cannot_run("the mask has no edge with two pixels on each side to measure. Use a wider mask.")
        grid = np.stack([columns[:, 1], rows[:, 1]], axis=1) // _CELL
        cells, cell_of, lengths = np.unique(grid, axis=0, return_inverse=True, return_counts=True)
        transparent = given.source.has_transparency or given.candidate.has_transparency
        backdrops = (BLACK, WHITE) if transparent else (BLACK,)
        source, candidate = (
            np.max([_steps(seen(picture, box, color)[rows, columns], cell_of, lengths) for color in backdrops], axis=0)
            for picture in (given.source, given.candidate)
        )
        added = np.maximum(candidate - source, 0)
        visible = added > self.visible_step

        def mean(values: np.ndarray) -> float:
            return round(float(np.average(values, weights=lengths)), 4)

        judging = Judging(evidence={"source_step": mean(source), "candidate_step": mean(candidate)})
        judging.at_most("max_mean_step", mean(added), self.max_mean_step, "the mask's edge shows as a step")
        judging.at_most("max_visible_fraction", mean(visible), self.max_visible_fraction, "the seam is visible")
        if len(rows) < _FEWEST_CROSSINGS:
            judging.doubt("the mask's edge is too short to tell a seam from texture")
        marked = np.zeros(cells.max(axis=0)[::-1] + 1, bool)
        marked[cells[visible, 1], cells[visible, 0]] = True
        marked = marked.repeat(_CELL, axis=0).repeat(_CELL, axis=1)[: box[3] - box[1], : box[2] - box[0]]
        judging.mark("seam", marked, (box[0], box[1], box[0] + marked.shape[1], box[1] + marked.shape[0]))
        return judging.verdict(f"the mask's edge adds a mean step of {mean(added):.2f} levels to the source's")


def _crossings(requested: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of every line of two protected pixels and then two requested ones."""
    rows, columns = [], []
    for turned in (False, True):
        area = requested.T if turned else requested
        a, b, c, d = area[:, :-3], area[:, 1:-2], area[:, 2:-1], area[:, 3:]
        line, start = np.nonzero((a == b) & (b != c) & (c == d))
        along = start[:, None] + 1 + np.where(c[line, start][:, None], _ACROSS, _ACROSS[::-1])
        fixed = np.broadcast_to(line[:, None], along.shape)
        rows.append(along if turned else fixed)
        columns.append(fixed if turned else along)
    return np.concatenate(rows), np.concatenate(columns)


def _steps(samples: np.ndarray, cell_of: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """For each cell, how far the change across the edge stands out from the changes just beside it.

    The signed mean finds a shift of tone under texture; the unsigned mean finds texture that does not line up.
    """
    before, across, after = np.moveaxis(np.diff(samples.astype(np.float32), axis=1), 1, 0)
    signed = across - (before + after) / 2
    unsigned = np.abs(across) - (np.abs(before) + np.abs(after)) / 2
    means = np.array([np.bincount(cell_of, column) / lengths for column in np.hstack([signed, unsigned]).T])
    return np.maximum(np.abs(means[:3]), means[3:]).max(axis=0)
