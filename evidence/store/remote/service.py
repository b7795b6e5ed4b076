"""What every kind of remote storage offers, and how it fails."""

from __future__ import annotations

from collections.abc import Callable, Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from ....verifier.outcomes import Code

CHUNK_BYTES = 8 * 2**20  # most images arrive as one chunk, and a broken transfer loses at most this much
TRANSIENT_STATUSES = frozenset({408, 429, 500, 502, 503, 504})


class Fault(Exception):
    """`problem` continues a sentence that begins with the file's name. It never quotes a URL's query or a key."""

    def __init__(self, code: Code, problem: str, *, transient: bool = False, answered: bool = True) -> None:
        super().__init__(problem)
        self.code, self.problem, self.transient, self.answered = code, problem, transient, answered


def no_answer(endpoint: str, silent: bool, advice: str) -> Fault:
    problem = f"cannot be reached: {endpoint} {'does not answer' if silent else 'refuses or drops connections'}."
    return Fault(Code.ENDPOINT_UNREACHABLE, f"{problem} {advice}", transient=True, answered=False)


def replaced() -> Fault:
    return Fault(Code.ARTIFACT_CHANGED, "changed while it was being read. Run again once its writer has finished.")


@dataclass(frozen=True)
class Entry:
    size: int
    version: str  # changes when the content is written again


class Service(Protocol):
    """Every method takes whole URLs and raises only `Fault`. An absent file is MISSING_ARTIFACT."""

    def chunks(self, url: str, announce: Callable[[int], None]) -> Generator[bytes]:
        """The bytes of one version of a file. `announce` is told the size first, if it is known."""
        ...

    def size(self, url: str) -> int: ...

    def write(self, url: str, content: bytes | Path) -> None: ...

    def files(self, prefix: str) -> dict[str, Entry]:
        """Every file whose URL starts with `prefix`, at any depth."""
        ...

    def names(self, folder: str) -> list[str]:
        """What is directly in a folder, whose URL ends in a slash. So do the names of folders."""
        ...

    def delete(self, url: str) -> None:
        """A file, or a folder with all that is in it, if there is either."""
