"""The part of drift that is a function of colour and position: tone curves, channel mixing and a smooth cast."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from .rendering import Patches

_KNOTS = np.array([0, 12, 32, 64, 104, 152, 192, 228, 255.0])  # closer at the ends, where gamma and clipping bend
_HATS = np.stack([np.interp(np.arange(256), _KNOTS, row) for row in np.eye(len(_KNOTS))], axis=1, dtype=np.float32)
_CAST_TERMS = [(i, j) for i in range(4) for j in range(4) if 0 < i + j <= 3]  # a cubic in x and y
_CAST_GRID = 33  # the cast is evaluated on this many points a side and interpolated
_TERMS = len(_KNOTS) + 2 + len(_CAST_TERMS)  # for each channel: its curve, the two other channels, and the cast
# The whole frame weighs as much against the prior as this many exact measurements. A colour that covers little of it
# then cannot bend the fit, which keeps a recoloured logo from being explained as a tone curve.
_FRAME_WEIGHT = 100
_STIFFNESS = (100, 10, 3, 1, 1, 1)  # one robust round each: the majority is found before the curve may bend
# A fit that moves less of the frame than this, by more than rounding, describes one object and not the frame.
_LEAST_SHARE, _LEAST_MOVE = 0.05, 1.5
_LEAST_SPREAD = 0.75  # levels; rounding to 8 bits twice leaves about half of this


def _prior() -> np.ndarray:
    """The precision of all coefficients, from how many levels each kind of drift is expected to move."""
    level = _KNOTS / 255
    gain, gamma, contrast = level, -np.e * level * np.log(np.maximum(level, 1e-9)), np.sin(2 * np.pi * level)

    def covariance(curves: list[np.ndarray], kink: float, mixing: float, cast: float) -> np.ndarray:
        matrix = np.diag(np.square([kink] * len(_KNOTS) + [mixing] * 2 + [cast] * len(_CAST_TERMS)))
        matrix[: len(_KNOTS), : len(_KNOTS)] += sum(np.outer(curve, curve) for curve in curves)
        return matrix

    offset = np.ones_like(level)
    shared = covariance([50 * offset, 10 * gain, 10 * gamma, 8 * contrast], kink=1.5, mixing=0, cast=4)
    own = covariance([50 * offset, 5 * gain, 2 * gamma], kink=0.4, mixing=1.5, cast=3)
    saturation = np.tile(np.r_[0 * level, 1, 1, np.zeros(len(_CAST_TERMS))] * 4, 3)
    return np.linalg.inv(np.kron(np.ones((3, 3)), shared) + np.kron(np.eye(3), own) + np.outer(saturation, saturation))


_PRIOR = _prior()


@dataclass(frozen=True, eq=False)
class ToneFit:
    curves: np.ndarray  # 256 x 1 x 3, uint8
    mixing: np.ndarray  # 3 x 3
    cast: np.ndarray  # _CAST_GRID x _CAST_GRID x 3, in levels
    mean_move: float  # levels, in each pixel's most affected channel
    peak_move: float  # the same, for the hundredth of the pixels that it moves most

    def apply(self, rgb: np.ndarray, left: int, top: int, frame: tuple[int, int]) -> np.ndarray:
        """What drift makes of the piece of the source whose corner is at (left, top)."""
        if self is NO_TONE:
            return rgb
        toned = cv2.transform(cv2.LUT(rgb, self.curves), self.mixing)
        if np.abs(self.cast).max() < 0.5:
            return toned
        height, width = rgb.shape[:2]
        coarse = max(1, width // 16), max(1, height // 16)
        x = (left + (np.arange(coarse[0]) + 0.5) * width / coarse[0]) / frame[0] * (_CAST_GRID - 1)
        y = (top + (np.arange(coarse[1]) + 0.5) * height / coarse[1]) / frame[1] * (_CAST_GRID - 1)
        across, down = np.meshgrid(x.astype(np.float32), y.astype(np.float32))
        cast = cv2.remap(self.cast, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        full = cv2.resize(np.rint(cast).astype(np.int16), (width, height), interpolation=cv2.INTER_NEAREST)
        return cv2.add(toned, full, dtype=cv2.CV_8U)

    def apply_to_squares(self, rgb: np.ndarray, cast: np.ndarray) -> np.ndarray:
        """For a stack of squares, with what `cast_at` gives for them."""
        toned = cv2.transform(cv2.LUT(rgb.reshape(len(rgb), -1, 3), self.curves), self.mixing)
        return cv2.add(toned, cast.reshape(toned.shape), dtype=cv2.CV_8U).reshape(rgb.shape)

    def cast_at(self, places: np.ndarray) -> np.ndarray:
        """`places` is squares x side x 2: where each column and each row lies, as a share of the frame."""
        x, y = np.broadcast_arrays(places[:, None, :, 0], places[:, :, None, 1])
        x, y = (axis.reshape(len(places), -1).astype(np.float32) * (_CAST_GRID - 1) for axis in (x, y))
        return cv2.remap(self.cast, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


NO_TONE = ToneFit(
    np.arange(256, dtype=np.uint8).repeat(3).reshape(256, 1, 3), np.eye(3), np.zeros((1, 1, 3), np.float32), 0, 0
)


def fit_tone(patches: Patches) -> ToneFit:
    """Fit patch means, in which noise and softening have cancelled, giving little weight to those that disagree."""
    share = (patches.inside / patches.inside.sum(axis=1, keepdims=True)).astype(np.float32)[:, None]
    before, after = patches.means()
    place = _cast_terms(patches.x, patches.y)
    others = [[other for other in range(3) if other != channel] for channel in range(3)]
    hats = [(share @ _HATS.take(patches.source[..., k], axis=0))[:, 0] for k in range(3)]
    design = np.stack([np.hstack([hats[k], (before[:, others[k]] - before[:, [k]]) / 128, place]) for k in range(3)])
    curve, mixed, cast = np.split(_robust_fit(design, after.T - before.T, after.T), [len(_KNOTS), len(_KNOTS) + 2], 1)

    curves = np.arange(256)[:, None] + _HATS @ curve.T
    mixing = np.eye(3)
    for k in range(3):
        mixing[k, others[k]] = mixed[k] / 128
        mixing[k, k] -= mixed[k].sum() / 128
    centers = patches.source[:, patches.source.shape[1] // 2]
    moves = np.abs((curves[centers, range(3)] @ mixing.T + place @ cast.T).clip(0, 255) - centers).max(axis=1)
    if np.quantile(moves, 1 - _LEAST_SHARE) < _LEAST_MOVE:
        return NO_TONE
    x, y = np.meshgrid(*[np.linspace(-1, 1, _CAST_GRID)] * 2)
    return ToneFit(
        np.rint(curves).clip(0, 255).astype(np.uint8).reshape(256, 1, 3),
        mixing,
        (_cast_terms(x.ravel(), y.ravel()) @ cast.T).reshape(_CAST_GRID, _CAST_GRID, 3).astype(np.float32),
        float(moves.mean()),
        float(np.quantile(moves, 0.99)),
    )


def _cast_terms(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    across, down = (np.vander(axis, 4, increasing=True) for axis in (x, y))
    return np.stack([across[:, i] * down[:, j] for i, j in _CAST_TERMS], axis=1)


def _robust_fit(design: np.ndarray, change: np.ndarray, after: np.ndarray) -> np.ndarray:
    """A row of coefficients for each channel."""
    penalty = _PRIOR * max(design.shape[1] / _FRAME_WEIGHT, 5)
    fitted = np.broadcast_to(np.median(change, axis=1, keepdims=True), change.shape)
    coefficients = np.zeros((3, _TERMS))
    for stiffness in _STIFFNESS:
        # A clipped sample says only that the change was at least so large.
        beyond = ((after > 254) & (fitted > change)) | ((after < 1) & (fitted < change))
        target = np.where(beyond, fitted, change)
        miss = np.abs(target - fitted).max(axis=0)
        weight = 1 / (1 + (miss / (2 * max(float(np.median(miss)), _LEAST_SPREAD))) ** 2)
        normal, right = stiffness * penalty, np.zeros((3, _TERMS))
        for k in range(3):
            weighted, block = design[k] * weight[:, None], slice(k * _TERMS, (k + 1) * _TERMS)
            normal[block, block] += weighted.T @ design[k]
            right[k] = target[k] @ weighted
        coefficients = np.linalg.solve(normal, right.ravel()).reshape(3, _TERMS)
        fitted = (design @ coefficients[..., None])[..., 0]
    return coefficients
