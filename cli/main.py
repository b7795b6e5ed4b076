"""The `pixelfence` command: finds a subcommand, and turns every way it can end into an outcome."""

from __future__ import annotations

import gc
import os
import signal
import sys
import warnings
from contextlib import suppress
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, TextIO

import typer
from typer.core import TyperGroup

from ..evidence.store.urls import redact
from ..reports.output_folder import OutputFolder
from ..verifier.outcomes import Code, VerificationError
from .terminal import say, say_findings, say_hints

_JOBS = {
    "Check one edit": ("demo", "check", "cover", "rank", "models"),
    "Gate a release": ("init", "run", "generate", "lock", "calibrate", "compare", "ui", "review", "permit"),
    "Investigate": ("runs", "show", "report", "history", "attempts", "bisect", "bisect-releases", "replay", "inspect"),
    "Operate": ("schedule", "server", "store"),
}
COMMANDS = {name: job for job, names in _JOBS.items() for name in names}
_INTERRUPTED_EXIT = 130  # the shell's convention for SIGINT


class _LazyCommands(TyperGroup):
    """Imports a command's module only when it is asked for, which keeps `check` quick to start."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f".commands.{cmd_name.replace('-', '_')}", __package__)
        app = getattr(module, "app", None)
        if app is None:
            app = typer.Typer(add_completion=False)
            app.command(cmd_name)(module.command)
        command = typer.main.get_command(app)
        command.name = cmd_name
        setattr(command, "rich_help_panel", COMMANDS[cmd_name])  # noqa: B010 - Typer's own subclasses have it
        for each in (command, *getattr(command, "commands", {}).values()):
            _show_switches_bare(each, ctx)
        return command

    def format_help(self, ctx: Any, formatter: Any) -> None:
        _show_switches_bare(self, ctx)
        super().format_help(ctx, formatter)


def _show_switches_bare(command: Any, ctx: Any) -> None:
    """Typer writes `<bool>` after a switch, as if it took a value."""
    for parameter in command.get_params(ctx):
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""


app = typer.Typer(cls=_LazyCommands, add_completion=False, pretty_exceptions_enable=False)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"pixelfence {version('pixelfence')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Catch the pixels an edit was never asked to change, and find the pipeline boundary that changed them.

    Exit codes: 0 PASS, 1 FAIL, 2 ERROR, 3 REVIEW.
    """


def run(arguments: list[str]) -> int:
    """Run one command line and return its exit code."""
    command = typer.main.get_command(app)
    try:
        for flag in ("--tier", "--release"):  # the last would win, and quietly leave the other's cases out
            if sum(word.partition("=")[0] == flag for word in arguments) > 1:
                raise VerificationError(Code.USAGE, f"{flag} is given twice. Run the command once for each.")
        with command.make_context("pixelfence", list(arguments or ["--help"])) as context:
            command.invoke(context)
        return 0
    except typer.Exit as done:
        return done.exit_code
    except (KeyboardInterrupt, typer.Abort):
        return report_interruption(arguments)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2
    except Exception as error:
        if os.environ.get("PIXELFENCE_DEBUG"):
            raise
        problem = _as_verification_error(error)
        # Whatever quoted an argument. The space marks it as a sentence, even where it starts with a URL.
        problem = VerificationError(problem.code, redact(f" {problem.message}")[1:], problem.hints)
        _report(problem, arguments)
        if problem.code is Code.USAGE:
            _replace_output(problem, arguments)
        return 2


def _as_verification_error(error: Exception) -> VerificationError:
    if isinstance(error, VerificationError):
        return error
    if format_message := getattr(error, "format_message", None):  # Typer's usage errors
        path = getattr(getattr(error, "ctx", None), "command_path", "pixelfence")
        return VerificationError(Code.USAGE, f"{format_message()} See `{path} --help`.")
    if isinstance(error, MemoryError):
        return VerificationError(Code.LIMIT_EXCEEDED, "Out of memory. Use a larger machine, or fewer --workers.")
    return VerificationError(
        Code.INTERNAL_ERROR,
        f"{type(error).__name__}: {error}. This is a fault in pixelfence; set PIXELFENCE_DEBUG=1 for a traceback.",
    )


def _replace_output(error: VerificationError, arguments: list[str]) -> None:
    """A mistyped flag is an errored rerun too, and must not leave the last result in --out."""
    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--") else [word])]
    for path in [Path(value) for flag, value in pairwise(words) if flag == "--out"]:
        with suppress(OSError, VerificationError):
            if path.is_dir() and arguments[0] not in {"init", "demo"}:
                folder = OutputFolder(path, inputs=words)
                if arguments[0] in {"check", "cover"}:
                    folder.write_result(error.result)
                elif arguments[0] in {"run", "bisect", "replay", "generate"}:
                    from ..reports.exports.run_files import export_error

                    export_error(error.result, folder)


def report_interruption(arguments: list[str], stdout: TextIO | None = None) -> int:
    advice = " Repeat the command with --resume to go on." if arguments[:1] in (["run"], ["generate"]) else ""
    _report(VerificationError(Code.INTERRUPTED, f"Stopped before there was a result.{advice}"), arguments, stdout)
    return _INTERRUPTED_EXIT


def _report(error: VerificationError, arguments: list[str], stdout: TextIO | None = None) -> None:
    if "--json" in arguments:
        typer.echo(error.result.model_dump_json(indent=2), file=stdout)
    else:
        say_findings([error.finding], err=True)
        say_hints(error.hints, err=True)


def _hide_lost_interrupt(lost: Any) -> None:
    """An interrupt that lands in a finalizer is printed and dropped. A flow's own watcher still stops the command."""
    if issubclass(lost.exc_type, Exception):
        sys.__unraisablehook__(lost)


def main() -> None:
    if not os.environ.get("PIXELFENCE_DEBUG"):
        warnings.simplefilter("ignore")
        sys.unraisablehook = _hide_lost_interrupt
    # A cancelled CI job cleans up as Ctrl-C does, and a server that a script put in the background can be stopped.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    # Importing Prefect makes a million objects that last. Collecting after every 700 costs a second of each command.
    gc.set_threshold(50_000)
    # NumPy and OpenCV each bring an OpenBLAS, whose idle threads would spin for a fifth of a check's CPU time.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    code = run(sys.argv[1:])
    gc.freeze()
    if code == _INTERRUPTED_EXIT:
        os._exit(code)  # Python would wait for threads that are still at work on what was abandoned
    sys.exit(code)
