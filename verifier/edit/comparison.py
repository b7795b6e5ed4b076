"""Compare one decoded candidate with its source under a contract."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from ..imaging.delta import BLACK, WHITE, ink_delta, pixel_delta
from ..imaging.masks import Mask, require_mask_size
from ..imaging.shapes import window
from ..measures import Ruling
from ..media import Picture
from ..media.picture import render, to_8bit
from ..outcomes import Code, Hint, Status, Transform, VerificationError, verdict
from .areas import LocalChange
from .contract import Contract
from .normalization import NormalizedPair, normalize_pair
from .results import EditResult, PixelView, WorstPixel
from .survey import Asked, Survey
from .tally import Tally, tally
from .zones import Zones, divide


@dataclass(frozen=True, eq=False)
class Comparison:
    """A result with the pixels behind it. `source` and `candidate` are as compared: after any stated transform."""

    result: EditResult
    source: Picture
    candidate: Picture
    zones: Zones
    delta: np.ndarray

    def failing(self) -> np.ndarray:
        """The pixels that the broken rules are about, whatever their gates."""
        result, failing = self.result, np.zeros(self.delta.shape, bool)
        regions = {area.name: area for area in result.strict_regions}
        tolerance, places = result.contract.channel_tolerance, [change.bbox for change in result.local_changes]
        survey = Survey(self.source, self.candidate, self.zones, self.delta, tolerance, regions=regions)
        broken = {measure.rule for measure in result.measures if not measure.held}
        for limit in result.contract.limits():
            if limit.key in broken and limit.rule.failing:
                failing |= limit.rule.failing(survey, Asked(limit.value, limit.region, places))
        return failing


def compare_pictures(
    source: Picture,
    candidate: Picture,
    mask: Mask,
    contract: Contract,
    *,
    zones: Zones | None = None,
    hints: bool = True,
) -> Comparison:
    """Normalize and compare. Pass `zones` from `divide(mask, contract)` to share that work between candidates."""
    require_mask_size((mask.levels.shape[1], mask.levels.shape[0]), source.size, mask.name, None)
    zones = zones or divide(mask, contract)
    with explained_mismatch(source, candidate, zones, contract, hints=hints):
        pair = normalize_pair(source, candidate, zones, contract)
    return compare_pair(pair, (source, candidate), mask, zones, contract, hints=hints)


@contextmanager
def explained_mismatch(
    source: Picture, candidate: Picture, zones: Zones, contract: Contract, *, hints: bool = True
) -> Iterator[None]:
    """Gives a wrong size or colour space its likely cause."""
    try:
        yield
    except VerificationError as error:
        if hints and error.code in {Code.SIZE_MISMATCH, Code.COLOR_MISMATCH}:
            found = _explain(source, candidate, zones, contract, {error.code}, (), None)
            raise VerificationError(error.code, error.message, found) from None
        raise


def compare_pair(
    pair: NormalizedPair,
    stored: tuple[Picture, Picture],
    mask: Mask,
    zones: Zones,
    contract: Contract,
    *,
    hints: bool = True,
) -> Comparison:
    """`stored` is the source and the candidate as they were before `normalize_pair`."""
    survey = _survey(pair, zones, contract)
    result = _result(survey, contract, stored, (*mask.transforms, *pair.transforms))
    if hints and result.status is not Status.PASS:
        codes = {finding.code for finding in result.findings}
        found = _explain(pair.source, pair.candidate, survey.zones, contract, codes, result.local_changes, stored)
        result = result.model_copy(update={"hints": found})
    return Comparison(result, pair.source, pair.candidate, survey.zones, survey.delta)


def pixels_behind(result: EditResult, pair: NormalizedPair, zones: Zones) -> Comparison:
    """A stored result with its pixels again. No rule is measured."""
    survey = _survey(replace(pair, unmoved=None), zones, result.contract)
    return Comparison(result, pair.source, pair.candidate, survey.zones, survey.delta)


def delta_under(contract: Contract, source: np.ndarray, candidate: np.ndarray) -> np.ndarray:
    return pixel_delta(source, candidate, raw_alpha=contract.alpha == "raw", backdrops=contract.backdrops)


def _explain(
    source: Picture,
    candidate: Picture,
    zones: Zones,
    contract: Contract,
    codes: set[Code],
    local_changes: tuple[LocalChange, ...],
    stored: tuple[Picture, Picture] | None,
) -> tuple[Hint, ...]:
    from .hints import explain

    return explain(
        source,
        candidate,
        zones,
        tolerance=contract.channel_tolerance,
        codes=codes,
        local_changes=local_changes,
        edit_expected=contract.min_requested_fraction > 0,
        stored=stored,
    )


def _survey(pair: NormalizedPair, zones: Zones, contract: Contract) -> Survey:
    source, tolerance, regions = pair.source, contract.channel_tolerance, {}
    for region in zones.regions:  # before registration, which must not loosen them
        inside = _delta(source, pair.unmoved or pair.candidate, contract, window(region.bbox))
        counted = tally(inside, region.inside, region.settings.channel_tolerance)
        regions[region.settings.name] = counted.area(region.settings.name, *region.bbox[:2])
    if (seen := pair.seen) is not None:
        zones = replace(zones, protected=zones.protected & seen, halo=None if zones.halo is None else zones.halo & seen)
    delta = _delta(source, pair.candidate, contract, (slice(None), slice(None)))
    limits = {limit.key: limit.value for limit in contract.limits()}
    survey = Survey(source, pair.candidate, zones, delta, tolerance, contract.alpha == "raw", limits, regions)
    survey.sharpness_is_edit = contract.sharpness_is_edit
    if contract.registration and pair.unmoved:
        from .registration import discount_movement

        changed = survey.requested.changed
        edited = discount_movement(source, pair.unmoved, zones.requested, contract.registration, tolerance, changed)
        survey.requested = replace(survey.requested, changed=edited)
    return survey


def _hold(survey: Survey, contract: Contract) -> tuple[Ruling, list[LocalChange]]:
    ruling, places = Ruling(), []
    for rule, key, limit, gate, region in contract.limits():
        if found := rule.measure(survey, Asked(limit, region)):
            hold = ruling.at_least if rule.at_least else ruling.at_most
            hold(key, found.value, limit if found.limit is None else found.limit, gate, rule.code, found.message)
            if not ruling.measures[-1].held:
                survey.broken.add(rule.code)
                places += found.places
    return ruling, places


def _result(
    survey: Survey, contract: Contract, stored: tuple[Picture, Picture], transforms: tuple[Transform, ...]
) -> EditResult:
    ruling, local_changes = _hold(survey, contract)
    source, candidate, protected, requested = survey.source, survey.candidate, survey.protected, survey.requested
    source_color, candidate_color = (picture.header.color for picture in stored)
    components, component_count = survey.components
    metrics = None
    if contract.metrics:
        from .metrics import protected_metrics

        metrics = protected_metrics(source, candidate, survey.zones.protected)
    return EditResult(
        status=verdict(ruling.findings),
        findings=tuple(ruling.findings),
        width=source.width,
        height=source.height,
        protected_pixels=protected.pixels,
        protected_changed=protected.changed,
        protected_changed_fraction=protected.fraction,
        requested_pixels=requested.pixels,
        requested_changed=requested.changed,
        requested_changed_fraction=requested.fraction,
        max_protected_delta=protected.max_delta,
        protected_bbox=protected.bbox,
        png_color_metadata_sha256=source_color.png_sha256,
        violations=tuple(finding.message for finding in ruling.findings),
        components=components,
        component_count=component_count,
        components_truncated=component_count > len(components),
        local_changes=tuple(local_changes),
        worst_pixel=_worst_pixel(source, candidate, protected),
        halo=survey.halo,
        strict_regions=tuple(survey.regions.values()),
        metrics=metrics,
        measures=tuple(ruling.measures),
        transforms=transforms,
        source_color=str(source_color),
        candidate_color=str(candidate_color),
        contract=contract,
    )


def _delta(source: Picture, candidate: Picture, contract: Contract, part: tuple[slice, slice]) -> np.ndarray:
    if source.inks is not None and candidate.inks is not None:
        return ink_delta(source.inks[part], candidate.inks[part])
    return delta_under(contract, source.pixels[part], candidate.pixels[part])


def _worst_pixel(source: Picture, candidate: Picture, protected: Tally) -> WorstPixel | None:
    if not protected.max_delta:
        return None
    x, y = protected.worst

    def view(picture: Picture) -> PixelView:
        black, white = (tuple(to_8bit(render(picture.pixels[y, x], color)).tolist()) for color in (BLACK, WHITE))
        depth = picture.pixels.dtype.itemsize * 8
        return PixelView(rgba=picture.sample(x, y), depth=depth, over_black=black, over_white=white)

    return WorstPixel(x=x, y=y, delta=protected.max_delta, source=view(source), candidate=view(candidate))
