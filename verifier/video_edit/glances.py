"""Tell which of the source's frames a frame shows, from small gray copies."""

from __future__ import annotations

import cv2
import numpy as np

from ..coverage.frames import Frame, Planes, resize
from ..coverage.letterbox import Letterboxed
from ..coverage.sources import Source
from ..imaging.filters import correlation
from ..outcomes import Box, Code, VerificationError
from .shelf import Shelf

_SIDE = 160  # pixels: a head that turns slowly still shows, and four hundred frames take 6 MB
_CAP = 12  # levels; more is an edit or damage, which must not decide
_ROUNDING = 0.1  # levels that any two glances differ by
_BLANK = 2.0  # levels of spread
_SAME_LAYOUT, _SAME_DETAIL = 0.7, 0.35  # correlations that two unrelated frames stay under


def glance(planes: Planes, size: tuple[int, int]) -> np.ndarray:
    return resize(planes.thumbnail, size)


def glance_size(size: tuple[int, int]) -> tuple[int, int]:
    factor = min(_SIDE / max(size), 1)
    return max(round(size[0] * factor), 1), max(round(size[1] * factor), 1)


def misfit(before: np.ndarray, after: np.ndarray, free: np.ndarray) -> float:
    """Levels by which their detail differs where `free`, whatever their tone."""
    signed = cv2.subtract(before, after, dtype=cv2.CV_32F)
    errors = np.minimum(np.abs(signed - cv2.blur(signed, (7, 7))), _CAP)
    return cv2.mean(errors, free.view(np.uint8))[0] + _ROUNDING


def is_blank(shown: np.ndarray, free: np.ndarray) -> bool:
    return bool(cv2.meanStdDev(shown, mask=free.view(np.uint8))[1][0, 0] < _BLANK)


def same_scene(before: np.ndarray, after: np.ndarray, free: np.ndarray) -> bool:
    """A blur keeps the layout, and other colours keep the detail."""
    if np.count_nonzero(free) < 16 or is_blank(before, free) or is_blank(after, free):
        return True
    sides = [side.astype(np.float32) for side in (before, after)]
    soft = [cv2.blur(side, (7, 7)) for side in sides]
    detail = [side - blurred for side, blurred in zip(sides, soft, strict=True)]
    layout, fine = (correlation(a[free], b[free]) for a, b in (soft, detail))
    return layout > _SAME_LAYOUT or abs(fine) > _SAME_DETAIL


class Glances:
    """Of one clip's frames, by their index."""

    def __init__(self, source: Source, size: tuple[int, int] | None = None) -> None:
        self.size = size or glance_size(source.info.size)
        self._shelf, self._name = Shelf(source), source.name
        self._kept: list[np.ndarray] = []

    def at(self, index: int) -> np.ndarray | None:
        """It keeps all up to this one, so they can be asked for in any order. None past the end."""
        while len(self._kept) <= index and (frame := self._shelf.frame(len(self._kept) + 1)):
            self._kept.append(glance(frame.planes(), self.size))
        return self._kept[index] if index < len(self._kept) else None

    def only(self, index: int, inside: Box | None = None) -> np.ndarray:
        """Of a frame that is known to be there. It keeps nothing, so ask in rising order."""
        frame: Frame | None = self._shelf.frame(index + 1)
        if frame is None:
            raise VerificationError(Code.ARTIFACT_CHANGED, f"{self._name} changed while it was read. Check it again.")
        return glance((Letterboxed(frame, inside) if inside else frame).planes(), self.size)

    def close(self) -> None:
        self._shelf.close()
