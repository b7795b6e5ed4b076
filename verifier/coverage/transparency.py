"""How frames with an alpha channel look. Their stored colour may show nothing where the alpha spells a word."""

from __future__ import annotations

import cv2
import numpy as np

from ..media.picture import render
from .frames import Frame

BACKDROPS = ((255, 255, 255), (0, 0, 0))


def backdrops_for(rgb: np.ndarray, alpha: np.ndarray | None) -> tuple[tuple[int, int, int], ...]:
    """First the one against which what is partly transparent stands out, as the edges of letters are."""
    if alpha is None:
        return BACKDROPS
    edges = cv2.min(cv2.morphologyEx(alpha, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)), alpha)
    return BACKDROPS[::-1] if np.mean(cv2.mean(rgb, edges)[:3]) > 128 else BACKDROPS


def over(rgb: np.ndarray, alpha: np.ndarray | None, backdrop: tuple[int, int, int]) -> np.ndarray:
    return rgb if alpha is None else render(np.dstack([rgb, alpha]), backdrop)


def shown(frame: Frame, like: Frame | None = None) -> np.ndarray:
    """Over the backdrop that suits it, or that suits `like`. If that is opaque, this is the stored colour."""
    like = like or frame
    if (alpha := like.alpha()) is None:
        return frame.rgb()
    return over(frame.rgb(), frame.alpha(), backdrops_for(like.rgb(), alpha)[0])
