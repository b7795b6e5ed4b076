"""prefect-dask's task runner, fitted to runs of thousands of stages."""

from __future__ import annotations

import copy
from collections.abc import Callable
from contextlib import nullcontext
from functools import wraps
from typing import Any

import distributed
from prefect import Task
from prefect.client.schemas.objects import State
from prefect.context import FlowRunContext
from prefect.states import Failed, Pending
from prefect.utilities.annotations import quote
from prefect_dask.task_runners import DaskTaskRunner, PrefectDaskFuture

from ...evidence.store.urls import redact
from ...verifier.outcomes import Code, VerificationError
from .dask_proof import Proof, require_proof


class StageRunner(DaskTaskRunner):
    def __init__(self, client: Any, proof: Proof) -> None:
        super().__init__()
        self._client, self._proof = client, proof
        self._submitted: list[distributed.Future] = []

    def submit(  # pyright: ignore[reportIncompatibleMethodOverride]
        self, task: Task[..., Any], parameters: dict[str, Any], wait_for: Any = None, dependencies: Any = None
    ) -> PrefectDaskFuture[Any]:
        # Dask would turn a `quote` into a plain tuple.
        parameters = {key: value.unwrap() if isinstance(value, quote) else value for key, value in parameters.items()}
        guarded = copy.copy(task)
        guarded.fn = _after_proof(task.fn, self._proof)
        # Every task carries the flow's context, and with it the flow's parameters: here, the plan of the whole suite.
        context = FlowRunContext.get()
        with context.model_copy(update={"parameters": {}}) if context else nullcontext():
            future: Any = self.client.submit(
                guarded,
                parameters=self._optimize_futures(parameters),
                wait_for=self._optimize_futures(wait_for),
                dependencies=dependencies,
                return_type="state",
                pure=False,
            )
        self._submitted.append(future)
        return _StageFuture(future.task_run_id, future)

    def abandon(self) -> None:
        self.client.cancel(self._submitted)


def _after_proof(function: Callable[..., Any], proof: Proof) -> Callable[..., Any]:
    @wraps(function)
    def guarded(*arguments: Any, **options: Any) -> Any:
        require_proof(proof, distributed.get_worker().address)
        return function(*arguments, **options)

    return guarded


class _StageFuture(PrefectDaskFuture[Any]):
    """Takes its state from Dask. The original asks the Prefect API each time, which lags and misses Dask's faults."""

    @property
    def state(self) -> State:
        if self._wrapped_future.done():
            self.wait()
        return self._final_state or Pending()

    def wait(self, timeout: float | None = None) -> None:
        if self._final_state:
            return
        try:
            self._final_state = self._wrapped_future.result(timeout)
        except Exception as error:
            if self._wrapped_future.done():
                self._final_state = Failed(data=_explained(error))

    def result(self, timeout: float | None = None, raise_on_failure: bool = True) -> Any:
        self.wait(timeout)
        return super().result(timeout, raise_on_failure)


def _explained(error: Exception) -> VerificationError:
    if isinstance(error, distributed.KilledWorker):
        return VerificationError(
            Code.LIMIT_EXCEEDED,
            f"{error.allowed_failures + 1} Dask workers in a row died on one stage, most likely out of memory. "
            "Give the workers more memory, or fewer threads.",
        )
    if isinstance(error, distributed.CancelledError | OSError):
        return VerificationError(
            Code.ENDPOINT_UNREACHABLE, "the Dask cluster lost its scheduler, or all of its workers. Restart it."
        )
    return VerificationError(
        Code.PREFECT_ERROR,
        f"Dask could not run a stage ({type(error).__name__}: {redact(str(error))}). "
        "Check that the scheduler and every worker have the same pixelfence, Prefect and Dask.",
    )
