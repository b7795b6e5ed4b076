"""Compare one decoded candidate with its source under a contract."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..imaging.components import find_components
from ..imaging.delta import BLACK, WHITE, ink_delta, pixel_delta
from ..imaging.masks import Mask, require_mask_size
from ..imaging.shapes import window
from ..measures import Ruling
from ..media import Picture
from ..media.picture import render, to_8bit
from ..outcomes import Code, Hint, Status, Transform, VerificationError, verdict
from .contract import Contract
from .results import EditResult, LocalChange, PixelView, WorstPixel
from .rules import hold_area, hold_edit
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
        result = self.result
        codes = {finding.code for finding in result.findings}
        changed = self.delta > result.contract.channel_tolerance
        failing = np.zeros_like(changed)
        if Code.PROTECTED_CHANGED in codes:
            ceiling = result.contract.max_protected_delta
            broken = {measure.rule for measure in result.measures if not measure.held}
            if "max_protected_delta" in broken and ceiling is not None:
                failing |= self.zones.protected & (self.delta > ceiling)
            if broken & {"max_protected_fraction", "max_component_area"}:
                failing |= self.zones.protected & changed
        if Code.HALO_CHANGED in codes and self.zones.halo is not None:
            failing |= self.zones.halo & (changed if result.halo and result.halo.changed else self.delta > 0)
        for change in result.local_changes:
            failing[window(change.bbox)] |= self.zones.protected[window(change.bbox)]
        for region, area in zip(self.zones.regions, result.strict_regions, strict=True):
            prefix = f"strict_regions.{area.name}."
            if any(measure.rule.startswith(prefix) and not measure.held for measure in result.measures):
                over = self.delta[window(region.bbox)] > (region.settings.channel_tolerance if area.changed else 0)
                failing[window(region.bbox)] |= region.inside & (over if over.any() else True)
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
    """Pass `zones` from `divide(mask, contract)` to share that work between candidates."""
    require_mask_size((mask.levels.shape[1], mask.levels.shape[0]), source.size, mask.name, None)
    zones = zones or divide(mask, contract)
    try:
        require_same_size(source.size, candidate.size, candidate.name)
        comparison = _measure(source, candidate, zones, contract, mask.transforms)
    except VerificationError as error:
        if hints and error.code in {Code.SIZE_MISMATCH, Code.COLOR_MISMATCH}:
            found = _explain(source, candidate, zones, contract, {error.code}, (), None)
            raise VerificationError(error.code, error.message, found) from None
        raise
    result = comparison.result
    if not hints or result.status is Status.PASS:
        return comparison
    codes = {finding.code for finding in result.findings}
    compared = comparison.source, comparison.candidate, comparison.zones
    found = _explain(*compared, contract, codes, result.local_changes, (source, candidate))
    return replace(comparison, result=result.model_copy(update={"hints": found}))


def require_same_size(source: tuple[int, int], candidate: tuple[int, int], name: str) -> None:
    if source != candidate:
        raise VerificationError(
            Code.SIZE_MISMATCH,
            f"{name} is {candidate[0]}x{candidate[1]} but the source is {source[0]}x{source[1]}, so nothing was "
            "scored. Keep the size through the pipeline, or compare it with a source and mask of its own size.",
        )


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


def _in_one_space(source: Picture, candidate: Picture, contract: Contract) -> tuple[Picture, Picture, list[Transform]]:
    before, after = source.header.color, candidate.header.color
    if contract.color == "ignore" or before == after:
        return source, candidate, []
    if contract.color != "identical" and before.same_space(after):
        return source, candidate, []
    if contract.color == "convert" or before.is_hdr != after.is_hdr:
        from ..imaging.color import convert_pair  # which refuses HDR, and says why

        source, candidate, transform = convert_pair(source, candidate)
        return source, candidate, [transform]
    differently = " (with other values)" if str(before) == str(after) else ""
    raise VerificationError(
        Code.COLOR_MISMATCH,
        f"{source.name} signals {before} but {candidate.name} signals {after}{differently}, so equal samples need not "
        "look equal. Keep the signalling through the pipeline, or set `color: convert` to compare appearance, or "
        "`color: ignore` to compare stored samples.",
    )


def _measure(
    source: Picture, candidate: Picture, zones: Zones, contract: Contract, applied: tuple[Transform, ...]
) -> Comparison:
    source_color, candidate_color = source.header.color, candidate.header.color
    source, candidate, transforms = _in_one_space(source, candidate, contract)
    regions = []
    for region in zones.regions:  # before registration, which must not loosen them
        inside = _delta(source, candidate, contract, window(region.bbox))
        counted = tally(inside, region.inside, region.settings.channel_tolerance)
        regions.append(counted.area(region.settings.name, *region.bbox[:2]))
    unmoved, tolerance = candidate, contract.channel_tolerance
    if contract.registration:
        from .registration import register

        candidate, zones, transform = register(source, candidate, zones, contract.registration)
        transforms.append(transform)

    delta = _delta(source, candidate, contract, (slice(None), slice(None)))
    protected, requested = tally(delta, zones.protected, tolerance), tally(delta, zones.requested, tolerance)
    if contract.registration:
        from .registration import discount_movement

        edited = discount_movement(
            source, unmoved, zones.requested, contract.registration, tolerance, requested.changed
        )
        requested = replace(requested, changed=edited)
    components, component_count = find_components(protected.marked) if protected.changed else ((), 0)

    ruling = Ruling()
    hold_edit(ruling, contract, protected, requested, components[0].area if components else 0)
    halo = None
    if contract.halo and zones.halo is not None:
        halo = tally(delta, zones.halo, tolerance).area("halo")
        hold_area(ruling, "halo", "halo", halo, contract.halo, Code.HALO_CHANGED)
    for settings, area in zip(contract.strict_regions, regions, strict=True):
        label = f"strict region `{area.name}`"
        hold_area(ruling, f"strict_regions.{area.name}", label, area, settings, Code.STRICT_REGION_CHANGED)
    local_changes: tuple[LocalChange, ...] = ()
    if contract.max_local_change is not None:
        from .drift import judge_local_change

        local_changes = judge_local_change(source, candidate, zones, delta, contract, ruling)
    metrics = None
    if contract.metrics:
        from .metrics import protected_metrics

        metrics = protected_metrics(source, candidate, zones.protected)

    result = EditResult(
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
        local_changes=local_changes,
        worst_pixel=_worst_pixel(source, candidate, protected),
        halo=halo,
        strict_regions=tuple(regions),
        metrics=metrics,
        measures=tuple(ruling.measures),
        transforms=(*applied, *transforms),
        source_color=str(source_color),
        candidate_color=str(candidate_color),
        contract=contract,
    )
    return Comparison(result, source, candidate, zones, delta)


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
