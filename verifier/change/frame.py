"""What the whole picture went through once it is aligned: one tone curve and one sharpness."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..imaging.shapes import window
from ..outcomes import Box
from .optics import NO_OPTICS, Optics, added_grain, fit_optics, fit_quarters
from .planes import Cells, read_cells
from .rendering import Patches, Rendering
from .tone import NO_TONE, ToneFit, fit_tone


@dataclass(frozen=True, eq=False)
class FrameFit:
    view: Rendering
    tone: ToneFit = NO_TONE
    optics: Optics = NO_OPTICS
    patches: Patches | None = None

    def read(self, box: Box) -> tuple[np.ndarray, np.ndarray]:
        """A box of the source in the candidate's tone, and of the candidate."""
        before, after = self.view.read(window(box))
        return self.tone.apply(before, box[0], box[1], self.view.source.size), after

    def cells(self, zone: np.ndarray) -> Cells:
        return read_cells(self.read, zone, self.optics.kernel if self.optics.visible else None)

    def thinned(self, step: int) -> FrameFit:
        """The same fit, read at every `step`th pixel. The filter is too small to show there."""
        return self if step == 1 else FrameFit(self.view.showing(*self.view.read(np.s_[::step, ::step])), self.tone)

    @cached_property
    def quarters(self) -> list[Optics]:
        return fit_quarters(self.patches) if self.patches else [NO_OPTICS] * 4

    @property
    def shift(self) -> float:
        """Pixels by which the detail is out of place, in the whole frame or in two of its quarters."""
        whole, *quarters = (fit.shift * fit.visible for fit in (self.optics, *self.quarters))
        return max(whole, sorted(quarters)[-2])

    @cached_property
    def grain(self) -> float:
        return added_grain(self.patches) if self.patches else 0.0


def fit_frame(view: Rendering, zone: np.ndarray) -> FrameFit:
    """From the majority of the zone, so that a changed object is left for the map to find."""
    patches = view.patches(zone)
    return FrameFit(view, fit_tone(patches), fit_optics(patches), patches)
