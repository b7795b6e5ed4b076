"""Which pixels of a box are the object, and which its backdrop."""

from __future__ import annotations

import cv2
import numpy as np
from scipy import ndimage

from ..imaging.filters import fitted_size, fraction, resized

_SIDE = 320  # pixels
_SMOOTH = 7  # levels across 3 pixels: a sweep or a soft shadow has less, and an outline more
_PLAIN = 0.97  # of what lies round the box
_LEAST_SHARE = 0.05  # of the box; with less, the cut has found no object


def cut_out(rgb: np.ndarray, boxed: np.ndarray) -> tuple[np.ndarray, bool]:
    """The object within `boxed`, and whether its backdrop is so plain that its outline is certain."""
    size = rgb.shape[1], rgb.shape[0]
    small = resized(rgb, reduced := fitted_size((0, 0, *size), _SIDE))
    inside = resized(boxed, reduced)
    if inside.all() or not inside.any():
        return boxed, False
    steep = cv2.morphologyEx(cv2.GaussianBlur(small, (3, 3), 0), cv2.MORPH_GRADIENT, np.ones((3, 3))).max(axis=2)
    smooth = steep <= _SMOOTH
    backdrop = np.asarray(ndimage.binary_propagation(smooth & ~inside, mask=smooth))
    if plain := fraction(backdrop, ~inside) >= _PLAIN:
        found = cv2.dilate(backdrop.view(np.uint8), np.ones((5, 5))) == 0  # an edge is steep beyond itself
    else:
        labels = np.where(inside, cv2.GC_PR_FGD, cv2.GC_BGD).astype(np.uint8)
        cv2.setRNGSeed(0)
        cv2.grabCut(small, labels, (0, 0, 1, 1), np.zeros((1, 65)), np.zeros((1, 65)), 3, cv2.GC_INIT_WITH_MASK)
        found = labels == cv2.GC_PR_FGD
    if fraction(found, inside) < _LEAST_SHARE:
        return boxed, False
    return resized(np.asarray(found & inside), size) & boxed, plain
