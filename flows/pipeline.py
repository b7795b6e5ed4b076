"""The six stages, chained. Every flow that evaluates anything goes through here."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime
from importlib import import_module
from importlib.metadata import version
from queue import Empty, SimpleQueue
from typing import Any

from prefect import Task
from prefect.futures import PrefectFuture
from prefect.utilities.annotations import quote

from ..evidence.records.cases import STAGES, Stage
from ..evidence.records.runs import RunInfo, RunSummary
from ..evidence.store.leases import lease
from ..evidence.store.reuse import verifier_version
from ..evidence.store.runs import find_run, is_complete, list_runs, new_run_id, open_run, start_key
from ..evidence.store.store import Store
from ..evidence.suites.plan import Plan
from ..tasks.aggregate import aggregate
from ..tasks.compare import compare
from ..tasks.fetch import fetch
from ..tasks.normalize import normalize
from ..tasks.oracle import oracle
from ..tasks.stage import Batch, abandoned_runs
from ..tasks.validate import validate
from ..verifier.outcomes import Code, VerificationError
from .runtime.execution import DEADLINE_SETTING, Execution, report_progress
from .runtime.prefect_ui import RunDisplay
from .runtime.runners import task_runner


def run_stages(plan: Plan, store: Store, execution: Execution | None = None) -> RunSummary:
    """Call it inside a flow."""
    execution = execution or Execution()
    deadline = execution.deadline
    with lease(store), task_runner(execution, store) as runner:
        resumed = _resumed(plan, store, execution.resume)
        info = resumed or _started(plan, store)
        if is_complete(store, info.run_id):
            return open_run(store, info.run_id).summary
        display = RunDisplay(info)

        def each(stage: Task[[Batch], Batch], batches: Sequence[object]) -> list[PrefectFuture[Batch]]:
            return [runner.submit(stage, {"batch": batch}) for batch in batches]

        abandoned_runs.discard(info.run_id)
        try:
            fetched = each(fetch, [quote(batch) for batch in _batches(plan, store, info, resumed=resumed is not None)])
            validated = each(validate, fetched)
            normalized = each(normalize, validated)
            compared = each(compare, normalized)
            judged = each(oracle, compared)
            import_module("pandas")  # for aggregate, while the first stages wait on files
            stages = dict(zip(STAGES, (fetched, validated, normalized, compared, judged), strict=True))
            _wait(display, stages, plan.labels, deadline)
            summary = aggregate(store.url, quote(info), wait_for=judged)
        except BaseException as error:
            abandoned_runs.add(info.run_id)
            if isinstance(error, VerificationError):
                advice = f" Run {info.run_id} is unfinished: repeat the command with --resume."
                raise type(error)(error.code, error.message + advice) from None
            raise
    display.finish(summary)
    return summary


def run_directly(plan: Plan, store: Store) -> RunSummary:
    """The same stages and records in this thread, for a case or two that must not wait for a Prefect server."""
    with lease(store):
        info = _started(plan, store)
        for batch in _batches(plan, store, info, resumed=False):
            for stage in (fetch, validate, normalize, compare, oracle):
                stage.fn(batch)
        return aggregate.fn(store.url, info)


def _batches(plan: Plan, store: Store, info: RunInfo, *, resumed: bool) -> list[Batch]:
    resumption = new_run_id() if resumed else None
    return [
        Batch(store.url, info.run_id, index, label, plan.reuse, resumption, packed)
        for index, (label, packed) in enumerate(zip(plan.labels, plan.batches, strict=True))
    ]


def _wait(
    display: RunDisplay, stages: dict[Stage, list[PrefectFuture[Any]]], labels: Sequence[str], deadline: float | None
) -> None:
    """Until every task is done, or the first has failed, or none has ended for `deadline` seconds."""
    stage_of = {future: stage for stage, futures in stages.items() for future in futures}
    pending = {future: label for futures in stages.values() for future, label in zip(futures, labels, strict=True)}
    ended: SimpleQueue[PrefectFuture[Any]] = SimpleQueue()
    for future in stage_of:
        future.add_done_callback(ended.put)
    for done in range(1, len(stage_of) + 1):
        try:
            future = ended.get(timeout=deadline)
        except Empty:
            stuck, label = next(iter(pending.items()))
            raise VerificationError(
                Code.LIMIT_EXCEEDED,
                f"the stage `{stage_of[stuck]}` of the batch `{label}` has not ended, and nor has any other for "
                f"{deadline:g} s. Look at the workers' logs. If a stage needs that long, raise {DEADLINE_SETTING}.",
            ) from None
        del pending[future]
        if not future.state.is_completed():
            # A task that waited on a failed one knows no cause, so the earliest stage's failure is raised.
            for earlier in stage_of:
                if earlier.state.is_failed() or earlier.state.is_crashed():
                    earlier.result()
        future.result()
        report_progress(stage_of[future], done, len(stage_of))
        display.progress(done / len(stage_of))


def _started(plan: Plan, store: Store) -> RunInfo:
    info = RunInfo(
        **dict(plan.subject),
        run_id=new_run_id(),
        started=datetime.now(UTC),
        pixelfence_version=version("pixelfence"),
        verifier_version=verifier_version(),
        plan_sha256=plan.sha256,
        batch_size=plan.batch_size,
        batches=len(plan.batches),
    )
    store.write(start_key(info.run_id), info)
    return info


def _resumed(plan: Plan, store: Store, resume: bool | str) -> RunInfo | None:
    """With nothing to resume, a new run starts: the interruption may have come before anything was written."""

    def is_same(info: RunInfo) -> bool:
        return (info.plan_sha256, info.verifier_version) == (plan.sha256, verifier_version())

    if isinstance(resume, bool):
        newest = next(filter(is_same, list_runs(store)), None) if resume else None
        return newest if newest and not is_complete(store, newest.run_id) else None
    info = find_run(store, resume)
    if not is_same(info):
        raise VerificationError(
            Code.USAGE,
            f"run {info.run_id} had another suite, selection, working folder or pixelfence version, so it cannot be "
            "resumed with these. Run without --resume: measurements of unchanged files are reused.",
        )
    return info
