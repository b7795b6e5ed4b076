"""Group changed pixels into regions, and accept those that meet the contract's limits."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from .change import UNIT, Change
from .contract import RegionLimits
from .frames import STEP
from .results import Region

_BRIDGE = np.ones((5, 5), np.uint8)  # a blur changes nothing where it crosses the original; this spans 8 px of that
_SURE_AREA = 400  # pixels; in smaller regions noise peaks higher, by about the fourth root of the shortfall
_SPECK_LEVELS = 24  # what is fainter than this and too small to accept is noise, and too frequent to list
_BLOCK = np.ones((9, 9), np.uint8)  # what can share a codec's block with a pixel: 8 px either way
_BLEED = 0.75  # of an edge's noise, which is what its ringing and its color leave on the flat side of that block
# The rest were chosen on the tuning clips of `benchmarks.coverage`.
_WORTH_A_LOOK = 2.0  # times the noise; no treatment that erased anything differed by less
_SIGMAS, _MARGIN = (1.0, 3.0), 9  # at half size: what bounds the fine and the coarse band, and how far that reaches
_CODEC_KEEPS = 0.8  # of either band, wherever that is stronger than the noise
_FINE_WEIGHT = 0.5  # a starved codec gives up the fine band first
_MIN_ERASED_AREA, _SURE_ERASED_AREA = 160, 1600  # pixels; a codec flattens a block or two by chance
_USUAL_PEAK = 2.75  # the severity that some patch of noise reaches in most frames
_CROWD_LOSS = 0.75  # of the other patches' erasure, which is taken off
_ERASURE_SCALE = 7.0  # puts the worst of codec noise just under 5, where its mean difference peaks too


@dataclass(frozen=True)
class Regions:
    found: list[Region]
    accepted: np.ndarray
    """The union of the accepted regions' shapes, at half size."""


class _Part(NamedTuple):
    x: int
    y: int
    shape: np.ndarray
    difference: float
    on_hidden: bool
    severity: float
    """By its difference alone."""
    erasure: float


def find_regions(change: Change, size: tuple[int, int], limits: RegionLimits, unhidden: np.ndarray) -> Regions:
    """`unhidden` marks, at half size, all but the targets whose detail is gone.

    Somewhere in a whole frame, noise always stands out. It seldom does so on a declared target and erases it too, so
    less is asked there, which is what lets a blur count in a dark scene.
    """
    joined = cv2.morphologyEx(change.changed, cv2.MORPH_CLOSE, _BRIDGE)
    accepted = np.zeros_like(joined)
    found = []
    parts = [_part(change, x, y, shape, unhidden, limits) for x, y, shape in _shapes(joined, change, limits.min_area)]
    for (x, y, shape, difference, on_hidden, *_), severity in zip(parts, _severities(parts, limits), strict=True):
        (height, width), cells = shape.shape, cv2.countNonZero(shape)
        window = np.s_[y : y + height, x : x + width]
        box = x * STEP, y * STEP, min((x + width) * STEP, size[0]), min((y + height) * STEP, size[1])
        area = min(cells * STEP**2, (box[2] - box[0]) * (box[3] - box[1]))
        ratio = cv2.countNonZero(cv2.bitwise_and(change.changed[window], shape)) / (width * height)
        least = min(limits.min_severity, limits.min_hidden_severity) if on_hidden else limits.min_severity
        met = {
            "min_area": area >= limits.min_area,
            "min_width": box[2] - box[0] >= limits.min_width,
            "min_height": box[3] - box[1] >= limits.min_height,
            "max_area_fraction": area <= limits.max_area_fraction * size[0] * size[1],
            "min_changed_ratio": ratio >= limits.min_changed_ratio,
            "min_mean_difference": difference >= limits.min_mean_difference,
            "min_severity": severity >= least,
        }
        rejected = tuple(limit for limit, held in met.items() if not held)
        if not rejected:
            accepted[window] |= shape
        found.append(
            Region(
                bbox=box,
                area=area,
                changed_ratio=round(ratio, 4),
                mean_difference=round(difference, 2),
                severity=round(severity, 2),
                rejected=rejected,
            )
        )
    found.sort(key=lambda region: (bool(region.rejected), -region.area))
    return Regions(found, accepted)


