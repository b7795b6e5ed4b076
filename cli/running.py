"""Run flows from a terminal: quietly, with a progress bar, and ready to stop."""

from __future__ import annotations

import logging
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from contextvars import ContextVar
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer

from ..flows.runtime.execution import Runner, progress_listener, ready_plan
from ..reports.output_folder import OutputFolder
from ..verifier.outcomes import VerificationError
from .terminal import progress

if TYPE_CHECKING:
    from ..evidence.suites.plan import Plan

SuiteArgument = Annotated[str, typer.Argument(help="The suite's YAML file, or its URL.")]
RunArgument = Annotated[str, typer.Argument(help="A run id, a release name, or `latest`.")]
ReleaseOption = Annotated[str | None, typer.Option(metavar="NAME", help="Fills {release} in the suite's paths.")]
TierOption = Annotated[str | None, typer.Option(metavar="T", help="Only the cases of this tier.")]
CasesOption = Annotated[
    list[str] | None, typer.Option("--case", metavar="ID", help="Only this case; repeatable. ID@N is locked version N.")
]
LockedOption = Annotated[bool, typer.Option("--locked", help="Refuse to run without a lock file.")]
ReportOnlyOption = Annotated[
    bool, typer.Option("--report-only", help="Keep the verdicts, but exit 0 for FAIL and REVIEW.")
]
RunnerOption = Annotated[Runner, typer.Option(help="Where the stages run.")]
WorkersOption = Annotated[int | None, typer.Option(metavar="N", min=1, help="Tasks at once. Default: one a core.")]
SchedulerOption = Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler. Default: a local one.")]

_PATIENCE_SECONDS = 4  # after Ctrl-C, for tasks to reach the end of a case and Prefect to record the crash


@contextmanager
def flow_session(planning: Callable[[], Plan | None] = lambda: None) -> Iterator[None]:
    """A Prefect API for the block, no Prefect noise, and nothing on standard output, which belongs to the result.

    `planning` is done while a server starts, and its errors do not wait for that.
    """
    from ..flows.runtime.server import prefect_api

    if not os.environ.get("PIXELFENCE_DEBUG"):
        logging.disable(logging.CRITICAL)
    try:
        with (
            _stdout_kept_aside() as stdout,
            _impatient_interrupts(stdout),
            progress("starting Prefect") as listener,
            _holding(progress_listener, listener),
            _holding(ready_plan, None),
            prefect_api(first=lambda: ready_plan.set(planning()), meanwhile=_import_what_a_run_needs, bare=True),
        ):
            yield
    except BaseException as error:
        if type(error).__name__ == "TerminationSignal":  # what Prefect makes of SIGTERM
            raise KeyboardInterrupt from None
        raise
    finally:
        logging.disable(logging.NOTSET)


def _import_what_a_run_needs() -> None:
    for module in ("..flows.evaluation", "..verifier.edit.part_rules", "pandas", "pyarrow.parquet"):
        import_module(module, __package__)


@contextmanager
def run_output(out: Path | None, inputs: Sequence[str] = ()) -> Iterator[OutputFolder | None]:
    """Empties --out of an earlier run first, and leaves an error there if the block ends in one."""
    folder = OutputFolder(out, inputs=inputs) if out else None
    try:
        yield folder
    except VerificationError as error:
        if folder:
            from ..reports.exports.run_files import export_error

            with suppress(VerificationError):  # the first error is the one to report
                export_error(error.result, OutputFolder(folder.path, inputs=inputs))
        raise


@contextmanager
def _stdout_kept_aside() -> Iterator[TextIO]:
    """Users' editors and oracles print, and so do the programs that they start."""
    sys.stdout.flush()
    with os.fdopen(os.dup(1), "w") as stdout, redirect_stdout(sys.stderr):
        os.dup2(2, 1)
        try:
            yield stdout
        finally:
            os.dup2(stdout.fileno(), 1)


@contextmanager
def _holding(variable: ContextVar[Any], value: object) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


@contextmanager
def _impatient_interrupts(stdout: TextIO) -> Iterator[None]:
    """A thread in the middle of a long video cannot be stopped, so after a while the process ends without it.

    Signals are watched through the wake-up socket, because Prefect replaces their handlers while a flow runs.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    from ..flows.runtime.server import stop_private_servers
    from .main import report_interruption

    def watch() -> None:
        with signals:
            while received := signals.recv(1):
                if received[0] in {signal.SIGINT, signal.SIGTERM} and not ended.wait(_PATIENCE_SECONDS):
                    stop_private_servers()
                    os._exit(report_interruption(sys.argv[1:], stdout))

    ended, (signals, wakeup) = threading.Event(), socket.socketpair()
    wakeup.setblocking(False)
    before = signal.set_wakeup_fd(wakeup.fileno())
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
        signal.set_wakeup_fd(before)
        wakeup.close()
