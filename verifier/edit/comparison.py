"""Compare one decoded candidate with its source under a contract."""

from __future__ import annotations

from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NoReturn

import numpy as np

from ..imaging.delta import BLACK, WHITE
from ..imaging.masks import Mask, require_mask_size
from ..measures import Measure, Ruling
from ..media import Picture
from ..media.picture import render, to_8bit
from ..outcomes import Code, Finding, Hint, Status, Transform, VerificationError, verdict
from .areas import LocalChange
from .blind_spots import not_checked
from .contract import Contract
from .normalization import NormalizedPair, normalize_pair
from .results import EditResult, PixelView, WorstPixel
from .survey import Asked, Survey
from .surveying import survey_pair
from .tally import Tally
from .zones import Zones, divide

# Without a mask, whatever these rules would find is among the changes, and the halo has no edit to belong to.
_ABOUT_THE_MASK = {Code.PROTECTED_CHANGED, Code.HALO_CHANGED}
_MISFRAMED = {Code.RECOMPOSED, Code.FRAME_CHANGED}
_KEPT = {Code.KEPT_CHANGED, Code.NOTHING_TO_KEEP}
# Where one of these is broken and no place is named, the place is the whole frame.
_ABOUT_THE_FRAME = {
    Code.LOCAL_CHANGE,
    Code.COLOR_CHANGED,
    Code.DETAIL_LOST,
    Code.COMPRESSION_DAMAGE,
    Code.RECOMPOSED,
    Code.FRAME_CHANGED,
}


@dataclass(frozen=True, eq=False)
class Comparison:
    """A result with the pixels behind it. `source` and `candidate` are as compared: after any stated transform."""

    result: EditResult
    source: Picture
    candidate: Picture
    zones: Zones
    delta: np.ndarray
    seen: np.ndarray | None = None  # the pixels that the candidate shows, where it does not show them all
    change: np.ndarray | None = None  # the map's scores, then its contrast, if the contract has one; always as compared
    delivered: tuple[Picture, Picture] | None = None  # the pair before any transform, where something is kept

    def enlarged(self) -> Comparison:
        """At the source's size, where the result's boxes are, if it was compared at a smaller one."""
        size = self.result.width, self.result.height
        if size == self.source.size:
            return self
        from .resolution import enlarged_picture, enlarged_zones, sampled

        source, candidate = (enlarged_picture(picture, size) for picture in (self.source, self.candidate))
        zones, seen = enlarged_zones(self.zones, size), None if self.seen is None else sampled(self.seen, size)
        return Comparison(self.result, source, candidate, zones, sampled(self.delta, size), seen, self.change)

    def failing(self) -> np.ndarray:
        """The source's pixels that the broken rules are about, whatever their gates."""
        if self.source.size != (self.result.width, self.result.height):
            return self.enlarged().failing()
        result, failing = self.result, np.zeros(self.delta.shape, bool)
        regions = {area.name: area for area in result.strict_regions}
        tolerance, places = result.contract.channel_tolerance, [change.bbox for change in result.local_changes]
        survey = Survey(self.source, self.candidate, self.zones, self.delta, tolerance, _unmapped, regions=regions)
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
            found = _explain_stored((source, candidate), zones, contract, error.code)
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
    survey = survey_pair(pair, mask, zones, contract)
    survey.delivered = stored
    result = _result(survey, contract, stored, (*mask.transforms, *pair.transforms))
    codes = {finding.code for finding in result.findings} - {Code.UNEXPLAINED_CHANGES, Code.BLANK_FILL, *_KEPT}
    if hints and codes and result.status is not Status.PASS:
        result = result.model_copy(update={"hints": _explain(result, codes, survey, stored, zones)})
    if codes & _ABOUT_THE_FRAME and not result.local_changes:
        everywhere = LocalChange(bbox=(0, 0, *pair.source.size), score=0)
        result = result.model_copy(update={"local_changes": (everywhere,)})
    if pair.source.size != stored[0].size:
        from .resolution import in_source_pixels

        result = in_source_pixels(result, pair.source.size)
    return _comparison(result, survey)


def pixels_behind(
    result: EditResult, pair: NormalizedPair, mask: Mask, zones: Zones, change: np.ndarray | None
) -> Comparison:
    """A stored result with its pixels again. No rule is measured, and nothing is fitted if its `change` was kept."""
    return _comparison(result, survey_pair(replace(pair, unmoved=None), mask, zones, result.contract, change))


def _comparison(result: EditResult, survey: Survey) -> Comparison:
    mapped = "max_local_change" in survey.limits
    change = np.stack([survey.change().scores, survey.change().contrast]) if mapped else None
    pixels = survey.source, survey.candidate, survey.zones, survey.delta, survey.seen
    return Comparison(result, *pixels, change, survey.delivered if result.kept else None)


def _unmapped() -> NoReturn:
    raise AssertionError("marking reads the result's places, and never the map")


