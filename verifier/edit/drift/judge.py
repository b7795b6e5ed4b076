"""Hold an edit to `max_local_change`."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce

import numpy as np

from ...imaging.shapes import bounding_box
from ...media import Picture
from ..areas import LocalChange
from ..survey import Asked, Observation, Survey
from ..zones import Zones
from .estimate import Widespread, estimate_drift, estimate_views, read_widespread
from .places import MAX_LOCAL_CHANGES, find_places
from .rendering import views
from .residual import CELL
from .tone import fit_tone

_LOCAL_SHARE = 0.15  # of the protected area; when more stands out, the message no longer calls it local
_FEW_PLACES = 3
_AS_A_WHOLE = "protected region changed as a whole, beyond drift"


def score_map(source: Picture, candidate: Picture, zones: Zones) -> np.ndarray:
    """The score of each 4x4 cell as float32, comparable with `max_local_change`; 0 where nothing is protected."""
    return reduce(np.maximum, (estimate_drift(pair, zones).scores for pair in views(source, candidate)))


def local_change(survey: Survey, asked: Asked) -> Observation:
    """The top score, and the places above the limit, worst first."""
    limit, source, zones, estimates = asked.limit, survey.source, survey.zones, survey.once(estimate_views)
    scores = reduce(np.maximum, (estimate.scores for estimate in estimates))
    np.round(scores, 2, out=scores)
    places, count = find_places(scores, limit, source.size)
    local = round(float(scores.max()), 2)

    whole = _worst(survey, (estimate.widespread for estimate in estimates))
    top = max(local, round(whole.score, 2))
    standing_out = np.count_nonzero(scores > limit) * CELL**2 / np.count_nonzero(zones.protected)
    exceeds = f"a score of {top:g} exceeds {limit:g}"
    # On a plain picture, one redrawn logo holds much of all the detail. It is still a local change.
    outshone = local > 2 * whole.score and count <= _FEW_PLACES and standing_out < _LOCAL_SHARE
    if round(whole.score, 2) > limit and not outshone:
        message = f"{_AS_A_WHOLE}: {whole.description}; {exceeds}"
        places.insert(0, LocalChange(bbox=bounding_box(zones.protected) or (0, 0, *source.size), score=top))
    elif standing_out > _LOCAL_SHARE:
        message = f"protected region changed widely: {min(standing_out, 1):.0%} of it stands out from drift; {exceeds}"
    else:
        where = f" at {list(places[0].bbox)}" if places else ""
        others = f" and in {count - 1} more {'place' if count == 2 else 'places'}" if count > 1 else ""
        message = f"protected region changed above drift{where}{others}: {exceeds}"
    return Observation(top, message, places[:MAX_LOCAL_CHANGES])


def widespread(survey: Survey, asked: Asked) -> Observation | None:
    """The part of `local_change` that is about the whole frame, for a case without a mask."""
    if not survey.protected.max_delta:
        return None
    samples = (view.patches(survey.zones.protected) for view in views(survey.source, survey.candidate))
    worst = _worst(survey, (read_widespread(fit_tone(patches), patches) for patches in samples))
    score = round(worst.score, 2)
    return Observation(score, f"{_AS_A_WHOLE}: {worst.description}; a score of {score:g} exceeds {asked.limit:g}")


def _worst(survey: Survey, found: Iterable[list[Widespread]]) -> Widespread:
    unjudged = (one for some in found for one in some if one.rule not in survey.limits)
    return max(unjudged, key=lambda one: one.score)
