"""Hold measurements to limits. The checks and the oracles all report this way."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from .outcomes import Code, Finding, Gate, Record

DOUBT = 1.2
"""A score within this factor of its limit, on either side, is too close to call. Counts are exact."""


class Measure(Record):
    """One rule's measurement beside its limit, whether or not it held."""

    rule: str  # a contract key, such as max_protected_fraction, halo.max_delta or strict_regions.logo.max_fraction
    value: float
    limit: float
    held: bool
    gate: Gate


@dataclass
class Ruling:
    measures: list[Measure] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def at_most(self, rule: str, value: float, limit: float | None, gate: Gate, code: Code, message: str) -> None:
        if limit is not None:
            self._record(Measure(rule=rule, value=value, limit=limit, held=value <= limit, gate=gate), code, message)

    def at_least(self, rule: str, value: float, limit: float, gate: Gate, code: Code, message: str) -> None:
        self._record(Measure(rule=rule, value=value, limit=limit, held=value >= limit, gate=gate), code, message)

    def _record(self, measure: Measure, code: Code, message: str) -> None:
        self.measures.append(measure)
        if not measure.held:
            self.findings.append(Finding(code=code, message=message, gate=measure.gate))


def share(changed: int, pixels: int) -> str:
    """With six decimals, or as many more as it takes for one pixel in a large frame not to read as none."""
    fraction = changed / max(pixels, 1)
    decimals = max(6, 1 - math.floor(math.log10(fraction))) if 0 < fraction < 1e-6 else 6
    return f"{changed}/{pixels} pixels ({fraction:.{decimals}f})"
