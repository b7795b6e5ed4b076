"""Each measure by case and release."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import numpy as np

from ....verifier.inputs.documents import suggest
from ....verifier.outcomes import Code, Record, Status, VerificationError
from ...records.runs import RunInfo
from ...store.store import Store
from .digests import CaseDigest
from .figures import Gauge
from .timeline import Columns, Part, Release, parts_of, read_each, releases_in


class Series(NamedTuple):
    suite: str
    case: str
    operation: str | None
    boundary: str
    rule: str


class HistoryRelease(Record):
    """Over the chosen cases, as they were judged when the run ended."""

    suite: str
    release: str | None
    name: str  # the release or, without one, the run's id
    run_id: str
    started: datetime
    stored: bool  # False once `store gc` has removed the run
    counts: dict[Status, int]
    waived: int
    requests: int
    first_attempt_violation_rate: float | None  # of the first attempts that were measured
    latency: float | None  # the mean seconds of a request with all its attempts, over the cases that state them
    cost: float | None  # likewise


class Readings(NamedTuple):
    """The figures that one run gives to a release."""

    release: int  # its position
    run_id: str
    series: np.ndarray
    values: np.ndarray
    limits: np.ndarray
    fixtures: dict[str, str]  # by case
    statuses: dict[str, Status]  # likewise


@dataclass(frozen=True)
class History:
    releases: list[HistoryRelease]
    series: list[Series]
    gauges: list[Gauge]  # one for each series
    readings: list[Readings]

    def values(self, indexes: Sequence[int]) -> np.ndarray:
        """A row for each of those series and a column for each release, with NaN where nothing was measured."""
        table = np.full((len(indexes), len(self.releases)), np.nan)
        chosen = np.array(indexes, int)
        for readings in self.readings:
            column = np.full(len(self.series), np.nan)
            column[readings.series] = readings.values
            table[:, readings.release] = np.fmax(table[:, readings.release], column[chosen])
        return table

    def readings_of(self, case: str, release: int) -> Readings:
        first = bisect_left(self.readings, release, key=lambda readings: readings.release)
        return next(readings for readings in self.readings[first:] if case in readings.fixtures)


def load_history(
    store: Store,
    *,
    suite: str | None = None,
    cases: Collection[str] = (),
    operation: str | None = None,
    boundary: str | None = None,
    rule: str | None = None,
    last: int | None = None,
    cache: bool = True,
) -> History:
    """`last` keeps that many releases of each suite. A filter that matches nothing is an error."""
    every = releases_in(store)
    offered: dict[str, set[str | None]] = {"suite": {release.runs[0].suite for release in every}}
    offered |= {kind: set() for kind in ("case", "operation", "boundary", "rule")}
    chosen = [release for release in every if suite in (None, release.runs[0].suite)]
    if last:
        pairs = zip(chosen, [*chosen[last:], *[None] * last], strict=False)
        chosen = [release for release, later in pairs if not later or later.runs[0].suite != release.runs[0].suite]

    def key_of(run: RunInfo, case: CaseDigest, gauge: Gauge) -> Series | None:
        offered["boundary"].add(gauge.boundary)
        offered["rule"].add(gauge.rule)
        wanted = boundary in (None, gauge.boundary) and rule in (None, gauge.rule)
        return Series(run.suite, case.id, case.operation, gauge.boundary, gauge.rule) if wanted else None

    def narrowed(part: Part) -> Part:
        offered["case"].update(case.id for case in part.cases)
        offered["operation"].update(case.operation for case in part.cases)
        kept = [c for c in part.cases if operation in (None, c.operation) and (not cases or c.id in cases)]
        return part._replace(cases=kept)

    columns, releases, readings = Columns(key_of), [], []
    for release, whole in zip(chosen, read_each(store, lambda r: parts_of(store, r, cache=cache), chosen), strict=True):
        parts = [part for part in map(narrowed, whole) if part.cases]
        for part in parts:
            series, _, values, limits = columns.of(part)
            fixtures = {case.id: case.fixture for case in part.cases}
            statuses = {case.id: case.status for case in part.cases}
            readings.append(Readings(len(releases), part.run.run_id, series, values, limits, fixtures, statuses))
        if parts:
            releases.append(_figures(release, parts))
    asked = {"suite": [suite], "case": cases, "operation": [operation], "boundary": [boundary], "rule": [rule]}
    for kind, names in asked.items():
        for name in names:
            if name is not None and name not in offered[kind]:
                advice = suggest(name, sorted(filter(None, offered[kind])))
                raise VerificationError(Code.NO_CASES, f"the history in {store.name} has no {kind} `{name}`. {advice}")
    return History(releases, list(columns.numbers), columns.gauges, readings)


def _figures(release: Release, parts: list[Part]) -> HistoryRelease:
    run, cases = parts[0].run, [case for part in parts for case in part.cases]
    counts = Counter(case.status for case in cases)
    # A stored digest may not count the first attempts that wait for review.
    scored = sum(case.first_scored or case.requests * (case.status is Status.REVIEW) for case in cases)

    def mean(stated: list[tuple[float, int]]) -> float | None:
        return sum(amount for amount, _ in stated) / sum(requests for _, requests in stated) if stated else None

    return HistoryRelease(
        suite=run.suite,
        release=run.release,
        name=release.name,
        run_id=run.run_id,
        started=run.started,
        stored=run.run_id not in release.removed,
        counts={status: counts[status] for status in Status},
        waived=sum(case.waived for case in cases),
        requests=sum(case.requests for case in cases),
        first_attempt_violation_rate=sum(case.first_failed for case in cases) / scored if scored else None,
        latency=mean([(case.latency, case.requests) for case in cases if case.latency is not None]),
        cost=mean([(case.cost, case.requests) for case in cases if case.cost is not None]),
    )
