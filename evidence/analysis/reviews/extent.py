"""How badly a case fails, and whether that has got worse."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ....verifier.imaging.boxes import area, shared_area
from ....verifier.outcomes import Code, Status
from ...records.cases import Case
from ...records.decisions import Extent, FaultPlace
from ..history.figures import Gauge, delivered_attempts, figures_of, table_rule, telling_attempts
from ..history.scale import has_worsened

_FAILING_SHARE = Gauge("delivery", "share of requests failing", 0, at_least=False, weighs=True)
_SUMMED_DELTA = "the sum of the failing deltas"  # stored runs may lack it


class Failure(NamedTuple):
    extent: Extent
    gauges: dict[str, Gauge]  # of the extent's figures


def failure_of(case: Case) -> Failure:
    faults = {f"{finding.code}" for finding in case.findings if finding.status is not Status.PASS}
    faults.discard(Code.WAIVER_ENDED)
    places, sums = [], dict[Gauge, float]()
    for attempt in telling_attempts(case):
        for boundary, result in zip(case.fixture.boundaries, attempt.boundaries, strict=True):
            if case.fixture.weighs(boundary):
                faults |= {f"{f.code} at {boundary.name}" for f in result.all_findings if f.status is not Status.PASS}
                named = result.measured.places() if result.measured else ()
                faults |= {place.name for place in named if place.name and place.failing}
                if result.failing_delta is not None:  # a count and a worst pixel can hide a patch that was painted over
                    summed = Gauge(boundary.name, _SUMMED_DELTA, 0, at_least=False, weighs=True)
                    sums[summed] = max(result.failing_delta, sums.get(summed, 0))
                # An oracle that fails on no measure has only its reasons to tell one failure from another.
                faults |= {
                    f"oracle `{oracle.name}`: {reason}"
                    for oracle in result.oracles
                    if oracle.status is Status.FAIL and all(measure.held for measure in oracle.measures)
                    for reason in oracle.message.split("; ")
                }
        places += [
            FaultPlace(code=origin.code, boundary=origin.seen_at, bbox=origin.bbox, frames=origin.frames)
            for origin in attempt.origins
            if origin.healed_at is None
        ]
    figures = {gauge: value for gauge, value in figures_of(case).items() if _tells(gauge, value, faults)} | sums
    clean = {attempt.request for attempt in delivered_attempts(case) if attempt.status is not Status.FAIL}
    figures[_FAILING_SHARE] = 1 - len(clean) / max(len({attempt.request for attempt in case.attempts}), 1)
    gauges = {f"{gauge.rule} at {gauge.boundary}": gauge for gauge in figures}
    values = {name: figures[gauge] for name, gauge in gauges.items()}
    return Failure(Extent(faults=tuple(sorted(faults)), figures=values, places=tuple(places)), gauges)


def worsening(before: Extent, now: Failure, slack: float) -> str | None:
    """The first way in which a failure is worse than it was. With a `slack` of 1, a figure may double."""
    return next(_worsenings(before, now, slack), None)


def _tells(gauge: Gauge, value: float, faults: set[str]) -> bool:
    """A broken rule does. Changed pixels fail by both their number and their strength, whichever rule broke."""
    rule = table_rule(gauge.rule)
    of_pixels = rule is not None and rule.code is Code.PROTECTED_CHANGED and rule.code in faults
    return gauge.weighs and (of_pixels or not gauge.holds(value))


def _worsenings(before: Extent, now: Failure, slack: float) -> Iterator[str]:
    extent = now.extent
    for name, value in extent.figures.items():
        was = before.figures.get(name)
        if was is not None and has_worsened(now.gauges[name], was, value, slack):
            yield f"{name} went from {was:.4g} to {value:.4g}"
    for place in extent.places:
        if not any(_meet(place, known) for known in before.places):
            yield f"a new origin at {place.boundary}: {place.code}{f' in {list(place.bbox)}' if place.bbox else ''}"
    born, born_before = ({place.boundary for place in side.places} for side in (extent, before))
    if len(born) > len(born_before):
        yield f"a new origin at {min(born - born_before)}"
    known = list(map(_gist, before.faults))
    yield from (f"a new fault: {fault}" for fault in extent.faults if _gist(fault) not in known)
    new = (name for name, gauge in now.gauges.items() if name not in before.figures and gauge.rule != _SUMMED_DELTA)
    yield from (f"a new fault: {name}" for name in new)
    frames, frames_before = ({frame for place in side.places for frame in place.frames} for side in (extent, before))
    if len(frames - frames_before) > slack * len(frames_before):
        yield f"{len(frames - frames_before):,} more frames fail"
    if _area(extent) > (1 + slack) ** 2 * _area(before):
        yield f"the fault spans {_area(extent):,} pixels, and spanned {_area(before):,}"


def _gist(fault: str) -> list[str]:
    """What tells one fault from another. The figures in an oracle's reason do not; a stored waiver has N for each."""
    if not fault.startswith("oracle `"):
        return [fault]
    return [word for word in fault.split() if not any(letter.isdigit() or letter == "N" for letter in word)]


def _meet(place: FaultPlace, other: FaultPlace) -> bool:
    if place.code is not other.code or (place.frames and set(place.frames).isdisjoint(other.frames)):
        return False
    return not (place.bbox and other.bbox) or shared_area(place.bbox, other.bbox) > 0


def _area(extent: Extent) -> int:
    return round(sum(area(box) for box in {place.bbox for place in extent.places} if box))
