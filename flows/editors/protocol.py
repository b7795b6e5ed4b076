"""What an adapter is given, and what it gives back."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np
from pydantic import JsonValue

from ...evidence.suites.editor_settings import EditorEntry, GenerateSettings
from ...verifier.imaging.masks import Mask, MaskConvention
from ...verifier.media import encode_png
from ...verifier.outcomes import Code, VerificationError

MAX_ARTIFACT_BYTES = 2**30  # what an editor returns is held in memory
_POLL_SECONDS = 0.02


@dataclass(frozen=True)
class EditorCall:
    """One call. Its files are copies in a folder of its own, which is removed afterwards."""

    source: Path
    mask: Path | None  # a PNG at the upright source's size, in the editor's convention
    out: Path  # an empty folder
    previous: Path | None  # in a `then` step, the last artifact so far
    prompt: str | None
    parameters: Mapping[str, JsonValue]
    seed: int | None
    case: str
    release: str
    request: str
    attempt: int
    boundaries: tuple[str, ...]  # those that have no artifact yet, in order
    keys: Mapping[str, str] = field(repr=False)
    answer_size: tuple[int, int] | None = None  # that the next boundary's contract expects; None if any will do


@dataclass(frozen=True)
class Job:
    """What a case is going to ask of an editor."""

    prompt: str | None
    parameters: Mapping[str, JsonValue]
    still: bool
    required_size: tuple[int, int] | None  # an answer of another size would make the case an ERROR


@dataclass(frozen=True)
class Reply:
    """Artifacts by boundary, or the reason for none."""

    artifacts: Mapping[str, bytes] = field(default_factory=dict)
    raw: bytes | None = None
    failure: str | None = None
    transient: bool = False  # the editor never got to work, so sending the call again is no new attempt
    retry_after: float | None = None
    sent: Mapping[str, bytes] = field(default_factory=dict)  # files that the adapter made to send, by role


@dataclass(frozen=True)
class Setup:
    entry: EditorEntry
    settings: GenerateSettings
    folder: Path  # the suite's
    aborted: threading.Event


class Editor(Protocol):
    """Making one checks its settings. A `VerificationError` means that no call can succeed, and stops them all."""

    def check(self, job: Job) -> None:
        """Raise if the case cannot succeed. It is asked about every case before the first call."""

    def mask_file(self, mask: Mask) -> bytes: ...

    def describe(self, call: EditorCall) -> JsonValue:
        """What is sent besides the files, for the record."""

    def edit(self, call: EditorCall) -> Reply: ...


def encode_mask(mask: Mask, convention: MaskConvention | None) -> bytes:
    """The inverse of reading a mask: feathering is kept wherever the convention can hold it."""
    if convention == "nonzero":
        return encode_png(mask.requested)
    levels = 255 - mask.levels if convention in ("black", "transparent") else mask.levels
    if convention in ("transparent", "opaque"):
        levels = np.dstack([np.zeros((*levels.shape, 3), np.uint8), levels])
    return encode_png(levels)


def wait_until(finished: Callable[[float], bool], setup: Setup) -> bool:
    """False if the call's time runs out. `finished` waits for at most the seconds that it is given."""
    deadline = time.monotonic() + setup.settings.timeout
    while not finished(_POLL_SECONDS):
        if setup.aborted.is_set():
            raise VerificationError(Code.INTERRUPTED, "the generation was stopped.")
        if time.monotonic() > deadline:
            return False
    return True


def is_busy(status: int) -> bool:
    """Whether an HTTP status asks for a transport retry. The vendors' own clients retry the same ones."""
    return status in {408, 409, 429} or status >= 500


def timed_out(setup: Setup, raw: bytes | None = None) -> Reply:
    """Not transient: the editor may have done the work, so another call would be another attempt."""
    return Reply(raw=raw, failure=f"It gave no answer in {setup.settings.timeout:g} s. Raise `timeout` if it is slow.")


def reply_in_time(work: Callable[[], Reply], setup: Setup) -> Reply:
    """A thread cannot be killed, so one that overruns is left behind and its answer is dropped."""
    outcome: list[Reply | BaseException] = []
    done = threading.Event()

    def run() -> None:
        try:
            outcome.append(work())
        except BaseException as error:
            outcome.append(error)
        done.set()

    threading.Thread(target=run, daemon=True).start()
    if not wait_until(done.wait, setup):
        return timed_out(setup)
    if isinstance(outcome[0], BaseException):
        raise outcome[0]
    return outcome[0]


def invalid_editor(problem: str) -> VerificationError:
    return VerificationError(Code.INVALID_SUITE, f"under `generate`: {problem}")
