"""What the five per-batch stages share: read the last record, work on each case, write the next record."""

from __future__ import annotations

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from prefect import Task, task
from prefect.cache_policies import NO_CACHE

from ..evidence.records.cases import KINDS, STAGES, Attempt, Case, CaseBatch, Stage, StageRecord
from ..evidence.store.runs import read_batch, stage_key
from ..evidence.store.store import Store, sha256_of
from ..verifier.outcomes import Code, VerificationError
from .checks.catching import caught

abandoned_runs: set[str] = set()
"""Runs that have failed or were interrupted. Their tasks in this process stop at the next case."""


@dataclass(frozen=True)
class Batch:
    """A reference to some cases of a run. This is all that passes between tasks."""

    store_url: str = field(repr=False)
    run_id: str
    index: int
    label: str
    reuse: bool
    resumption: str | None  # names this resumption, if the run was begun before
    packed: bytes | None = field(default=None, repr=False)  # the planned cases, until fetch has stored them


def stage_task(name: Stage) -> Callable[[Callable[[Batch], Batch]], Task[[Batch], Batch]]:
    # The store is the cache. Prefect's own would answer with a file's stale content.
    options: dict[str, Any] = {"cache_policy": NO_CACHE, "persist_result": False, "retries": 0}
    return task(name=name, task_run_name=f"{name} {{batch.label}}", **options)


def run_stage(
    batch: Batch, stage: Stage, work: Callable[[Store, list[Case]], None], cases: list[Case] | None = None
) -> Batch:
    """Idempotent: a stage whose record exists is done, and two workers that race write equal records."""
    _require_wanted(batch.run_id)
    store, key = Store(batch.store_url), stage_key(batch.run_id, batch.index, stage)
    if store.folder.size(key) is None:
        store.folder.write(f"runs/{batch.run_id}/tries/{batch.index:06d}-{stage}-{secrets.token_hex(4)}", b"")
        if cases is None:
            cases = read_batch(store, batch.run_id, batch.index, STAGES[STAGES.index(stage) - 1])
        work(store, cases)
        for case in cases:
            for attempt in case.attempts:
                attempt.stages.append(_stage_record(stage, case, attempt))
        store.write(key, CaseBatch(cases=cases))
    return replace(batch, packed=None)


def each_case(batch: Batch, work: Callable[[Store, Case], None]) -> Callable[[Store, list[Case]], None]:
    """One bad case never stops the others."""

    def work_on_all(store: Store, cases: list[Case]) -> None:
        for case in cases:
            _require_wanted(batch.run_id)
            with caught(case.problems.append):
                work(store, case)

    return work_on_all


def _require_wanted(run_id: str) -> None:
    if run_id in abandoned_runs:
        raise VerificationError(Code.INTERRUPTED, f"run {run_id} was stopped.")


def _stage_record(stage: Stage, case: Case, attempt: Attempt) -> StageRecord:
    """An output is a blob's hash, or the hash of the part of the record that the stage filled in."""
    results = {f"artifact {result.boundary}": result for result in attempt.boundaries}
    files = case.fixture.files() | {role: result.artifact for role, result in results.items()}
    fetched = {role: file.sha256 for role, file in files.items()}
    normalized = {role: file.normalized for role, file in files.items()}
    normalized |= {
        f"{role} {made}": sha256
        for role, result in results.items()
        for made, sha256 in result.outputs.items()
        if made in {"source", "candidate"}
    }
    normalized["mask"] = case.fixture.mask and case.fixture.mask.converted
    rules = {"contract": case.hashes.get("contract")}

    def of_results(*fields: str) -> dict[str, str | None]:
        return {
            role: sha256_of(result.model_dump_json(include=set(fields)).encode()) for role, result in results.items()
        }

    match stage:
        case "fetch":
            inputs, outputs = {}, fetched
        case "validate":
            inputs = fetched
            outputs = {role: file.media and sha256_of(file.media.model_dump()) for role, file in files.items()}
        case "normalize":
            inputs, outputs = fetched, normalized
        case "compare":
            inputs, outputs = normalized | rules, of_results("findings", *KINDS, "outputs")
        case "oracle":
            inputs, outputs = fetched | rules, of_results("status", "oracles")
    return StageRecord(
        stage=stage,
        inputs={role: value for role, value in inputs.items() if value},
        outputs={role: value for role, value in outputs.items() if value},
    )
