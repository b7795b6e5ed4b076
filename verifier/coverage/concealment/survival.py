"""Score how much of one patch's detail survives in another, whatever its gain or sign, and in any part of it.

Band-passed correlation alone cannot tell a face from its blur in a small window, since a blurred edge still
correlates with the sharp one, and a mosaic's or a box's edge may fall on a real one. So two more things are asked.
Diagonal detail must correlate too, and straight edges have none. And fine detail must keep the gain that coarser
detail has, as it does under a translucent box and does not under a blur.

The figures here were chosen on the tuning clips of `benchmarks.coverage`.
"""

from __future__ import annotations

from functools import lru_cache

import cv2
import numpy as np

SIDE = 48  # patches are judged at about the size at which a face or a plate can just be read
FINE_SIDE = 96  # a second look at large patches, for a word or an eye that was missed
_FINE_WINDOW = 20
_SHARED = 0.4  # as a gain and as a correlation: what a codec leaves of a part that was missed is well over this
_MIN_WINDOW = 12
_SIGMAS = (0.7, 1.4, 2.8)  # their differences are the fine and the coarse band
_DIAGONAL_SIGMA = 1.0
_CONTRAST_SIGMA = 2.0  # bands are divided by their local contrast, so that one hard edge cannot decide
_ROUNDING = 0.25  # squared levels
_FULL_GAIN = 0.8  # of fine detail to coarse: a codec takes a little

# Scores are Fisher's z, rescaled so that what hidden patches reach by chance in any size of window maps to one value.
_CHANCE_SCORE = 0.65
_CHANCE_BASE, _CHANCE_SAMPLES, _CHANCE_WINDOWS = 0.3, 7.5, 0.04
_BLURRED_BASE, _BLURRED_SAMPLES = 0.41, 12.0  # the same without the test of gain, which is what finds a weak blur

_Size = tuple[int, int]


def survival(before: np.ndarray, after: np.ndarray, shape: np.ndarray | None, *, parts: bool = True) -> float:
    """From 0 to 1, for two luma patches. `shape` marks the pixels that count."""
    layers = [before, after] if shape is None else [before * shape, after * shape, shape]
    fine = [shrunk(layer, FINE_SIDE) for layer in layers] if parts and min(before.shape) >= 1.5 * SIDE else None
    patch = _Patch(*(shrunk(layer, SIDE) for layer in fine or layers))
    score = patch.whole()
    if parts:
        score = max(score, patch.best_part(_parts(*patch.size)))
    if fine and _shares_fine_detail(fine[0], fine[1]):
        score = max(score, _Patch(*fine).best_part(((_FINE_WINDOW, _FINE_WINDOW),)))
    return float(np.tanh(score * np.arctanh(_CHANCE_SCORE)))


def shrunk(patch: np.ndarray, side: int) -> np.ndarray:
    """As floats, with at most `side` samples the shorter way."""
    height, width = patch.shape
    scale, samples = side / min(height, width), patch.astype(np.float32, copy=False)
    if scale >= 1:
        return samples
    size = 2 * round(width * scale / 2), 2 * round(height * scale / 2)  # even, so that it halves quickly
    return cv2.resize(samples, size, interpolation=cv2.INTER_LINEAR if scale > 0.5 else cv2.INTER_AREA)


def usual_detail(luma: np.ndarray, quantile: float) -> float:
    if min(luma.shape) < 3:
        return 0.0
    steps = diagonal_steps(shrunk(luma, SIDE))
    return float(np.sort(steps)[int(quantile * len(steps))])


def diagonal_steps(samples: np.ndarray) -> np.ndarray:
    """The straight edges of a mosaic or a box have none."""
    return np.abs(samples[2:, 2:] - samples[2:, :-2] - samples[:-2, 2:] + samples[:-2, :-2]).ravel()


def _shares_fine_detail(before: np.ndarray, after: np.ndarray) -> bool:
    """Whether any window keeps enough diagonal detail to be worth the second look, which costs far more than this."""
    first, second = (cv2.Sobel(_blur(one, _DIAGONAL_SIGMA), -1, 1, 1) for one in (before, after))
    kept, had, has = (
        cv2.blur(product, (_FINE_WINDOW, _FINE_WINDOW)) for product in (first * second, first * first, second * second)
    )
    return bool((np.abs(kept) > _SHARED * np.maximum(had, np.sqrt(np.abs(had * has))) + _ROUNDING / 4).any())


def fine_detail(luma: np.ndarray) -> np.ndarray:
    """The fine band of float samples, at even contrast."""
    return _even(_blur(luma, _SIGMAS[0]) - _blur(luma, _SIGMAS[1]))[0]


