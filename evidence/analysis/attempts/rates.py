"""How often first attempts and deliveries broke their contract.

A violation is the status FAIL. A REVIEW was measured and is not known to be one, so it is in a rate's total. An ERROR
is unscored, and stands outside it. Both count as bad in `rate_if_unscored_bad`.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, TypeVar

from ....verifier.outcomes import Record
from .intervals import clustered_interval, size_for_precision
from .requests import Request, requests_of

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_PRECISION = 0.05  # five points to either side, the usual margin of a survey

Key = TypeVar("Key", bound=Hashable)


class Rate(Record):
    """`total` holds scored requests only. Without any, there is no rate and the interval is everything."""

    count: int
    total: int
    rate: float | None
    low: float
    high: float
    unscored: int
    in_review: int  # of the total
    rate_if_unscored_bad: float | None

    def __str__(self) -> str:
        if self.rate is None:
            return "none scored"
        waiting = f", {self.in_review:,} in review" * bool(self.in_review)
        return f"{self.count:,}/{self.total:,} = {self.rate:.1%} ({self.low:.1%} to {self.high:.1%}){waiting}"


class AttemptFigures(Record):
    requests: int
    attempts: int
    first_attempt_violations: Rate
    delivered_violations: Rate
    attempt_counts: dict[int, int]  # requests, by the number of attempts that they took
    exhausted_requests: int  # ended with nothing delivered
    unscored_attempts: int  # those awaiting review and those missing from a log included
    awaiting_review: int
    transport_retries: int  # never counted as attempts
    retry_latency: float | None  # seconds in attempts after the first; None if any of them states none
    retry_cost: float | None
    editor_failures: Rate  # of all attempts, those on which the editor failed or timed out, and so returned nothing


class ReleaseFigures(AttemptFigures):
    release: str | None


class OperationFigures(ReleaseFigures):
    operation: str | None


class CaseFigures(OperationFigures):
    """The two claims are about first attempts, and None without the repeats to tell."""

    suite: str
    case: str
    flaky: bool | None
    pixel_identical: bool | None


class Sample(Record):
    """Whether the interval of first attempts is as narrow as was wanted."""

    small: bool
    precision: float
    requests_needed: int
    runs_needed: int  # of the size of these, each on other cases

    def __str__(self) -> str:
        return (
            f"The sample is small: ±{self.precision:.1%} takes about {self.requests_needed:,} scored first attempts, "
            f"or {self.runs_needed:,} runs of this size. New cases narrow the interval more than repeats do."
        )


class AttemptSummary(AttemptFigures):
    """Operations and cases are given for each release."""

    sample: Sample
    repeated_requests: int  # left out, since another of the runs holds the same artifacts
    releases: tuple[ReleaseFigures, ...]
    operations: tuple[OperationFigures, ...]
    cases: tuple[CaseFigures, ...]


def summarize_attempts(attempts: pd.DataFrame) -> AttemptSummary:
    """Over the `attempts` table of one run, or those of several, oldest first."""
    requests, repeated = requests_of(attempts)
    return summarize_requests(requests, repeated, runs=len(attempts["run_id"].unique()), precision=DEFAULT_PRECISION)


def summarize_requests(requests: Sequence[Request], repeated: int, *, runs: int, precision: float) -> AttemptSummary:
    overall = _figures(requests)
    releases = _grouped(requests, lambda request: request.release)
    operations = _grouped(requests, lambda request: (request.release, request.operation))
    cases = _grouped(requests, lambda request: (request.release, request.suite, request.case))
    whole = AttemptFigures.model_validate(overall)

    def figures(group: Sequence[Request]) -> dict[str, object]:
        return overall if len(group) == len(requests) else _figures(group)

    return AttemptSummary(
        **dict(whole),
        sample=_sample(whole, runs, len(requests) + repeated, precision),
        repeated_requests=repeated,
        releases=tuple(
            ReleaseFigures.model_validate(figures(group) | {"release": release}) for release, group in releases.items()
        ),
        operations=tuple(
            OperationFigures.model_validate(figures(group) | {"release": release, "operation": operation})
            for (release, operation), group in operations.items()
        ),
        cases=tuple(map(_case_figures, cases.values())),
    )


def violation_rate(statuses: Iterable[tuple[Hashable, str]]) -> Rate:
    """From each request's case and status."""
    cases: dict[Hashable, list[int]] = {}
    unscored = in_review = 0
    for case, status in statuses:
        in_review += status == "REVIEW"
        if status != "ERROR":
            tally = cases.setdefault(case, [0, 0])
            tally[0] += status == "FAIL"
            tally[1] += 1
        else:
            unscored += 1
    return _rate(tuple((bad, size) for bad, size in cases.values()), unscored, in_review)


