"""The rules that ask a question about the map of change: where its places lie, and what the frame went through."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from ..change.frame import FrameFit
from ..change.network import EDGE, steep
from ..change.pattern import added_jaggies, added_pattern, squares_of
from ..change.places import MapPlace, find_places
from ..change.planes import CELL, touched
from ..change.unmatched import unmatched_places
from ..imaging.shapes import bounding_box, grow
from ..measures import DOUBT
from ..outcomes import Code
from .areas import LocalChange
from .halo import SLACK, doubtful_patches, lone_things
from .survey import Asked, Observation, Survey

MAX_LOCAL_CHANGES = 50  # as for components: nobody reads further
_BEYOND_DOUBT = 3  # times the limit; the worst clean round trip of the limits set stays below
_LEAST_LENGTH = 24  # pixels; a shorter gap is a flaw of the mask
_LOCAL_SHARE = 0.15  # of the protected area; when more stands out, the message no longer calls it local

# Where noise over the whole frame ends and damage begins.
_MOST_MEAN_MOVE = 14  # levels: twice the worst real editor's
_MOST_PEAK_MOVE = 18  # levels: clean real edits reach 11, and video's range read as full moves black by 16
_MOST_SHIFT = 0.75  # pixels: resizers disagree by half a pixel, and a whole one is a fault
_MOST_DETAIL_LOST = 0.4  # a Gaussian blur of 1 px; halving and doubling the size loses less
_MOST_GRAIN = 5  # levels: real editors add up to 3
_MOST_PATTERN = 1.8  # levels: twice what real editors, resizers and codecs leave
_MOST_JAGGED = 0.15  # editors and codecs leave 0, and doubling each pixel about 0.6
_MOST_DETAIL_GAINED = 0.5  # an unsharp mask of about 120% at 1 px


def local_change(survey: Survey, asked: Asked) -> Observation:
    """The top score of the protected area, in a place or as a whole. Without a mask, the places are the changes."""
    zones, change = survey.zones, survey.change()
    scores = change.scores * (touched(zones.protected) if survey.changes is None else 0)
    places = find_places(scores, change.contrast, asked.limit / DOUBT, change.size).found
    local = round(float(scores.max()), 2)
    whole, how = max(found for frame, _ in change.fits for found in _of_the_whole(frame, survey))
    top, listed = max(local, whole := round(float(steep(whole)), 2)), _listed(places)
    standing_out = np.count_nonzero(scores > asked.limit) * CELL**2 / max(survey.protected.pixels, 1)
    against = f"a score of {top:g} {'exceeds' if top > asked.limit else 'nears'} {asked.limit:g}"
    # On a plain picture, one redrawn logo holds much of all the detail. It is still a local change.
    few = len(places) <= 3 and sum(place.area for place in places) < _LOCAL_SHARE * survey.protected.pixels
    if whole > asked.limit / DOUBT and not (few and local > 2 * whole):
        everywhere = LocalChange(bbox=bounding_box(zones.protected) or (0, 0, *change.size), score=top)
        message = f"protected region changed as a whole, beyond drift: {how}; {against}"
        return Observation(top, message, [everywhere, *listed][:MAX_LOCAL_CHANGES])
    if standing_out > _LOCAL_SHARE:
        message = f"protected region changed widely: {min(standing_out, 1):.0%} of it stands out from drift; {against}"
    else:
        message = f"protected region changed above drift{_where(survey, places)}: {against}"
    harm = whole > asked.limit * DOUBT or any(_is_harm(place, survey, asked.limit) for place in places)
    return Observation(top, message, listed, unsure=not harm)


def _is_harm(place: MapPlace, survey: Survey, limit: float) -> bool:
    """Clean edits leave slight places too: faint ones anywhere, and bold ones at the mask's edge and the frame's."""
    if place.severity >= survey.least_severity:
        return place.score > limit * DOUBT
    return is_bold_and_apart(place, survey.zones.protected, limit)


def is_bold_and_apart(place: MapPlace, protected: np.ndarray, limit: float) -> bool:
    left, top, right, bottom = place.bbox
    around = protected[max(top - CELL, 0) : bottom + CELL, max(left - CELL, 0) : right + CELL]
    apart = around.all() and around.shape == (bottom - top + 2 * CELL, right - left + 2 * CELL)
    return bool(apart and place.score > limit * _BEYOND_DOUBT)


def halo_things(survey: Survey, asked: Asked) -> Observation | None:
    """What the halo covers whole. A lost strap, or a lost word, cannot be told from a gap that the edit ran into."""
    if survey.halo is None or survey.halo.max_delta <= SLACK:
        return None
    places = [*_thin_parts(survey), *doubtful_patches(survey, asked.limit)]
    places += [] if Code.HALO_CHANGED in survey.broken else lone_things(survey)
    message = f"something that the halo covers whole came or went{_where(survey, places)}"
    return Observation(len(places), message, _listed(places), limit=0, unsure=True)


def _thin_parts(survey: Survey) -> list[MapPlace]:
    if (thin := survey.zones.thin) is None or not (survey.delta[thin] > SLACK).any():
        return []
    change = survey.change()
    scores = change.scores * (touched(thin) & (change.contrast > SLACK))
    places = find_places(scores, change.contrast, survey.limits.get("max_local_change", EDGE), change.size).found
    return [place for place in places if np.ptp(np.reshape(place.bbox, (2, 2)), axis=0).max() >= _LEAST_LENGTH]


def border_things(survey: Survey, asked: Asked) -> Observation | None:
    """Such as a headline that was cut off, or a banner that was added. Only the message can say where that one is."""
    if survey.seen is not None and (
        places := unmatched_places(survey.source, survey.seen | survey.zones.requested).found
    ):
        message = f"the border that was cut off held something{_where(survey, places)}"
        return Observation(len(places), message, _listed(places), limit=0, unsure=True)
    if not (survey.matrix and survey.delivered):
        return None
    candidate = survey.delivered[1]
    shown = np.ones(survey.source_size[::-1], np.uint8)
    shown = cv2.warpAffine(shown, np.array(survey.matrix), candidate.size, flags=cv2.INTER_NEAREST)
    places = unmatched_places(candidate, grow(shown.view(bool), CELL)).found  # plain padding has a bold edge
    message = f"the border that was added holds something, at {list(places[0].bbox) if places else ''} of the candidate"
    return Observation(len(places), message, limit=0, unsure=True)


def _of_the_whole(frame: FrameFit, survey: Survey) -> Iterator[tuple[float, str]]:
    """What the fit would otherwise absorb, as a share of its bound, but for what another rule judges."""
    tone, optics = frame.tone, frame.optics
    moved = f"its colours moved by {tone.mean_move:.0f} levels on average and by up to {tone.peak_move:.0f}"
    if "max_color_change" not in survey.limits:
        yield tone.mean_move / _MOST_MEAN_MOVE, moved
    yield tone.peak_move / _MOST_PEAK_MOVE, moved
    yield frame.grain / _MOST_GRAIN, f"it gained {frame.grain:.0f} levels of noise"
    if squares := frame.patches and squares_of(frame.view, survey.zones.protected, frame.patches):
        yield added_jaggies(squares) / _MOST_JAGGED, "it was enlarged by repeating pixels"
        pattern = added_pattern(squares)
        yield pattern / _MOST_PATTERN, f"it gained a grid or stripes of {pattern:.0f} levels"
    yield frame.shift / _MOST_SHIFT, "its detail is out of place"
    if optics.visible:
        yield optics.detail_gained / _MOST_DETAIL_GAINED, "its detail is sharper"
        if "min_detail_kept" not in survey.limits:
            yield optics.detail_lost / _MOST_DETAIL_LOST, "its detail is blurred or out of place"


def _listed(places: Iterable[MapPlace]) -> list[LocalChange]:
    return [LocalChange(bbox=p.bbox, score=p.score, area=p.area, severity=p.severity) for p in places][
        :MAX_LOCAL_CHANGES
    ]


def _where(survey: Survey, places: list[MapPlace]) -> str:
    more = len(places) - 1
    others = f" and in {more} more {'place' if more == 1 else 'places'}" if more else ""
    return f" at {survey.in_source(places[0].bbox)}{others}" if places else ""
