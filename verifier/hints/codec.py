"""Recognise lossy compression by the marks it leaves on the candidate's block grid, whatever its file format."""

from __future__ import annotations

from functools import cache

import cv2
import numpy as np

from .pair import Squares, largest_difference

# ITU-T T.81 table K.1, its four lowest frequencies each way without the mean, which libjpeg scales by quality.
_JPEG_STEPS = np.array([[16, 11, 10, 16], [12, 12, 14, 19], [14, 13, 16, 24], [14, 17, 22, 29]]).ravel()[1:]
_STEPS = np.arange(1, 129, dtype=np.float32)  # 128 is quality 5
_BINS = 4  # for each level: finer than the noise that rounding to 8 bits adds to a coefficient
_SIGNIFICANT = 4.5  # standard deviations: the best of 128 steps reaches about 2.5 by chance
_ROUNDING_NOISE = 0.15  # variance of luma, from rounding to YCbCr and again to RGB
_FREQUENCIES = 3  # of the 15, that must agree


def find_jpeg(squares: Squares, toned: Squares) -> tuple[int, float] | None:
    """The quality, and the share of coefficients that moved further than rounding to a step can move them.

    JPEG rounds each coefficient to a multiple of a step, and a PNG saved afterwards keeps that. In a picture that
    hardly changed, steps that the source has too count, as long as nothing has blurred them.
    """
    clipped = (squares.candidate == 0) | (squares.candidate == 255)
    kept = blocks(largest_difference(clipped.view(np.uint8), np.zeros(3, np.uint8)), 8).mean(axis=1) < 0.1
    kept |= kept.mean() < 0.2  # clipping blurs the steps, but there may be nothing else
    kept &= blocks(toned.delta, 8).any(axis=1)
    if not kept.any():
        return None
    before, after, expected = (blocks(luma, 8)[kept] @ _low_waves(8) for luma in (*squares.lumas, toned.lumas[0]))
    (had, had_number), (has, number) = _nearness(before), _nearness(after)
    scores = (has - np.maximum(had, 0)) * np.sqrt(2 * number)
    # A filter or a gain moves a JPEG source's own steps. New ones are as sharp as rounding to 8 bits lets them be.
    inherited = (had * np.sqrt(2 * had_number))[:, 1:].max(axis=1, keepdims=True) > _SIGNIFICANT
    scores *= ~inherited | (has > 0.85 * np.exp(-2 * np.pi**2 * _ROUNDING_NOISE / _STEPS**2))
    if toned is not squares:
        scores *= has > _nearness(expected)[0] + 0.1
    elif (scores.max(axis=1) > _SIGNIFICANT).sum() < _FREQUENCIES and np.abs(after - before).mean() < 0.5:
        scores = has * (has > np.maximum(had - 0.01, 0.5)) * np.sqrt(2 * number)
    if (found := scores.max(axis=1) > _SIGNIFICANT).sum() < _FREQUENCIES:
        return None
    scale = 100 * float(np.median((_STEPS[scores.argmax(axis=1)] / _JPEG_STEPS)[found]))
    coarsest = (_STEPS * (scores > _SIGNIFICANT)).max(axis=1)  # of several generations
    overshoot = (np.abs(after - expected) > coarsest / 2 + 2)[:, found].mean()
    return max(1, round(100 - scale / 2 if scale <= 100 else 5000 / scale)), float(overshoot)


def block_grid(squares: Squares, *, lossy: bool) -> float:
    """How surely a codec such as WebP or AVIF left its blocks, in standard errors.

    Quantizing empties the 4x4 transform on the codec's grid more than beside it.
    """
    count, side, _ = squares.delta.shape

    def fullness(stack: np.ndarray, top: int, left: int) -> np.ndarray:
        part = stack[:, top : side - top, left : side - left]
        spectra = np.log(np.abs(blocks(part, 4) @ _low_waves(4)) + 1)
        return (spectra @ np.ones(15, np.float32)).reshape(count, part.shape[1] // 4, -1)

    def emptied(stack: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """At every block edge, and at those that a JPEG source cannot have left: the middle of its 8x8 blocks."""
        on, off = (fullness(stack, phase, phase).mean(axis=(1, 2)) for phase in (0, 2))
        beside = fullness(stack, 0, 2)[:, :, ::2] + fullness(stack, 2, 0)[:, ::2].mT
        return off - on, beside.mean(axis=(1, 2)) / 2 - on

    def seams(stack: np.ndarray) -> np.ndarray:
        """Steps between 16 px macroblocks, which are all that is left where a smooth picture lost its detail."""
        steps = [np.log(np.abs(image[:, 8::8] - image[:, 7:-1:8]).mean(axis=2) + 0.2) for image in (stack, stack.mT)]
        return (steps[0] + steps[1]) @ np.array([-0.5, 1, -0.5])

    (had, had_inner), (has, has_inner) = map(emptied, squares.lumas)
    # An autoencoder leaves a grid as regular as a codec's, but fainter.
    plain = lossy or max((has - had).mean(), 2 * (has_inner - had_inner).mean()) > 1
    grid = max(_standard(has - had), min(_standard(has_inner - had_inner), _standard(has_inner))) if plain else 0
    return max(grid, _standard(seams(squares.lumas[1]) - seams(squares.lumas[0])) / 1.6 if side == 32 else 0)


def blocks(stack: np.ndarray, side: int) -> np.ndarray:
    """One block in each row, square by square."""
    count, height, width = stack.shape
    return stack.reshape(count, height // side, side, width // side, side).swapaxes(2, 3).reshape(-1, side * side)


@cache
def _low_waves(side: int) -> np.ndarray:
    """A block's pixels x the four lowest frequencies of its cosine transform each way, without the mean."""
    waves = cv2.dct(np.eye(side, dtype=np.float32), flags=cv2.DCT_ROWS)[:, :4]
    return np.kron(waves, waves)[:, 1:]


def _standard(values: np.ndarray) -> float:
    return float(values.mean() / (values.std() + 1e-3) * np.sqrt(len(values) - 1))


@cache
def _combs() -> tuple[np.ndarray, np.ndarray]:
    """Magnitude x step: how near a magnitude is to a multiple of the step, and whether that multiple is not zero."""
    magnitudes = np.arange(2 * len(_STEPS) * _BINS, dtype=np.float32)[:, None] / _BINS
    counted = np.heaviside(magnitudes - _STEPS / 2, np.float32(0.5))
    return np.cos(2 * np.pi * magnitudes / _STEPS) * counted, counted


def _nearness(coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Frequency x step: how closely the coefficients keep to multiples of the step (at most 1), and their number."""
    nearness, counted = _combs()
    bins = np.rint(np.abs(coefficients) * _BINS).astype(np.int64)
    # A block that a drawing repeats is one piece of evidence, not many.
    bins = bins[np.unique(bins @ 13 ** np.arange(15, dtype=np.int64), return_index=True)[1]]
    counts = np.array([np.bincount(column, minlength=len(counted))[: len(counted)] for column in bins.T], np.float32)
    number = counts @ counted
    return counts @ nearness / np.maximum(number, 1), number
