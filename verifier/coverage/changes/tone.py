"""Find the change of brightness, contrast and colour that a whole frame shares. It is not processing."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from ..frames import STEP, Planes, halve, sampling_stride

_SAMPLES = 3000  # pins a median to a fraction of a level
_BANDS = 16  # of brightness, each of which votes with its median
_MIN_BAND_SAMPLES = 4
_GAINS = (0.35, 2.8)  # beyond these, a fill or a blur of the frame's only bright thing would pass for a grade
_FADES = (0.03, 8.0)  # unless most of the frame changed, and is still the same picture
_SAME_PICTURE = 0.9  # correlation
_GAMMAS = (1.0, 0.6, 0.7, 0.8, 0.9, 1.1, 1.25, 1.45, 1.7)
_AGREES = 4.0  # levels; a band further than this from a curve was processed, and pulls on it no harder
_ROUND_TRIP = 2  # levels that a conversion to RGB and back can shift a whole frame
_MAX_MIXING = 0.6  # mistaking BT.709 for BT.601 mixes the channels by 0.2; a saturation control by more
_TO_GRAY = np.array([[1, 0, 0, 0], [0, 0, 0, 128], [0, 0, 0, 128]], np.float32)
_RIDGE = 4.0  # squared levels of chroma spread, below which mixing cannot be measured and stays at zero
_LEVELS = np.arange(256, dtype=np.float32)

_PAIRS = np.array(list(combinations(range(_BANDS), 2)))
_POWERS = np.array(_GAMMAS, np.float32)[:, None]


@dataclass(frozen=True)
class GlobalGrade:
    graded: Planes
    """The source as it would look after the global change alone."""
    brightness_change: float
    magnitude: float
    """The mean size of the change, in the channel that it moves most."""


def match_tone(source: Planes, candidate: Planes, surroundings: np.ndarray) -> GlobalGrade:
    """Fit on `surroundings`, a mask of cells."""
    stride = sampling_stride(surroundings, _SAMPLES)
    chosen = surroundings[::stride, ::stride] > 0
    before, after = (
        one.grid_in(np.s_[::stride, ::stride]).reshape(-1, 3).compress(chosen.ravel(), axis=0)
        for one in (source, candidate)
    )
    after = after.astype(np.float32)
    if len(before) < _BANDS * _MIN_BAND_SAMPLES:
        return GlobalGrade(source, 0, 0)
    original = expected = before.astype(np.float32)
    curve = _curve(before[:, 0], after[:, 0])
    if curve is not None:
        expected = np.column_stack([curve[before[:, 0]], original[:, 1:]])
    mixing = _mixing(expected, after)
    if mixing is not None:
        expected = expected @ mixing[:, :3].T + mixing[:, 3]
    if expected is original:
        return GlobalGrade(source, 0, 0)
    moved = (expected - original)[:, 0]
    if mixing is None and np.ptp(moved) <= _ROUND_TRIP and np.abs(moved).max() <= _ROUND_TRIP:
        shift = float(moved.mean())  # what a trip through RGB leaves, and far quicker to apply than a curve
        return GlobalGrade(source.brightened(shift), shift, abs(shift))
    tables = _channel_curves(before, after)
    by_channel = expected if tables is None else _in_rgb(before[None], tables)[0].astype(np.float32)
    if tables is not None and _misfit(after - by_channel) < _misfit(after - expected):
        graded, expected = _graded_in_rgb(source.in_full_range(), tables), by_channel
    else:
        graded = _graded_in_luma(source.in_full_range(), curve, mixing)
    moved = expected - original
    return GlobalGrade(graded, float(moved[:, 0].mean()), float(np.abs(moved).mean(axis=0).max()))


def _graded_in_luma(source: Planes, curve: np.ndarray | None, mixing: np.ndarray | None) -> Planes:
    if curve is not None:
        source = Planes(cv2.LUT(source.luma, curve), source.red, source.blue, step=source.step)
    return source if mixing is None else _from_full_size(cv2.transform(_full_size(source), mixing), source.step)


def _graded_in_rgb(source: Planes, tables: np.ndarray) -> Planes:
    """At full size, since the mean of clipped pixels is not the clipped mean."""
    return _from_full_size(_in_rgb(_full_size(source), tables), source.step)


def _full_size(frame: Planes) -> np.ndarray:
    width, height = frame.size
    red, blue = (
        cv2.resize(plane, None, fx=STEP, fy=STEP, interpolation=cv2.INTER_NEAREST)[:height, :width]
        for plane in (frame.red, frame.blue)
    )
    return cv2.merge([frame.luma, red, blue])


def _from_full_size(samples: np.ndarray, step: int) -> Planes:
    luma, red, blue = cv2.split(samples)
    return Planes(luma, halve(red), halve(blue), step=step)


def _channel_curves(before: np.ndarray, after: np.ndarray) -> np.ndarray | None:
    """A grade made in RGB clips and bends each channel by itself, which no curve of luma imitates."""
    first, second = (cv2.cvtColor(one[None].astype(np.uint8), cv2.COLOR_YCrCb2RGB)[0] for one in (before, after))
    curves = [_curve(first[:, channel], second[:, channel].astype(np.float32)) for channel in range(3)]
    if all(curve is None for curve in curves):
        return None
    return np.dstack([_LEVELS.astype(np.uint8) if curve is None else curve for curve in curves])


def _in_rgb(samples: np.ndarray, tables: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(cv2.LUT(cv2.cvtColor(samples, cv2.COLOR_YCrCb2RGB), tables), cv2.COLOR_RGB2YCrCb)


def _misfit(errors: np.ndarray) -> float:
    """Squared, since the few bright or vivid pixels are what tells models apart; capped, since some were processed."""
    first, second, third = np.abs(errors).T
    return float(np.square(np.minimum(np.maximum(np.maximum(first, second), third), 4 * _AGREES)).mean())


def _curve(before: np.ndarray, after: np.ndarray) -> np.ndarray | None:
    """The clipped gain, offset and gamma that most bands agree with, as a table. None if no change is as good."""
    low, span = int(before.min()), int(before.max()) - int(before.min()) + 1
    band = (before.astype(np.int32) - low) * _BANDS // span
    counts = np.bincount(band, minlength=_BANDS)
    present = counts >= _MIN_BAND_SAMPLES
    shift = after - before
    middles = np.minimum(np.cumsum(counts) - (counts + 1) // 2, len(band) - 1)
    x = np.sort(before, kind="stable")[middles].astype(np.float32)
    by_band = np.sort(band * 512 + (shift.astype(np.int32) + 256))  # one key, since that sorts many times quicker
    y = x + (by_band[middles] % 512 - 256).astype(np.float32)
    weights = np.sqrt(counts) * present / np.sqrt(counts[present]).sum()
    unchanged = float(np.minimum(np.abs(y - x), _AGREES) @ weights)
    if unchanged < 1:  # rounding
        return None
    if np.abs(y - x)[present].max() <= _ROUND_TRIP:
        return np.clip(np.rint(_LEVELS + (y - x) @ weights), 0, 255).astype(np.uint8)
    everywhere = (np.abs(shift) > _AGREES).mean() > 0.5 and after.std() > 0 and span > 1
    faded = everywhere and np.corrcoef(before, after)[0, 1] > _SAME_PICTURE
    first, second = _PAIRS[present[_PAIRS].all(axis=1)].T
    bent = 255 * (x / 255) ** _POWERS
    gains = (y[second] - y[first]) / np.maximum(bent[:, second] - bent[:, first], 1e-3)
    gains = np.column_stack([np.clip(gains, *(_FADES if faded else _GAINS)), np.ones((len(_GAMMAS), _BANDS))])
    anchors = np.concatenate([first, np.arange(_BANDS)])
    offsets = y[anchors] - gains * bent[:, anchors]
    fitted = np.clip(gains[..., None] * bent[:, None] + offsets[..., None], 0, 255)
    # The small charges choose the plainest of curves that fit alike, which is the one that extrapolates.
    costs = np.minimum(np.abs(fitted - y), _AGREES) @ weights + 0.3 * (np.abs(gains - 1) + np.abs(_POWERS - 1))
    if not faded:  # clipping, too, can flatten the only bright thing
        costs[np.ptp(fitted[..., present], axis=-1) < _GAINS[0] * np.ptp(x[present])] = np.inf
    gamma, best = np.unravel_index(costs.argmin(), costs.shape)
    if costs[gamma, best] > min(unchanged - 0.25, _AGREES / 2):
        return None
    table = gains[gamma, best] * 255 * (_LEVELS / 255) ** _GAMMAS[gamma] + offsets[gamma, best]
    return np.clip(np.rint(table), 0, 255).astype(np.uint8)


def _mixing(before: np.ndarray, after: np.ndarray) -> np.ndarray | None:
    """A 3x4 matrix for what is left: white balance, saturation, a mistaken colour matrix. None if it gains little."""
    terms, residual = np.ones((4, len(before)), np.float32), np.ascontiguousarray((after - before).T)
    terms[:3] = before.T  # a row for each channel, which NumPy works through far quicker than columns
    colorful = np.abs(terms[1:3] - 128).max(axis=0) > 2 * _AGREES
    if colorful.mean() > 0.1 and (np.abs(terms[1:3] + residual[1:] - 128) <= 1).compress(colorful, 1).mean() > 0.8:
        return _TO_GRAY
    centre = terms[:3].mean(axis=1)
    terms[:3] -= centre[:, None]
    fit = np.zeros((3, 4), np.float32)
    fit[:, 3] = np.sort(residual)[:, len(before) // 2]
    for _ in range(3):
        error = np.abs(residual - fit @ terms).max(axis=0)
        weighted = terms / np.square(1 + np.square(error / _AGREES))
        ridge = np.diag([_RIDGE, _RIDGE, _RIDGE, 1e-6]) * weighted[3].sum()
        fit = np.linalg.solve(weighted @ terms.T + ridge, weighted @ residual.T).T.astype(np.float32)
        if np.abs(fit @ terms).max() < 2:  # nowhere more than banding
            return None
    if np.abs(fit[:, :3]).max() > _MAX_MIXING or _misfit((residual - fit @ terms).T) > 0.75 * _misfit(residual.T):
        return None
    return np.column_stack([np.eye(3) + fit[:, :3], fit[:, 3] - fit[:, :3] @ centre]).astype(np.float32)
