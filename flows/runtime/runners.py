"""Where stage tasks run."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from ...evidence.store.store import Store
from ...verifier.media.strips import usable_cores
from ...verifier.outcomes import Code, VerificationError, missing_extra
from .execution import Execution

if TYPE_CHECKING:
    from prefect.task_runners import TaskRunner


def require_runnable(execution: Execution) -> None:
    """Needs no Prefect, so a command can ask before it starts a server."""
    if execution.scheduler is not None and execution.runner != "dask":
        raise VerificationError(Code.USAGE, "--scheduler is the address of a Dask scheduler. Add --runner dask.")
    if execution.runner == "dask" and not find_spec("prefect_dask"):
        raise missing_extra("dask", "--runner dask")


@contextmanager
def task_runner(execution: Execution, store: Store) -> Iterator[TaskRunner[Any]]:
    require_runnable(execution)
    if execution.runner == "threads":
        from prefect.task_runners import ThreadPoolTaskRunner

        runner = ThreadPoolTaskRunner(max_workers=execution.workers or usable_cores())
    else:
        from .dask_cluster import dask_runner

        workers = execution.workers or (1 if execution.scheduler else usable_cores())
        runner = dask_runner(store, execution.scheduler, workers)
    with runner as started:
        yield started
