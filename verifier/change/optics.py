"""One filter over the whole frame: softening, sharpening and a sub-pixel offset; and added noise."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from .rendering import PATCH, Patches

_CENTER = PATCH**2 // 2
_OFFSETS = np.indices((PATCH, PATCH)).reshape(2, -1) - PATCH // 2
_PERIOD = 6  # pixels: the finest detail that codecs and autoencoders reliably keep
# Levels². Grain fainter than this is dropped by every codec, which must not read as a blur.
_GRAIN = 1.0
_MOST_GRAIN = 6  # levels of standard deviation: a noisy photograph
_VISIBLE_EFFECT = 8  # levels, in the hundredth of the pixels that the filter moves most
_LEAST_RESPONSE = 0.45  # a filter that passes less of the contrast has no shift to speak of
_ROUNDS = 3
_LEAST_PATCHES = 500  # with fewer, the penalty keeps this weight, and no grain is measured


@dataclass(frozen=True, eq=False)
class Optics:
    kernel: np.ndarray  # PATCH x PATCH, summing to 1
    visible: bool  # false when all it does is to drop grain, as any codec may

    @property
    def shift(self) -> float:
        """In pixels, along the axis that moved most."""
        response = self._response()
        return float((np.abs(np.angle(response)) * (np.abs(response) > _LEAST_RESPONSE)).max() * _PERIOD / (2 * np.pi))

    @property
    def detail_lost(self) -> float:
        """The share of contrast that fine stripes lose, in the direction that loses most."""
        return float(1 - np.abs(self._response()).min())

    @property
    def detail_gained(self) -> float:
        return float(np.abs(self._response()).max() - 1)

    def _response(self) -> np.ndarray:
        return np.exp(2j * np.pi * _OFFSETS / _PERIOD) @ self.kernel.ravel()


NO_OPTICS = Optics(np.eye(1, PATCH**2, _CENTER, dtype=np.float32).reshape(PATCH, PATCH), False)


def fit_quarters(patches: Patches) -> list[Optics]:
    """A zoom or a turn moves each quarter of the frame its own way, and the whole none."""
    quarter = 2 * (patches.y > 0) + (patches.x > 0)
    return [fit_optics(patches, quarter == index) for index in range(4)]


def fit_optics(patches: Patches, among: np.ndarray | bool = True) -> Optics:
    """Predict each candidate pixel's luma from the source pixels round it."""
    whole = patches.inside.all(axis=1) & among
    if not whole.any():
        return NO_OPTICS
    before, after = (
        cv2.cvtColor(side[whole], cv2.COLOR_RGB2GRAY).astype(float) for side in (patches.source, patches.candidate)
    )
    center = before[:, [_CENTER]]
    neighbors = before - center
    level = before.mean(axis=1, keepdims=True) / 128 - 1
    design = np.hstack([neighbors, 100 * level ** np.arange(3)])  # the last three take up the tone curve
    change = after[:, _CENTER] - center[:, 0]
    contrast = neighbors.std(axis=1)
    penalty = _GRAIN * max(len(change), _LEAST_PATCHES) * np.eye(design.shape[1])
    miss, taps = change - np.median(change), np.zeros(design.shape[1])
    for _ in range(_ROUNDS):
        relative = np.abs(miss) / (4 + contrast)
        weighted = design.T / (1 + (relative / (3 * max(float(np.median(relative)), 0.05))) ** 2)
        taps = np.linalg.solve(weighted @ design + penalty, weighted @ change)
        miss = change - design @ taps
    kernel = taps[: PATCH**2]
    kernel[_CENTER] = 1 - kernel.sum()
    effect = np.quantile(np.abs(neighbors @ kernel), 0.99)
    grain = min(float(np.quantile(contrast, 0.25)), _MOST_GRAIN)  # dropping it has an effect of 2.6 times this
    return Optics(kernel.reshape(PATCH, PATCH).astype(np.float32), bool(effect > max(_VISIBLE_EFFECT, 4 * grain)))


def added_grain(patches: Patches) -> float:
    """Levels of noise that the candidate has and the source has not, in the flatter half of the patches."""
    whole = patches.inside.all(axis=1)
    if np.count_nonzero(whole) < _LEAST_PATCHES:
        return 0.0
    # Channel by channel, since coloured noise mostly cancels in luma.
    before, after = (
        np.ascontiguousarray(side[whole].transpose(0, 2, 1), dtype=np.float32).var(axis=2).mean(axis=1)
        for side in (patches.source, patches.candidate)
    )
    return float(np.sqrt(max(np.median((after - before)[before <= np.median(before)]), 0)))
