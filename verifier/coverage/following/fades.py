"""Find fades from and to a plain color. What a fade has washed out hides nothing, and shows nothing either."""

from __future__ import annotations

from ..results import FrameMeasurement

FADED = 0.6  # of the source's contrast
WASHED_OUT = 0.15  # of it, under which frames cannot be shown to correspond
BLANK = 0.08  # under which a face spans a few levels
_STEEPEST = 0.4  # from one frame to the next: a fade takes three frames or more, and a cut to black is none
_LONGEST = 180  # frames that are neither blank nor full: six seconds of most video


class Fades:
    def __init__(self) -> None:
        self._runs: list[range] = []
        self._first: int | None = None
        self._last, self._contrast, self._dim, self._gradual = 0, None, 0, False

    def add(self, frame: FrameMeasurement) -> None:
        step = 0 if self._contrast is None else abs(min(frame.contrast, 1) - min(self._contrast, 1))
        if frame.contrast < FADED:
            if self._first is None:
                self._first, self._dim, self._gradual = frame.frame, 0, False
            self._dim += frame.contrast > BLANK
        if self._first is not None and self._contrast is not None and max(frame.contrast, self._contrast) >= FADED:
            self._gradual |= step <= _STEEPEST
        if frame.contrast >= FADED:
            self._close()
        self._last, self._contrast = frame.frame, frame.contrast

    def frames(self) -> list[range]:
        self._close()
        return self._runs

    def _close(self) -> None:
        if self._first is not None and self._gradual and self._dim <= _LONGEST:
            self._runs.append(range(self._first, self._last + 1))
        self._first = None
