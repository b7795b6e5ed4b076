"""The map of change: what the frame's fit leaves, in units of the pair's own noise."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from .frame import FrameFit, fit_frame
from .network import score_cells
from .noise import fit_noise
from .planes import CELL, CHROMA, FINE, decode
from .rendering import Rendering
from .weights import weights


@dataclass(frozen=True, eq=False)
class ChangeMap:
    """A value for each cell of the source. Of several renderings, it has the worst."""

    size: tuple[int, int]
    scores: np.ndarray  # how sure it is that the cell changed; 4 is the edge of an editor's noise
    contrast: np.ndarray  # by how many levels it differs
    fits: Sequence[tuple[FrameFit, np.ndarray]]  # of each rendering, with its noise

    def fitted_to(self, zone: np.ndarray) -> ChangeMap:
        """With what the frame went through read from `zone` alone, once the map has shown where the edit is."""
        fits = [(fit_frame(frame.view, zone), noise) for frame, noise in self.fits] if zone.any() else self.fits
        return replace(self, fits=fits)


def map_change(views: Sequence[Rendering], zone: np.ndarray, fitted: np.ndarray | None = None) -> ChangeMap:
    """Of the pixels in `zone`. The frame is fitted to those in `fitted`, if not all of them can be trusted to stay."""
    change = still_map(views)
    fits = []
    for view in views:
        frame = fit_frame(view, zone if fitted is None else fitted)
        cells = frame.cells(zone)
        noise = fit_noise(cells)
        np.maximum(change.scores, score_cells(cells, noise).round(2), out=change.scores)
        np.maximum(change.contrast, decode(cv2.max(*cells.planes[[FINE + 2, CHROMA + 2]])), out=change.contrast)
        fits.append((frame, noise))
    return ChangeMap(change.size, change.scores, change.contrast, fits)


def still_map(views: Sequence[Rendering]) -> ChangeMap:
    """For a pair whose frame went through nothing."""
    size = views[0].source.size
    scores, contrast = (np.zeros([-(-length // CELL) for length in size[::-1]], np.float32) for _ in range(2))
    return ChangeMap(size, scores, contrast, [(FrameFit(view), weights()["usual"]) for view in views])
