"""Lay a normalized pair, its mask and its contract out for the rules."""

from __future__ import annotations

from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np

from ..imaging.delta import ink_delta, pixel_delta
from ..imaging.masks import Mask
from ..imaging.shapes import grow, padded, window
from ..measures import DOUBT
from ..media import Picture
from .areas import AreaResult, Change
from .contract import Contract
from .normalization import NormalizedPair
from .sections import StrictRegion
from .survey import Survey
from .tally import tally
from .zones import Zones

if TYPE_CHECKING:
    from ..change.map import ChangeMap


def survey_pair(
    pair: NormalizedPair, mask: Mask, zones: Zones, contract: Contract, scores: np.ndarray | None = None
) -> Survey:
    """`mask` and `zones` have the source's own size. `scores` are those of an earlier survey of the same pair."""
    source = pair.source
    if pair.framing.get("resampled"):
        from .resolution import resampled_zones

        zones = resampled_zones(mask, zones, contract, source.size)
    if pair.seen is not None:
        zones = zones.within(pair.seen)
    delta = _delta(source, pair.candidate, contract, (slice(None), slice(None)))
    limits = {limit.key: limit.value for limit in contract.limits()}
    guarded = contract.registration or limits.keys() & {"max_local_change", "min_requested_change"}
    survey = Survey(
        source,
        pair.candidate,
        zones,
        delta,
        contract.channel_tolerance,
        change=cache(partial(_change, pair, zones, delta, contract, scores)),
        raw_alpha=contract.alpha == "raw",
        limits=limits,
        judges_content=bool(guarded and mask.stated and contract.min_requested_fraction),
        sharpness_is_edit=contract.sharpness_is_edit,
        least_severity=contract.least_failing_severity,
        max_shift=contract.registration.max_shift if contract.registration else 0,
        source_size=(mask.levels.shape[1], mask.levels.shape[0]),
        framing=pair.framing,
        matrix=pair.matrix,
        seen=pair.seen,
        keep=contract.keep,
    )
    survey.regions = {region.name: region for region in _strict_regions(survey, pair, contract)}
    return survey if mask.stated else _with_changes(survey)


def delta_under(contract: Contract, source: np.ndarray, candidate: np.ndarray) -> np.ndarray:
    return pixel_delta(source, candidate, raw_alpha=contract.alpha == "raw", backdrops=contract.backdrops)


def _delta(source: Picture, candidate: Picture, contract: Contract, part: tuple[slice, slice]) -> np.ndarray:
    if source.inks is not None and candidate.inks is not None:
        return ink_delta(source.inks[part], candidate.inks[part])
    return delta_under(contract, source.pixels[part], candidate.pixels[part])


def _change(
    pair: NormalizedPair, zones: Zones, delta: np.ndarray, contract: Contract, scores: np.ndarray | None
) -> ChangeMap:
    from ..change.map import map_change, still_map
    from ..change.rendering import views

    renderings = views(pair.source, pair.candidate, raw_alpha=contract.alpha == "raw")
    if scores is not None:
        return replace(still_map(renderings), scores=scores)
    kept = zones.protected if zones.thin is None else zones.protected | zones.thin
    return map_change(renderings, kept, zones.protected) if (delta * kept).any() else still_map(renderings)


def _strict_regions(survey: Survey, pair: NormalizedPair, contract: Contract) -> list[AreaResult]:
    """Registration does not loosen them: they are measured before it. Where reframing lost one, it has changed."""
    regions = []
    for region in survey.zones.regions:
        settings, place = region.settings, window(region.bbox)
        delta = _delta(pair.source, pair.unmoved or pair.candidate, contract, place)
        if (limit := _score_limit(settings, survey, contract)) is not None:
            from ..change.planes import in_pixels

            delta *= in_pixels(survey.change().scores > limit, region.bbox)
        if contract.reframe and pair.seen is not None:
            # The rim that is only too near the candidate's edge to be interpolated is still shown.
            delta[~grow(pair.seen, 3 if pair.framing["resampled"] else 0)[place]] = 255
        regions.append(tally(delta, region.inside, settings.channel_tolerance).area(settings.name, *region.bbox[:2]))
    return regions


def _score_limit(region: StrictRegion, survey: Survey, contract: Contract) -> float | None:
    """No pixel survives an editor that may reframe, so there a region with no limits of its own is held to the map."""
    if region.max_local_change or region.channel_tolerance or region.max_fraction or region.max_delta is not None:
        return region.max_local_change
    redrawn = contract.reframe and 2 * np.count_nonzero(survey.delta) > survey.delta.size
    return contract.max_local_change if redrawn or survey.framing.get("resampled") else None


def _with_changes(survey: Survey) -> Survey:
    """Every place becomes requested, and the other rules judge the rest of the frame."""
    from ..change.covering import covering_boxes
    from ..change.places import find_places
    from ..change.planes import CELL, in_pixels

    zones, size = survey.zones, survey.source.size
    if (limit := survey.limits.get("max_local_change")) is None:
        places = find_places(survey.delta, survey.delta, survey.tolerance, size, cell=1)
        marked = places.labels > 0
    else:
        places = find_places(survey.change().scores, survey.change().contrast, limit / DOUBT, size)
        marked = in_pixels(places.labels > 0, (0, 0, *size))
    changes = [
        Change(
            bbox=place.bbox,
            area=place.area,
            strength=place.score,
            severity=place.severity,
            boxes=covering_boxes(places.labels, place, 1 if limit is None else CELL),
        )
        for place in sorted(places.found, key=lambda place: -place.area)
    ]
    rest = zones.protected & ~marked
    if limit is not None and changes:
        rest = _beyond_boxes(rest, changes)
        survey = replace(survey, change=cache(partial(survey.change().fitted_to, rest)))
    return replace(
        survey, zones=replace(zones, requested=marked, protected=rest, halo=None, thin=None), changes=changes
    )


def _beyond_boxes(rest: np.ndarray, changes: list[Change]) -> np.ndarray:
    """The frame is judged as it would be had somebody drawn boxes: an edit is fainter between its places."""
    beyond, size = rest.copy(), (rest.shape[1], rest.shape[0])
    for change in changes:
        beyond[window(padded(change.bbox, max(size) // 50, size))] = False
    return beyond if 4 * np.count_nonzero(beyond) > np.count_nonzero(rest) else rest
