"""How much each pixel differs, in 8-bit units."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ..media.picture import render
from ..media.strips import map_strips

Color = tuple[int, int, int]
BLACK: Color = (0, 0, 0)
WHITE: Color = (255, 255, 255)


def pixel_delta(
    source: np.ndarray, candidate: np.ndarray, *, raw_alpha: bool = False, backdrops: Sequence[Color] = ()
) -> np.ndarray:
    """The largest channel difference over black, white and any other backdrop, for two `Picture.pixels`.

    With `raw_alpha`, the stored RGBA samples count too. A 16-bit difference rounds up, so that none reads as 0.
    """

    def measure(before: np.ndarray, after: np.ndarray) -> np.ndarray:
        if _opaque(before) and _opaque(after):
            return largest_difference(before, after)
        views = [(render(before, color), render(after, color)) for color in (BLACK, WHITE, *backdrops)]
        views += [(before, after)] if raw_alpha else []
        return np.maximum.reduce([largest_difference(*view) for view in views])

    return _by_strips(source, candidate, measure)


def ink_delta(source: np.ndarray, candidate: np.ndarray) -> np.ndarray:
    """The largest difference of any ink, for two `Picture.inks`."""
    return _by_strips(source, candidate, largest_difference)


def _by_strips(
    source: np.ndarray, candidate: np.ndarray, measure: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> np.ndarray:
    delta = np.zeros(source.shape[:2], np.uint8)
    if all(side.strides[2] == 0 and side.shape[2] == 3 for side in (source, candidate)):  # gray: one plane repeated
        source, candidate = source[..., :1], candidate[..., :1]

    def fill(rows: slice) -> None:
        before, after = _same_form(source[rows], candidate[rows])
        if not np.array_equal(before, after):
            strip = measure(before, after)
            delta[rows] = strip if strip.dtype == np.uint8 else (strip.astype(np.uint32) + 256) // 257

    map_strips(fill, delta.shape)
    return delta


def _same_form(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    deep = np.uint16 in (first.dtype, second.dtype)
    channels = max(first.shape[2], second.shape[2])

    def conform(strip: np.ndarray) -> np.ndarray:
        if deep and strip.dtype == np.uint8:
            strip = strip.astype(np.uint16) * np.uint16(257)
        if strip.shape[2] < channels:
            padded = np.full((*strip.shape[:2], 4), np.iinfo(strip.dtype).max, strip.dtype)
            for channel in range(3):  # plane by plane is three times faster than one slice assignment
                padded[..., channel] = strip[..., channel]
            return padded
        return strip

    return conform(first), conform(second)


def _opaque(strip: np.ndarray) -> bool:
    return strip.shape[2] < 4 or bool(strip[..., 3].min() == np.iinfo(strip.dtype).max)


def largest_difference(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of any channel. Ten times faster than `max(axis=-1)`."""
    difference = np.maximum(first, second)
    difference -= np.minimum(first, second)
    largest = difference[..., 0]
    for channel in range(1, difference.shape[-1]):
        largest = np.maximum(largest, difference[..., channel])
    return largest
