"""Temporary folders. They hold unredacted pixels, so those of a killed process are found and removed."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ...verifier.outcomes import Code
from .folders import StoreError

_PREFIX = "pixelfence-scratch-"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """It is locked while in use, and the system lifts a lock however its process ends."""
    with tempfile.TemporaryDirectory(prefix=_PREFIX) as folder, ExitStack() as stack:
        inner = Path(folder, "unlocked")
        with suppress(OSError, ImportError):  # some systems have no locks
            stack.enter_context(_locked(folder))
            inner = Path(folder, "in-use")  # only now, so that a folder about to be locked is never swept
        inner.mkdir()
        yield inner


def no_scratch(error: OSError) -> StoreError:
    problem = f"the temporary folder cannot be used: {error.strerror or error}. Free some space, or set TMPDIR."
    return StoreError(Code.STORE_ERROR, problem)


def remove_abandoned_scratch() -> None:
    with suppress(OSError):  # on a full disk, Python finds no temporary folder that it can write to
        for inner in Path(os.environ.get("TMPDIR") or tempfile.gettempdir()).glob(f"{_PREFIX}*/in-use"):
            with suppress(OSError), _locked(str(inner.parent)):
                shutil.rmtree(inner.parent)


@contextmanager
def _locked(folder: str) -> Iterator[None]:
    import fcntl

    with ExitStack() as stack:
        stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
