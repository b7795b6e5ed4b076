"""Put a measured movement into words: orientation, crop, resize, scale and shift."""

from __future__ import annotations

import math

import numpy as np
from pydantic import JsonValue

from ..imaging.alignment import turn_of
from ..media import Picture
from ..outcomes import Hint
from .reconstruction import Reconstruction
from .wording import direction

# Keyed by the turn from candidate to source: what was done, and the EXIF orientation that does the same.
_TURNS = {
    (-1, 0, 0, 1): ("mirrored left to right", 2),
    (-1, 0, 0, -1): ("turned by 180 degrees", 3),
    (1, 0, 0, -1): ("flipped top to bottom", 4),
    (0, 1, 1, 0): ("transposed", 5),
    (0, 1, -1, 0): ("turned 90 degrees clockwise", 6),
    (0, -1, -1, 0): ("transposed about the other diagonal", 7),
    (0, -1, 1, 0): ("turned 90 degrees counterclockwise", 8),
}
_LEAST_MOVE = 0.2  # pixels; alignment reports nothing smaller
_LEAST_ZOOM = 0.75  # pixels gained or lost across the frame: one whole pixel, less the estimate's scatter
_ENLARGED = 1.5  # from this zoom on, nobody would call it the same picture a little larger
_GRIDS = (64, 32, 16, 8)  # the multiples that diffusion pipelines cut sizes to


def geometric_hints(pair: Reconstruction) -> list[Hint]:
    matrix = pair.matrix
    if matrix is None:
        return []
    turn = turn_of(matrix)
    frame = np.array(pair.source_size)
    size = np.abs(turn).astype(int) @ pair.size  # from here on, everything is along the source's axes
    linear = matrix[:, :2] @ turn.T
    zoom = 1 / np.hypot(*linear)
    center = matrix @ [*(np.array(pair.size) - 1) / 2, 1] + 0.5
    hints = _orientation(turn, linear, np.minimum(frame, size))
    box = np.concatenate([center - size / zoom / 2, center + size / zoom / 2])  # the part of the source that shows
    closer = (frame * zoom / size).max()
    if zoom.min() > 1.05 and closer >= _ENLARGED:
        return [*hints, _enlarged_crop(box, zoom)]
    if (size != frame).any():
        return hints + _size_change(pair, size, zoom, box)
    move = (frame / 2 - center) * zoom
    growth = np.abs(zoom - 1) * frame
    if growth.max() >= _LEAST_ZOOM:
        hints.append(_scale(zoom, move))
    # A zoom about a corner moves the middle by half of the growth: only more than that is a second fault.
    if (np.abs(move) > (growth / 2 + 1.5 if hints else _LEAST_MOVE)).any():
        shift = _shift(move)
        hints.insert(
            0 if hints and hints[0].cause == "scale" and np.abs(move).max() > growth.max() else len(hints), shift
        )
    return hints


def _number(value: float) -> float:
    rounded = round(float(value), 1)
    return int(rounded) if rounded.is_integer() else rounded


def _orientation(turn: np.ndarray, linear: np.ndarray, frame: np.ndarray) -> list[Hint]:
    if known := _TURNS.get(tuple(turn.astype(int).ravel().tolist())):
        return [
            Hint(
                cause="orientation",
                message=f"The candidate is the source {known[0]}.",
                next_step="Look for an EXIF orientation applied twice or not at all, or for swapped axes.",
                evidence={"exif_orientation": known[1]},
            )
        ]
    angle = math.atan2(linear[0, 1] - linear[1, 0], linear[0, 0] + linear[1, 1])
    if abs(angle) * frame.max() < 2:  # pixels from one end of the frame to the other
        return []
    degrees = round(math.degrees(angle), 2)
    return [
        Hint(
            cause="orientation",
            message=f"The picture is tilted {abs(degrees):g} degrees {'' if degrees > 0 else 'counter'}clockwise.",
            next_step="Look for a step that straightens, aligns or warps the picture.",
            evidence={"degrees": degrees},
        )
    ]


