"""Put made-up releases through the range gate, without a store's runs."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Sequence

from pixelfence.evidence.analysis.history.digests import CaseDigest
from pixelfence.evidence.analysis.history.figures import Gauge
from pixelfence.evidence.analysis.history.out_of_range import Watch
from pixelfence.evidence.analysis.history.timeline import Part
from pixelfence.evidence.records.runs import RunInfo
from pixelfence.evidence.store.reviews import Decisions
from pixelfence.evidence.store.store import Store
from pixelfence.verifier.outcomes import Status


def flagged(gauges: tuple[Gauge, ...], releases: Iterable[Sequence[Sequence[float]]]) -> list[set[str]]:
    """The cases flagged in each release, which gives each case's values. Nobody approves anything."""
    with tempfile.TemporaryDirectory() as empty:
        watch = Watch(Decisions(Store(empty)))
    run = RunInfo.model_construct(suite="simulated")

    def case(number: int, values: Sequence[float]) -> CaseDigest:
        status = Status.PASS if all(map(Gauge.holds, gauges, values)) else Status.FAIL
        return CaseDigest(str(number), None, status, False, "", (), 0, tuple(values), 1, 1, 0, None, None)

    return [set(watch.see(Part(run, [gauges], [case(*each) for each in enumerate(cases)]))) for cases in releases]
