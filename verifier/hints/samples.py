"""Faults in how samples were stored: channels in another order, too few colours, or a careless rounding."""

from __future__ import annotations

import itertools
from dataclasses import replace

import numpy as np

from ..outcomes import Hint
from .pair import AskedPair, Squares
from .wording import hint

_SWAP_LEAVES = 0.3  # of the difference; no other change of colour comes near a swap
_FEWER = 1.5  # times, against every sixteenth pixel of the source: a blocky resize keeps as many as that
_NEAR = 16  # levels by which a square's mean moves under a palette of 8 colours


def channels_swapped(pair: AskedPair, tolerance: int) -> tuple[Hint, AskedPair] | None:
    """Also returns the pair with the swap undone."""
    if not len(squares := pair.squares):
        return None
    # Sums of columns, so that drift and compression count for little.
    before, after = (stack.sum(axis=1, dtype=np.int16) for stack in (squares.source, squares.candidate))
    errors = {order: np.abs(before[..., order] - after).mean() for order in itertools.permutations(range(3))}
    order = min(errors, key=errors.__getitem__)
    if errors[order] >= _SWAP_LEAVES * errors[0, 1, 2]:
        return None
    name, pixels = "".join("RGB"[channel] for channel in order), pair.source.pixels
    pair = pair.undone(source=replace(pair.source, pixels=pixels.take([*order, 3][: pixels.shape[2]], axis=2)))
    message = "Red and blue are swapped." if name == "BGR" else f"The channels are in the order {name}."
    return hint("channels_swapped", message, order=name, **pair.squares.remainder(tolerance)), pair


def quantized(squares: Squares) -> Hint | None:
    """A palette, or fewer bits for each channel."""
    sparse, after = squares.source[:, ::4, ::4].reshape(-1, 3), squares.candidate.reshape(-1, 3)
    had, has = (np.unique(colors @ np.array([65536, 256, 1])).size for colors in (sparse, after))
    was, now = (np.flatnonzero(np.bincount(stack[..., 0].ravel())) for stack in (squares.source, after))
    if 1 < has <= min(256, had / _FEWER) and _spaced(after):
        what, evidence = f"a palette of about {has} colours", {"colors": has}
    elif 1 < len(now) < 0.6 * min(len(was), now[-1] - now[0]):
        bits = round(np.log2(256 / np.median(np.diff(now))))
        what, evidence = f"about {bits} bits for each channel", {"bits": bits}
    else:
        return None
    moved = np.abs(squares.source.mean(axis=(1, 2)) - squares.candidate.mean(axis=(1, 2)))
    if np.median(moved) > _NEAR or (np.ptp(sparse, axis=1).any() and not np.ptp(after, axis=1).any()):
        return None  # a change of colour, such as to gray, leaves few colours too
    return hint("quantized", f"The picture was reduced to {what}.", **evidence, mean_delta=squares.mean_delta)


def _spaced(colors: np.ndarray) -> bool:
    """A codec leaves few colours in a smooth picture too, but each lies right beside the next."""
    palette = np.unique(colors[::7], axis=0).astype(np.int16)
    return bool((np.abs(palette[:, None] - palette).max(axis=2) == 1).any(axis=1).mean() < 0.7)


def rounding(squares: Squares) -> Hint | None:
    """Samples differ over most of the frame, and but for a few places by one level."""
    peaks, before, after = squares.delta.max(axis=(1, 2)), squares.source, squares.candidate
    if not np.median(peaks) or (squares.delta > 0).mean() < 0.01 or (peaks > 1).mean() > 0.1:
        return None
    lower, higher = (round(float(side.mean()), 4) for side in (after < before, after > before))
    how = "differ by one level at most, as after a conversion there and back"
    if 10 * higher < lower:
        how = "are one level lower, as when floats are cut off and not rounded"
    return hint("rounding", f"Samples {how}.", lower_fraction=lower, higher_fraction=higher)


def depth_reduced(pair: AskedPair) -> Hint | None:
    """For a pair that is equal at 8 bits."""
    if pair.source.peak <= pair.candidate.peak or not (pair.source.pixels[pair.every] % 257).any():
        return None
    advice = "Keep 16 bits through the pipeline, or allow a `channel_tolerance` of 1."
    return hint("rounding", "The source's 16-bit samples were rounded to 8 bits.", advice, bits=8)
