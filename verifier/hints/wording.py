"""Where each cause is to be looked for, and phrases that several hints share."""

from __future__ import annotations

from typing import Any

from ..outcomes import Hint

EDGES = ("left", "top", "right", "bottom")
_NEXT_STEPS = {
    "shift": "Compare the offsets at which the picture is cropped, padded and pasted back.",
    "scale": "Look for a crop that is enlarged, or a padding that is shrunk, back to the original size.",
    "crop": "Look for a step that cuts or pads the picture to a fixed size or aspect ratio.",
    "resize": "Look for a size limit or a fixed output size in the editor or the export.",
    "orientation": "Look for an EXIF orientation applied twice or not at all, or for swapped axes.",
    "regenerated": "Paste the edit back onto the source through the mask, or use a contract that allows drift.",
    "recompressed": "Save losslessly, check the artifact from before the export, or use a contract that allows drift.",
    "resampled": "Look for a resize to a working resolution and back, and paste only the masked area back.",
    "channels_swapped": "Look for an array that passes between OpenCV, which holds BGR, and a library that holds RGB.",
    "quantized": "Look for a GIF, an 8-bit PNG or a PNG optimiser such as pngquant, and save in full colour.",
    "rounding": "Round before converting to 8 bits, or allow a `channel_tolerance` of 1.",
    "profile_dropped": "Copy the source's profile and colour chunks when saving, or convert to sRGB before the edit.",
    "alpha_dropped": "Look for a conversion to RGB, or for a format without alpha such as JPEG.",
    "alpha_premultiplied": "Look for premultiplied alpha taken for straight, or a cut-out pasted on an empty canvas.",
    "no_op": "Look for an empty mask, a cached or refused request, or a fallback that returns the input.",
    "mask_inverted": "Check whether the editor takes white, black or transparent as editable, and `--mask-convention`.",
    "mask_offset": "Check the mask's coordinates against any crop, padding or preview that it was drawn on.",
    "local_redraw": "Look at that spot for a redrawn logo, text or object, or for an added mark.",
}


def hint(cause: str, message: str, next_step: str | None = None, /, **evidence: Any) -> Hint:
    """With the cause's usual next step, unless another is given."""
    return Hint(cause=cause, message=message, next_step=next_step or _NEXT_STEPS[cause], evidence=evidence)


def direction(dx: float, dy: float) -> str:
    """Right and down are positive."""
    ways = ((dx, "right" if dx > 0 else "left"), (dy, "down" if dy > 0 else "up"))
    return " and ".join(f"{abs(length):g} px {way}" for length, way in ways if length)


def percent(fraction: float) -> str:
    return "under 1%" if 0 < fraction < 0.01 else f"{fraction:.0%}"
