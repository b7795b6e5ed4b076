"""Measure one pair of frames, and name the rules that it breaks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from ..imaging.shapes import window
from ..outcomes import Box, Code
from .changes.change import UNIT, FrameChange, map_change
from .changes.covering import covered_ratio
from .changes.regions import Regions, find_regions
from .changes.surroundings import Surroundings, outside
from .changes.tone import GlobalGrade, match_tone
from .coarse import clearly_passes, may_be_coarse
from .concealment.detail import NEAR_LIMIT, Concealment, measure_concealment
from .concealment.strength import features
from .concealment.survival import shrunk
from .contract import CoverageContract
from .correspondence import BLANK, misalignment, washed_out
from .frames import STEP, Planes
from .pairing import FramePair
from .results import FrameMeasurement, TargetMeasurement, TargetState
from .rules import Rules, in_order
from .targets import Target

_PLAIN = 0.5  # levels: a target with less than this at the scale of its features has nothing to hide
_STATES: tuple[TargetState, ...] = ("covered", "recoverable", "unsure", "uncovered", "doubtful", "visible")
_BARE = 0.5  # a doubtful target that is covered less than this was left bare; more, and only its box is off
_MAX_GLOBAL_CHANGE = 4.0  # levels; each conversion between RGB and YUV can cost a level or two


def inspect_pair(pair: FramePair, targets: Sequence[Target], rules: Rules) -> FrameMeasurement:
    if pair.over_backdrops:
        return _in_every_view(pair.views(), targets, rules)
    if not rules.still and may_be_coarse(pair.source.size, targets, rules.contract):
        coarse = replace(pair, source=pair.source.coarser(), candidate=pair.candidate.coarser())
        if clearly_passes(measured := _inspect(coarse, targets, rules), rules.contract):
            return measured
    return _inspect(pair, targets, rules)


def _in_every_view(views: list[FramePair], targets: Sequence[Target], rules: Rules) -> FrameMeasurement:
    """A target must be hidden over white, over black and in the stored colour, wherever the source has it."""
    frames = [_inspect(view, targets, rules) for view in views]
    first, stored, measured = frames[0], frames[-1], []
    for index, target in enumerate(targets):
        seen = [
            frame.targets[index]
            for view, frame in zip(views, frames, strict=True)
            if _has_detail(view.source, target.box)
        ]
        seen = seen or [frame.targets[index] for frame in frames]
        most = max(seen, key=lambda one: (one.covered_ratio, -_STATES.index(one.state)))
        kept = (
            [one for one in seen if one.state != "uncovered" or one is most] if rules.contract.concealment else [most]
        )
        worst = max(kept, key=lambda one: (_STATES.index(one.state), one.visible_detail or 0))
        measured.append(worst.model_copy(update={"covered_ratio": most.covered_ratio}))
    processed = next((frame for frame in frames if frame.processed), first)
    accepted = [region.bbox for region in processed.regions if not region.rejected]
    if (
        rules.contract.concealment
        and not stored.processed
        and any(_has_detail(views[-1].source, box) for box in accepted)
    ):
        processed = stored  # what was only made transparent is still in the file
    leak = max(frames, key=lambda frame: (bool(frame.protected_bbox), frame.protected_changed_fraction or 0))
    codes = {code for target in measured for code in rules.broken_by(target)}
    codes |= {*first.codes} & {Code.FRAMES_MISALIGNED, Code.UNEXPLAINED_DATA}
    codes |= {*processed.codes} & {rules.absence} | {*leak.codes} & {Code.PROTECTED_CHANGED}
    return first.model_copy(
        update={
            "codes": in_order(codes),
            "targets": tuple(measured),
            "regions": processed.regions,
            "protected_bbox": leak.protected_bbox,
            "protected_changed_fraction": leak.protected_changed_fraction,
        }
    )


def _inspect(pair: FramePair, targets: Sequence[Target], rules: Rules) -> FrameMeasurement:
    contract = rules.contract
    surroundings = Surroundings(pair.source, targets)
    sample = np.zeros_like(surroundings.grid) if washed_out(pair, surroundings) else surroundings.grid
    tone = match_tone(pair.source, pair.candidate, sample)
    change = map_change(tone.graded, pair.candidate, sample)
    seen = {target: measure_concealment(pair, change, target) for target in targets if contract.concealment}
    hidden = {target: one.hidden_odds for target, one in seen.items() if _is_hidden(change, target, one, contract)}
    settled = pair.source.step > STEP or 0 < len(hidden) == len(targets)  # no faint region could move the verdict
    regions = find_regions(change, contract.regions, hidden, faint=not settled)
    measured = tuple(_measure_target(change, regions, target, seen.get(target), contract) for target in targets)
    problem = misalignment(pair, tone.graded, surroundings, still=rules.still)
    fraction, leak = _protected_change(pair, tone, change, targets, contract) if contract.containment else (None, None)
    if problem == BLANK and leak and contract.gates.containment == "block":
        problem = None  # measured, and wrong: containment says so
    codes = {code for target in measured for code in rules.broken_by(target)}
    if rules.judges_absence and all(region.rejected for region in regions.found) and Code.TARGET_MAY_SHOW not in codes:
        codes.add(rules.absence)
    if leak:
        codes.add(Code.PROTECTED_CHANGED)
    if problem:
        codes.add(Code.FRAMES_MISALIGNED)
    if pair.busy_bars and contract.concealment:
        codes.add(Code.UNEXPLAINED_DATA)
    return FrameMeasurement(
        frame=pair.number,
        seconds=None if pair.seconds is None else round(pair.seconds, 4),
        codes=in_order(codes),
        noise=round(change.typical_noise, 2),
        brightness_change=round(tone.brightness_change, 2),
        contrast=round(_contrast(pair), 3),
        misalignment=problem,
        protected_changed_fraction=fraction,
        protected_bbox=leak,
        regions=tuple(regions.found),
        targets=measured,
    )


def _contrast(pair: FramePair) -> float:
    before, after = (cv2.meanStdDev(frame.thumbnail)[1][0, 0] for frame in (pair.source, pair.candidate))
    return float(after / before) if before > _MAX_GLOBAL_CHANGE else 1


def _is_hidden(change: FrameChange, target: Target, seen: Concealment, contract: CoverageContract) -> bool:
    """A flat target never is, since it shows no detail whether it was treated or not."""
    if seen.visible_detail > contract.max_visible_detail * (1 if seen.hidden_odds > 0 else NEAR_LIMIT):
        return False
    cells = change.source.cells(target.box)
    is_busy = cv2.mean(change.busyness[cells])[0] > cv2.mean(change.noise_in(cells))[0]
    return is_busy or (seen.hidden_odds > 0 and _has_detail(change.source, target.box))


def _has_detail(frame: Planes, box: Box) -> bool:
    """At its own scale: a large face in the dark has little from one pixel to the next."""
    luma = frame.luma_in(window(box))
    return bool((features(shrunk(luma, 24)) if min(luma.shape) >= 8 else luma).std() > _PLAIN)


def _is_faint(change: FrameChange, target: Target, contract: CoverageContract) -> bool:
    """Whether the target as a whole changed too little for the map to say which parts of it did."""
    cells = change.source.cells(target.box)
    difference = cv2.mean(change.difference[cells])[0] * change.source.gain
    return difference < contract.regions.min_severity * cv2.mean(change.noise_in(cells))[0] / UNIT


def _measure_target(
    change: FrameChange,
    regions: Regions,
    target: Target,
    seen: Concealment | None,
    contract: CoverageContract,
) -> TargetMeasurement:
    shape = target.shape()
    ratio = round(covered_ratio(change, regions.accepted, target.box, shape), 4)
    state: TargetState = "recoverable" if seen and seen.matchable else "covered"
    if seen and seen.visible_detail > contract.max_visible_detail:
        state = "visible"
    elif ratio < (_BARE if target.doubtful else contract.min_covered_ratio):
        is_gone = (
            seen
            and seen.hidden_odds > 0
            and _is_hidden(change, target, seen, contract)
            and _is_faint(change, target, contract)
        )
        state = "unsure" if is_gone else "uncovered"
    elif seen and (seen.weak or seen.opinion > NEAR_LIMIT * contract.max_visible_detail):
        state = "unsure"
    return TargetMeasurement(
        id=target.id,
        type=target.type,
        required=target.required,
        interpolated=target.interpolated,
        bbox=target.box,
        state="doubtful" if target.doubtful and state in {"visible", "uncovered"} else state,
        covered_ratio=ratio,
        visible_detail=seen and seen.visible_detail,
    )


def _protected_change(
    pair: FramePair, tone: GlobalGrade, change: FrameChange, targets: Sequence[Target], contract: CoverageContract
) -> tuple[float, Box | None]:
    """The share of the protected area that changed, and its box if that is more than a speck."""
    protected = outside(pair.source, targets, contract.halo)
    width, height = pair.source.size
    cells = cv2.countNonZero(protected)
    leaked = protected
    if tone.magnitude <= _MAX_GLOBAL_CHANGE:  # judged afresh, or noise that touches a blur would share its severity
        within = replace(change, changed=change.changed & protected)
        limits = contract.regions.model_copy(update={"max_area_fraction": 1})
        accepted = find_regions(within, limits, {}, faint=True).accepted
        leaked = cv2.bitwise_and(accepted, protected)
    changed = cv2.countNonZero(leaked)
    fraction = round(changed / max(cells, 1), 6)
    if changed * STEP**2 < contract.regions.min_area:
        return fraction, None
    x, y, across, down = cv2.boundingRect(leaked)
    return fraction, (x * STEP, y * STEP, min((x + across) * STEP, width), min((y + down) * STEP, height))
