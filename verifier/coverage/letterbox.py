"""Find the picture inside the bars of a candidate that was fitted into a frame of another shape."""

from __future__ import annotations

from contextlib import closing
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np

from ..imaging.shapes import window
from ..outcomes import Box
from .frames import Frame, Planes, resize
from .sources import Source

_PATIENCE = 100  # frames in which a fade-in must have begun
_BLANK = 10  # levels of spread, under which a frame shows too little to go by
_BAR = 4  # levels by which a bar's row may stray from its color, on average
_ROUNDING = 2  # pixels: scalers round sizes and offsets to even numbers
_RINGING = 8  # pixels of a bar that share a codec's block with the picture
_MARK, _MARKED = 24, 48  # levels and pixels from which something is drawn on a bar: those of the least region


@dataclass(frozen=True, eq=False)
class Letterboxed:
    """The part of a frame inside its bars."""

    whole: Frame
    box: Box

    @property
    def size(self) -> tuple[int, int]:
        return self.box[2] - self.box[0], self.box[3] - self.box[1]

    @property
    def seconds(self) -> float | None:
        return self.whole.seconds

    @property
    def matrix(self) -> str | None:
        return self.whole.matrix

    def rgb(self) -> np.ndarray:
        return np.ascontiguousarray(self.whole.rgb()[window(self.box)])

    def alpha(self) -> np.ndarray | None:
        return None if (alpha := self.whole.alpha()) is None else np.ascontiguousarray(alpha[window(self.box)])

    def planes(self) -> Planes:
        return self.whole.planes().cropped(self.box)

    @property
    def busy_bars(self) -> bool:
        luma, (left, top, right, bottom) = self.whole.planes().luma, self.box
        marked = cv2.absdiff(luma, np.full_like(luma, luma[0, 0] if left or top else luma[-1, -1])) > _MARK
        marked[max(top - _RINGING, 0) : bottom + _RINGING, max(left - _RINGING, 0) : right + _RINGING] = False
        return bool(np.count_nonzero(marked) >= _MARKED)


def picture_box(source: Source, candidate: Source) -> Box | None:
    """None when the picture was stretched over the whole frame."""
    outer = np.array(candidate.info.size)
    inner = np.array(source.info.size) * (outer / source.info.size).min()
    if (outer - inner).max() < _ROUNDING or min(source.info.size) <= 2 * _ROUNDING:
        return None
    before, after = _first_picture(source), _first_picture(candidate)
    boxes: list[Box] = [(0, 0, *candidate.info.size)]
    for size in (np.minimum(rounded(inner / step) * step, outer) for rounded in (np.floor, np.ceil) for step in (1, 2)):
        for corner in ((outer - size) // 2, (outer - size) // 4 * 2):
            boxes.append(tuple(np.concatenate([corner, corner + size]).astype(int).tolist()))
    drawn = _inside_plain_bars(after)
    if np.abs(np.subtract(drawn[2:], drawn[:2]) - inner).max() <= _ROUNDING:  # which need not be in the middle
        boxes.append(drawn)

    def likeness(box: Box) -> float:
        inside = np.s_[_ROUNDING:-_ROUNDING, _ROUNDING:-_ROUNDING]  # FFmpeg's bars take an odd last row or column
        picture = resize(after[window(box)], before.shape[::-1])
        return cv2.matchTemplate(picture[inside], before[inside], cv2.TM_CCOEFF_NORMED).item()

    best = max((box for box in dict.fromkeys(boxes) if box[2] > box[0] and box[3] > box[1]), key=likeness)
    return None if best == boxes[0] else best


def _first_picture(source: Source) -> np.ndarray:
    luma = np.zeros(source.info.size[::-1], np.uint8)
    with closing(source.frames()) as frames:
        for frame in islice(frames, _PATIENCE):
            if (luma := frame.planes().in_full_range().luma).std() > _BLANK:
                break
    return np.ascontiguousarray(luma)


def _inside_plain_bars(luma: np.ndarray) -> Box:
    color = luma[-1, -1] if np.ptp(luma[-1]) <= _BAR or np.ptp(luma[:, -1]) <= _BAR else luma[0, 0]
    away = cv2.absdiff(luma, np.full_like(luma, color))
    columns, rows = (np.flatnonzero(away.mean(axis=axis) > _BAR) for axis in (0, 1))
    if not (len(columns) and len(rows)):
        return 0, 0, 0, 0
    return int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1
