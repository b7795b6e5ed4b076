"""A ring round the mask, as is left by blending with the wrong alpha, or by an edge that was never denoised.

No pixel of it need be far from a blend. It shows because most of the outline strays the same way.
"""

from __future__ import annotations

import cv2
import numpy as np

from ..change.rendering import Rendering
from ..imaging.filters import blur
from ..imaging.shapes import bounding_box, padded, window
from .areas import LocalChange
from .survey import Asked, Observation, Survey

_MOST_STRAY = 3  # levels; real editors, and an autoencoder with a codec, leave up to 1.5
_INWARD, _OUTWARD = 6, 24  # pixels to either side of the outline that are looked at
_SHORTEST = 100  # pixels of outline; along less, one thing that was redrawn is most of it
_MOST_OUTLINES, _MOST_POINTS = 16, 400  # the longest; and along each
_RUN = 20  # points that are taken together, since skipping single ones would make grain of any texture
_QUALITIES = ("brightness", "colour", "colour", "grain")


def halo_ring(survey: Survey, asked: Asked) -> Observation | None:
    zones, size = survey.zones, survey.source.size
    if zones.halo is None or (marked := bounding_box(zones.edit)) is None:
        return None
    drawn = zones.edit[window(marked)].astype(np.uint8)
    outlines = sorted(cv2.findContours(drawn, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE, offset=marked[:2])[0], key=len)
    rings = [
        (*_stray(view, zones.edit, zones.halo, outline[:, 0]), cv2.boundingRect(outline))
        for view in survey.views()
        for outline in outlines[-_MOST_OUTLINES:]
        if len(outline) >= _SHORTEST
    ]
    if not rings:
        return None
    stray, quality, (x, y, across, down) = max(rings)
    where = padded((x, y, x + across, y + down), _OUTWARD, size)
    how = f"differs in {quality} from both the source and the edit, by {stray:g} levels"
    message = f"a ring round the mask, within {survey.in_source(where)}, {how}"
    return Observation(stray, message, [LocalChange(bbox=where, score=stray)], limit=_MOST_STRAY, unsure=True)


def _stray(view: Rendering, edit: np.ndarray, halo: np.ndarray, outline: np.ndarray) -> tuple[float, str]:
    """How far most of the halo, at some distance from the outline, lies outside every blend; and in what."""
    at, in_frame = _across(outline, edit.shape)
    outward = np.arange(-_INWARD, _OUTWARD) > 0
    inside, around = edit[at] & in_frame & ~outward, ~edit[at] & in_frame & outward
    old, new = map(_qualities, view.read(at))
    was, now = blur(old, 1.5, around), blur(new, 1.5, around)
    # What goes on to the furthest step is the frame's drift and no ring, and the map judges it.
    furthest = around[:, -1]
    drifted = was + (np.median((now - was)[furthest, -1], axis=0) if furthest.any() else 0)
    blended = np.broadcast_arrays(was, drifted, blur(new, 3, inside)[:, _INWARD, None])
    strays, within = now - now.clip(np.min(blended, axis=0), np.max(blended, axis=0)), around & halo[at]
    counts = within.sum(axis=0)
    steps = np.flatnonzero(counts >= _SHORTEST)
    middles = np.sort(np.where(within[..., None], strays, np.inf), axis=0)[counts[steps] // 2, steps]
    worst = np.abs(middles).max(axis=0, initial=0)
    return round(float(worst.max()), 1), _QUALITIES[worst.argmax()]


def _across(outline: np.ndarray, shape: tuple[int, ...]) -> tuple[tuple[np.ndarray, np.ndarray], np.ndarray]:
    """The index that lays it out straight, with a column for each step outwards; and which steps stay in the frame."""
    points = outline @ np.array([1, 1j])
    along = np.roll(points, -_INWARD) - np.roll(points, _INWARD)
    normals = 1j * np.exp(1j * np.angle(along))  # OpenCV keeps the area on the same side, round holes too
    taken = np.arange(len(points)) // _RUN % (len(points) // _MOST_POINTS + 1) == 0
    places = points[taken, None] + normals[taken, None] * np.arange(-_INWARD, _OUTWARD)
    y, x = np.rint([places.imag, places.real]).astype(np.intp)
    at = y.clip(0, shape[0] - 1), x.clip(0, shape[1] - 1)
    return at, (at[0] == y) & (at[1] == x)


def _qualities(rgb: np.ndarray) -> np.ndarray:
    """Luma, the two chromas and grain. Median filters find none of that along an edge, even a ragged one."""
    grain = cv2.cvtColor(cv2.absdiff(rgb, cv2.medianBlur(rgb, 3)), cv2.COLOR_RGB2GRAY)
    return cv2.merge([*cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb)), cv2.medianBlur(grain, 5)])
