"""Fit one smooth change of colour to the whole frame, and say which kind it is."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..outcomes import Hint
from .reconstruction import Windows, largest_channel, luma

_KNOTS = np.array([0, 6, 16, 36, 72, 112, 152, 192, 228, 255])  # closer in the shadows, where gamma curves bend
_HATS = np.array([np.interp(np.arange(256), _KNOTS, row) for row in np.eye(len(_KNOTS))], np.float32).T
_DEGREE = 4  # of the polynomial over the frame: enough for a vignette or a cast with two lobes
_POWERS = [(i, j) for i in range(_DEGREE + 1) for j in range(_DEGREE + 1 - i) if i + j]
_BLOCK = 8  # means over blocks ignore noise, blur and compression
_LEAST_SHIFT = 0.4  # levels, root mean square: rounding and codecs leave block means within this
_CLEAR_SHIFT = 1.5  # levels: worth naming even where noise is the larger part of the difference
_UNRELATED = 8  # levels left in block means: the heaviest real drift leaves 4, another picture 15 or more
_MISFIT = {"cast": 0.8, "saturation": 1.5}  # times the change: they peak in corners and in rare, vivid colours
_KINDS = {
    "gain": ("Brightness, contrast or white balance changed", "a range conversion, auto levels or colour matching"),
    "curve": ("The tone curve changed", "a gamma or linear-light conversion done once too often or too seldom"),
    "saturation": ("Saturation or hue changed", "a colour profile, YUV matrix or channel order that is misread"),
    "cast": ("A colour cast that varies over the frame appeared", "relighting, blending or tiled processing"),
}
# The columns of the design matrix, in order.
_OWN, _CURVE, _MIX = slice(0, 2), slice(2, 2 + len(_KNOTS)), slice(2 + len(_KNOTS), 7 + len(_KNOTS))
_OFFSETS, _GAINS = slice(_MIX.stop, _MIX.stop + len(_POWERS)), slice(_MIX.stop + len(_POWERS), None)
_COLUMNS = np.arange(_MIX.stop + 2 * len(_POWERS))
_TERMS = {
    "gain": _COLUMNS[_OWN],
    "curve": _COLUMNS[: _CURVE.stop],
    "saturation": np.r_[_COLUMNS[_OWN], _COLUMNS[_MIX]],
    "cast": np.r_[_COLUMNS[_OWN], _COLUMNS[_MIX.stop :]],
    "global": _COLUMNS[: _MIX.stop],
    "all": _COLUMNS,
}


@dataclass(frozen=True, eq=False)
class ColorShift:
    """What is added to each channel: a curve of itself, a mix of all three, and an offset and gain by position."""

    weights: np.ndarray  # channel x column
    size: tuple[int, int]
    kind: str
    levels: float  # root mean square
    share: float  # of the squared difference between the tiles
    misfit: float  # levels by which the fit may be out, at a place or a colour that no tile holds

    def __call__(self, rgb: np.ndarray, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
        mixes = _mixes(rgb)
        across, down = _powers(xs, self.size[0]), _powers(ys, self.size[1])
        levels = np.arange(256, dtype=np.float32)
        painted = np.empty_like(rgb)
        for channel, weights in enumerate(self.weights.astype(np.float32)):
            table = levels + weights[0] + weights[1] * levels / 255 + _HATS @ weights[_CURVE]
            plane = np.take(table, rgb[..., channel])
            if weights[_MIX].any():
                plane += np.tensordot(weights[_MIX], mixes, 1)
            for terms, factor in ((weights[_OFFSETS], 1), (weights[_GAINS], mixes[channel])):
                if terms.any():
                    grid = np.zeros((_DEGREE + 1, _DEGREE + 1), np.float32)
                    grid[tuple(np.transpose(_POWERS))] = terms
                    plane += down @ grid @ across.transpose(0, 2, 1) * factor
            painted[..., channel] = np.clip(plane + 0.5, 0, 255)
        return painted


def fit_color(tiles: Windows, size: tuple[int, int], *, everywhere: bool) -> ColorShift | None:
    """None unless one change of colour explains most of how the block means differ.

    Only a change that shows `everywhere` may vary over the frame: otherwise a large redrawn area would pass for one.
    """
    count = len(tiles)
    if count < 4:
        return None
    planes = np.moveaxis(tiles.candidate, -1, 0).astype(np.float32)
    difference = planes - np.moveaxis(tiles.source, -1, 0)
    change = _block_means(difference)
    # Judged on the tiles that differ at all, since white and black areas stay as they are under a gain or a curve.
    before = np.square(difference).mean(axis=(0, 2, 3))
    if not before.any():
        return None
    moved = np.sqrt(np.square(change.reshape(3, count, -1).mean(axis=2)).mean(axis=0))
    typical, noise = (np.quantile(values[before > 0], 0.93) for values in (moved, np.sqrt(before)))
    if typical < _LEAST_SHIFT * 0.75 or typical < min(0.3 * noise, _CLEAR_SHIFT * 0.6):
        return None
    usable = _block_means(((planes == 0) | (planes == 255)).astype(np.float32)) < 0.1
    usable |= usable.mean(axis=1, keepdims=True) < 0.1  # a channel clipped everywhere is better fitted than left out
    design = _design(tiles, size)
    if not everywhere:
        design[..., _MIX.stop :] = 0
    trust = usable.astype(float)
    for _ in range(2):  # weigh down whatever else changed
        error = np.abs(_predict(design, _solve(design, change, trust, "global")) - change).max(axis=0)
        trust = usable / (1 + np.square(error / (4 * np.median(error[usable.any(axis=0)]) + 0.5)))
    fits = {kind: _solve(design, change, trust, kind) for kind in _TERMS}

    def power(values: np.ndarray) -> float:
        return float((trust * np.square(values)).sum() / trust.sum())

    whole = power(change)
    left = {kind: power(_predict(design, weights) - change) for kind, weights in fits.items()}
    # Over whole tiles noise averages out further, and a change of colour does not.
    moved, missed = (
        float(np.square((trust * values).reshape(3, count, -1).mean(axis=2)).mean())
        for values in (change, _predict(design, fits["all"]) - change)
    )
    if missed > 0.25 * moved or left["all"] > min(0.8 * whole, _UNRELATED**2) or whole < _LEAST_SHIFT**2:
        return None
    good = [kind for kind in _TERMS if left[kind] <= 1.3 * left["all"] + min(0.005 * whole, 0.5)]
    kind = good[0] if good[0] in _KINDS else min(_KINDS, key=lambda kind: left[kind])
    exact = next(kind for kind in _TERMS if left[kind] <= 1.3 * left["all"] + 0.01)
    levels = float(np.sqrt(whole - left["all"]))
    shift = ColorShift(fits[exact], size, kind, levels, 0, 0)
    after = shift(tiles.source, tiles.xs, tiles.ys).astype(np.float32) - tiles.candidate
    misfit = _MISFIT.get(kind, 0.2) * levels + 2 * float(
        np.quantile(np.abs(_block_means(np.moveaxis(after, -1, 0))).max(axis=0), 0.95)
    )
    ratios = np.square(after).reshape(count, -1).mean(axis=1)[before > 0] / before[before > 0]
    share = 1 - float(np.median(ratios))
    if share < 0.5 and levels < _CLEAR_SHIFT:
        return None
    return replace(shift, share=share, misfit=misfit)


def color_hint(shift: ColorShift, tiles: Windows) -> Hint:
    before, after = (stack.reshape(-1, 3)[::7].astype(np.float32) for stack in (tiles.source, tiles.candidate))
    red, green, blue = (round(float(mean), 1) for mean in (after - before).mean(axis=0))
    tones = [luma(colors) for colors in (before, after)]
    chroma = [float(np.abs(colors - tone[:, None]).mean()) for colors, tone in zip((before, after), tones, strict=True)]
    what, suspect = _KINDS[shift.kind]
    return Hint(
        cause="color_shift",
        message=f"{what}, by about {shift.levels:.1f} levels.",
        next_step=f"Look for {suspect}.",
        evidence={
            "kind": shift.kind,
            "levels": round(shift.levels, 2),
            "red": red,
            "green": green,
            "blue": blue,
            "gain": round((float(tones[1].mean()) + 0.01) / (float(tones[0].mean()) + 0.01), 3),
            "saturation": round((chroma[1] + 0.01) / (chroma[0] + 0.01), 3),
        },
    )


def _block_means(stacks: np.ndarray) -> np.ndarray:
    """From any x tile x row x column to any x block."""
    side = stacks.shape[-1]
    pool = np.repeat(np.eye(side // _BLOCK, dtype=np.float32), _BLOCK, axis=0) / _BLOCK
    rows = (stacks.reshape(-1, side) @ pool).reshape(-1, side, side // _BLOCK)
    return (pool.T @ rows).reshape(len(stacks), -1)


def _mixes(rgb: np.ndarray) -> np.ndarray:
    """The channels, then the largest and smallest of them, in which HSV and HSL adjustments are linear."""
    planes = [*np.moveaxis(rgb, -1, 0), largest_channel(rgb), 255 - largest_channel(255 - rgb)]
    return np.array(planes, np.float32) / 255


def _powers(positions: np.ndarray, length: int) -> np.ndarray:
    return np.polynomial.legendre.legvander(positions / length * 2 - 1, _DEGREE).astype(np.float32)


def _design(tiles: Windows, size: tuple[int, int]) -> np.ndarray:
    """Channel x block x column. Each term is averaged over a block, which is exact even for a curve."""
    count, side = tiles.xs.shape
    cells = side // _BLOCK
    mixes = _block_means(_mixes(tiles.source))
    across, down = (
        _powers(line.reshape(count, cells, _BLOCK).mean(axis=2), length)
        for line, length in zip((tiles.xs, tiles.ys), size, strict=True)
    )
    places = np.array([(down[:, :, None, i] * across[:, None, :, j]).ravel() for i, j in _POWERS])
    blocks = np.arange(mixes.shape[1]).reshape(count, cells, cells).repeat(_BLOCK, axis=1).repeat(_BLOCK, axis=2) * 256
    design = []
    for channel, own in enumerate(mixes[:3]):
        counts = np.bincount((blocks + tiles.source[..., channel]).ravel(), minlength=len(own) * 256)
        curve = counts.reshape(-1, 256).astype(np.float32) @ _HATS / _BLOCK**2
        design.append(np.vstack([np.ones_like(own), own, curve.T, mixes, places, places * own]).T)
    return np.array(design, float)


def _solve(design: np.ndarray, change: np.ndarray, trust: np.ndarray, kind: str) -> np.ndarray:
    columns = _TERMS[kind]
    terms = design[..., columns]
    weighted = (terms * trust[..., None]).transpose(0, 2, 1)
    ridge = np.diag(np.where(columns < _OWN.stop, 1e-6, 1e-3))  # colours that no tile holds follow the plain gain
    weights = np.zeros((3, len(_COLUMNS)))
    weights[:, columns] = np.linalg.solve(weighted @ terms + ridge, weighted @ change[..., None])[..., 0]
    return weights


def _predict(design: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return (design @ weights[..., None])[..., 0]
