"""An editor that is a program. There is no shell, and users' text is only ever a whole argument."""

from __future__ import annotations

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO

from pydantic import JsonValue

from ...verifier.inputs.documents import suggest
from ...verifier.inputs.files import read_file
from .protocol import MAX_ARTIFACT_BYTES, Editor, EditorCall, Reply, Setup, invalid_editor

_PLACEHOLDER = re.compile(r"\{\{|\{([a-z_]+(?:\.[\w-]+)?)\}")  # {{ is a literal {
_OURS = ("python", "source", "mask", "previous", "out", "output", "seed", "request", "attempt")
_USERS = ("prompt", "case", "release", "parameters")
_TRY_AGAIN = 75  # EX_TEMPFAIL in sysexits.h
_KEPT_OUTPUT_BYTES = 2**20  # the end of it, where the cause of a failure is
_OUTPUT = "pixelfence-output"


class CommandEditor(Editor):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        assert setup.entry.command
        self._template = setup.entry.command
        for argument in self._template:
            for match in _PLACEHOLDER.finditer(argument):
                self._check(match, argument)
        program = self._template[0]
        if program != "{python}" and not shutil.which(setup.folder / program if "/" in program else program):
            raise invalid_editor(
                f"`{program}` is no program that can be run. Write the command as a list, such as "
                '["{python}", edit.py, "{source}", "{mask}", "{output}"]; paths are relative to the suite.'
            )

    def describe(self) -> JsonValue:
        return list(self._template)

    def edit(self, call: EditorCall) -> Reply:
        try:
            values = _values(call)
            arguments = [_PLACEHOLDER.sub(lambda m: values[m[1]] if m[1] else "{", text) for text in self._template]
        except KeyError as missing:
            return Reply(failure=f"The command holds {{{missing.args[0]}}}, for which this case has no value.")
        with tempfile.TemporaryFile() as output:  # a pipe would stay open for as long as any child lives
            try:
                code = self._run(arguments, call, output)
            except (OSError, ValueError) as error:
                return Reply(failure=f"It could not be started: {error}.")
            raw = _end_of(output)
        if code is None:
            return self._timed_out(raw)
        if code:
            last_words = raw.decode(errors="replace").strip().splitlines()[-1:]
            return Reply(
                raw=raw, failure=": ".join([f"It exited with {code}", *last_words]), transient=code == _TRY_AGAIN
            )
        return _collect(call, raw)

    def _check(self, match: re.Match[str], argument: str) -> None:
        name = "parameters" if (match[1] or "").startswith("parameters.") else match[1]
        if name is None:
            return
        if name not in (*_OURS, *_USERS):
            advice = suggest(name, (*_OURS, *_USERS))
            raise invalid_editor(f"{match[0]} in the command is no placeholder. {advice} A literal {{ is {{{{.")
        if name in _USERS and match[0] != argument:
            raise invalid_editor(
                f"{match[0]} is only part of an argument, where text can become code. Give it its own."
            )
        if name == "seed" and self._setup.settings.seed is None:
            raise invalid_editor("the command holds {seed}, but there is no `seed`. Set one.")

    def _run(self, arguments: list[str], call: EditorCall, output: IO[bytes]) -> int | None:
        """The exit code, or None after a timeout. Either way its whole process group is gone."""
        process = subprocess.Popen(
            arguments,
            cwd=self._setup.folder,
            env={**os.environ, **call.keys},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

        def exited(seconds: float) -> bool:
            with suppress(subprocess.TimeoutExpired):
                process.wait(seconds)
            return process.returncode is not None

        try:
            return process.returncode if self._wait_until(exited) else None
        finally:
            _kill(process)
            process.wait()


def _kill(process: subprocess.Popen[bytes]) -> None:
    """Its process group, and on Linux those of its descendants that left the group, as `timeout` and `setsid` do."""
    family = [process.pid] if process.returncode is None else []
    for member in family:  # grows as it is walked
        for listing in Path(f"/proc/{member}/task").glob("*/children"):
            with suppress(OSError):
                family += map(int, listing.read_text().split())
    if hasattr(os, "killpg"):
        for kill, pid in ((os.killpg, process.pid), *((os.kill, member) for member in family)):
            with suppress(ProcessLookupError, PermissionError):
                kill(pid, signal.SIGKILL)
    process.kill()


def _values(call: EditorCall) -> dict[str, str]:
    suffix = ".png" if call.mask else call.source.suffix  # without a mask it may be a video
    values = {name: getattr(call, name, None) for name in (*_OURS, *_USERS)}
    values |= {"python": sys.executable, "output": call.out / f"{_OUTPUT}{suffix}"}
    values["parameters"] = json.dumps(dict(call.parameters))
    for key, value in call.parameters.items():
        values[f"parameters.{key}"] = value if isinstance(value, str) else json.dumps(value)
    return {name: str(value) for name, value in values.items() if value is not None}


def _end_of(output: IO[bytes]) -> bytes:
    start = max(output.seek(0, os.SEEK_END) - _KEPT_OUTPUT_BYTES, 0)
    output.seek(start)
    data = output.read(_KEPT_OUTPUT_BYTES)
    return data.partition(b"\n")[2] if start else data  # half a key could not be recognized


def _collect(call: EditorCall, raw: bytes) -> Reply:
    artifacts: dict[str, bytes] = {}
    for file in sorted(call.out.iterdir()):
        boundary = call.boundaries[0] if file.stem == _OUTPUT else file.stem
        if boundary in artifacts:
            return Reply(raw=raw, failure=f"It wrote two files for the boundary `{boundary}`. Write one.")
        if boundary in call.boundaries and file.is_file():
            artifacts[boundary] = read_file(file, limit=MAX_ARTIFACT_BYTES)
    if not artifacts:
        return Reply(raw=raw, failure="It wrote no artifact. Write to {output}, or to {out}/BOUNDARY.png for each one.")
    return Reply(artifacts, raw)
