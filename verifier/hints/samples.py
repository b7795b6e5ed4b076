"""Faults in how samples were stored: channels in another order, too few colours, or a careless rounding."""

from __future__ import annotations

import itertools
from dataclasses import replace

import numpy as np

from ..outcomes import Hint
from .reconstruction import Reconstruction, Windows

_SWAP_LEAVES = 0.3  # of the difference; no other change of colour comes near a swap
_PALETTE = 256
_FEWER = 1.5  # times, against every sixteenth pixel of the source: a blocky resize keeps as many as that
_NEAR = 16  # levels by which a tile's mean moves under a palette of 8 colours


def channels_swapped(pair: Reconstruction) -> tuple[Hint, Reconstruction] | None:
    """Also returns the pair with the swap undone."""
    if not len(tiles := pair.tiles):
        return None
    # Means of rows, so that drift and compression count for little.
    before, after = (stack.mean(axis=2, dtype=np.float32) for stack in (tiles.source, tiles.candidate))
    errors = {order: np.abs(before[..., order] - after).mean() for order in itertools.permutations(range(3))}
    order = min(errors, key=errors.__getitem__)
    if errors[order] >= _SWAP_LEAVES * errors[0, 1, 2]:
        return None
    name = "".join("RGB"[channel] for channel in order)
    hint = Hint(
        cause="channels_swapped",
        message="Red and blue are swapped." if name == "BGR" else f"The channels are in the order {name}.",
        next_step="Look for an array that passes between OpenCV, which holds BGR, and a library that holds RGB.",
        evidence={"order": name},
    )
    return hint, replace(pair, source=pair.source.take([*order, 3][: pair.source.shape[2]], axis=2))


def quantized(tiles: Windows) -> Hint | None:
    """A palette, or fewer bits for each channel."""
    before, after = (stack.reshape(-1, 3) for stack in (tiles.source, tiles.candidate))
    moved = np.abs(tiles.source.mean(axis=(1, 2)) - tiles.candidate.mean(axis=(1, 2)))
    if np.median(moved) > _NEAR or (np.ptp(before, axis=1).any() and not np.ptp(after, axis=1).any()):
        return None  # a change of colour, such as to gray, leaves few colours too
    had, has = (np.unique(colors @ np.array([65536, 256, 1])).size for colors in (tiles.source[:, ::4, ::4], after))
    was, now = (np.flatnonzero(np.bincount(colors[:, 0])) for colors in (before, after))
    if 1 < has <= min(_PALETTE, had / _FEWER) and _spaced(after):
        what, evidence = f"a palette of about {has} colours", {"colors": has}
    elif 1 < len(now) < 0.6 * min(len(was), now[-1] - now[0]):
        bits = round(np.log2(256 / np.median(np.diff(now))))
        what, evidence = f"about {bits} bits for each channel", {"bits": bits}
    else:
        return None
    return Hint(
        cause="quantized",
        message=f"The picture was reduced to {what}.",
        next_step="Look for a GIF, an 8-bit PNG or a PNG optimiser such as pngquant, and save in full colour.",
        evidence={**evidence, "mean_delta": round(float(tiles.delta.mean()), 2)},
    )


def _spaced(colors: np.ndarray) -> bool:
    """A codec leaves few colours in a smooth picture too, but each lies right beside the next."""
    palette = np.unique(colors[::7], axis=0).astype(np.int16)
    apart = np.abs(palette[:, None] - palette).max(axis=2)
    return bool(((apart == 1).any(axis=1)).mean() < 0.7)


def rounding(tiles: Windows) -> Hint | None:
    """Samples differ over most of the frame, and but for a few places by one level."""
    if (
        tiles.delta.any(axis=(1, 2)).mean() < 0.5
        or (tiles.delta > 0).mean() < 0.01
        or (tiles.delta.max(axis=(1, 2)) > 1).mean() > 0.1
    ):
        return None
    lower, higher = (float(side.mean()) for side in (tiles.candidate < tiles.source, tiles.candidate > tiles.source))
    truncated = higher < 0.1 * lower
    return Hint(
        cause="rounding",
        message="Samples are one level lower, as when floats are cut off and not rounded."
        if truncated
        else "Samples differ by one level at most, as after a conversion there and back.",
        next_step="Round before converting to 8 bits, or allow a `channel_tolerance` of 1.",
        evidence={"lower_fraction": round(lower, 4), "higher_fraction": round(higher, 4)},
    )


def depth_reduced(pair: Reconstruction) -> Hint | None:
    """For a pair that is equal at 8 bits."""
    if pair.source.itemsize <= pair.candidate.itemsize or not (pair.source[:: pair.stride, :: pair.stride] % 257).any():
        return None
    return Hint(
        cause="rounding",
        message="The source's 16-bit samples were rounded to 8 bits.",
        next_step="Keep 16 bits through the pipeline, or allow a `channel_tolerance` of 1.",
        evidence={"bits": 8},
    )
