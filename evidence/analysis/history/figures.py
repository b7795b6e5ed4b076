"""Every measure of a case, whichever check or oracle took it, in one form."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ....verifier.edit.rules import rule_of
from ....verifier.measured import Figure
from ...records.cases import Attempt, BoundaryResult, Case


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
            for rule, value, limit, at_least in _figures(result):
                if math.isfinite(value):
                    gauge = Gauge(boundary.name, rule, limit, at_least, weighs)
                    figures[gauge] = (min if at_least else max)(value, figures.get(gauge, value))
    return figures


def _figures(result: BoundaryResult) -> Iterator[Figure]:
    yield from result.measured.figures() if result.measured else ()
    for oracle in result.oracles:
        yield from (Figure.of(measure)._replace(rule=f"{oracle.name}.{measure.rule}") for measure in oracle.measures)
