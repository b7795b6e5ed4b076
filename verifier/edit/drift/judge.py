"""Hold an edit to `max_local_change`."""

from __future__ import annotations

from functools import reduce

import cv2
import numpy as np

from ...imaging.shapes import bounding_box, window
from ...measures import share
from ...media import Picture
from ...outcomes import Code
from ..areas import LocalChange
from ..survey import Asked, Observation, Survey
from ..zones import Zones
from .bands import USUAL_LIMIT
from .estimate import Estimate, Widespread, estimate_drift, no_drift
from .places import MAX_LOCAL_CHANGES, find_places
from .rendering import views
from .residual import CELL, tiles

_LOCAL_SHARE = 0.15  # of the protected area; when more stands out, the message no longer calls it local
_FEW_PLACES = 3
# Of the requested area. A drifted no-op stays well below this; more is not asked, since a good fill may match much
# of what it replaced.
_EDIT_SHARE = 0.02
_PIECE = 256  # pixels a side; one piece of a real edit is usually proof enough


def score_map(source: Picture, candidate: Picture, zones: Zones) -> np.ndarray:
    """The score of each 4x4 cell as float32, comparable with `max_local_change`; 0 where nothing is protected."""
    return reduce(np.maximum, (estimate_drift(pair, zones).scores for pair in views(source, candidate)))


def _estimates(survey: Survey) -> list[Estimate]:
    pairs = views(survey.source, survey.candidate, raw_alpha=survey.raw_alpha)
    return [estimate_drift(pair, survey.zones) if survey.protected.max_delta else no_drift(pair) for pair in pairs]


def local_change(survey: Survey, asked: Asked) -> Observation:
    """The top score, and the places above the limit, worst first."""
    limit, source, zones, estimates = asked.limit, survey.source, survey.zones, survey.once(_estimates)
    scores = reduce(np.maximum, (estimate.scores for estimate in estimates))
    np.round(scores, 2, out=scores)
    places, count = find_places(scores, limit, source.size)
    local = round(float(scores.max()), 2)

    widespread = _worst_widespread(estimates, local, limit)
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


def _worst_widespread(estimates: list[Estimate], local: float, limit: float) -> Widespread:
    worst = max((estimate.widespread for estimate in estimates), key=lambda found: found.score)
    roughness = max(estimate.roughness for estimate in estimates)
    # One large change can fill a class of texture and so read as rough. Its own, far higher score then names it.
    if roughness > worst.score and (local <= limit or roughness > local / 2):
        return Widespread(roughness, "it differs throughout by more than an editor or a codec explains")
    return worst


def requested_above_drift(survey: Survey, asked: Asked) -> Observation | None:
    """Drift alone can move most pixels past any tolerance, so enough of those must also stand out from it.

    Counting stops once there are enough, so only a failure has a whole count to record.
    """
    requested, delta, limit = survey.zones.requested, survey.delta, survey.limits.get("max_local_change")
    least, box = min(asked.limit, _EDIT_SHARE), limit and bounding_box(requested)
    # A no-op that the plain rule has caught needs no second finding.
    if not (limit and least and box) or Code.REQUESTED_UNCHANGED in survey.broken:
        return None
    estimates = survey.once(_estimates)
    local = round(max(float(estimate.scores.max()) for estimate in estimates), 2)
    if _worst_widespread(estimates, local, limit).score > limit:  # damage can be no measure of drift
        return None
    count, pixels = 0, int(np.count_nonzero(requested))
    pieces = tiles((box[0] - box[0] % CELL, box[1] - box[1] % CELL, box[2], box[3]), _PIECE)
    for piece in sorted(pieces, key=lambda piece: -cv2.sumElems(delta[window(piece)] * requested[window(piece)])[0]):
        changed = (delta[window(piece)] > survey.tolerance) & requested[window(piece)]
        if not changed.any():
            continue
        scores = reduce(np.maximum, (estimate.score_requested(requested, piece) for estimate in estimates))
        above = (scores > USUAL_LIMIT).repeat(CELL, axis=0).repeat(CELL, axis=1)
        count += int(np.count_nonzero(changed & above[: changed.shape[0], : changed.shape[1]]))
        if count / pixels >= least:
            return None
    below = f"{share(count, pixels)} standing out is below {least:.6f}"
    return Observation(count / pixels, f"requested region changed no more than drift: {below}", limit=least)
