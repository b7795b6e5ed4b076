"""Judge a blur or a mosaic on text against the text's own strokes, whatever the size of its box.

What cannot be read may still be matched back: render each guess, treat it alike, and keep the one that fits (Hill,
Zhou, Saul and Shacham, "On the (in)effectiveness of mosaicing and blurring as tools for document redaction", 2016).

The limits are in pitches, from one stroke to the next. `benchmarks.coverage.text` holds them against OCR.
"""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from ...imaging.shapes import window
from ...outcomes import Box
from ..pairing import FramePair
from .lines import PrintedLine, levelled, printed_lines
from .strength import block_size

_READABLE_SIGMA, _READABLE_BLOCK = 0.55, 0.7  # up to these, a person reads it. Beyond them, OCR has to show that
_MATCHABLE_SIGMA, _MATCHABLE_BLOCK = 2.2, 5.0  # beyond these, fewer than one level is left for every two letters
_SIGMAS = 0.2 * 1.2 ** np.arange(16)
_AT_THE_LIMIT = 0.65  # the contract's default limit on visible detail
_FITS, _RELATED = 0.8, 0.5  # correlations with the blurred text: of a blur, and of a mosaic
_ALIASED = 0.65  # a mosaic that fits less took single pixels for its blocks, and scatters the strokes
_BEYOND_CHANCE = 2.0  # standard errors
_SAME_TONE = 0.25  # of the print's contrast: a short mosaic has too few blocks to prove a fit, but keeps the tone
_FAINTEST = 0.7  # levels; a codec leaves this much on a solid fill
_RINGING = 0.04  # of the print's contrast: JPEG leaves this much in a narrow bar, on a grid as a mosaic's is
_WORKING_PITCH = 4  # samples
_RIM = 2  # pixels, since a tight box cuts strokes
_LARGEST = 1200  # pixels across a target, beyond which it is shrunk
_MAX_LINES = 40  # of one target, the longest


class Legibility(NamedTuple):
    visible_detail: float = 0
    matchable: bool = False
    is_print: bool = False


def measure_legibility(pair: FramePair, box: Box, shape: np.ndarray | None) -> Legibility:
    """Of the worst line of print in a target, if it has any."""
    before, after, lines = print_in(pair, box, shape)
    judged = [_judged(before, after, line) for line in lines[:_MAX_LINES]]
    detail = max((one.visible_detail for one in judged), default=0)
    return Legibility(detail, any(one.matchable for one in judged), bool(lines))


def print_in(pair: FramePair, box: Box, shape: np.ndarray | None) -> tuple[np.ndarray, np.ndarray, list[PrintedLine]]:
    """The target in both frames, turned level, and its lines of print from the longest."""
    before, after = (frame.luma_round(box, _RIM, _RIM) for frame in (pair.source, pair.candidate))
    inside = np.zeros_like(before)
    inside[_RIM:-_RIM, _RIM:-_RIM] = 1 if shape is None else shape
    layers = [before, after, inside]
    if (scale := _LARGEST / min(before.shape)) < 1:
        layers = [cv2.resize(layer, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) for layer in layers]
    lines, degrees = printed_lines(layers[0], None if shape is None else layers[2])
    layers = [levelled(layer, degrees) for layer in layers] if degrees else layers
    own = sorted((line for line in lines if layers[2][window(line.box)].mean() > 0.5), key=lambda line: -line.length)
    return layers[0], layers[1], own


def is_blank(line: np.ndarray) -> bool:
    return min(line.shape) < 3 or _along(line[1:-1, 1:-1].astype(np.float32)).std() < _FAINTEST


def _judged(before: np.ndarray, after: np.ndarray, line: PrintedLine) -> Legibility:
    shown = after[window(line.box)].astype(np.float32)
    if is_blank(shown):
        return Legibility()
    sigma, fit, tone = _best_blur(before, after, line)
    rings = _along(shown[1:-1, 1:-1]).std() < _RINGING * _along(before[window(line.box)].astype(np.float32)).std()
    if not rings and (block := block_size(shown)) is not None:
        readable = _detail(block / line.pitch / _READABLE_BLOCK) if fit >= _ALIASED else 0
        return Legibility(readable, block / line.pitch <= _MATCHABLE_BLOCK)
    # A blur leaves one independent sample in about two and a half sigmas.
    samples = np.prod(np.maximum(np.divide(shown.shape, 2.5 * sigma * line.pitch), 1))
    beyond_chance = np.arctanh(min(fit, 0.999)) * np.sqrt(max(samples - 2, 1)) >= _BEYOND_CHANCE
    keeps_tone = abs(shown.mean() - tone) <= _SAME_TONE * before[window(line.box)].std()
    if not (fit >= _RELATED and beyond_chance) and not (fit >= _RELATED / 2 and keeps_tone):
        return Legibility()
    return Legibility(
        _detail(sigma / _READABLE_SIGMA) if fit >= _FITS and beyond_chance else 0, sigma <= _MATCHABLE_SIGMA
    )


def _detail(strength: float) -> float:
    """On the scale of visible detail. A `strength` of 1 is what can just be read."""
    return float(_AT_THE_LIMIT ** (strength**2))


def _along(samples: np.ndarray) -> np.ndarray:
    """What changes along the line. The rest says only that there is one."""
    return samples - samples.mean(axis=1, keepdims=True)


def _best_blur(before: np.ndarray, after: np.ndarray, line: PrintedLine) -> tuple[float, float, float]:
    """The sigma, in pitches, that turns the line into what the candidate shows; how well it does; and its mean."""
    left, top, right, bottom = line.box
    reach, scale = round(2 * _MATCHABLE_SIGMA * line.pitch), min(_WORKING_PITCH / line.pitch, 1)
    x, y = max(left - reach, 0), max(top - reach, 0)
    source, shown = (
        cv2.resize(
            one[y : bottom + reach, x : right + reach].astype(np.float32), None, None, scale, scale, cv2.INTER_AREA
        )
        for one in (before, after)
    )
    edges = (round(edge * scale) for edge in (left - x + 1, top - y + 1, right - x - 1, bottom - y - 1))
    place = window(tuple(edges))  # pyright: ignore[reportArgumentType]
    seen, fits, tones = _along(shown[place]), [], []
    for sigma in _SIGMAS * line.pitch * scale:
        tones.append(float((blurred := cv2.GaussianBlur(source, (0, 0), sigma)[place]).mean()))
        blurred = _along(blurred)
        fits.append(abs(float(np.vdot(blurred, seen))) / (cv2.norm(blurred) * cv2.norm(seen) + 1e-6))
    return float(_SIGMAS[np.argmax(fits)]), max(fits), tones[np.argmax(fits)]
