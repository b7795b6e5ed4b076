"""How a run is carried out, as opposed to what it evaluates. Importing this does not import Prefect."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from typing import Literal

from pydantic import Field

from ...verifier.outcomes import Settings

Runner = Literal["threads", "dask"]


class Execution(Settings):
    runner: Runner = "threads"
    workers: int | None = Field(default=None, ge=1, description="By default, one for each core.")
    scheduler: str | None = Field(default=None, description="A Dask scheduler's address; without it, a local cluster.")
    resume: bool | str = Field(default=False, description="A run id, or true for the newest unfinished equal run.")


progress_listener: ContextVar[Callable[[str, int, int], None] | None] = ContextVar("progress_listener", default=None)
"""Told what is being done, how many steps are finished, and how many there are. It may be called from any thread."""


def report_progress(doing: str, done: int, total: int) -> None:
    if listener := progress_listener.get():
        listener(doing, done, total)
