"""One tick of a schedule: evaluate the releases that are new, and say so where an automation can hear it."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from prefect import get_run_logger
from prefect.client.schemas.objects import State
from prefect.events import emit_event
from prefect.exceptions import FailedRun
from prefect.states import Completed, Failed
from pydantic import Field

from ..evidence.analysis.releases.discovery import (
    SETTLE_SECONDS,
    WAIT_SECONDS,
    Upload,
    find_releases,
    look_at,
    release_places,
)
from ..evidence.analysis.releases.ledger import Ledger
from ..evidence.analysis.releases.results import ReleaseResult, ReleasesResult, gave_up, release_result
from ..evidence.records.runs import RunSummary
from ..evidence.store.folders import StoreError
from ..evidence.store.runs import StoredRun
from ..evidence.store.store import DEFAULT_STORE, Store
from ..evidence.suites.suite_file import SuiteFile
from ..verifier.outcomes import Status, VerificationError
from .evaluation import evaluate
from .runtime.definition import pixelfence_flow
from .runtime.execution import Execution, Runner
from .runtime.runners import require_runnable

Seconds = Annotated[float, Field(ge=0)]
_EVENT_FINDINGS = 10  # an event has a size limit, and an alert has a reader
_SHORTEST_PAUSE = 0.5  # between two looks, in seconds


class HeldBack(FailedRun):
    """What a tick raises in its caller when a release is a FAIL or an ERROR."""

    def __init__(self, result: ReleasesResult) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        return self.result.sentence


@pixelfence_flow("releases")
def evaluate_releases(
    suite: str | Path,
    *,
    tier: str | None = None,
    locked: bool = False,
    store: str | Path = DEFAULT_STORE,
    wait: Seconds = WAIT_SECONDS,
    settle: Seconds = SETTLE_SECONDS,
    runner: Runner = "threads",
    workers: int | None = None,
    scheduler: str | None = None,
) -> State:
    """Evaluate each release that has no result yet. Ends Failed if one of them is a FAIL or an ERROR."""
    execution = Execution(runner=runner, workers=workers, scheduler=scheduler)
    result = _tick(str(suite), Store.open(str(store), create=True), tier, locked, wait, settle, execution)
    if result.status in {Status.FAIL, Status.ERROR}:
        return Failed(message=result.sentence, data=HeldBack(result))
    name = "Skipped" if result.skipped else "NeedsReview" if result.status is Status.REVIEW else "Completed"
    return Completed(name=name, message=result.sentence, data=result)


def _tick(
    location: str, store: Store, tier: str | None, locked: bool, wait: float, settle: float, execution: Execution
) -> ReleasesResult:
    require_runnable(execution)
    suite = SuiteFile(location)
    ledger, results = Ledger(store, suite, tier), []
    options: dict[str, Any] = execution.model_dump(exclude={"resume"})
    run = partial(evaluate, location, tier=tier, locked=locked, store=store.url, **options)
    with ledger.claim() as claimed:
        if not claimed:
            return ReleasesResult.of(suite.suite.name, (), skipped=True)
        if not (found := find_releases(suite)):
            return ReleasesResult.of(suite.suite.name, ()).model_copy(update={"vacant": tuple(release_places(suite))})
        look = partial(look_at, location, store, tier=tier)
        due, empty = _due(found, ledger, look)
        for release, upload, steady in _uploaded(due, look, wait, settle):
            ledger.begin(release)
            late = gave_up(upload.missing, wait) if upload.missing or not steady else None
            result = _evaluated(release, run, store, ledger) if steady else ReleaseResult(release=release)
            result = result.after(late) if late else result
            _announce(suite.suite.name, tier, result)
            if steady and look(release) == upload:  # else the next tick evaluates what has come since
                ledger.finish(release, result.status, {finding.code for finding in result.findings}, upload.fingerprint)
            results.append(result)
    return ReleasesResult.of(suite.suite.name, results, empty=empty)


def _due(found: list[str], ledger: Ledger, look: Callable[[str], Upload]) -> tuple[dict[str, Upload], list[str]]:
    """The releases to evaluate, and the names that hold no artifact.

    A result stands unless its files have changed. That is checked for every ERROR and for the newest release, and
    not for the whole history, which would make each tick slower than the last.
    """
    due, empty, judged_later = {}, [], False
    for entry in reversed(ledger.entries(found, lambda release: look(release).begun)):
        release = entry.release
        newest = not judged_later and entry.fingerprint is not None
        judged_later |= entry.status is not None
        if newest or entry.status in {None, Status.ERROR}:
            upload = look(release)
            if not upload.begun:
                empty.append(release)
            elif upload.fingerprint != entry.fingerprint:
                due[release] = upload
    return dict(reversed(due.items())), empty[::-1]


def _uploaded(
    due: dict[str, Upload], look: Callable[[str], Upload], wait: float, settle: float
) -> Iterator[tuple[str, Upload, bool]]:
    """In order, each once it is whole and has not changed between two looks, or once the tick has waited enough."""
    first_look, waited = time.monotonic(), 0.0
    for release, upload in due.items():
        pause = max(settle - (time.monotonic() - first_look), 0)
        while True:
            began = time.monotonic()
            time.sleep(pause)
            before, upload = upload, look(release)
            waited += time.monotonic() - began
            if (upload == before and not upload.missing) or waited >= wait:
                break
            get_run_logger().info("Waiting for %s: %d missing.", release, len(upload.missing))
            pause = max(settle, _SHORTEST_PAUSE)
        yield release, upload, upload == before


def _evaluated(release: str, run: Callable[[str], RunSummary], store: Store, ledger: Ledger) -> ReleaseResult:
    try:
        summary = run(release)
    except StoreError:
        raise
    except VerificationError as error:  # one release must not hold up the next
        return ReleaseResult(release=release, findings=(error.finding,))
    return release_result(release, StoredRun(store, summary), ledger)


def _announce(suite: str, tier: str | None, result: ReleaseResult) -> None:
    get_run_logger().info("%s", result.sentence)
    drifts = dict(islice(result.drifts.items(), _EVENT_FINDINGS))
    shortened = result.model_copy(update={"findings": result.findings[:_EVENT_FINDINGS], "drifts": drifts})
    emit_event(
        f"pixelfence.release.{result.status.lower()}",
        resource={
            "prefect.resource.id": f"pixelfence.suite.{suite}",
            "prefect.resource.name": f"{suite} {result.release}",
            "pixelfence.release": result.release,
        },
        payload={"suite": suite, "tier": tier, **shortened.model_dump(mode="json")},
    )
