"""Estimate one rendering's drift from its protected area, and score cells against that estimate."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..survey import Survey
from ..zones import Zones
from .bounds import boldness, plateaus
from .network import USUAL_LIMIT, score_cells
from .optics import added_grain, fit_optics, quarter_shift
from .rendering import Patches, Rendering, views
from .residual import CELL, read_cells
from .seams import relieve_seams
from .tone import NO_TONE, ToneFit, fit_tone
from .typical import USUAL_DRIFT, excess_over_drift, typical_drift

# Where drift over the whole frame ends and damage begins.
_MOST_MEAN_MOVE = 14  # levels: twice the worst real editor's
_MOST_PEAK_MOVE = 36  # levels
_MOST_PLATEAU = 6.5  # levels that the tone fit leaves over 20 px; the autoencoder reaches 5
_MOST_SHIFT = 0.75  # pixels: resizers disagree by half a pixel, and a whole one is a fault
_MOST_DETAIL_LOST = 0.4  # a Gaussian blur of 1 px; halving and doubling the size loses less
_MOST_GRAIN = 7  # levels: about twice what JPEG blocks and autoencoders add
_MOST_DETAIL_GAINED = 0.5  # an unsharp mask of about 120% at 1 px


@dataclass(frozen=True)
class Widespread:
    """A property of the whole frame that the estimate would otherwise absorb, on the scale of local scores."""

    score: float
    description: str
    rule: str = ""  # that judges it instead, where a contract has it


@dataclass(frozen=True, eq=False)
class Estimate:
    tone: ToneFit
    drift: np.ndarray  # as `typical_drift` gives it
    scores: np.ndarray  # float32, one for each cell; 0 where nothing is protected
    widespread: list[Widespread]


def estimate_views(survey: Survey) -> list[Estimate]:
    renderings = views(survey.source, survey.candidate, raw_alpha=survey.raw_alpha)
    if survey.protected.max_delta:
        return [estimate_drift(view, survey.zones) for view in renderings]
    scores = np.zeros([-(-length // CELL) for length in survey.delta.shape], np.float32)
    return [Estimate(NO_TONE, USUAL_DRIFT, scores, [Widespread(0, "")])] * len(renderings)


def estimate_drift(view: Rendering, zones: Zones) -> Estimate:
    patches = view.patches(zones.protected)
    tone = fit_tone(patches)
    cells = read_cells(view, tone, zones.protected)
    drift = typical_drift(cells)
    scores = score_cells(cells, drift)
    np.maximum(scores, USUAL_LIMIT * np.maximum(boldness(cells), plateaus(cells) / _MOST_PLATEAU), out=scores)
    relieve_seams(scores, excess_over_drift(cells.planes, drift), cells.cover > 0, zones.requested)
    return Estimate(tone, drift, scores, read_widespread(tone, patches))


def read_widespread(tone: ToneFit, patches: Patches) -> list[Widespread]:
    optics, grain = fit_optics(patches), added_grain(patches)
    shift = max(optics.shift * optics.visible, quarter_shift(patches))
    moved = f"its colours moved by {tone.mean_move:.0f} levels on average and by up to {tone.peak_move:.0f}"
    found = [
        Widespread(USUAL_LIMIT * tone.mean_move / _MOST_MEAN_MOVE, moved, "max_color_change"),
        Widespread(USUAL_LIMIT * tone.peak_move / _MOST_PEAK_MOVE, moved),
        Widespread(USUAL_LIMIT * grain / _MOST_GRAIN, f"it gained {grain:.0f} levels of noise"),
        Widespread(USUAL_LIMIT * shift / _MOST_SHIFT, "its detail is out of place"),
    ]
    if optics.visible:
        lost, gained = optics.detail_lost / _MOST_DETAIL_LOST, optics.detail_gained / _MOST_DETAIL_GAINED
        found.append(Widespread(USUAL_LIMIT * lost, "its detail is blurred or out of place", "min_detail_kept"))
        found.append(Widespread(USUAL_LIMIT * gained, "its detail is sharper"))
    return found