def _parts(width: int, height: int) -> tuple[_Size, ...]:
    """A quarter, a ninth, and a strip either way, such as the eyes."""
    side = min(width, height)
    strip = max(side // 4, _MIN_WINDOW // 2)
    squares = {max(side // 2, _MIN_WINDOW), max(side // 3, _MIN_WINDOW)}
    return (side, strip), (strip, side), *((length, length) for length in squares)


class _Patch:
    """Running sums of the products that every window's score is made of."""

    def __init__(self, before: np.ndarray, after: np.ndarray, weight: np.ndarray | None = None) -> None:
        self.size = before.shape[1], before.shape[0]
        (fine_a, coarse_a, diagonal_a), (fine_b, coarse_b, diagonal_b) = _bands(before, weight), _bands(after, weight)
        (a, energy_a), (b, energy_b) = _even(fine_a), _even(fine_b)
        c, d = _even(diagonal_a)[0], _even(diagonal_b)[0]
        energy = energy_a + energy_b
        fine, coarse = fine_a / energy, coarse_a / energy
        counted = np.ones_like(a) if weight is None else (weight > 0.5).astype(np.float32)
        factors = [(a, b), (a, a), (b, b), (c, d), (c, c), (d, d)]  # all zero outside the shape, as their bands are
        factors += [(fine, fine_b), (fine, fine_a), (coarse, coarse_b), (coarse, coarse_a), (counted, counted)]
        self._sums = np.empty((len(factors), self.size[1] + 1, self.size[0] + 1))
        for (first, second), sums in zip(factors, self._sums, strict=True):
            cv2.integral(first * second, sums, cv2.CV_64F)

    def whole(self) -> float:
        fine, diagonal, gain, spread = _measures(self._sums[:, -1:, -1])
        sharp = _z(np.sqrt(fine * diagonal) * gain) / (_CHANCE_BASE + _CHANCE_SAMPLES * spread)
        blurred = _z(np.minimum(fine, diagonal)) / (_BLURRED_BASE + _BLURRED_SAMPLES * spread)
        return float(max(sharp[0], blurred[0]))

    def best_part(self, windows: tuple[_Size, ...]) -> float:
        corners, tries = _placed(self.size, windows)
        first, second, third, fourth = self._sums.reshape(len(self._sums), -1).take(corners, axis=1).swapaxes(0, 1)
        fine, diagonal, gain, spread = _measures((first - second - third + fourth).astype(np.float32))
        return float((_z(np.sqrt(fine * diagonal) * gain) / (_CHANCE_BASE + _CHANCE_SAMPLES * spread + tries)).max())


@lru_cache(64)
def _placed(size: _Size, windows: tuple[_Size, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Every place of every window, as its four corners in the running sums, and what so many tries add to chance."""
    corners, tries = [], []
    for window in windows:
        across, down = min(window[0], size[0]), min(window[1], size[1])
        row = size[0] + 1
        starts = np.add.outer(_starts(size[1], down) * row, _starts(size[0], across)).ravel()
        corners.append(np.add.outer([0, across, down * row, down * row + across], starts))
        tries.append(np.full(len(starts), 2 * size[0] * size[1] / (across * down), np.float32))
    return np.concatenate(corners, axis=1), _CHANCE_WINDOWS * np.log(np.concatenate(tries))


def _starts(length: int, window: int) -> np.ndarray:
    last = length - window
    return np.append(np.arange(0, last, max(window // 6, 1)), last)


def _measures(totals: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Of each window: both correlations, the share of the gain that fine detail keeps, and the sampling error."""
    ab, aa, bb, cd, cc, dd, fine_kept, fine, coarse_kept, coarse, count = np.abs(totals)
    faint = 0.01 * count + 1e-6  # so that a flat window correlates with nothing
    gain = fine_kept * coarse / (fine * coarse_kept + 1e-6)
    return (
        ab / np.sqrt(np.maximum(aa, faint) * np.maximum(bb, faint)),
        cd / np.sqrt(np.maximum(cc, faint) * np.maximum(dd, faint)),
        np.minimum(gain / _FULL_GAIN, 1),
        1 / np.sqrt(np.maximum(count, 1)),
    )


def _z(correlation: np.ndarray) -> np.ndarray:
    return np.arctanh(np.minimum(correlation, 0.9999))


def _bands(luma: np.ndarray, weight: np.ndarray | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """With a shape, `luma` is already multiplied by its `weight`, and nothing outside it leaks into a band."""
    sharp, soft, softer, smooth = (
        _blur(luma, sigma) if weight is None else _blur(luma, sigma) / (_blur(weight, sigma) + 1e-6)
        for sigma in (*_SIGMAS, _DIAGONAL_SIGMA)
    )
    bands = sharp - soft, soft - softer, cv2.Sobel(smooth, -1, 1, 1)
    if weight is not None:
        for band in bands:
            band[weight <= 0.5] = 0
    return bands


def _even(band: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    energy = _blur(band * band, _CONTRAST_SIGMA) + _ROUNDING
    return band / np.sqrt(energy), energy


def _blur(samples: np.ndarray, sigma: float) -> np.ndarray:
    side = 2 * round(3 * sigma) + 1
    return cv2.GaussianBlur(samples, (side, side), sigma)
