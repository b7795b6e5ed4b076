"""Lines of text, by the OCR extra."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from ...imaging.shapes import window
from ...oracles.ocr import find_lines
from ...outcomes import Box
from .protocol import Detection, Detector

_LEAST_CHARACTERS = 2  # OCR reads any round or upright thing as one letter
_CHANGED_LEVELS, _CHANGED_PIXELS = 40, 12  # more than a codec's noise, and less than one small letter


class TextLines(Detector):
    type = "text"
    least_score = 0.6  # print scores over 0.9, and what OCR reads into a texture seldom this much

    def detect(self, rgb: np.ndarray) -> list[Detection]:
        return [
            Detection(inked(rgb, line.box), line.confidence)
            for line in find_lines(rgb)
            if sum(map(str.isalnum, line.text)) >= _LEAST_CHARACTERS
        ]

    def scan(self, frames: Iterable[np.ndarray]) -> Iterator[list[Detection]]:
        """Reading takes most of a second, and a screen recording seldom changes."""
        read, lines = None, []
        for rgb in frames:
            gray = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
            if read is None or np.count_nonzero(cv2.absdiff(gray, read) > _CHANGED_LEVELS) >= _CHANGED_PIXELS:
                read, lines = gray, self.detect(rgb)
            yield lines


def inked(rgb: np.ndarray, box: Box, line: Box | None = None) -> Box:
    """Without the margin that OCR adds, which a redaction need not cover. `box` may be a part of a `line`."""
    line = line or box
    x, y, width, height = cv2.boundingRect(ink_in(rgb[window(line)])[:, box[0] - line[0] : box[2] - line[0]])
    return (box[0] + x, box[1] + y, box[0] + x + width, box[1] + y + height) if width else box


def ink_in(line: np.ndarray) -> np.ndarray:
    """Without the tails of the lines above and below, which reach into OCR's margin."""
    light = cv2.threshold(cv2.cvtColor(line, cv2.COLOR_RGB2GRAY), 0, 1, cv2.THRESH_OTSU)[1]
    rim = np.concatenate([light[0], light[-1], light[:, 0], light[:, -1]])
    ink = 1 - light if rim.mean() > 0.5 else light
    _, labels, stats, _ = cv2.connectedComponentsWithStats(ink)
    tops, bottoms = stats[:, 1], stats[:, 1] + stats[:, 3]
    foreign = ((tops == 0) & (bottoms < len(ink) / 3)) | ((bottoms == len(ink)) & (tops > 2 * len(ink) / 3))
    return ink * ~foreign[labels]