def _explain(
    result: EditResult, codes: set[Code], survey: Survey, stored: tuple[Picture, Picture], zones: Zones
) -> tuple[Hint, ...]:
    """Hands the hints whatever the check has fitted and mapped."""
    from ..hints import Known, explain

    contract, broken = result.contract, {measure.rule for measure in result.measures if not measure.held}
    if "reframe.min_matched" in broken:  # the pair is not aligned, and hints also try turns and closer crops
        asked = Code.PROTECTED_CHANGED if stored[0].size == stored[1].size else Code.SIZE_MISMATCH
        return _explain_stored(stored, zones, contract, asked)
    registration = next((each.parameters for each in result.transforms if each.kind == "registration"), {})
    matrix = survey.framing.get("matrix") if codes & _MISFRAMED else registration.get("refused_matrix")
    known = Known(
        delta=survey.delta,
        change=survey.change if "max_local_change" in survey.limits else None,
        places=[change.bbox for change in result.local_changes],
        part_scores=[part.score for part in result.parts if part.score is not None],
        stored=stored,
        reframed=bool(survey.framing),
        resampled=any(transform.parameters.get("resampled") for transform in result.transforms),
        misframing=np.array(matrix) if matrix else None,
        registered=bool(registration.get("unmeasured_pixels")),
    )
    # Without a mask, the changes stand in for one, unless they cover the frame.
    sides = None if survey.changes and Code.RECOMPOSED in codes else survey.zones
    pair, expected = (survey.source, survey.candidate, sides), contract.min_requested_fraction > 0
    found = explain(*pair, tolerance=survey.tolerance, codes=codes, edit_expected=expected, known=known)
    permitted = "reframe.min_resolution" not in broken
    return tuple(sorted(found, key=lambda hint: permitted and hint.cause == "resize"))


def _explain_stored(pair: tuple[Picture, Picture], zones: Zones, contract: Contract, code: Code) -> tuple[Hint, ...]:
    from ..hints import explain

    expected = contract.min_requested_fraction > 0
    return explain(*pair, zones, tolerance=contract.channel_tolerance, codes={code}, edit_expected=expected)


def hold(survey: Survey, contract: Contract, keys: Container[str] | None = None) -> tuple[Ruling, list[LocalChange]]:
    """To every rule in force, or to those of `keys`."""
    ruling, places = Ruling(), []
    free = bool(contract.keep) and survey.changes is not None
    for rule, key, limit, gate, region in contract.limits():
        if (survey.changes is not None and rule.code in _ABOUT_THE_MASK) or not (keys is None or key in keys):
            continue
        if found := rule.measure(survey, Asked(limit, region)):
            value, limit = found.value, limit if found.limit is None else found.limit
            low, high = (limit, value) if rule.at_least else (value, limit)
            held, close = low * rule.doubt <= high, low <= high * rule.doubt
            if not held and (close or found.unsure) and gate == "block":
                gate = "review"
            ruling.measures.append(Measure(rule=key, value=value, limit=limit, held=held, gate=gate))
            if not held:
                message = f"{found.message}, which is too close to call" if close else found.message
                ruling.findings.append(Finding(code=rule.code, message=message, gate=gate))
                survey.broken.add(rule.code)
                places += found.places
                if key == "reframe.min_matched" and gate == "block" and not free:
                    return ruling, places  # the pair is not aligned, so every other rule would only say so again
    if free:
        from .keep_rules import of_what_is_kept

        return of_what_is_kept(ruling, survey), []
    if survey.changes and not contract.changes:
        count = len(survey.changes)
        message = f"{count} place{'s' * (count != 1)} changed, and no mask says what was meant to change"
        ruling.findings.append(Finding(code=Code.UNEXPLAINED_CHANGES, message=message, gate="review"))
    return ruling, places


def _result(
    survey: Survey, contract: Contract, stored: tuple[Picture, Picture], transforms: tuple[Transform, ...]
) -> EditResult:
    ruling, local_changes = hold(survey, contract)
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
        width=stored[0].width,
        height=stored[0].height,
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
        changes=tuple(survey.changes or ()),
        parts=tuple(survey.parts),
        kept=tuple(survey.kept),
        not_checked=not_checked(survey, contract),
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


def _worst_pixel(source: Picture, candidate: Picture, protected: Tally) -> WorstPixel | None:
    if not protected.max_delta:
        return None
    x, y = protected.worst

    def view(picture: Picture) -> PixelView:
        black, white = (tuple(to_8bit(render(picture.pixels[y, x], color)).tolist()) for color in (BLACK, WHITE))
        depth = picture.pixels.dtype.itemsize * 8
        return PixelView(rgba=picture.sample(x, y), depth=depth, over_black=black, over_white=white)

    return WorstPixel(x=x, y=y, delta=protected.max_delta, source=view(source), candidate=view(candidate))
