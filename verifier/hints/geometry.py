"""Put the aligner's transform into words: orientation, crop, resize, scale and shift."""

from __future__ import annotations

import math

import numpy as np

from ..imaging.alignment import inverse, turn_of
from ..media import Picture
from ..outcomes import Hint
from .wording import EDGES, direction, hint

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


def geometric_hints(matrix: np.ndarray, source: Picture, candidate: Picture, remainder: dict[str, float]) -> list[Hint]:
    back, frame = inverse(matrix), np.array(source.size)
    turn = turn_of(back)
    size = np.abs(turn).astype(int) @ candidate.size  # from here on, everything is along the source's axes
    linear = back[:, :2] @ turn.T
    zoom = 1 / np.hypot(*linear)
    center = back @ [*(np.array(candidate.size) - 1) / 2, 1] + 0.5
    hints = _turn(turn, source, candidate) or _tilt(linear, np.minimum(frame, size).max())
    box = np.concatenate([center - size / zoom / 2, center + size / zoom / 2])  # the part of the source that shows
    if zoom.min() > 1.05 and (frame * zoom / size).max() >= _ENLARGED:
        shows = f"it shows {list(_edges(box).values())} of the source, {zoom.mean():.1f} times as large"
        advice = "Look for a step that enlarges part of the picture for the editor, and does not paste it back."
        message = f"The candidate is an enlarged crop: {shows}."
        hints.append(hint("crop", message, advice, **_edges(box), **_zooms(zoom)))
    elif (size != frame).any():
        hints += _size_change(frame, size, zoom, box)
    else:
        hints += _within_the_frame((frame / 2 - center) * zoom, zoom, np.abs(zoom - 1) * frame)
    return [each.model_copy(update={"evidence": each.evidence | remainder}) for each in hints]


def _turn(turn: np.ndarray, source: Picture, candidate: Picture) -> list[Hint]:
    if not (known := _TURNS.get(tuple(turn.astype(int).ravel().tolist()))):
        return []
    message, advice, evidence = f"The candidate is the source {known[0]}.", None, {"exif_orientation": known[1]}
    # Programs disagree on a file whose orientation is in XMP alone, which is then the likely reason.
    if odd := [side for side in (source, candidate) if side.header.orientation == 1 != side.header.xmp_orientation]:
        message += f" The orientation of {odd[0].name} is in XMP alone, which Pillow applies and browsers and "
        message += "pixelfence ignore."
        advice = "Save that file with its pixels upright, or with the orientation in EXIF too."
        evidence["xmp_orientation"] = odd[0].header.xmp_orientation
    return [hint("orientation", message, advice, **evidence)]


def _tilt(linear: np.ndarray, length: int) -> list[Hint]:
    angle = math.atan2(linear[0, 1] - linear[1, 0], linear[0, 0] + linear[1, 1])
    if abs(angle) * length < 2:  # pixels from one end of the frame to the other
        return []
    degrees = round(math.degrees(angle), 2)
    message = f"The picture is tilted {abs(degrees):g} degrees {'' if degrees > 0 else 'counter'}clockwise."
    advice = "Look for a step that straightens, aligns or warps the picture."
    return [hint("orientation", message, advice, degrees=degrees)]


def _within_the_frame(move: np.ndarray, zoom: np.ndarray, growth: np.ndarray) -> list[Hint]:
    dx, dy = (int(length) if length.is_integer() else length for length in move.round(1).tolist())
    hints = []
    if growth.max() >= _LEAST_ZOOM:
        across, down = (f"{factor:.1%}" for factor in zoom)
        amount = f"{across} of its size" if across == down else f"{across} of its width and {down} of its height"
        message = f"The picture is zoomed to {amount} inside the same frame."
        hints.append(hint("scale", message, **_zooms(zoom), dx=dx, dy=dy))
    # A zoom about a corner moves the middle by half of the growth: only more than that is a second fault.
    if (np.abs(move) > (growth / 2 + 1.5 if hints else _LEAST_MOVE)).any():
        hints.append(hint("shift", f"The picture moved {direction(dx, dy)}.", dx=dx, dy=dy))
    return hints[::-1] if np.abs(move).max() > growth.max() else hints


def _size_change(frame: np.ndarray, size: np.ndarray, zoom: np.ndarray, box: np.ndarray) -> list[Hint]:
    margins = np.concatenate([box[:2], frame - box[2:]])  # cut from the left, top, right and bottom
    resized = bool((np.abs(size - size / zoom) >= np.maximum(np.abs(size - frame).max() / 4, _LEAST_ZOOM)).any())
    grids = [grid for grid in (64, 32, 16, 8) if not (size % grid).any() and (np.abs(frame - size) < grid).all()]
    sizes = f"from {frame[0]}x{frame[1]} to {size[0]}x{size[1]}" + (f", a multiple of {grids[0]}" if grids else "")
    advice = (
        f"Pad to a multiple of {grids[0]} before the editor, and cut the padding off afterwards." if grids else None
    )
    hints = [hint("resize", f"The picture was resized {sizes}.", advice, **_zooms(zoom))] if resized else []
    # Resamplers place their grids up to one pixel of the smaller picture apart.
    if not resized or np.abs(margins).max() > 1.5 * max(1, 1 / zoom.min()):
        verb = "cropped" if margins.sum() > 0 else "padded"
        what = f"also {verb}" if resized else f"{verb} {sizes}"
        message = f"The picture was {what}: it shows {list(_edges(box).values())} of the source."
        hints.append(hint("crop", message, advice, **_edges(box)))
    return hints


def _zooms(zoom: np.ndarray) -> dict[str, float]:
    across, down = zoom.tolist()
    return {"scale": round(math.sqrt(across * down), 4), "scale_x": round(across, 4), "scale_y": round(down, 4)}


def _edges(box: np.ndarray) -> dict[str, int]:
    return dict(zip(EDGES, map(round, box.tolist()), strict=True))
