"""Read a target's text in the candidate. What is read never leaves this file."""

from __future__ import annotations

from collections.abc import Iterator
from difflib import SequenceMatcher

import cv2
import numpy as np

from ...imaging.shapes import padded, window
from ...oracles.ocr import read_as_line
from ..concealment.legibility import is_blank, print_in
from ..pairing import FramePair
from ..targets import Target

_LONG = 1.7  # times its height: a target like this may be a line whose strokes were not made out
_MAX_LINES = 12  # of one target, the longest
_SURE, _FEWEST = 0.8, 3  # the confidence and the characters from which the source's reading is worth looking for
_MOST, _IN_A_ROW = 0.6, 4  # of its characters; or enough to be a card's last digits
_HEIGHT = 48  # the recognizer's own
_SIGMAS = (0.17, 0.215, 0.26)  # of a line's height: blurs that sharpening can still undo
_NOISE = 0.005  # what 8 bits and a light compression leave, as a share of the signal's power


def lines_left(pair: FramePair, target: Target) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each line in both frames, unless the candidate has nothing there to read."""
    before, after, lines = print_in(pair, target.box, target.shape())
    boxes = [line.box for line in lines[:_MAX_LINES]]
    if not boxes and target.outline is None and before.shape[1] >= _LONG * len(before):
        before, after = (frame.luma_in(window(target.box)) for frame in (pair.source, pair.candidate))
        boxes = [(0, 0, before.shape[1], len(before))]
    inked = (box for box in boxes if not is_blank(after[window(box)]))
    places = (window(padded(box, (box[3] - box[1]) // 4, before.shape[::-1])) for box in inked)
    return [(before[place], after[place]) for place in places]


def is_read_again(before: np.ndarray, after: np.ndarray) -> bool:
    original, confidence = _read(before)
    if confidence < _SURE or len(original) < _FEWEST:
        return False
    for recovered in _recovered(after):
        runs = [run.size for run in SequenceMatcher(None, original, _read(recovered)[0], False).get_matching_blocks()]
        if max(runs) >= _IN_A_ROW or sum(runs) >= max(_MOST * len(original), _FEWEST):
            return True
    return False


def _read(luma: np.ndarray) -> tuple[str, float]:
    """Letters and digits, with the contrast stretched."""
    stretched = cv2.normalize(luma, np.empty(0), 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    line = read_as_line(cv2.cvtColor(stretched, cv2.COLOR_GRAY2RGB))
    return "".join(filter(str.isalnum, line.text)).casefold(), line.confidence


def _recovered(luma: np.ndarray) -> Iterator[np.ndarray]:
    """As delivered; shrunk, which melts a mosaic's blocks; and sharpened by Wiener's filter."""
    yield luma
    scale = _HEIGHT / len(luma)
    size = max(round(luma.shape[1] * scale), 4), _HEIGHT
    line = cv2.resize(luma.astype(np.float32), size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    yield cv2.resize(
        cv2.resize(line, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA), size, None, 0, 0, cv2.INTER_CUBIC
    )
    mirrored = np.pad(line, [(0, length) for length in line.shape], "symmetric")
    spectrum = np.fft.rfft2(mirrored)
    radii = np.hypot(np.fft.fftfreq(len(mirrored))[:, None], np.fft.rfftfreq(mirrored.shape[1]))
    for share in _SIGMAS:
        gain = np.exp(-2 * (np.pi * share * _HEIGHT / 1.5 * radii) ** 2)  # the line fills two thirds of the height
        yield np.fft.irfft2(spectrum * gain / (gain**2 + _NOISE))[:_HEIGHT, : size[0]]
