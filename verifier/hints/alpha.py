"""Faults of the alpha channel: lost, or multiplied into the colour."""

from __future__ import annotations

import numpy as np

from ..change.sides import Sides
from ..media.picture import to_8bit
from ..outcomes import Hint
from .pair import AskedPair, opaque
from .wording import hint, percent

_FAINT_ALPHA = 16  # this near to clear or to opaque, a fringe is invisible, or too faint to tell from rounding


def alpha_dropped(pair: AskedPair) -> Hint | None:
    """Transparency inside the mask does not count: several editors take their mask from the source's alpha."""
    if pair.source.pixels.shape[2] == 3 or pair.candidate.has_transparency:
        return None
    alpha = pair.source.pixels[pair.every][..., 3]
    clear = alpha < pair.source.peak
    outside = alpha[clear & pair.zones.protected[pair.every]]
    # The soft rim of such a mask lies just outside it.
    if 4 * outside.size <= np.count_nonzero(clear) and not (outside < pair.source.peak // 2).any():
        return None
    fraction = outside.size / alpha.size
    message = f"The candidate is opaque, while {percent(fraction)} of the source is transparent or translucent."
    return hint("alpha_dropped", message, transparent_fraction=round(fraction, 6))


def alpha_premultiplied(pair: AskedPair) -> Hint | None:
    if pair.candidate.pixels.shape[2] == 3:
        return None
    before, after = (to_8bit(side.pixels[pair.every]) for side in (pair.source, pair.candidate))
    partial = pair.zones.protected[pair.every] & (after[..., 3] >= _FAINT_ALPHA) & (after[..., 3] <= 256 - _FAINT_ALPHA)
    if np.count_nonzero(partial) < 8:
        return None
    before, after = (side[partial].astype(np.float32) for side in (before, after))
    opacity = after[:, 3:] / 255
    for factor, how, fringe in ((opacity, "multiplied", "dark"), (1 / opacity, "divided", "light")):
        error, left = (float(np.abs(after[:, :3] - np.minimum(before[:, :3] * f, 255)).mean()) for f in (1, factor))
        if error > 1 and left < 0.4 * error:
            message = f"Colour was {how} by alpha, which leaves a {fringe} fringe on translucent pixels."
            errors = {"mean_error": round(error, 2), "mean_error_once_undone": round(left, 2)}
            return hint("alpha_premultiplied", message, **errors)
    return None


def opaque_only(pair: AskedPair) -> AskedPair:
    """Without what a fault of the alpha channel explains."""
    solid = opaque(pair.source.pixels) & opaque(pair.candidate.pixels)
    solid &= True if pair.seen is None else pair.seen
    zones, unmoved = (z and Sides(z.requested & solid, z.protected & solid) for z in (pair.zones, pair.unmoved))
    return pair.undone(zones=zones, unmoved=unmoved, seen=solid)
