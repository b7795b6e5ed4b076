"""An editor that is a Python function of one `EditorCall`."""

from __future__ import annotations

import runpy
import sys
import threading
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from pydantic import JsonValue

from .keys import Keys
from .protocol import Editor, EditorCall, Reply, Setup, invalid_editor
from .python_answers import reply_to_error, reply_to_value


class PythonEditor(Editor):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        assert setup.entry.python is not None
        self._function = _load(setup.entry.python, setup.folder)
        # A call that timed out is still running, and keeps its place until it ends.
        self._places = threading.Semaphore(setup.settings.concurrency)

    def describe(self) -> JsonValue:
        return self._setup.entry.python

    def edit(self, call: EditorCall) -> Reply:
        if not self._places.acquire(timeout=self._setup.settings.timeout):
            return Reply(failure="Earlier calls timed out and are still running. A `command` can be stopped.")
        return self._reply_in_time(lambda: self._reply(call))

    def _reply(self, call: EditorCall) -> Reply:
        try:
            return reply_to_value(self._function(call), call.boundaries[0])
        except (Exception, SystemExit) as error:
            return reply_to_error(error)
        finally:
            self._places.release()


def _load(name: str, folder: Path) -> Callable[[EditorCall], object]:
    module, _, attribute = name.rpartition(":")
    if not (module and attribute):
        raise invalid_editor(f"`{name}` names no function. Write `package.module:function` or `file.py:function`.")
    file = folder / module
    beside = str(file.parent if module.endswith(".py") else folder)
    if beside not in sys.path:
        sys.path.append(beside)
    try:
        names: Any = runpy.run_path(str(file)) if module.endswith(".py") else vars(import_module(module))
    except (Exception, SystemExit) as error:
        cause = Keys({}).scrub_text(f"{type(error).__name__}: {error}")
        raise invalid_editor(
            f"`{module}` cannot be imported ({cause}). Put it beside the suite, or install its package."
        ) from None
    if not callable(names.get(attribute)):
        raise invalid_editor(f"`{module}` has no function `{attribute}`. Check the name.")
    return names[attribute]
