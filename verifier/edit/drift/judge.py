"""Hold an edit to `max_local_change`."""

from __future__ import annotations

from functools import reduce

import numpy as np

from ...imaging.shapes import bounding_box
from ...media import Picture
from ..areas import LocalChange
from ..survey import Asked, Observation, Survey
from ..zones import Zones
from .estimate import estimate_drift, estimate_views
from .places import MAX_LOCAL_CHANGES, find_places
from .rendering import views
from .residual import CELL

_LOCAL_SHARE = 0.15  # of the protected area; when more stands out, the message no longer calls it local
_FEW_PLACES = 3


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

    whole = (found for estimate in estimates for found in estimate.widespread if found.rule not in survey.limits)
    widespread = max(whole, key=lambda found: found.score)
    top = max(local, round(widespread.score, 2))
    standing_out = np.count_nonzero(scores > limit) * CELL**2 / np.count_nonzero(zones.protected)
    exceeds = f"a score of {top:g} exceeds {limit:g}"
    # On a plain picture, one redrawn logo holds much of all the detail. It is still a local change.
    outshone = local > 2 * widespread.score and count <= _FEW_PLACES and standing_out < _LOCAL_SHARE
    if round(widespread.score, 2) > limit and not outshone:
        message = f"protected region changed as a whole, beyond drift: {widespread.description}; {exceeds}"
        places.insert(0, LocalChange(bbox=bounding_box(zones.protected) or (0, 0, *source.size), score=top))
    elif standing_out > _LOCAL_SHARE:
        message = f"protected region changed widely: {min(standing_out, 1):.0%} of it stands out from drift; {exceeds}"
    else:
        where = f" at {list(places[0].bbox)}" if places else ""
        others = f" and in {count - 1} more {'place' if count == 2 else 'places'}" if count > 1 else ""
        message = f"protected region changed above drift{where}{others}: {exceeds}"
    return Observation(top, message, places[:MAX_LOCAL_CHANGES])
