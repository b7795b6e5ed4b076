"""Whether the fitted tone is a cause, and which of its terms carries it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..change.tone import NO_TONE, ToneFit
from ..outcomes import Hint
from .pair import LUMA, AskedPair, Squares
from .wording import hint

_LEAVES = 0.6  # of how the squares' means differ: a change of colour leaves less, and blotches more
_CLEAR_SHIFT = 1.5  # levels: worth naming even where noise is the larger part of the difference
_UNRELATED = 8  # levels left in the means: the heaviest real drift leaves 4, another picture 15 or more
_KINDS = {
    "gain": ("Brightness, contrast or white balance changed", "a range conversion, auto levels or colour matching"),
    "curve": ("The tone curve changed", "a gamma or linear-light conversion done once too often or too seldom"),
    "saturation": ("Saturation or hue changed", "a colour profile, YUV matrix or channel order that is misread"),
    "cast": ("A colour cast that varies over the frame appeared", "relighting, blending or tiled processing"),
}


def color_shift(pair: AskedPair, tolerance: int, *, everywhere: bool) -> tuple[Hint, Squares] | None:
    """Also returns the squares with the change undone."""
    tone, squares = pair.frame.tone, pair.squares
    if tone is NO_TONE or len(squares) < 4:
        return None
    cast = tone.cast_at((squares.corners[:, None] + np.arange(squares.delta.shape[1])[:, None]) / pair.source.size)
    toned = replace(squares, source=tone.apply_to_squares(squares.source, cast))
    had, left = (np.quantile(np.abs(mean_moves(each)).max(axis=1), 0.75) for each in (squares, toned))
    levels = _size(mean_moves(squares) - mean_moves(toned))
    slight = levels < _CLEAR_SHIFT and toned.delta.mean() > _LEAVES * squares.delta.mean()
    # A cast can have more lobes than the fit, but it still moves whole squares and not the pixels in them.
    smooth = everywhere and had > np.quantile((squares.lumas[1] - squares.lumas[0]).std(axis=(1, 2)), 0.75) * 2
    if left > _UNRELATED or (not smooth and (slight or left >= _LEAVES * had)):
        return None
    before, after = (stack.reshape(-1, 3)[::37] for stack in (squares.source, squares.candidate))
    kind = _kind(tone, before, cast.reshape(-1, 3)[::37], levels)
    if kind == "cast" and not everywhere:  # a large redrawn area would pass for one
        return None
    what, suspect = _KINDS[kind]
    means = dict(zip(("red", "green", "blue"), mean_moves(squares).mean(axis=0).tolist(), strict=True))
    was, now = (0.01 + np.array([(c @ LUMA).mean(), np.abs(c.T - c @ LUMA).mean()], float) for c in (before, after))
    evidence = {
        "kind": kind,
        "levels": round(levels, 2),
        **{channel: round(mean, 1) for channel, mean in means.items()},
        **dict(zip(("gain", "saturation"), (now / was).round(3).tolist(), strict=True)),
        **toned.remainder(tolerance),
    }
    return hint("color_shift", f"{what}, by about {levels:.1f} levels.", f"Look for {suspect}.", **evidence), toned


def mean_moves(squares: Squares) -> np.ndarray:
    """Count x channel. Noise, blur and compression cancel in them."""
    moves = (squares.candidate.astype(np.float32) - squares.source).reshape(len(squares), -1, 3)
    return np.full(moves.shape[1], 1 / moves.shape[1], np.float32) @ moves


def _kind(tone: ToneFit, colors: np.ndarray, cast: np.ndarray, levels: float) -> str:
    """A gain, unless another term does something that a straight line through each channel cannot."""
    curved = tone.curves[colors, 0, range(3)].astype(float)
    own = colors - colors.mean(axis=0)

    def beyond_a_line(term: np.ndarray) -> float:
        term = term - term.mean(axis=0)
        return _size(term - own * (term * own).sum(axis=0) / (np.square(own).sum(axis=0) + 1))

    terms = {"curve": curved, "saturation": curved @ tone.mixing.T - curved, "cast": cast}
    sizes = {"gain": 0.5 + levels / 40} | {kind: beyond_a_line(term) for kind, term in terms.items()}
    return max(sizes, key=sizes.__getitem__)


def _size(values: np.ndarray) -> float:
    return float(np.sqrt(np.square(values).mean()))
