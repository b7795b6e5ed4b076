"""A ring round the mask, as is left by blending with the wrong alpha, or by an edge that was never denoised.

No pixel of it need be far from a blend. It shows because most of the outline strays the same way.
"""

from __future__ import annotations

import cv2
import numpy as np

from ..change.map import still_map
from ..imaging.filters import blur
from ..imaging.shapes import bounding_box, padded, window
from .areas import LocalChange
from .survey import Asked, Observation, Survey

_MOST_STRAY = 3  # levels; real editors leave up to 1, and an autoencoder with a codec 2
_INWARD, _OUTWARD = 6, 24  # pixels to either side of the outline that are looked at
_SHORTEST = 100  # pixels of outline; along less, one thing that was redrawn is most of it
_MOST_OUTLINES, _MOST_POINTS = 16, 1000  # the longest; and along each
_QUALITIES = ("brightness", "colour", "colour", "grain")


def halo_ring(survey: Survey, asked: Asked) -> Observation | None:
    zones, size = survey.zones, survey.source.size
    if zones.halo is None or (marked := bounding_box(zones.edit)) is None:
        return None
    box = padded(marked, _OUTWARD, size)
    edit, halo = zones.edit[window(box)], zones.halo[window(box)]
    outlines = sorted(cv2.findContours(edit.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0], key=len)
    change = survey.change() if "max_local_change" in survey.limits else still_map(survey.views())
    rings = [
        (*_stray(before, after, edit, halo, outline[:, 0]), cv2.boundingRect(outline))
        for before, after in (frame.read(box) for frame, _ in change.fits)
        for outline in outlines[-_MOST_OUTLINES:]
        if len(outline) >= _SHORTEST
    ]
    if not rings:
        return None
    stray, quality, (x, y, across, down) = max(rings)
    where = padded((box[0] + x, box[1] + y, box[0] + x + across, box[1] + y + down), _OUTWARD, size)
    how = f"differs in {quality} from both the source and the edit, by {stray:g} levels"
    message = f"a ring round the mask, within {survey.in_source(where)}, {how}"
    return Observation(stray, message, [LocalChange(bbox=where, score=stray)], limit=_MOST_STRAY, unsure=True)


def _stray(
    before: np.ndarray, after: np.ndarray, edit: np.ndarray, halo: np.ndarray, outline: np.ndarray
) -> tuple[float, str]:
    """How far most of the halo, at some distance from the outline, lies outside every blend; and in what."""
    at, in_frame = _across(outline, edit.shape)
    outward = np.arange(-_INWARD, _OUTWARD) > 0
    inside, around = edit[at] & in_frame & ~outward, ~edit[at] & in_frame & outward
    old, new = _qualities(before[at]), _qualities(after[at])
    was, now = blur(old, 1.5, around), blur(new, 1.5, around)
    carried_on = blur(new, 3, inside)[:, _INWARD, None]
    strays = now - now.clip(np.minimum(was, carried_on), np.maximum(was, carried_on))
    within, beyond = around & halo[at], around & ~halo[at]
    # What goes on beyond the halo is no ring, and the map judges it.
    usual, worst = np.median(strays[beyond], axis=0) if beyond.any() else 0, np.zeros(len(_QUALITIES))
    for step in np.flatnonzero(within.sum(axis=0) >= _SHORTEST):
        stray = np.median(strays[within[:, step], step], axis=0)
        worst = np.maximum(worst, np.minimum(np.abs(stray), np.abs(stray - usual)))
    return round(float(worst.max()), 1), _QUALITIES[worst.argmax()]


def _across(outline: np.ndarray, shape: tuple[int, ...]) -> tuple[tuple[np.ndarray, np.ndarray], np.ndarray]:
    """The index that lays it out straight, with a column for each step outwards; and which steps stay in the frame."""
    points = outline @ np.array([1, 1j])
    along = np.roll(points, -_INWARD) - np.roll(points, _INWARD)
    normals = 1j * np.exp(1j * np.angle(along))  # OpenCV keeps the area on the same side, round holes too
    places = (points[:, None] + normals[:, None] * np.arange(-_INWARD, _OUTWARD))[:: len(points) // _MOST_POINTS + 1]
    y, x = np.rint([places.imag, places.real]).astype(np.intp)
    at = y.clip(0, shape[0] - 1), x.clip(0, shape[1] - 1)
    return at, (at[0] == y) & (at[1] == x)


def _qualities(rgb: np.ndarray) -> np.ndarray:
    """Luma, the two chromas and grain. Median filters find none of that along an edge, even a ragged one."""
    grain = cv2.cvtColor(cv2.absdiff(rgb, cv2.medianBlur(rgb, 3)), cv2.COLOR_RGB2GRAY)
    return cv2.merge([*cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb)), cv2.medianBlur(grain, 5)])
