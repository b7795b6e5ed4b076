"""Move a candidate back onto its source, as far as the contract permits."""

from __future__ import annotations

import cv2
import numpy as np

from ..imaging.delta import BLACK, WHITE
from ..imaging.shapes import bounding_box, padded, window
from ..media import Picture
from ..media.picture import render, to_8bit
from ..outcomes import Code, Transform, VerificationError
from .motion import Motion, estimate_motion, resample
from .sections import Registration

_MAX_SIDE = 32_766  # of OpenCV's warpAffine
_BACKDROP = (128, 128, 128)
_KERNEL_REACH = 2  # cubic interpolation reads two pixels to each side
_RESAMPLING_BLUR = 1.5  # a Gaussian this wide leaves of a resampler's blur and ringing less than one pixel's movement
_ROUNDING_LEVELS = 2  # two resamplings round twice
# Of changed pixels, the share that resampling cannot explain. Measured: under 0.01 for moved and resized copies of
# photographs, under 0.15 when also saved as JPEG at quality 70, and over 0.65 for real editors' outputs.
_EDITED_SHARE = 0.3


def register(
    source: Picture, candidate: Picture, protected: np.ndarray, limits: Registration
) -> tuple[Picture, np.ndarray | None, Transform]:
    """The motion is estimated from protected pixels alone, and is undone only if all of it lies within `limits`.

    Where the candidate no longer shows the source, it gets the source's pixels. Those leave the protected area and
    the halo, and stay requested, so they count towards no rule's holding.
    """
    if max(source.size) > _MAX_SIDE:
        raise VerificationError(
            Code.LIMIT_EXCEEDED, f"{source.name} is over {_MAX_SIDE} pixels long, too long to register. Use tiles."
        )
    found = estimate_motion(_gray(source), _gray(candidate), protected, limits)
    motion = found if found.within(limits) else Motion()
    seen = _seen(motion, protected.shape)
    unmeasured = int(seen.size - np.count_nonzero(seen))
    lost = int(np.count_nonzero(protected & ~seen))
    if motion != found:
        message = f"nothing was moved: the candidate's {_describe(found)} is beyond the contract's `registration`"
    elif motion == Motion():
        message = "nothing was moved: no shift or zoom was found within the contract's `registration`"
    else:
        message = f"the candidate's {_describe(motion)} was undone; {unmeasured} border pixels could not be measured"
        if lost == np.count_nonzero(protected):
            raise VerificationError(
                Code.MASK_ONE_SIDED,
                f"the {_describe(motion)} of {candidate.name} takes every protected pixel out of the frame. "
                "Narrow the contract's `registration`.",
            )
        candidate = _moved_back(candidate, motion, source, seen)
    parameters = {
        "dx": motion.dx,
        "dy": motion.dy,
        "scale": motion.scale,
        "resampled": not motion.is_whole,
        "unmeasured_pixels": unmeasured,
        "unmeasured_protected_pixels": lost,
    }
    return (
        candidate,
        seen if unmeasured else None,
        Transform(kind="registration", message=message, parameters=parameters),
    )


def discount_movement(
    source: Picture, candidate: Picture, requested: np.ndarray, limits: Registration, tolerance: int, changed: int
) -> int:
    """How many of `changed` requested pixels count, given that movement is permitted and so is no proof of an edit.

    `candidate` is the one before registration. The motion is estimated afresh from the whole frame, because a plain
    background says nothing about where the product in front of it went.
    """
    box = bounding_box(requested)
    if box is None or not changed:
        return changed
    motion = estimate_motion(_gray(source), _gray(candidate), np.ones_like(requested), limits)
    near = window(padded(box, round(4 * _RESAMPLING_BLUR), source.size))
    seen = _seen(motion, requested.shape)
    moved = _moved_back(candidate, motion, source, seen)
    edited = ~seen[near] & (not motion.within(limits))  # a far-fetched motion must not hide the edit beyond the frame
    square = np.ones((3, 3), np.uint8)
    transparent = source.has_transparency or moved.has_transparency
    for backdrop in (BLACK, WHITE)[: 1 + transparent]:
        views = [to_8bit(render(picture.pixels[near], backdrop)) for picture in (source, moved)]
        for channel in range(3):
            before, after = (
                cv2.GaussianBlur(view[..., channel].astype(np.float32), (0, 0), _RESAMPLING_BLUR) for view in views
            )
            beyond = np.maximum(after - cv2.dilate(before, square), cv2.erode(before, square) - after)
            edited |= beyond > max(tolerance, _ROUNDING_LEVELS)
    count = int(np.count_nonzero(edited & requested[near]))
    return changed if count >= _EDITED_SHARE * changed else count


def _describe(motion: Motion) -> str:
    zoom = f" and zoom of {motion.scale:.4f}" if motion.scale != 1 else ""
    return f"shift of ({round(motion.dx, 2):g}, {round(motion.dy, 2):g}) px{zoom}"


def _gray(picture: Picture) -> np.ndarray:
    return cv2.cvtColor(picture.over(_BACKDROP), cv2.COLOR_RGB2GRAY)


def _seen(motion: Motion, shape: tuple[int, ...]) -> np.ndarray:
    """The source pixels whose place in the candidate is inside its frame, with all that interpolation reads."""
    x, y = motion.apply(np.arange(shape[1]), np.arange(shape[0]), shape)

    def inside(places: np.ndarray) -> np.ndarray:
        margin = _KERNEL_REACH if (places % 1).any() else 0
        return (places >= margin) & (places <= places.size - 1 - margin)

    return np.outer(inside(y), inside(x))


def _moved_back(candidate: Picture, motion: Motion, source: Picture, seen: np.ndarray) -> Picture:
    if motion == Motion():
        return candidate
    pixels = _warp(candidate.pixels, motion, has_alpha=candidate.has_transparency)
    if source.peak > candidate.peak:
        pixels = pixels * np.uint16(257)
    peak = np.iinfo(pixels.dtype).max
    if pixels.shape[2] < source.pixels.shape[2]:
        pixels = np.dstack([pixels, np.full(seen.shape, peak, pixels.dtype)])
    border = np.full((seen.size - np.count_nonzero(seen), pixels.shape[2]), peak, pixels.dtype)
    border[:, : source.pixels.shape[2]] = source.pixels[~seen] * pixels.dtype.type(peak // source.peak)
    pixels[~seen] = border
    inks = None
    if candidate.inks is not None and source.inks is not None:
        inks = _warp(candidate.inks, motion, has_alpha=False)
        inks[~seen] = source.inks[~seen]
    return Picture(pixels, candidate.header, candidate.name, inks)


def _warp(samples: np.ndarray, motion: Motion, *, has_alpha: bool) -> np.ndarray:
    if motion.is_whole:
        return np.ascontiguousarray(np.roll(samples, (-int(motion.dy), -int(motion.dx)), axis=(0, 1)))
    moved = resample(samples, motion, cv2.INTER_CUBIC)
    if has_alpha:  # weighted by alpha, so that colour hidden under transparency does not bleed into view
        alpha = samples[..., 3].astype(np.float32)
        weight = np.maximum(resample(alpha, motion, cv2.INTER_CUBIC), 1e-3)
        for channel in range(3):
            color = resample(samples[..., channel] * alpha, motion, cv2.INTER_CUBIC) / weight
            visible = np.clip(np.rint(color), 0, np.iinfo(samples.dtype).max).astype(samples.dtype)
            np.copyto(moved[..., channel], visible, where=moved[..., 3] > 0)
    return moved
