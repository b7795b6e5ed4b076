"""An editor that is a Python function of one `EditorCall`."""

from __future__ import annotations

import io
import os
import runpy
import sys
import threading
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from pydantic import JsonValue

from ...verifier.imaging.masks import Mask
from ...verifier.inputs.files import read_file
from ...verifier.media import encode_png
from .keys import Keys
from .protocol import MAX_ARTIFACT_BYTES, EditorCall, Job, Reply, Setup, encode_mask, invalid_editor, reply_in_time


class PythonEditor:
    def __init__(self, setup: Setup) -> None:
        assert setup.entry.python is not None
        self._setup = setup
        self._function = _load(setup.entry.python, setup.folder)
        # A call that timed out is still running, and keeps its place until it ends.
        self._places = threading.Semaphore(setup.settings.concurrency)

    def check(self, job: Job) -> None:
        """Nothing is known of what a function takes."""

    def mask_file(self, mask: Mask) -> bytes:
        return encode_mask(mask, self._setup.entry.mask_convention)

    def describe(self, call: EditorCall) -> JsonValue:
        return self._setup.entry.python

    def edit(self, call: EditorCall) -> Reply:
        if not self._places.acquire(timeout=self._setup.settings.timeout):
            return Reply(failure="Earlier calls timed out and are still running. A `command` can be stopped.")
        return reply_in_time(lambda: self._reply(call), self._setup)

    def _reply(self, call: EditorCall) -> Reply:
        try:
            returned = self._function(call)
            named = returned if isinstance(returned, Mapping) else {call.boundaries[0]: returned}
            return Reply({str(boundary): _file_of(value) for boundary, value in named.items()})
        except (Exception, SystemExit) as error:
            wait = getattr(error, "retry_after", None)
            return Reply(
                failure=f"It raised {type(error).__name__}: {error}",
                transient=isinstance(error, ConnectionError),
                retry_after=wait if isinstance(wait, int | float) else None,
            )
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


def _file_of(value: object) -> bytes:
    if isinstance(value, bytes | bytearray):
        return bytes(value)
    if isinstance(value, str | os.PathLike):
        return read_file(value, limit=MAX_ARTIFACT_BYTES)
    if isinstance(value, Image.Image):
        value.save(buffer := io.BytesIO(), "PNG", compress_level=1)
        return buffer.getvalue()
    if isinstance(value, np.ndarray) and value.dtype in (np.uint8, np.uint16):
        return encode_png(value)
    raise TypeError(f"return bytes, a path, a Pillow image or a uint8 or uint16 array, not this {type(value).__name__}")
