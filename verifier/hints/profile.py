"""A colour profile that the candidate lost, with or without its samples being converted."""

from __future__ import annotations

import numpy as np

from ..media import ColorSignal, Picture
from ..outcomes import Hint, VerificationError
from .reconstruction import Windows


def lost_profile(source: Picture, candidate: Picture, *, strict: bool) -> bool:
    """With `strict`, losing a tag that only says sRGB counts too."""
    before, after = source.header.color, candidate.header.color
    if before == after:
        return False
    return (strict and after == ColorSignal()) or (after.is_srgb and not before.is_srgb)


def samples_converted(source: Picture, candidate: Picture, tiles: Windows) -> bool:
    """Whether the two look more alike through their own signalling than as stored."""
    from ..imaging.color import convert_pair

    stored = [
        np.ascontiguousarray(stack[:, ::4, ::4]).reshape(len(tiles), -1, 3) for stack in (tiles.source, tiles.candidate)
    ]
    try:
        before, after, _ = convert_pair(
            Picture(stored[0], source.header, source.name), Picture(stored[1], candidate.header, candidate.name)
        )
    except VerificationError:  # HDR, or a profile that cannot be read
        return False
    return _distance(before.rgb8(), after.rgb8()) < 0.8 * _distance(*stored)


def profile_dropped(source: Picture, candidate: Picture, tiles: Windows | None) -> Hint:
    """`tiles` is None where the two pictures could not be matched, so that nothing is known of the samples."""
    fate = "dropped" if candidate.header.color == ColorSignal() else "replaced by sRGB"
    effect = "browsers still show it as sRGB" if source.header.color.is_srgb else "equal samples now look different"
    return Hint(
        cause="profile_dropped",
        message=f"The source's colour profile or colour chunks were {fate}, and {effect}.",
        next_step="Copy the source's profile and colour chunks when saving, or convert to sRGB before the edit.",
        evidence={"stored_mean_delta": round(float(tiles.delta.mean()), 2)} if tiles else {},
    )


def conversion(color_shift: Hint) -> Hint:
    """The same measurement, now that its reason is known."""
    return Hint(
        cause=color_shift.cause,
        message="The samples were converted from the source's colour space to sRGB.",
        next_step="If that is meant, set `color: convert` to compare appearance, with a tolerance for rounding.",
        evidence=color_shift.evidence,
    )


def _distance(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.abs(first.astype(np.int16) - second).mean())
