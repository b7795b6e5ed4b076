"""What a report asks of the view of a kind of check."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ....evidence.analysis.wording import counted, in_words
from ....evidence.records.cases import BoundaryResult, Case, File
from ....evidence.records.evidence_level import EvidenceLevel
from ....evidence.store.store import Store
from ....verifier.coverage.results import CoverageResult
from ....verifier.outcomes import Code, Status, VerificationError
from ....verifier.video_edit.results import VideoEditResult
from ..bundles import Bundles
from ..page_data import Exhibit, Reading


class CheckView(ABC):
    """Pictures stored cases. Whatever the store cannot give becomes a note."""

    def __init__(self, store: Store, bundles: Bundles, whole_pixels: int) -> None:
        self._store, self._bundles, self._whole_pixels = store, bundles, whole_pixels

    @abstractmethod
    def exhibits(
        self, case: Case, level: EvidenceLevel, *, frames: Sequence[int] = (), like: Sequence[Exhibit] = ()
    ) -> list[list[Exhibit]]:
        """By attempt, then by boundary. It shows what tells most, unless it is given `frames`, or exhibits to match."""

    @staticmethod
    @abstractmethod
    def reading(result: BoundaryResult) -> Reading | None:
        """None where nothing was measured."""


@contextmanager
def noting(notes: list[str]) -> Iterator[None]:
    """A picture is never worth a report; only a failure to write one gets through."""
    try:
        yield
    except MemoryError:
        notes.append("There was not enough memory to draw this picture.")
    except VerificationError as error:
        if error.code is Code.OUTPUT_ERROR:
            raise
        notes.append(error.message)


def first_finding(result: BoundaryResult) -> str:
    return in_words(result.findings[0].code) if result.findings else ""


def frames_failed(found: CoverageResult | VideoEditResult) -> str | None:
    if not found.failed_frames and found.status is not Status.PASS:
        return None  # its findings say more than a count of none
    return f"{len(found.failed_frames):,} of {counted(found.frame_count, 'frame')} failed"


def size_of(file: File) -> tuple[int, int]:
    return file.media.size if file.media else (0, 0)
