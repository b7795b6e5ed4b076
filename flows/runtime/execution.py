"""How a run is carried out, as opposed to what it evaluates. Importing this does not import Prefect."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from ...verifier.outcomes import Code, Settings, VerificationError

if TYPE_CHECKING:
    from ...evidence.suites.plan import Plan

Runner = Literal["threads", "dask"]
DEADLINE_SETTING = "PIXELFENCE_STAGE_SECONDS"
_DEADLINE_SECONDS = 3600  # a stage of 25 pictures takes under a minute; this leaves room for long videos


class Execution(Settings):
    runner: Runner = "threads"
    workers: int | None = Field(default=None, ge=1, description="By default, one for each core.")
    scheduler: str | None = Field(default=None, description="A Dask scheduler's address; without it, a local cluster.")
    resume: bool | str = Field(default=False, description="A run id, or true for the newest unfinished equal run.")

    @property
    def deadline(self) -> float | None:
        """Only under Dask, which can lose a task without a word. A thread cannot be lost, nor stopped."""
        text = os.environ.get(DEADLINE_SETTING) or str(_DEADLINE_SECONDS)
        with suppress(ValueError):
            if 0 < float(text) <= threading.TIMEOUT_MAX:
                return float(text) if self.runner == "dask" else None
        raise VerificationError(Code.USAGE, f"{DEADLINE_SETTING} is `{text}`. Give a number of seconds, such as 7200.")


progress_listener: ContextVar[Callable[[str, int, int], None] | None] = ContextVar("progress_listener", default=None)
"""Told what is being done, how many steps are finished, and how many there are. It may be called from any thread."""


ready_plan: ContextVar[Plan | None] = ContextVar("ready_plan", default=None)
"""What `evaluate` would plan. A command makes it first, so that a mistake in a suite does not wait for Prefect."""


def report_progress(doing: str, done: int, total: int) -> None:
    if listener := progress_listener.get():
        listener(doing, done, total)
