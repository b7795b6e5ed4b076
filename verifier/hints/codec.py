"""Recognise lossy compression by the marks it leaves on the candidate's block grid, whatever its file format."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from ..outcomes import Hint
from .blocks import blocks, dct_basis
from .reconstruction import Windows, largest_channel

# ITU-T T.81 table K.1, its four lowest frequencies each way without the mean, which libjpeg scales by quality.
_JPEG_STEPS = np.array([[16, 11, 10, 16], [12, 12, 14, 19], [14, 13, 16, 24], [14, 17, 22, 29]]).ravel()[1:]
_STEPS = np.arange(1, 129, dtype=np.float32)  # 128 is quality 5
_BINS = 4  # for each level: finer than the noise that rounding to 8 bits adds to a coefficient
_SIGNIFICANT = 4.5  # standard deviations: the best of 128 steps reaches about 2.5 by chance
_ROUNDING_NOISE = 0.15  # variance of luma, from rounding to YCbCr and again to RGB
_PLAIN_GRID = 1.0  # how far the grid empties blocks: a real autoencoder's own faint grid stays below it
_FREQUENCIES = 3  # of the 15, that must agree


@dataclass(frozen=True)
class Jpeg:
    quality: int
    overshoot: float  # the share of coefficients that moved further than rounding to a step can move them


def find_jpeg(tiles: Windows, *, resaved: bool) -> Jpeg | None:
    """JPEG rounds each coefficient to a multiple of a step, and a PNG saved afterwards keeps that.

    With `resaved`, steps that the source has too count, as long as nothing has blurred them.
    """
    clipped = (largest_channel(tiles.candidate) == 255) | (largest_channel(255 - tiles.candidate) == 255)
    kept = blocks(clipped, 8).mean(axis=1) < 0.1
    kept |= kept.mean() < 0.2  # clipping blurs the steps, but there may be nothing else
    kept &= blocks(tiles.delta, 8).any(axis=1)
    if not kept.any():
        return None
    low = np.kron(dct_basis(8)[:4], dct_basis(8)[:4])[1:].T
    before, after = (blocks(luma, 8)[kept] @ low for luma in (tiles.source_luma, tiles.candidate_luma))
    (had, had_number), (has, number) = _nearness(before), _nearness(after)
    if tiles.repaint:  # our own rounding blurs the source's steps, which an offset or a cast leaves in the candidate
        had = np.maximum(had, _nearness(blocks(replace(tiles, repaint=None).source_luma, 8)[kept] @ low)[0])
    scores = (has - np.maximum(had, 0)) * np.sqrt(2 * number)
    # A filter or a gain moves a JPEG source's own steps. New ones are as sharp as rounding to 8 bits lets them be.
    inherited = (had * np.sqrt(2 * had_number))[:, 1:].max(axis=1, keepdims=True) > _SIGNIFICANT
    scores *= ~inherited | (has > 0.85 * np.exp(-2 * np.pi**2 * _ROUNDING_NOISE / _STEPS**2))
    found = scores.max(axis=1) > _SIGNIFICANT
    if found.sum() < _FREQUENCIES and resaved and np.abs(after - before).mean() < 0.5:
        scores = has * (has > np.maximum(had - 0.01, 0.5)) * np.sqrt(2 * number)
        found = scores.max(axis=1) > _SIGNIFICANT
    if found.sum() < _FREQUENCIES:
        return None
    scale = 100 * float(np.median((_STEPS[scores.argmax(axis=1)] / _JPEG_STEPS)[found]))
    coarsest = (_STEPS * (scores > _SIGNIFICANT)).max(axis=1)  # of several generations
    overshoot = (np.abs(after - before) > coarsest / 2 + 2)[:, found].mean()
    return Jpeg(max(1, round(100 - scale / 2 if scale <= 100 else 5000 / scale)), float(overshoot))


def block_grid(tiles: Windows, *, interpolated: bool, lossy: bool) -> float:
    """How surely a codec such as WebP or AVIF left its blocks, in standard errors."""
    count, side = tiles.xs.shape
    basis = np.kron(dct_basis(4), dct_basis(4))[1:].T

    def fullness(stack: np.ndarray, top: int, left: int, floor: float) -> np.ndarray:
        """Of the 4x4 transform at a phase: quantizing empties it on the codec's grid more than beside it."""
        bottom, right = (side - (4 - start) % 4 for start in (top, left))
        spectra = np.abs(blocks(stack[:, top:bottom, left:right], 4) @ basis)
        return (np.log(spectra + floor) @ np.ones(15, np.float32)).reshape(count, (bottom - top) // 4, -1)

    def emptied(stack: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """At every block edge, and at those that a JPEG source cannot have left: the middle of its 8x8 blocks."""
        aligned = fullness(stack, 0, 0, 1)
        beside = fullness(stack, 0, 2, 1)[:, :, ::2] + fullness(stack, 2, 0, 1)[:, ::2].transpose(0, 2, 1)
        on = aligned.mean(axis=(1, 2))
        return fullness(stack, 2, 2, 1).mean(axis=(1, 2)) - on, beside.mean(axis=(1, 2)) / 2 - on

    def seams(stack: np.ndarray) -> np.ndarray:
        """Steps between 16 px macroblocks, which are all that is left where a smooth picture lost its detail."""
        steps = [np.log(np.abs(image[:, 8::8] - image[:, 7:-1:8]).mean(axis=2) + 0.2) for image in (stack, stack.mT)]
        return (steps[0] + steps[1]) @ np.array([-0.5, 1, -0.5])

    (had, had_inner), (has, has_inner) = emptied(tiles.source_luma), emptied(tiles.candidate_luma)
    scores = [_standard(has - had), min(_standard(has_inner - had_inner), _standard(has_inner))]
    if not lossy and max((has - had).mean(), 2 * (has_inner - had_inner).mean()) < _PLAIN_GRID:
        scores = [0.0]
    if side == 32 and not interpolated:  # a zoom blurs in stripes, which can fall in step with the seams
        scores.append(_standard(seams(tiles.candidate_luma) - seams(tiles.source_luma)))
    return max(scores)


def jpeg_hint(jpeg: Jpeg, tiles: Windows) -> Hint:
    return _hint(f"as JPEG, at about quality {jpeg.quality}", {"quality": jpeg.quality}, tiles)


def block_codec_hint(grid: float, tiles: Windows) -> Hint:
    return _hint("by a lossy block codec such as WebP", {"grid_score": round(grid, 1)}, tiles)


def _hint(how: str, evidence: dict[str, float], tiles: Windows) -> Hint:
    return Hint(
        cause="recompressed",
        message=f"The picture was compressed {how}.",
        next_step="Save losslessly, check the artifact from before the export, or use a contract that allows drift.",
        evidence={**evidence, "mean_delta": round(float(tiles.delta.mean()), 2)},
    )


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
