"""What the classifier is shown of a target: both frames at one small size, whatever its own size and light."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from ...imaging.shapes import window
from ...outcomes import Box
from ..changes.change import UNIT, FrameChange
from ..frames import halve

SIDE, RIM = 32, 4  # samples across a target, and round it
_WIDE = 1.7  # a target this many times as long as it is across gets twice the samples along it
_LONGEST, _PIECE = 5, 3.5  # times as long as it is across
_SMALLEST = 8  # pixels; down to this it still errs less than correlation does
_SIDES = (12, 128)  # pixels: the range that the classifier was trained on
_ROUNDING = 0.5  # levels; no contrast below this is stretched


class ClassifierView(NamedTuple):
    maps: np.ndarray
    """Rows, columns and channels, from -2 to 2. The first five channels change sign when the picture is inverted."""
    facts: np.ndarray
    """Logarithms of what the maps leave out: size, both contrasts and the codec's noise."""


def views(change: FrameChange, box: Box, shape: np.ndarray | None) -> Iterator[ClassifierView]:
    """Only what is like the classifier's training: a long target in pieces, and no speck or blank."""
    left, top, right, bottom = box
    across, along = sorted((right - left, bottom - top))
    count = 1 if along <= _LONGEST * across else round(along / across / _PIECE)
    for start, end in pairwise(along * index // count for index in range(count + 1)) if across >= _SMALLEST else ():
        part = (start, 0, end, across) if right - left > across else (0, start, across, end)
        piece = left + part[0], top + part[1], left + part[2], top + part[3]
        counted = None if shape is None else shape[window(part)]
        luma, mask = change.source.luma[window(piece)], None if counted is None else counted.astype(np.uint8)
        if cv2.meanStdDev(luma, mask=mask)[1][0, 0] > 2 * _ROUNDING:
            yield view(change, piece, counted)


def view(change: FrameChange, box: Box, shape: np.ndarray | None) -> ClassifierView:
    lengths = box[2] - box[0], box[3] - box[1]
    inner = [SIDE * (2 if length >= _WIDE * min(lengths) else 1) for length in lengths]
    rims = [max(round(length * RIM / samples), 1) for length, samples in zip(lengths, inner, strict=True)]
    size = inner[0] + 2 * RIM, inner[1] + 2 * RIM
    before, after = (
        _resampled(frame.luma_round(box, rims[0], rims[1]), size) for frame in (change.source, change.candidate)
    )
    inside = np.zeros(size[::-1], np.float32)
    inside[RIM:-RIM, RIM:-RIM] = 1 if shape is None else _resampled(shape.view(np.uint8), (inner[0], inner[1]))
    core = np.s_[2 * RIM : -2 * RIM, 2 * RIM : -2 * RIM]  # clear of a treatment's own edge
    (mean, spread), (other_mean, other_spread) = (_level_and_contrast(one[core]) for one in (before, after))
    first, second = _detail(before), _detail(after)
    maps = cv2.merge(
        [
            (before - mean) / spread,
            (after - other_mean) / other_spread,
            (after - before) * (2 / spread),
            first,
            second,
            first * second,
            2 * inside - 1,
        ]
    )
    maps /= 1 + np.abs(maps) / 2
    noise = cv2.mean(change.noise_in(change.source.cells(box)))[0] / UNIT
    facts = np.log([np.clip(min(lengths), *_SIDES) / SIDE, spread / 16, other_spread / 16, noise / 2])
    return ClassifierView(
        np.ascontiguousarray(maps.swapaxes(0, 1)) if size[1] > size[0] else maps, facts.astype(np.float32)
    )


def _resampled(samples: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    while samples.shape[1] >= 4 * size[0] and samples.shape[0] >= 4 * size[1]:
        samples = halve(samples)
    enlarged = size[0] >= samples.shape[1] and size[1] >= samples.shape[0]
    return cv2.resize(samples.astype(np.float32), size, interpolation=cv2.INTER_LINEAR if enlarged else cv2.INTER_AREA)


def _level_and_contrast(luma: np.ndarray) -> tuple[float, float]:
    mean, spread = cv2.meanStdDev(luma)
    return float(mean[0, 0]), float(spread[0, 0]) + 2 * _ROUNDING


def _detail(luma: np.ndarray) -> np.ndarray:
    """At even contrast, so that a faint copy beside a hard edge still shows."""
    detail = luma - cv2.GaussianBlur(luma, (9, 9), 1.6)
    return detail / np.sqrt(cv2.GaussianBlur(detail * detail, (11, 11), 2) + _ROUNDING**2)
