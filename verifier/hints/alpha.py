"""Faults of the alpha channel: lost, or multiplied into the colour."""

from __future__ import annotations

import numpy as np

from ..outcomes import Hint
from .reconstruction import Reconstruction
from .wording import percent

_PARTIAL = (16, 240)  # outside these alphas a fringe is invisible, or too faint to tell from rounding
_LEAST_PIXELS = 8


def alpha_dropped(pair: Reconstruction) -> Hint | None:
    """Transparency inside the mask does not count: several editors take their mask from the source's alpha."""
    if pair.source.shape[2] == 3:
        return None
    every = np.s_[:: pair.stride, :: pair.stride]
    peak = np.iinfo(pair.source.dtype).max
    alpha = pair.source[every][..., 3]
    clear = alpha < peak
    if pair.zones is not None:
        outside = clear & pair.zones.protected[every]
        # The soft rim of such a mask lies just outside it.
        if np.count_nonzero(outside) < 0.25 * np.count_nonzero(clear) and not (alpha[outside] < peak // 2).any():
            return None
        clear = outside
    if not clear.any():
        return None
    if pair.candidate.shape[2] == 4 and pair.candidate[every][..., 3].min() < np.iinfo(pair.candidate.dtype).max:
        return None
    fraction = float(clear.mean())
    return Hint(
        cause="alpha_dropped",
        message=f"The candidate is opaque, while {percent(fraction)} of the source is transparent or translucent.",
        next_step="Look for a conversion to RGB, or for a format without alpha such as JPEG.",
        evidence={"transparent_fraction": round(fraction, 6)},
    )


def alpha_premultiplied(pair: Reconstruction) -> Hint | None:
    if pair.candidate.shape[2] == 3:
        return None
    view = pair.overview
    alpha = view.candidate_samples[..., 3]
    partial = view.protected & (alpha >= _PARTIAL[0]) & (alpha <= _PARTIAL[1])
    if np.count_nonzero(partial) < _LEAST_PIXELS:
        return None
    before, after = (
        stack[partial][:, :3].astype(np.float32) for stack in (view.source_samples, view.candidate_samples)
    )
    opacity = alpha[partial][:, None] / np.float32(255)
    straight = float(np.abs(after - before).mean())
    for expected, how, fringe in (
        (before * opacity, "multiplied", "dark"),
        (np.minimum(before / opacity, 255), "divided", "light"),
    ):
        left = float(np.abs(after - expected).mean())
        if straight > 1 and left < 0.4 * straight:
            return Hint(
                cause="alpha_premultiplied",
                message=f"Colour was {how} by alpha, which leaves a {fringe} fringe on translucent pixels.",
                next_step="Look for premultiplied alpha taken for straight, or a cut-out pasted on an empty canvas.",
                evidence={"mean_error": round(straight, 2), "mean_error_once_undone": round(left, 2)},
            )
    return None
