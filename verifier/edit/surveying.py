"""Lay a normalized pair, its mask and its contract out for the rules."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..imaging.delta import ink_delta, pixel_delta
from ..imaging.masks import Mask
from ..imaging.shapes import window
from ..media import Picture
from . import drift
from .areas import AreaResult
from .contract import Contract
from .normalization import NormalizedPair
from .sections import StrictRegion
from .survey import Survey
from .tally import tally
from .zones import Zones


def survey_pair(pair: NormalizedPair, mask: Mask, zones: Zones, contract: Contract) -> Survey:
    """`mask` and `zones` have the source's own size."""
    source, tolerance = pair.source, contract.channel_tolerance
    if pair.framing.get("resampled"):
        from .resolution import resampled_zones

        zones = resampled_zones(mask, zones, contract, source.size)
    if (seen := pair.seen) is not None:
        zones = replace(zones, protected=zones.protected & seen, halo=None if zones.halo is None else zones.halo & seen)
    survey = Survey(
        source,
        pair.candidate,
        zones,
        _delta(source, pair.candidate, contract, (slice(None), slice(None))),
        tolerance,
        raw_alpha=contract.alpha == "raw",
        limits={limit.key: limit.value for limit in contract.limits()},
        sharpness_is_edit=contract.sharpness_is_edit,
        source_size=(mask.levels.shape[1], mask.levels.shape[0]),
        framing=pair.framing,
    )
    survey.regions = _strict_regions(survey, pair, contract)
    if not mask.stated:
        return _with_changes(survey)
    if contract.registration and pair.unmoved:
        from .registration import discount_movement

        changed = survey.requested.changed
        edited = discount_movement(source, pair.unmoved, zones.requested, contract.registration, tolerance, changed)
        survey.requested = replace(survey.requested, changed=edited)
    return survey


def delta_under(contract: Contract, source: np.ndarray, candidate: np.ndarray) -> np.ndarray:
    return pixel_delta(source, candidate, raw_alpha=contract.alpha == "raw", backdrops=contract.backdrops)


def _delta(source: Picture, candidate: Picture, contract: Contract, part: tuple[slice, slice]) -> np.ndarray:
    if source.inks is not None and candidate.inks is not None:
        return ink_delta(source.inks[part], candidate.inks[part])
    return delta_under(contract, source.pixels[part], candidate.pixels[part])


def _scores(survey: Survey) -> np.ndarray | None:
    """Change above drift. None where the contract has no such rule, or nothing differs."""
    if "max_local_change" not in survey.limits or not survey.delta.any():
        return None
    return drift.score_map(survey.source, survey.candidate, survey.zones)


def _strict_regions(survey: Survey, pair: NormalizedPair, contract: Contract) -> dict[str, AreaResult]:
    """Registration does not loosen them: they are measured before it. Where reframing lost one, it has changed.

    No pixel survives an editor that may reframe, so there a region with no limits of its own is held to drift's.
    """
    regions = {}
    for region in survey.zones.regions:
        settings, place = region.settings, window(region.bbox)
        delta = _delta(pair.source, pair.unmoved or pair.candidate, contract, place)
        drifts = (contract.reframe and 2 * np.count_nonzero(survey.delta) > survey.delta.size) or pair.framing.get(
            "resampled"
        )
        if drifts and not _has_limits(settings) and (scores := survey.once(_scores)) is not None:
            from ..imaging.alignment.pyramid import sampled

            delta *= sampled(scores > survey.limits["max_local_change"], pair.source.size)[place]
        if contract.reframe and pair.seen is not None:
            delta[~_shown(pair)[place]] = 255
        regions[settings.name] = tally(delta, region.inside, settings.channel_tolerance).area(
            settings.name, *region.bbox[:2]
        )
    return regions


def _shown(pair: NormalizedPair) -> np.ndarray:
    """With the rim that is in the candidate, and only too near its edge to be interpolated."""
    from ..imaging.shapes import grow

    assert pair.seen is not None
    return grow(pair.seen, 3 if pair.framing["resampled"] else 0)


def _has_limits(region: StrictRegion) -> bool:
    return bool(region.channel_tolerance or region.max_fraction or region.max_delta is not None)


def _with_changes(survey: Survey) -> Survey:
    """The changes become the requested area, and the other rules judge the rest of the frame."""
    from .changes import find_changes

    zones = survey.zones
    changes, marked = find_changes(survey, survey.once(_scores))
    zones = replace(zones, requested=marked, protected=zones.protected & ~marked, halo=None)
    return replace(survey, zones=zones, changes=changes, _shared={})
