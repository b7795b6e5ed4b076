"""What a detector implements."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple

if TYPE_CHECKING:
    import numpy as np


class Detection(NamedTuple):
    """One thing that a detector saw in one frame."""

    box: Sequence[float]
    """Left, top, right and bottom, in pixels. It may pass the frame's edge."""
    score: float = 1.0
    """From 0 to 1."""


class Detector(ABC):
    """Finds targets in the source's frames. pixelfence links them into tracks and checks them like declared ones.

    Name yours as `--find package.module:Class`, or register it in the entry point group `pixelfence.detectors`.
    It is made once, with no arguments.

        class Plates(Detector):
            type = "plate"

            def detect(self, rgb):
                return [Detection(box, score) for box, score in my_model(rgb)]
    """

    type: ClassVar[str] = "target"
    """What it finds. Tracks are named after it."""
    sure_score: ClassVar[float] = 0.8
    """A track that seldom reaches this is doubtful: leaving it bare is a REVIEW, not a FAIL."""
    least_score: ClassVar[float] = 0.0
    """A track that never reaches this is dropped, and a single box under it is doubtful."""

    @abstractmethod
    def detect(self, rgb: np.ndarray) -> Iterable[Detection]:
        """`rgb` is one upright frame, as 8-bit rows, columns and channels."""

    def scan(self, frames: Iterable[np.ndarray]) -> Iterator[Iterable[Detection]]:
        """One answer for each frame, in order. Override it to let one frame save work on the next."""
        return map(self.detect, frames)
