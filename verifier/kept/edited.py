"""Where all but what is kept is free: whether anything was edited at all."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import cv2
import numpy as np

from ..change.map import map_change
from ..change.network import EDGE
from ..change.places import find_places
from ..change.rendering import views
from ..imaging.alignment.matrices import distance, inverse, stretched
from ..imaging.filters import blur, color_distance, distance_to, fraction
from ..media import load_picture
from .locating import Crops, Finder, crops, scale_of
from .things import Kept

Extent = Literal["nothing", "frame", "content"]
FRAME_ONLY = "nothing surely changed but the tint or the framing of the whole, so nothing may have been edited"

_SIDE, _RIM = 640, 6  # pixels; a bar or a border bleeds this far into the picture
_SURELY, _LEAST_SEVERITY = 3 * EDGE, 1  # an autoencoder's round trip and H.264 at CRF 28 stay below one of these
_NEW_CANVAS = 0.08  # of the candidate; an editor's slip adds less
_SAME_TONE, _SAME_PLACE = 4, 0.005  # levels, and of the frame


def extent_of_edit(finder: Finder, kept: Sequence[Kept]) -> Extent:
    """`frame` if one framing and one change of colour, however strong, explain all of the candidate."""
    back, size = Finder(finder.candidate, finder.source, inverse(finder.frame)), finder.sizes[1]
    whole, plain = (0, 0, *size), stretched(size, finder.sizes[0])
    guesses = [inverse(np.array(thing.matrix)) for thing in kept if thing.matrix][:2]
    seen = back.find(whole, np.ones(size[::-1], bool), guesses)
    if seen is None:
        return "content" if finder.candidate.std(axis=(0, 1)).max() > _SAME_TONE else "frame"
    pair = crops(back.source, back.candidate, whole, seen.matrix, _SIDE)
    if _is_new_canvas(pair, scale_of(seen.matrix) / scale_of(plain)):
        return "content"
    if not (pair := pair._replace(shown=distance_to(~pair.shown) > _RIM)).shown.any():
        return "frame"
    change = map_change(views(load_picture(_recolored(pair)), load_picture(pair.before)), pair.shown)
    places = find_places(change.scores, change.contrast, _SURELY, change.size).found
    if places and places[0].severity >= _LEAST_SEVERITY:
        return "content"
    tint = np.median(color_distance(blur(pair.before, 4), blur(pair.after, 4)))
    moved = distance(seen.matrix, plain, size) / max(finder.sizes[0])
    return "frame" if tint > _SAME_TONE or moved > _SAME_PLACE else "nothing"


def _is_new_canvas(pair: Crops, zoom: float) -> bool:
    """Something was drawn beyond the source, or a thing slid over its own plain backdrop. Bars are neither."""
    new = blur(pair.shown, 2) < 0.01
    if new.mean() < _NEW_CANVAS:
        return False
    drawn = fraction(color_distance(pair.before, blur(pair.before, 8, new)) > _SAME_TONE, new) > 0.1
    return drawn or (abs(zoom - 1) < 0.02 and fraction(color_distance(*pair[:2]) <= _SAME_TONE, new) > 0.9)


def _recolored(pair: Crops) -> np.ndarray:
    """The source under the mixing of channels and the rising curves that come closest to the candidate."""
    terms = np.dstack([pair.after, _turned(pair), np.full(pair.shown.shape, 255)]).astype(np.float32)
    known, wanted = blur(terms, 1)[pair.shown][::5], blur(pair.before, 1)[pair.shown][::5]
    planes = []
    for levels, own in zip(wanted.T, np.eye(3, 7), strict=True):
        told = (levels > 2) & (levels < 253)  # a clipped sample says too little
        told |= told.mean() < 0.02
        fits = []
        for mixing in (own, np.linalg.lstsq(known[told], levels[told], rcond=1e-3)[0]):
            steps = np.unique((mixed := known @ mixing) // 8, return_inverse=True)[1]
            old, new = (np.bincount(steps, values) / np.bincount(steps) for values in (mixed, levels))
            curve = old, np.maximum.accumulate(new)
            fits.append((np.square(np.interp(mixed, *curve) - levels).mean(), np.interp(terms @ mixing, *curve)))
        planes.append(min(fits, key=lambda fit: fit[0])[1])
    return np.rint(np.dstack(planes)).clip(0, 255).astype(np.uint8)


def _turned(pair: Crops) -> np.ndarray:
    """The source with its hues turned as most of the candidate's are, which no mixing of channels can do."""
    new, old = (cv2.cvtColor(side / np.float32(255), cv2.COLOR_RGB2HSV) for side in pair[:2])
    turns = old[..., 1] * old[..., 2] * np.exp(1j * np.radians(new[..., 0] - old[..., 0]))
    old[..., 0] = (old[..., 0] + np.angle(turns[pair.shown].sum(), deg=True)) % 360
    return 255 * cv2.cvtColor(old, cv2.COLOR_HSV2RGB)
