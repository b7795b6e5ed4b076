"""From one row for each attempt to one for each request, with no request counted twice."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import pandas as pd

_TELLING = ("FAIL", "ERROR", "REVIEW", "PASS")  # one bad delivery is a violation, whatever became of another


class Request(NamedTuple):
    suite: str
    release: str | None
    case: str
    operation: str | None
    name: str | None  # None stands in for the requests of a case that has no attempt at all
    attempts: int  # the highest number, so attempts that are missing from a log count too
    first: str  # the status of attempt number 1; ERROR if it is missing
    first_pixels: str | None
    delivered: str | None  # the status of what was delivered; None if nothing was
    unscored: int
    awaiting_review: int
    failures: tuple[bool, ...]  # for each attempt that is logged: whether the editor returned nothing
    transport_retries: int
    retry_latency: float | None
    retry_cost: float | None


class _Row(NamedTuple):
    run_id: str
    suite: str
    release: str | None
    lane: str
    case: str
    operation: str | None
    request: str | None
    attempt: int | None
    disposition: str | None
    status: str
    pixel_sha256: str | None
    latency: float | None
    cost: float | None
    transport_retries: int | None


def requests_of(attempts: pd.DataFrame) -> tuple[list[Request], int]:
    """The requests, and how many more were left out as reruns. Give older runs first: the newer verdict stands."""
    columns = [attempts[name].to_numpy(dtype=object, na_value=None).tolist() for name in _Row._fields]
    named: dict[tuple[str | None, ...], dict[str, list[_Row]]] = defaultdict(dict)
    for row in map(_Row._make, zip(*columns, strict=True)):
        # Each generated run called the editor anew, even where it got the same pixels.
        made_by = row.run_id if row.lane == "generated" else None
        named[row.suite, row.release, row.case, row.request, made_by].setdefault(row.run_id, []).append(row)
    # A case that had no attempt in one run has no request of its own, once another run has found its requests.
    found = {key[:3] for key in named if key[3] is not None}
    sightings = [list(runs.values()) for key, runs in named.items() if key[3] is not None or key[:3] not in found]
    requests = [_request(rows) for seen in sightings for rows in _without_reruns(seen)]
    return requests, sum(map(len, sightings)) - len(requests)


def _without_reruns(sightings: list[list[_Row]]) -> Iterable[list[_Row]]:
    """Requests of one name are one request if they have the same artifacts, or if one only goes on from the other."""
    if not sightings[1:]:
        return sightings
    by_errors = sorted(sightings, key=lambda rows: -sum(row.status == "ERROR" for row in rows))  # which are no verdicts
    distinct = {frozenset(_trail(rows)): rows for rows in by_errors}
    return [rows for trail, rows in distinct.items() if not any(trail < other for other in distinct)]


def _trail(rows: list[_Row]) -> Iterable[tuple[object, ...]]:
    """What is known of the attempts. An artifact that could not be fetched contradicts nothing."""
    for row in rows:
        yield (row.attempt,)
        if row.pixel_sha256 or row.disposition == "failed":
            yield row.attempt, row.pixel_sha256


def _request(rows: list[_Row]) -> Request:
    head = rows[0]
    first, first_pixels, delivered = "ERROR", None, None
    attempts = scored = awaiting_review = transport_retries = 0
    latencies: list[float] = []
    costs: list[float] = []
    for row in rows:
        if row.disposition == "delivered" or row.request is None:
            delivered = min(row.status, delivered, key=_TELLING.index) if delivered else row.status
        if row.attempt is None:
            continue
        attempts = max(attempts, row.attempt)
        scored += row.status in ("PASS", "FAIL")
        awaiting_review += row.status == "REVIEW"
        transport_retries += row.transport_retries or 0
        if row.attempt == 1:
            # An ERROR may have come before the file was decoded, and then its hash is not that of its pixels.
            first, first_pixels = row.status, None if row.status == "ERROR" else row.pixel_sha256
            continue
        if row.latency is not None:
            latencies.append(row.latency)
        if row.cost is not None:
            costs.append(row.cost)
    return Request(
        head.suite,
        head.release,
        head.case,
        head.operation,
        head.request,
        attempts,
        first,
        first_pixels,
        delivered,
        attempts - scored,
        awaiting_review,
        tuple(row.disposition == "failed" for row in rows if row.attempt is not None),
        transport_retries,
        sum(latencies) if len(latencies) >= attempts - 1 else None,
        sum(costs) if len(costs) >= attempts - 1 else None,
    )
