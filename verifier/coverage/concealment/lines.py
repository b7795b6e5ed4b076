"""Find lines of print in a target by their strokes, with no OCR: thin marks of one color, side by side on another."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import cv2
import numpy as np

from ...outcomes import Box

_MIN_HEIGHT = 6  # pixels; smaller print cannot be read even when it is sharp
_MIN_CONTRAST = 24  # levels between ink and paper
_WIDEST_STROKE = 41  # pixels: that of type some 250 px high
_MIN_STROKES = 4  # across a line: three digits
_LENGTHS = (1.6, 2.5)  # times a line's height: the least, and for one that runs off the picture as a face's hair does
_PITCHES = (0.16, 1.5)  # from stroke to stroke, in heights: from condensed capitals to spaced, monospaced ones
_USUAL_PITCH = 0.48  # letters with one stroke each are read no better than others of their height
_SPARSE, _DENSE = 0.2, 0.6  # shares of ink in a line of light and of black type
_TILTED_LENGTH = 2  # times its height
_TWO_TONES = 0.66  # the share of the variance that ink against paper explains; noise and photos give 0.64 or less
# Of the contrast, by which the paper's brighter half may vary. Many strokes are print even over a photo.
_STROKE_COUNTS, _PLAIN_PAPER = (6, 14), (0.12, 0.5)
_MIN_TILT = 4  # degrees that are worth levelling


class PrintedLine(NamedTuple):
    box: Box
    pitch: float
    """Pixels from one stroke to the next. A letter takes about two."""
    ink: float
    """The share of its box."""

    @property
    def length(self) -> int:
        return self.box[2] - self.box[0]


def printed_lines(luma: np.ndarray, shape: np.ndarray | None = None) -> tuple[list[PrintedLine], float]:
    """Dark on light or light on dark, and the degrees by which `levelled` must turn the picture for their boxes."""
    inks = list(_inks(luma))
    lines = _lines(inks)
    if not lines or min(line.ink for line in lines) < _SPARSE:  # as the box round a sloping line is
        for marks in [shape] if shape is not None else (ink for _, ink in inks):
            if (degrees := _tilt(marks)) and (sloping := _lines(list(_inks(levelled(luma, degrees))))):
                return sloping, degrees
    return lines, 0


def levelled(layer: np.ndarray, degrees: float) -> np.ndarray:
    height, width = layer.shape
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    across, down = (np.abs(turn[:, :2]) @ (width, height)).astype(int).tolist()
    turn[:, 2] += (across - width) / 2, (down - height) / 2
    return cv2.warpAffine(layer, turn, (across, down), borderMode=cv2.BORDER_REPLICATE)


def _tilt(marks: np.ndarray) -> float:
    """0 unless they are long and thin as a whole."""
    moments = cv2.moments(marks, binaryImage=True)
    across, down, skew = moments["mu20"], moments["mu02"], moments["mu11"]
    lopsided, degrees = math.hypot(across - down, 2 * skew), math.degrees(math.atan2(2 * skew, across - down)) / 2
    is_long = across + down + lopsided >= _TILTED_LENGTH**2 * (across + down - lopsided)
    return degrees if is_long and abs(degrees) >= _MIN_TILT else 0


def _inks(luma: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The picture with its ink dark, and what is darker than its surroundings and thin."""
    side = min(max(min(luma.shape) // 3, 7), _WIDEST_STROKE) | 1
    for picture in (luma, 255 - luma) if min(luma.shape) >= _MIN_HEIGHT else ():
        darkness = cv2.morphologyEx(picture, cv2.MORPH_BLACKHAT, np.ones((side, side), np.uint8))
        ink = cv2.threshold(darkness, 0, 1, cv2.THRESH_OTSU)[1]
        if cv2.mean(darkness, ink)[0] >= _MIN_CONTRAST:  # not the threshold, which is 0 in a scan of two tones
            yield picture, ink


def _lines(inks: list[tuple[np.ndarray, np.ndarray]]) -> list[PrintedLine]:
    """What runs off the picture belongs to the surroundings, unless the box cuts through the letters themselves."""
    tries: tuple[list[Iterator[PrintedLine]], ...] = [], []
    for picture, ink in inks:
        _, labels, stats, _ = cv2.connectedComponentsWithStats(
            ink, ltype=cv2.CV_16U if ink.size < 2**17 else cv2.CV_32S
        )
        lefts, tops, widths, heights, areas = stats.T
        # A frame round a plate or a field, and a rule under a line, would join everything.
        letters = (heights >= _MIN_HEIGHT - 1) & ((widths < 2 * heights) | (areas > 0.25 * widths * heights))
        letters[0] = False
        whole = letters & (lefts > 0) & (tops > 0) & (lefts + widths < ink.shape[1]) & (tops + heights < len(ink))
        for kept, chosen, least in zip(tries, (whole, letters & (whole != letters).any()), _LENGTHS, strict=True):
            if chosen.any():
                kept.append(_joined(picture, labels, chosen, heights, least))
    return list(chain(*tries[0])) or list(chain(*tries[1]))


def _joined(
    picture: np.ndarray, labels: np.ndarray, chosen: np.ndarray, heights: np.ndarray, least: float
) -> Iterator[PrintedLine]:
    marks, usual = chosen.view(np.uint8).take(labels), sorted(heights[chosen].tolist())
    gap = int(1.2 * usual[len(usual) // 2]) | 1
    joined = cv2.dilate(marks, np.ones((1, gap), np.uint8))
    for contour in cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(contour)
        x, _, width, _ = cv2.boundingRect(marks[top : top + height, left : left + width])
        place = np.s_[top : top + height, left + x : left + x + width]
        if height >= _MIN_HEIGHT and width >= least * height and (measured := _strokes(picture[place])):
            yield PrintedLine((left + x, top, left + x + width, top + height), *measured)


def _strokes(line: np.ndarray) -> tuple[float, float] | None:
    """The pitch and the share of ink. None unless it looks like print."""
    height, width = line.shape
    dark = cv2.threshold(line, 0, 1, cv2.THRESH_OTSU | cv2.THRESH_BINARY_INV)[1]
    starts = (dark[:, 1:] > dark[:, :-1]).sum(axis=1) + dark[:, 0]
    strokes = float(sorted(starts.tolist())[height * 2 // 3])  # the rows of ascenders and descenders have few
    if strokes < _MIN_STROKES or not _PITCHES[0] <= width / strokes / height <= _PITCHES[1]:
        return None
    ink, paper = line[dark > 0], line[dark == 0]
    share, contrast = ink.size / line.size, paper.mean() - ink.mean()
    paper.sort(kind="stable")
    plain = (
        paper[paper.size * 9 // 10] - paper[paper.size // 2]
        <= np.interp(strokes, _STROKE_COUNTS, _PLAIN_PAPER) * contrast
    )
    two_toned = share * (1 - share) * contrast**2 >= _TWO_TONES * line.var()
    is_print = plain and two_toned and contrast >= _MIN_CONTRAST and share < _DENSE
    return (min(width / strokes, _USUAL_PITCH * min(height, _thickness(dark))), share) if is_print else None


def _thickness(ink: np.ndarray) -> float:
    """Of a line that slopes too little to be levelled, and so has a box higher than its letters."""
    moments, (rows, columns) = cv2.moments(ink, binaryImage=True), ink.nonzero()
    return float(np.ptp(rows - moments["mu11"] / moments["mu20"] * columns)) + 1
