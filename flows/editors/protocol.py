"""What an adapter is given, and what it gives back."""

from __future__ import annotations

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from concurrent.futures import wait
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from pydantic import JsonValue

from ...evidence.store.threads import in_background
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


class Editor(ABC):
    """Making one checks its settings. A `VerificationError` means that no call can succeed, and stops them all."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup

    def check(self, job: Job) -> None:  # noqa: B027 (nothing is known of what most editors take)
        """Raise if the case cannot succeed. It is asked about every case before the first call."""

    def mask_file(self, mask: Mask) -> bytes:
        return encode_mask(mask, self._setup.entry.mask_convention)

    @abstractmethod
    def describe(self) -> JsonValue:
        """What is sent besides the files, for the record."""

    @abstractmethod
    def edit(self, call: EditorCall) -> Reply: ...

    def _wait_until(self, finished: Callable[[float], bool]) -> bool:
        """False if the call's time runs out. `finished` waits for at most the seconds that it is given."""
        deadline = time.monotonic() + self._setup.settings.timeout
        while not finished(_POLL_SECONDS):
            if self._setup.aborted.is_set():
                raise VerificationError(Code.INTERRUPTED, "the generation was stopped.")
            if time.monotonic() > deadline:
                return False
        return True

    def _reply_in_time(self, work: Callable[[], Reply]) -> Reply:
        """A thread cannot be killed, so one that overruns is left behind and its answer is dropped."""
        reply = in_background(work)
        in_time = self._wait_until(lambda seconds: reply in wait([reply], seconds).done)
        return reply.result() if in_time else self._timed_out()

    def _timed_out(self, raw: bytes | None = None) -> Reply:
        """Not transient: the editor may have done the work, so another call would be another attempt."""
        seconds = self._setup.settings.timeout
        return Reply(raw=raw, failure=f"It gave no answer in {seconds:g} s. Raise `timeout` if it is slow.")


def encode_mask(mask: Mask, convention: MaskConvention | None) -> bytes:
    """The inverse of reading a mask: feathering is kept wherever the convention can hold it."""
    if convention == "nonzero":
        return encode_png(mask.requested)
    levels = 255 - mask.levels if convention in ("black", "transparent") else mask.levels
    if convention in ("transparent", "opaque"):
        levels = np.dstack([np.zeros((*levels.shape, 3), np.uint8), levels])
    return encode_png(levels)


def is_busy(status: int) -> bool:
    """Whether an HTTP status asks for a transport retry. The vendors' own clients retry the same ones."""
    return status in {408, 409, 429} or status >= 500


def invalid_editor(problem: str) -> VerificationError:
    return VerificationError(Code.INVALID_SUITE, f"under `generate`: {problem}")