def _part(change: Change, x: int, y: int, shape: np.ndarray, unhidden: np.ndarray, limits: RegionLimits) -> _Part:
    window = np.s_[y : y + shape.shape[0], x : x + shape.shape[1]]
    area = cv2.countNonZero(shape) * STEP**2
    difference = cv2.mean(change.difference[window], shape)[0] * change.reference.gain
    noise = cv2.mean(change.noise_in(window), shape)[0] / UNIT
    on_hidden = cv2.mean(unhidden[window], shape)[0] < 255 / 2
    severity = difference / noise
    if not on_hidden:
        severity = difference / max(noise, _bleed(change, x, y, shape)) * min(area / _SURE_AREA, 1) ** 0.25
    in_doubt = severity < limits.min_severity and difference >= _WORTH_A_LOOK * noise and area >= _MIN_ERASED_AREA
    erasure = _erasure(change, x, y, shape, noise) if in_doubt else 0
    return _Part(x, y, shape, difference, on_hidden, severity, erasure)


def _severities(parts: list[_Part], limits: RegionLimits) -> Iterator[float]:
    """A starved codec leaves many patches alike, so each counts by how far it stands above the frame's third worst."""
    doubtful = [part for part in parts if not part.on_hidden and part.severity < limits.min_severity]
    losses = sorted([0, 0, 0, *(part.erasure for part in doubtful)], reverse=True)
    peaks = sorted([0, 0, 0, *(part.severity for part in doubtful)], reverse=True)
    usual_loss, usual_peak = _CROWD_LOSS * max(losses[1] / 2, losses[2]), max(peaks[2] - _USUAL_PEAK, 0) / 2
    for part in parts:
        differs = part.severity if part.on_hidden else max(part.severity - usual_peak, 0)
        erases = part.erasure - usual_loss + max(differs - _USUAL_PEAK, 0) / 2
        # Less is asked on a hidden target because its detail is gone, which must not be counted twice.
        yield differs if part.on_hidden and erases < limits.min_severity else max(differs, erases)


def _bleed(change: Change, x: int, y: int, shape: np.ndarray) -> float:
    """In levels. A flat place beside a hard edge is coded with that edge, and is not as exact as other flat places."""
    (height, width), reach = shape.shape, len(_BLOCK) // 2
    left, top = max(x - reach, 0), max(y - reach, 0)
    near = cv2.dilate(change.noise_in(np.s_[top : y + height + reach, left : x + width + reach]), _BLOCK)
    return _BLEED * cv2.mean(near[y - top : y - top + height, x - left : x - left + width], shape)[0] / UNIT


def _erasure(change: Change, x: int, y: int, shape: np.ndarray, noise: float) -> float:
    """The detail that a region lost beyond what a codec takes, on the scale of severity.

    In a dark or busy scene, a blur differs from the reference little more than the worst patch of noise does. But that
    patch is a flat place gone a level off, or an edge roughened and still there, while a blur takes the pattern away.
    """
    left, top = max(x - _MARGIN, 0), max(y - _MARGIN, 0)
    around = np.s_[top : y + shape.shape[0] + _MARGIN, left : x + shape.shape[1] + _MARGIN]
    rows, columns = np.nonzero(shape)
    inside = rows + y - top, columns + x - left
    bands = []
    for planes in (change.reference, change.candidate):
        luma = planes.half[0][around] * np.float32(planes.gain)
        soft, softer = (cv2.GaussianBlur(luma, (0, 0), sigma)[inside] for sigma in _SIGMAS)
        bands.append((luma[inside] - soft, soft - softer))
    lost = 0.0
    for weight, before, after in zip((_FINE_WEIGHT, 1), *bands, strict=True):
        kept = np.clip(before @ after / (before @ before + 1), 0, 1)
        lost += weight * float((_CODEC_KEEPS - kept) * before.std())
    return _ERASURE_SCALE * lost / (noise + 1) * min(len(rows) * STEP**2 / _SURE_ERASED_AREA, 1) ** 0.5


def _shapes(mask: np.ndarray, change: Change, min_area: int) -> Iterator[tuple[int, int, np.ndarray]]:
    """Each 8-connected part, with its top left. On a sparse mask, tracing is several times quicker than labelling."""
    speck = _SPECK_LEVELS / change.reference.gain
    contours, hierarchy = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for contour, parent in zip(contours, hierarchy[0, :, 3].tolist() if contours else (), strict=True):
        x, y, width, height = cv2.boundingRect(contour)
        window = np.s_[y : y + height, x : x + width]
        if parent >= 0 or (width * height * STEP**2 < min_area and change.difference[window].max() < speck):
            continue
        part = mask[window].copy()
        cv2.floodFill(part, None, (int(contour[0, 0, 0]) - x, int(contour[0, 0, 1]) - y), (1,), flags=8)
        yield x, y, (part == 1).view(np.uint8)
