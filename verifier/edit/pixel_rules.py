"""The rules that count pixels, and the ways of marking the pixels that broke a rule."""

from __future__ import annotations

import numpy as np

from ..imaging.shapes import window
from ..measures import share
from .areas import AreaResult
from .survey import Asked, Observation, Survey


def protected_fraction(survey: Survey, asked: Asked) -> Observation:
    found = survey.protected
    return Observation(found.fraction, f"protected region changed: {_beyond(found.changed, found.pixels, asked)}")


def requested_fraction(survey: Survey, asked: Asked) -> Observation | None:
    if survey.changes is not None:
        return None if survey.changes else Observation(0, "no place changed, so nothing was edited")
    found = survey.requested
    below = f"{share(found.changed, found.pixels)} is below {asked.limit:.6f}"
    return Observation(found.fraction, f"requested region changed too little: {below}")


def protected_delta(survey: Survey, asked: Asked) -> Observation:
    delta = survey.protected.max_delta
    return Observation(delta, f"protected region changed: a delta of {delta} exceeds {asked.limit}")


def component_area(survey: Survey, asked: Asked) -> Observation:
    area = next((component.area for component in survey.components[0]), 0)
    return Observation(area, f"protected region changed: a component of {area} pixels exceeds {asked.limit}")


def area_fraction(survey: Survey, asked: Asked) -> Observation:
    label, area = _area(survey, asked)
    return Observation(area.changed_fraction, f"{label} changed: {_beyond(area.changed, area.pixels, asked)}")


def area_delta(survey: Survey, asked: Asked) -> Observation:
    label, area = _area(survey, asked)
    return Observation(area.max_delta, f"{label} changed: a delta of {area.max_delta} exceeds {asked.limit}")


def _area(survey: Survey, asked: Asked) -> tuple[str, AreaResult]:
    if asked.region:
        return f"strict region `{asked.region}`", survey.regions[asked.region]
    assert survey.halo
    return "halo", survey.halo


def _beyond(changed: int, pixels: int, asked: Asked) -> str:
    return f"{share(changed, pixels)} exceeds {asked.limit:.6f}"


def changed_protected(survey: Survey, asked: Asked) -> np.ndarray:
    return survey.zones.protected & (survey.delta > survey.tolerance)


def protected_over_limit(survey: Survey, asked: Asked) -> np.ndarray:
    return survey.zones.protected & (survey.delta > asked.limit)


def protected_in_places(survey: Survey, asked: Asked) -> np.ndarray:
    return _in_places(survey.zones.protected, asked)


def halo_in_places(survey: Survey, asked: Asked) -> np.ndarray:
    assert survey.zones.halo is not None
    return _in_places(survey.zones.halo, asked)


def _in_places(zone: np.ndarray, asked: Asked) -> np.ndarray:
    marked = np.zeros_like(zone)
    for box in asked.places:
        marked[window(box)] = zone[window(box)]
    return marked


def changed_halo(survey: Survey, asked: Asked) -> np.ndarray:
    assert survey.halo and survey.zones.halo is not None
    return survey.zones.halo & (survey.delta > (survey.tolerance if survey.halo.changed else 0))


def changed_region(survey: Survey, asked: Asked) -> np.ndarray:
    region = next(region for region in survey.zones.regions if region.settings.name == asked.region)
    tolerance = region.settings.channel_tolerance if survey.regions[asked.region].changed else 0
    over = survey.delta[window(region.bbox)] > tolerance
    marked = np.zeros(survey.delta.shape, bool)
    marked[window(region.bbox)] = region.inside & (over if over.any() else True)
    return marked
