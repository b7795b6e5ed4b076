"""Hold an edit to `max_local_change`."""

from __future__ import annotations

from functools import reduce

import cv2
import numpy as np

from ...imaging.shapes import bounding_box, window
from ...measures import Ruling, share
from ...media import Picture
from ...media.strips import strips
from ...outcomes import Code
from ..contract import Contract
from ..results import LocalChange
from ..zones import Zones
from .bands import USUAL_LIMIT
from .estimate import Estimate, Widespread, estimate_drift, no_drift
from .pair import views
from .places import MAX_LOCAL_CHANGES, find_places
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


def judge_local_change(
    source: Picture, candidate: Picture, zones: Zones, delta: np.ndarray, contract: Contract, ruling: Ruling
) -> tuple[LocalChange, ...]:
    """Record the top score, and whether the requested change is more than drift. Returns the places, worst first."""
    limit = contract.max_local_change or USUAL_LIMIT
    pairs = views(source, candidate, raw_alpha=contract.alpha == "raw")
    drifted = any((delta[rows] * zones.protected[rows]).any() for rows in strips(delta.shape))
    estimates = [estimate_drift(pair, zones) if drifted else no_drift(pair) for pair in pairs]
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
    ruling.at_most("max_local_change", top, limit, contract.gates.max_local_change, Code.LOCAL_CHANGE, message)

    # Damage can be no measure of drift, and a no-op that the plain rule has caught needs no second finding.
    if widespread.score <= limit and not any(found.code is Code.REQUESTED_UNCHANGED for found in ruling.findings):
        _judge_requested(estimates, zones.requested, delta, contract, ruling)
    return tuple(places[:MAX_LOCAL_CHANGES])


def _worst_widespread(estimates: list[Estimate], local: float, limit: float) -> Widespread:
    worst = max((estimate.widespread for estimate in estimates), key=lambda found: found.score)
    roughness = max(estimate.roughness for estimate in estimates)
    # One large change can fill a class of texture and so read as rough. Its own, far higher score then names it.
    if roughness > worst.score and (local <= limit or roughness > local / 2):
        return Widespread(roughness, "it differs throughout by more than an editor or a codec explains")
    return worst


def _judge_requested(
    estimates: list[Estimate], requested: np.ndarray, delta: np.ndarray, contract: Contract, ruling: Ruling
) -> None:
    """Drift alone can move most pixels past any tolerance, so enough of those must also stand out from it.

    Counting stops once there are enough, so only a failure has a whole count to record.
    """
    least, box = min(contract.min_requested_fraction, _EDIT_SHARE), bounding_box(requested)
    if not least or box is None:
        return
    count, pixels = 0, int(np.count_nonzero(requested))
    pieces = tiles((box[0] - box[0] % CELL, box[1] - box[1] % CELL, box[2], box[3]), _PIECE)
    for piece in sorted(pieces, key=lambda piece: -cv2.sumElems(delta[window(piece)] * requested[window(piece)])[0]):
        changed = (delta[window(piece)] > contract.channel_tolerance) & requested[window(piece)]
        if not changed.any():
            continue
        scores = reduce(np.maximum, (estimate.score_requested(requested, piece) for estimate in estimates))
        above = (scores > USUAL_LIMIT).repeat(CELL, axis=0).repeat(CELL, axis=1)
        count += int(np.count_nonzero(changed & above[: changed.shape[0], : changed.shape[1]]))
        if count / pixels >= least:
            return
    ruling.at_least(
        "requested_above_drift",
        count / pixels,
        least,
        contract.gates.min_requested_fraction,
        Code.REQUESTED_UNCHANGED,
        f"requested region changed no more than drift: {share(count, pixels)} standing out is below {least:.6f}",
    )
