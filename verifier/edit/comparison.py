"""Compare one decoded candidate with its source under a contract."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from ..imaging.delta import BLACK, WHITE
from ..imaging.masks import Mask, require_mask_size
from ..measures import Ruling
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

    def enlarged(self) -> Comparison:
        """At the source's size, where the result's boxes are, if it was compared at a smaller one."""
        size = self.result.width, self.result.height
        if size == self.source.size:
            return self
        from .resolution import enlarged_picture, enlarged_zones, sampled

        source, candidate = (enlarged_picture(picture, size) for picture in (self.source, self.candidate))
        return Comparison(self.result, source, candidate, enlarged_zones(self.zones, size), sampled(self.delta, size))

    def failing(self) -> np.ndarray:
        """The source's pixels that the broken rules are about, whatever their gates."""
        if self.source.size != (self.result.width, self.result.height):
            return self.enlarged().failing()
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
    survey = survey_pair(pair, mask, zones, contract)
    result = _result(survey, contract, stored, (*mask.transforms, *pair.transforms))
    codes = {finding.code for finding in result.findings} - {Code.UNEXPLAINED_CHANGES}
    explained = hints and codes and result.status is not Status.PASS
    misframed = explained and codes & {Code.RECOMPOSED, Code.FRAME_CHANGED}
    if explained and not misframed:
        found = _explain(
            pair.source,
            pair.candidate,
            survey.zones,
            contract,
            codes,
            result.local_changes,
            None if pair.framing else stored,
        )
        result = result.model_copy(update={"hints": found})
    if codes & _ABOUT_THE_FRAME and not result.local_changes:
        everywhere = LocalChange(bbox=(0, 0, *pair.source.size), score=0)
        result = result.model_copy(update={"local_changes": (everywhere,)})
    if pair.source.size != stored[0].size:
        from .resolution import in_source_pixels

        result = in_source_pixels(result, pair.source.size)
    if misframed:
        asked = Code.PROTECTED_CHANGED if stored[0].size == stored[1].size else Code.SIZE_MISMATCH
        result = result.model_copy(update={"hints": _explain(*stored, zones, contract, {asked}, (), None)})
    return Comparison(result, pair.source, pair.candidate, survey.zones, survey.delta)


def pixels_behind(result: EditResult, pair: NormalizedPair, mask: Mask, zones: Zones) -> Comparison:
    """A stored result with its pixels again. No rule is measured."""
    survey = survey_pair(replace(pair, unmoved=None), mask, zones, result.contract)
    return Comparison(result, pair.source, pair.candidate, survey.zones, survey.delta)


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


def _hold(survey: Survey, contract: Contract) -> tuple[Ruling, list[LocalChange]]:
    ruling, places = Ruling(), []
    for rule, key, limit, gate, region in contract.limits():
        if survey.changes is not None and rule.code in _ABOUT_THE_MASK:
            continue
        if found := rule.measure(survey, Asked(limit, region)):
            hold = ruling.at_least if rule.at_least else ruling.at_most
            hold(key, found.value, limit if found.limit is None else found.limit, gate, rule.code, found.message)
            if not ruling.measures[-1].held:
                survey.broken.add(rule.code)
                places += found.places
                if key == "reframe.min_matched" and gate == "block":
                    return ruling, places  # the pair is not aligned, so every other rule would only say so again
    if survey.changes and not contract.changes:
        count = len(survey.changes)
        message = f"{count} place{'s' * (count != 1)} changed, and no mask says what was meant to change"
        ruling.findings.append(Finding(code=Code.UNEXPLAINED_CHANGES, message=message, gate="review"))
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
