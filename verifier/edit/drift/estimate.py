"""Estimate one rendering's drift from its protected area, and score cells against that estimate."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...outcomes import Box
from ..zones import Zones
from .bands import USUAL_LIMIT, Band, estimate_typical, read_bands, sample_cells, score
from .optics import NO_OPTICS, Optics, added_grain, fit_optics
from .rendering import Rendering
from .residual import CELL, measure_cells
from .seams import relieve_seams
from .tone import NO_TONE, ToneFit, fit_tone

# Where drift over the whole frame ends and damage begins.
_MOST_MEAN_MOVE = 14  # levels: twice the worst real editor's
_MOST_PEAK_MOVE = 36  # levels
_MOST_SHIFT = 0.75  # pixels: resizers disagree by half a pixel, and a whole one is a fault
_MOST_DETAIL_LOST = 0.4  # a Gaussian blur of 1 px; halving and doubling the size loses less
_MOST_GRAIN = 7  # levels: about twice what JPEG blocks and autoencoders add
_MOST_DETAIL_GAINED = 0.5  # an unsharp mask of about 120% at 1 px


@dataclass(frozen=True)
class Widespread:
    """A property of the whole frame, on the scale of local scores."""

    score: float
    description: str


@dataclass(frozen=True, eq=False)
class Estimate:
    pair: Rendering
    tone: ToneFit
    optics: Optics
    typical: dict[Band, np.ndarray]
    scores: np.ndarray  # float32, one for each cell; 0 where nothing is protected
    widespread: Widespread  # the worst of tone, grain, shift and sharpness
    roughness: float  # the score of the estimate itself, before it was capped

    def score_requested(self, requested: np.ndarray, box: Box) -> np.ndarray:
        """Drift there is at least an autoencoder's: a paste-back leaves none in the protected area to learn from."""
        cells = measure_cells(self.pair, self.tone, self.optics, requested, box)
        scores = np.zeros_like(cells.cover)
        for reading in read_bands(cells):
            typical = np.maximum(self.typical.get(reading.band, 0), reading.band.ordinary.levels())
            np.maximum(scores, score(reading, typical), out=scores)
        return scores


def no_drift(pair: Rendering) -> Estimate:
    """The estimate for a protected area that did not change at all."""
    scores = np.zeros((-(-pair.source.height // CELL), -(-pair.source.width // CELL)), np.float32)
    return Estimate(pair, NO_TONE, NO_OPTICS, {}, scores, _toning(NO_TONE), 0)


def estimate_drift(pair: Rendering, zones: Zones) -> Estimate:
    patches = pair.patches(zones.protected)
    tone, optics = fit_tone(patches), fit_optics(patches)
    filtering = _filtering(optics)
    widespread = [_toning(tone), _graining(added_grain(patches))]
    if optics.visible:
        widespread.append(filtering)
    if filtering.score > USUAL_LIMIT:  # no drift, so it must explain nothing
        optics = NO_OPTICS

    cells = measure_cells(pair, tone, optics, zones.protected, (0, 0, *pair.source.size))
    sample = sample_cells(cells.cover)
    scores, typical, excess = np.zeros_like(cells.cover), {}, 0.0
    for reading in read_bands(cells):
        found = estimate_typical(reading, sample)
        typical[reading.band], excess = found.levels, max(excess, found.excess)
        np.maximum(scores, score(reading, found.levels), out=scores)
    scores *= cells.cover > 0
    relieve_seams(scores, cells.cover, zones.requested)
    worst = max(widespread, key=lambda found: found.score)
    return Estimate(pair, tone, optics, typical, scores, worst, USUAL_LIMIT * excess)


def _toning(tone: ToneFit) -> Widespread:
    return Widespread(
        USUAL_LIMIT * max(tone.mean_move / _MOST_MEAN_MOVE, tone.peak_move / _MOST_PEAK_MOVE),
        f"its colours moved by {tone.mean_move:.0f} levels on average and by up to {tone.peak_move:.0f}",
    )


def _graining(grain: float) -> Widespread:
    return Widespread(USUAL_LIMIT * grain / _MOST_GRAIN, f"it gained {grain:.0f} levels of noise")


def _filtering(optics: Optics) -> Widespread:
    if optics.detail_lost > _MOST_DETAIL_LOST:  # a filter that passes so little has no shift to speak of
        return Widespread(USUAL_LIMIT * optics.detail_lost / _MOST_DETAIL_LOST, "its detail is blurred or out of place")
    ratio, description = max(
        (optics.shift / _MOST_SHIFT, "its detail is out of place"),
        (optics.detail_lost / _MOST_DETAIL_LOST, "its detail is softer"),
        (optics.detail_gained / _MOST_DETAIL_GAINED, "its detail is sharper"),
    )
    return Widespread(USUAL_LIMIT * ratio, description)
