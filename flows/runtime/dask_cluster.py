"""Reach or start a Dask cluster, and refuse it unless every worker is fit for the run."""

from __future__ import annotations

import logging
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import distributed
from prefect.context import get_settings_context
from prefect_dask.client import PrefectDaskClient

from ...evidence.store.store import Store
from ...evidence.store.urls import redact
from ...verifier.outcomes import Code, VerificationError
from .dask_proof import Proof, examine, proof_in, send_task_states
from .dask_tasks import StageRunner

_CONNECT_SECONDS = 20
_WORKER_SECONDS = 120  # to wait for workers, at the start or after all have died; a container starts in that time
_POLL_SECONDS = 2


@contextmanager
def dask_runner(store: Store, scheduler: str | None, workers: int) -> Iterator[StageRunner]:
    """`workers` is how many to start, or with a `scheduler`, how many to wait for."""
    with ExitStack() as stack:
        proof = stack.enter_context(proof_in(store))
        client = stack.enter_context(_connected(scheduler or stack.enter_context(_local_cluster(workers))))
        _wait_for_workers(client, workers)
        _examine_workers(client, proof)
        runner = stack.enter_context(StageRunner(client, proof))
        stack.enter_context(_watched(client, runner))
        yield runner
        with suppress(Exception):  # the results are in the store; this is only for the Prefect UI
            client.run(send_task_states)


def _local_cluster(workers: int) -> Any:
    """On loopback, with throwaway TLS keys: whoever can talk to a scheduler can run code as its owner."""
    silenced = logging.root.manager.disable
    quiet = f"import logging, warnings\nlogging.disable({silenced})\nwarnings.simplefilter('ignore')\n"
    options: dict[str, Any] = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        security=True,
        memory_limit=None,  # Dask would pause a worker that holds one large image, and nothing would wake it
        silence_logs=logging.CRITICAL,
        preload=[quiet] if silenced else [],
        **options,
    )


def _connected(target: Any) -> PrefectDaskClient:
    try:
        with warnings.catch_warnings(action="ignore"):  # of differing versions; those that matter are examined
            return PrefectDaskClient(target, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        name = redact(target) if isinstance(target, str) else "that was started here"
        raise VerificationError(
            Code.ENDPOINT_UNREACHABLE,
            f"the Dask scheduler {name} cannot be reached ({type(error).__name__}). "
            "Check that it is up, and give its address as tcp://HOST:PORT or tls://HOST:PORT.",
        ) from None


def _wait_for_workers(client: Any, workers: int) -> None:
    try:
        client.wait_for_workers(workers, timeout=_WORKER_SECONDS)
    except TimeoutError:
        raise VerificationError(
            Code.ENDPOINT_UNREACHABLE,
            f"the Dask scheduler {client.scheduler.address} has {len(client.nthreads())} of {workers} workers after "
            f"{_WORKER_SECONDS} s. Start them with `dask worker`, or lower --workers.",
        ) from None


def _examine_workers(client: Any, proof: Proof) -> None:
    answers = client.run(examine, proof, get_settings_context().serialize(), on_error="return")
    for worker, answer in sorted(answers.items()):
        if isinstance(answer, VerificationError):
            raise answer
        # A worker that died meanwhile is no concern, and one that replaces it is examined at its first stage.
        if answer is not None and not isinstance(answer, OSError):
            raise VerificationError(
                Code.USAGE,
                f"the Dask worker {worker} cannot run pixelfence ({type(answer).__name__}: {redact(str(answer))}). "
                "Install this version there with the `dask` extra, and restart it.",
            )


@contextmanager
def _watched(client: Any, runner: StageRunner) -> Iterator[None]:
    """Dask waits for ever for a worker to come back."""
    ended = threading.Event()

    def watch() -> None:
        seen = time.monotonic()
        while not ended.wait(_POLL_SECONDS):
            with suppress(Exception):  # a client that loses its scheduler cancels the stages itself
                if client.nthreads():
                    seen = time.monotonic()
                elif time.monotonic() - seen > _WORKER_SECONDS:
                    runner.abandon()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
