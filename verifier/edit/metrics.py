"""MSE, PSNR and SSIM over protected pixels only."""

from __future__ import annotations

import math

import cv2
import numpy as np

from ..imaging.delta import BLACK, WHITE
from ..media import Picture
from ..media.picture import render
from ..media.strips import strips
from .results import Metrics

# Wang et al. 2004, with the uniform 7x7 window and sample covariance that scikit-image defaults to.
_SIDE = 7
_C1, _C2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2
_STRIP_PIXELS = 2**19  # tall enough that the rows shared with the next strip are a small part


def protected_metrics(source: Picture, candidate: Picture, protected: np.ndarray) -> Metrics:
    """Averaged over red, green and blue; with transparency, over the renderings on black and on white too."""
    backdrops = (BLACK, WHITE) if source.has_transparency or candidate.has_transparency else (BLACK,)
    squares = similarity = 0.0
    pixels = windows = 0
    for rows in strips(protected.shape, _STRIP_PIXELS):
        near = slice(max(rows.start - _SIDE // 2, 0), rows.stop + _SIDE // 2)
        own = slice(rows.start - near.start, rows.stop - near.start)
        whole = _window_is_inside(protected[near])[own]
        for backdrop in backdrops:
            views = [render(picture.pixels[near], backdrop) for picture in (source, candidate)]
            for channel in range(3):
                before, after = (_levels(view[..., channel]) for view in views)
                squares += float(np.square(before[own] - after[own])[protected[rows]].sum())
                similarity += float(_ssim(before, after)[own][whole].sum())
                pixels += int(np.count_nonzero(protected[rows]))
                windows += int(np.count_nonzero(whole))
    mse = squares / pixels
    return Metrics(
        mse=mse, psnr=10 * math.log10(255**2 / mse) if mse else None, ssim=similarity / windows if windows else None
    )


def _levels(samples: np.ndarray) -> np.ndarray:
    return samples / (1 if samples.dtype == np.uint8 else 257)


def _window_is_inside(area: np.ndarray) -> np.ndarray:
    square = np.ones((_SIDE, _SIDE), np.uint8)
    return cv2.erode(area.astype(np.uint8), square, borderType=cv2.BORDER_CONSTANT, borderValue=(0,)).astype(bool)


def _ssim(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    mean1, mean2, squares, product = (
        cv2.blur(plane, (_SIDE, _SIDE)) for plane in (first, second, first * first + second * second, first * second)
    )
    unbiased = _SIDE**2 / (_SIDE**2 - 1)
    power, cross = mean1 * mean1 + mean2 * mean2, mean1 * mean2
    variances, covariance = unbiased * (squares - power), unbiased * (product - cross)
    return (2 * cross + _C1) * (2 * covariance + _C2) / ((power + _C1) * (variances + _C2))