@lru_cache(maxsize=256)  # most cases of a large suite have one of a few tallies
def _rate(clusters: tuple[tuple[int, int], ...], unscored: int, in_review: int) -> Rate:
    count, total = sum(bad for bad, _ in clusters), sum(size for _, size in clusters)
    low, high = clustered_interval(clusters) if total else (0.0, 1.0)
    return Rate(
        count=count,
        total=total,
        rate=count / total if total else None,
        low=low,
        high=high,
        unscored=unscored,
        in_review=in_review,
        rate_if_unscored_bad=(count + unscored + in_review) / (total + unscored) if total + unscored else None,
    )


def _grouped(requests: Iterable[Request], key: Callable[[Request], Key]) -> dict[Key, list[Request]]:
    groups: dict[Key, list[Request]] = defaultdict(list)
    for request in requests:
        groups[key(request)].append(request)
    return groups


def _figures(requests: Sequence[Request]) -> dict[str, object]:
    """The fields of `AttemptFigures`."""
    return {
        "requests": len(requests),
        "attempts": sum([r.attempts for r in requests]),
        "first_attempt_violations": violation_rate([((r.suite, r.case), r.first) for r in requests]),
        "delivered_violations": violation_rate([((r.suite, r.case), r.delivered) for r in requests if r.delivered]),
        "attempt_counts": Counter(sorted([r.attempts for r in requests if r.attempts])),
        "exhausted_requests": sum([r.delivered is None for r in requests]),
        "unscored_attempts": sum([r.unscored for r in requests]),
        "awaiting_review": sum([r.awaiting_review for r in requests]),
        "transport_retries": sum([r.transport_retries for r in requests]),
        "retry_latency": _sum_if_known([r.retry_latency for r in requests]),
        "retry_cost": _sum_if_known([r.retry_cost for r in requests]),
        "editor_failures": violation_rate(
            [((r.suite, r.case), "FAIL" if failed else "PASS") for r in requests for failed in r.failures]
        ),
    }


def _sum_if_known(values: list[float | None]) -> float | None:
    return None if None in values else math.fsum(filter(None, values))


def _case_figures(requests: Sequence[Request]) -> CaseFigures:
    newest = requests[-1]
    scored = [request.first for request in requests if request.first in ("PASS", "FAIL")]
    pixels = [request.first_pixels for request in requests if request.first_pixels]
    differ = len(set(pixels)) > 1
    return CaseFigures.model_validate(
        _figures(requests)
        | {
            "release": newest.release,
            "operation": newest.operation,
            "suite": newest.suite,
            "case": newest.case,
            "flaky": len(set(scored)) > 1 if len(scored) > 1 else None,
            "pixel_identical": not differ if differ or len(pixels) == len(requests) > 1 else None,
        }
    )


def _sample(figures: AttemptFigures, runs: int, requests_in_runs: int, precision: float) -> Sample:
    first = figures.first_attempt_violations
    reach = (first.high - first.low) / 2
    rate = 0.5 if first.rate is None else first.rate
    # Scaled by what these requests are worth: the independent ones that would give the same interval.
    worth = first.total / size_for_precision(rate, reach) if first.total else 1
    needed = math.ceil(size_for_precision(rate, precision) * max(worth, 1))
    return Sample(
        small=reach > precision,
        precision=precision,
        requests_needed=needed,
        runs_needed=math.ceil(needed * max(runs, 1) / max(requests_in_runs, 1)),
    )
