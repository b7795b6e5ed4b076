"""A colour profile that the candidate lost, with or without its samples being converted."""

from __future__ import annotations

import numpy as np

from ..media import ColorSignal, Picture
from ..outcomes import Hint, VerificationError
from .pair import AskedPair
from .wording import hint


def lost_profile(source: Picture, candidate: Picture, *, strict: bool = False) -> bool:
    """With `strict`, losing a tag that only says sRGB counts too."""
    before, after = source.header.color, candidate.header.color
    return before != after and ((strict and after == ColorSignal()) or (after.is_srgb and not before.is_srgb))


def samples_converted(pair: AskedPair) -> bool:
    """Whether the two look more alike through their own signalling than as stored."""
    from ..imaging.color import convert_pair

    if not len(squares := pair.squares):
        return False
    stored = [
        Picture(np.ascontiguousarray(stack[:, ::4, ::4]).reshape(len(stack), -1, 3), side.header, side.name)
        for stack, side in ((squares.source, pair.source), (squares.candidate, pair.candidate))
    ]
    try:
        shown = convert_pair(*stored)[:2]
    except VerificationError:  # HDR, or a profile that cannot be read
        return False
    looks, samples = (np.abs(one.rgb8().astype(np.int16) - other.rgb8()).mean() for one, other in (shown, stored))
    return bool(looks < 0.8 * samples)


def profile_dropped(source: Picture, candidate: Picture, **evidence: float) -> Hint:
    fate = "dropped" if candidate.header.color == ColorSignal() else "replaced by sRGB"
    effect = "browsers still show it as sRGB" if source.header.color.is_srgb else "equal samples now look different"
    message = f"The source's colour profile or colour chunks were {fate}, and {effect}."
    return hint("profile_dropped", message, **evidence)


def conversion(color_shift: Hint) -> Hint:
    """The same measurement, now that its reason is known."""
    message = "The samples were converted from the source's colour space to sRGB."
    advice = "If that is meant, set `color: convert` to compare appearance, with a tolerance for rounding."
    return hint("color_shift", message, advice, **color_shift.evidence)