def _shift(move: np.ndarray) -> Hint:
    dx, dy = (_number(length) for length in move)
    return Hint(
        cause="shift",
        message=f"The picture moved {direction(dx, dy)}.",
        next_step="Compare the offsets at which the picture is cropped, padded and pasted back.",
        evidence={"dx": dx, "dy": dy},
    )


def _zoom_evidence(zoom: np.ndarray) -> dict[str, JsonValue]:
    across, down = zoom.tolist()
    return {"scale": round(math.sqrt(across * down), 4), "scale_x": round(across, 4), "scale_y": round(down, 4)}


def _scale(zoom: np.ndarray, move: np.ndarray) -> Hint:
    across, down = (f"{factor:.1%}" for factor in zoom)
    amount = f"{across} of its size" if across == down else f"{across} of its width and {down} of its height"
    return Hint(
        cause="scale",
        message=f"The picture is zoomed to {amount} inside the same frame.",
        next_step="Look for a crop that is enlarged, or a padding that is shrunk, back to the original size.",
        evidence={**_zoom_evidence(zoom), "dx": _number(move[0]), "dy": _number(move[1])},
    )


def _enlarged_crop(box: np.ndarray, zoom: np.ndarray) -> Hint:
    edges = [round(edge) for edge in box.tolist()]
    return Hint(
        cause="crop",
        message=f"The candidate is an enlarged crop: it shows {edges} of the source, {zoom.mean():.1f} times as large.",
        next_step="Look for a step that enlarges part of the picture for the editor, and does not paste it back.",
        evidence={**dict(zip(("left", "top", "right", "bottom"), edges, strict=True)), **_zoom_evidence(zoom)},
    )


def explained_by_xmp(hint: Hint, source: Picture, candidate: Picture) -> Hint:
    """Programs disagree on a file whose orientation is in XMP alone, which is then the likely reason for a turn."""
    for picture in (source, candidate):
        if "exif_orientation" in hint.evidence and picture.header.orientation == 1 != picture.header.xmp_orientation:
            return Hint(
                cause=hint.cause,
                message=f"{hint.message} The orientation of {picture.name} is in XMP alone, which Pillow applies and "
                "browsers and pixelfence ignore.",
                next_step="Save that file with its pixels upright, or with the orientation in EXIF too.",
                evidence={**hint.evidence, "xmp_orientation": picture.header.xmp_orientation},
            )
    return hint


def _size_change(pair: Reconstruction, size: np.ndarray, zoom: np.ndarray, box: np.ndarray) -> list[Hint]:
    frame = np.array(pair.source_size)
    margins = np.concatenate([box[:2], frame - box[2:]])  # cut from the left, top, right and bottom
    resized = bool((np.abs(size - size / zoom) >= np.maximum(np.abs(size - frame).max() / 4, _LEAST_ZOOM)).any())
    grid = next((grid for grid in _GRIDS if not (size % grid).any() and (np.abs(frame - size) < grid).all()), None)
    rounding = f", a multiple of {grid}" if grid else ""
    sizes = f"from {frame[0]}x{frame[1]} to {size[0]}x{size[1]}{rounding}"
    advice = f"Pad to a multiple of {grid} before the editor, and cut the padding off afterwards." if grid else None
    hints = []
    if resized:
        hints.append(
            Hint(
                cause="resize",
                message=f"The picture was resized {sizes}.",
                next_step=advice or "Look for a size limit or a fixed output size in the editor or the export.",
                evidence=_zoom_evidence(zoom),
            )
        )
    # Resamplers place their grids up to one pixel of the smaller picture apart.
    if not resized or np.abs(margins).max() > 1.5 * max(1, 1 / zoom.min()):
        left, top, right, bottom = (round(edge) for edge in box.tolist())
        verb = "cropped" if margins.sum() > 0 else "padded"
        what = f"also {verb}" if resized else f"{verb} {sizes}"
        hints.append(
            Hint(
                cause="crop",
                message=f"The picture was {what}: it shows [{left}, {top}, {right}, {bottom}] of the source.",
                next_step=advice or "Look for a step that cuts or pads the picture to a fixed size or aspect ratio.",
                evidence={"left": left, "top": top, "right": right, "bottom": bottom},
            )
        )
    return hints
