"""Find the passing cases whose measures have left the range of their good releases."""

from __future__ import annotations

import numpy as np

from ....verifier.outcomes import Code, Finding, Gate, Record, Status
from ...records.runs import RunInfo, RunSummary
from ...store.reviews import Decisions, Seen, standing
from ...store.store import Store
from ..wording import counted, some
from .digests import CaseDigest
from .figures import Gauge
from .ranges import Ranges
from .scale import offsets_of, scaled, unscaled
from .timeline import Columns, Part, Release, releases_in, with_parts


class OutOfRange(Record):
    boundary: str
    rule: str
    base: float  # what is usual in good releases
    candidate: float
    bound: float  # where the range ends
    limit: float

    def __str__(self) -> str:
        figures = f"{self.base:.3g} to {self.candidate:.3g} (range to {self.bound:.3g}, limit {self.limit:.4g})"
        return f"{self.rule} at {self.boundary}: {figures}"


CasesOutOfRange = dict[str, list[OutOfRange]]
"""By case, and the furthest out first."""


class Watch:
    """Give it a suite's releases in order. Only figures of good cases that stay in range, or are approved, widen it."""

    def __init__(self, decisions: Decisions) -> None:
        self._decisions, self._ranges = decisions, Ranges()
        self._columns = Columns(_series_of)
        self._offsets, self._rules, self._rule_numbers = np.zeros(0), np.zeros(0, int), dict[tuple[str, str], int]()

    def see(self, part: Part) -> CasesOutOfRange:
        series, owners, values, limits = self._columns.of(part)
        if new := self._columns.gauges[len(self._offsets) :]:
            numbers = [self._rule_numbers.setdefault((g.boundary, g.rule), len(self._rule_numbers)) for g in new]
            self._offsets, self._rules = np.append(self._offsets, offsets_of(new)), np.append(self._rules, numbers)
        standings = [self._standing(case) for case in part.cases]
        good = np.array([state in ("passed", "approved") for state in standings], bool)
        watched = np.array([state != "bad" for state in standings], bool)[owners]
        series, owners, values, limits = series[watched], owners[watched], values[watched], limits[watched]
        scores = scaled(values, self._offsets[series])
        breaches = self._ranges.breaches(series, scores, self._rules[series])
        found: CasesOutOfRange = {}
        for position, usual, bound in sorted(breaches, key=lambda breach: breach.bound - scores[breach.position]):
            owner, number = owners[position], series[position]
            if standings[owner] == "approved":
                self._ranges.restart(series[[position]])
                continue
            good[owner] = False
            gauge, offset = self._columns.gauges[number], float(self._offsets[number])
            found.setdefault(part.cases[owner].id, []).append(
                OutOfRange(
                    boundary=gauge.boundary,
                    rule=gauge.rule,
                    base=unscaled(usual, offset),
                    candidate=values[position],
                    bound=unscaled(bound, offset),
                    limit=limits[position],
                )
            )
        self._ranges.admit(series[good[owners]], scores[good[owners]])
        return found

    def _standing(self, case: CaseDigest) -> str:
        if (made := self._decisions.of(case.id)) and case.status is not Status.ERROR:
            said = {found and found.decision for found in (standing(made, Seen(*seen)) for seen in case.seen)}
            if "reject" in said:
                return "bad"
            if said == {"approve"} and not case.waived:
                return "approved"
        return {Status.PASS: "passed", Status.REVIEW: "undecided"}.get(case.status, "bad")


def out_of_range_until(
    store: Store, run: RunInfo, decisions: Decisions, base: RunInfo | None = None, *, cache: bool = True
) -> dict[str, CasesOutOfRange]:
    """By release name, for the releases before a run and last for the run itself.

    A `base` stands for its own release. If that is not an earlier one, the run is judged as if it came just after it.
    """
    releases = releases_in(store, (base or run).suite, also=[run, base] if base else [run])

    def holds(release: Release, one: RunInfo | None) -> bool:
        return one is not None and any(info.run_id == one.run_id for info in release.runs)

    def alone(one: RunInfo) -> Release:
        """With the runs that it joins, and no other."""
        ids = (one.joins if isinstance(one, RunSummary) else ()) or (one.run_id,)
        return Release(tuple(info for release in releases for info in release.runs if info.run_id in ids) or (one,))

    ends = [index for index, release in enumerate(releases) if holds(release, run) or holds(release, base)]
    line = [
        alone(base) if base and holds(release, base) else release
        for release in releases[: ends[-1] + 1]
        if holds(release, base) or not holds(release, run)
    ]
    watch = Watch(decisions)
    return {
        release.name: {case: found for part in parts for case, found in watch.see(part).items()}
        for release, parts in with_parts(store, [*line, alone(run)], cache=cache)
    }


def range_findings(found: CasesOutOfRange, gate: Gate) -> list[Finding]:
    if not found:
        return []
    first = next(iter(found))
    message = (
        f"{counted(len(found), 'case')} left the range of good releases: {some(list(found))}. "
        f"{f'In {first}, ' * (len(found) > 1)}{found[first][0]}"
    )
    return [Finding(code=Code.REGRESSION, gate=gate, message=message)]


def _series_of(run: RunInfo, case: CaseDigest, gauge: Gauge) -> tuple[str, ...] | None:
    """A new fixture or contract starts a new range."""
    return (case.id, case.fixture, gauge.boundary, gauge.rule) if gauge.weighs else None
