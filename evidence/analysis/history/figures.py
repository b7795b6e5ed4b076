"""Every measure of a case, whichever check or oracle took it, in one form."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ....verifier.edit.rules import rule_of
from ....verifier.measures import Measure
from ...records.cases import Attempt, BoundaryResult, Case

_NO_LIMIT_ON_LEVELS = 255


class Gauge(NamedTuple):
    """What a figure measures."""

    boundary: str
    rule: str
    limit: float
    at_least: bool
    weighs: bool  # its boundary can move the case's verdict

    def holds(self, value: float) -> bool:
        return value >= self.limit if self.at_least else value <= self.limit


table_rule = cache(rule_of)


def delivered_attempts(case: Case) -> list[Attempt]:
    return [attempt for attempt in case.attempts if attempt.disposition == "delivered" and attempt.boundaries]


def telling_attempts(case: Case) -> list[Attempt]:
    """What was delivered or, failing that, the last attempt that returned something."""
    return delivered_attempts(case) or [attempt for attempt in case.attempts if attempt.boundaries][-1:]


def worst_attempt(attempts: list[Attempt]) -> Attempt | None:
    """Among attempts of the worst status, the first that has origins, or else the first."""
    return max(attempts, key=lambda attempt: (attempt.status.severity, bool(attempt.origins)), default=None)


def figures_of(case: Case) -> dict[Gauge, float]:
    """The worst value of each measure over the telling attempts."""
    figures: dict[Gauge, float] = {}
    for attempt in telling_attempts(case):
        for boundary, result in zip(case.fixture.boundaries, attempt.boundaries, strict=True):
            weighs = case.fixture.weighs(boundary)
            for rule, value, limit, at_least in _measures(result):
                if math.isfinite(value):
                    gauge = Gauge(boundary.name, rule, limit, at_least, weighs)
                    figures[gauge] = (min if at_least else max)(value, figures.get(gauge, value))
    return figures


def _measures(result: BoundaryResult) -> Iterator[tuple[str, float, float, bool]]:
    if edit := result.edit:
        yield from ((m.rule, _comparable(m), m.limit, _is_floor(m)) for m in edit.measures)
        if not any(measure.rule in ("max_protected_delta", "max_color_change") for measure in edit.measures):
            # Nothing else would show a tint below the tolerance, or a fault that grows stronger and no larger.
            yield "max_protected_delta", edit.max_protected_delta, _NO_LIMIT_ON_LEVELS, False
    if coverage := result.coverage:
        contract, targets = coverage.contract, [target for target in coverage.targets if target.required]
        yield "failed_frames", len(coverage.failed_frames), 0, False
        if targets:
            yield "failed_target_frames", sum(target.failed_frames for target in targets), 0, False
            yield "min_covered_ratio", min(t.min_covered_ratio for t in targets), contract.min_covered_ratio, True
        if details := [target.max_visible_detail for target in targets if target.max_visible_detail is not None]:
            yield "max_visible_detail", max(details), contract.max_visible_detail, False
    for oracle in result.oracles:
        yield from ((f"{oracle.name}.{m.rule}", m.value, m.limit, _is_floor(m)) for m in oracle.measures)


def _comparable(measure: Measure) -> float:
    rule = table_rule(measure.rule)
    return min(measure.value, measure.limit) if rule and rule.stops_at_limit else measure.value


def _is_floor(measure: Measure) -> bool:
    """An oracle's measure does not say which way is worse, but its verdict does, unless it equals its limit."""
    if measure.value != measure.limit:
        return measure.held == (measure.value > measure.limit)
    rule = table_rule(measure.rule)
    return rule.at_least if rule else measure.rule.startswith("min")
