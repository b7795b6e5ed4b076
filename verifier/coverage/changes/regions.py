"""Group changed pixels into regions, and accept those that meet the contract's limits."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from ..contract import RegionLimits
from ..frames import STEP, Planes, Window
from ..results import Region
from ..targets import Target
from .change import UNIT, FrameChange
from .erasure import erasure
from .surroundings import SPILL, outside

LEAST_CHANGED = 0.03  # of a region's box; less is a scratch across it
_HIDDEN_SEVERITY = 2.5  # enough on a target whose detail is gone
_BRIDGE = np.ones((5, 5), np.uint8)  # a blur changes nothing where it crosses the original; this spans 8 px of that
_SURE_AREA = 400  # pixels; in smaller regions noise peaks higher, by about the fourth root of the shortfall
_SPECK_LEVELS = 24  # what is fainter than this and too small to accept is noise, and too frequent to list
_BLOCK = np.ones((9, 9), np.uint8)  # what can share a codec's block with a pixel: 8 px either way
_BLEED = 0.75  # of an edge's noise, which is what its ringing and its color leave on the flat side of that block
_USUAL_PEAK = 2.75  # the severity that some patch of noise reaches in most frames
_CROWD_LOSS = 0.75  # of the other patches' erasure, which is taken off


@dataclass(frozen=True)
class Regions:
    found: list[Region]
    accepted: np.ndarray
    """The union of the accepted regions' shapes, as cells."""


class _Part(NamedTuple):
    window: Window
    shape: np.ndarray
    changed: int
    """Cells, without those that only bridge gaps."""
    difference: float
    noise: float
    on_hidden: bool
    severity: float
    """By its difference alone."""


def find_regions(change: FrameChange, limits: RegionLimits, hidden: Mapping[Target, float], *, faint: bool) -> Regions:
    """`hidden` are the targets whose detail is gone, with the log odds of that. `faint` also measures erased detail.

    Somewhere in a whole frame, noise always stands out. It seldom does so on a declared target and erases it too, so
    less is asked there, which is what lets a blur count in a dark scene.
    """
    joined = cv2.morphologyEx(change.changed, cv2.MORPH_CLOSE, _BRIDGE)
    unhidden = outside(change.source, list(hidden), SPILL)
    parts = [
        _part(change, window, shape, change.changed[window], on_hidden=cv2.mean(unhidden[window], shape)[0] < 255 / 2)
        for window, shape in _shapes(joined, change, limits.min_area)
    ]
    found, accepted = [], np.zeros(joined.shape, np.uint8)

    def judge(part: _Part, severity: float) -> None:
        found.append(region := _region(part, severity, change.source, limits))
        if not region.rejected:
            accepted[part.window] |= part.shape

    for part, severity in zip(parts, _severities(change, parts, limits, faint), strict=True):
        judge(part, severity)
    for target, odds in hidden.items():
        if odds > 0 and not cv2.countNonZero(accepted[change.source.cells(target.box)]):
            judge(_whole_target(change, target), odds)
    found.sort(key=lambda region: (bool(region.rejected), -region.area))
    return Regions(found, accepted)


def _part(change: FrameChange, window: Window, shape: np.ndarray, changed: np.ndarray, *, on_hidden: bool) -> _Part:
    difference = cv2.mean(change.difference[window], shape)[0] * change.source.gain
    noise = cv2.mean(change.noise_in(window), shape)[0] / UNIT
    severity = difference / noise
    if not on_hidden:
        severity *= min(cv2.countNonZero(shape) * STEP**2 / _SURE_AREA, 1) ** 0.25
        severity *= min(noise / _bleed(change, window, shape), 1)
    cells = cv2.countNonZero(cv2.bitwise_and(changed, shape))
    return _Part(window, shape, cells, difference, noise, on_hidden, severity)


def _whole_target(change: FrameChange, target: Target) -> _Part:
    """A hidden target as one region, for a treatment that is too faint to be mapped pixel by pixel."""
    window = change.source.cells(target.box)
    shape = outside(change.source, [target], 0)[window] == 0
    changed = change.difference[window] * np.float32(UNIT * change.source.gain) > change.noise_in(window)
    return _part(change, window, shape.view(np.uint8), changed.view(np.uint8), on_hidden=True)


def _severities(change: FrameChange, parts: list[_Part], limits: RegionLimits, faint: bool) -> Iterator[float]:
    """A starved codec leaves many patches alike, so each counts by how far it stands above the frame's third worst."""
    in_doubt = [part.severity < limits.min_severity for part in parts]
    erased = [
        erasure(change, part.window, part.shape, part.difference, part.noise) if faint and doubt else 0
        for part, doubt in zip(parts, in_doubt, strict=True)
    ]
    crowd = [index for index, part in enumerate(parts) if in_doubt[index] and not part.on_hidden]
    losses = sorted([0, 0, 0, *(erased[index] for index in crowd)], reverse=True)
    peaks = sorted([0, 0, 0, *(parts[index].severity for index in crowd)], reverse=True)
    usual_loss, usual_peak = _CROWD_LOSS * max(losses[1] / 2, losses[2]), max(peaks[2] - _USUAL_PEAK, 0) / 2
    for part, loss in zip(parts, erased, strict=True):
        differs = part.severity if part.on_hidden else max(part.severity - usual_peak, 0)
        erases = loss - usual_loss + max(differs - _USUAL_PEAK, 0) / 2
        # Less is asked on a hidden target because its detail is gone, which must not be counted twice.
        yield differs if part.on_hidden and erases < limits.min_severity else max(differs, erases)


def _region(part: _Part, severity: float, frame: Planes, limits: RegionLimits) -> Region:
    (rows, columns), (width, height), step = part.window, frame.size, frame.step
    box = columns.start * step, rows.start * step, min(columns.stop * step, width), min(rows.stop * step, height)
    area = min(cv2.countNonZero(part.shape) * step**2, (box[2] - box[0]) * (box[3] - box[1]))
    ratio = part.changed / part.shape.size
    least = min(limits.min_severity, _HIDDEN_SEVERITY) if part.on_hidden else limits.min_severity
    met = {
        "min_area": area >= limits.min_area,
        "min_width": box[2] - box[0] >= limits.min_width,
        "min_height": box[3] - box[1] >= limits.min_height,
        "max_area_fraction": area <= limits.max_area_fraction * width * height,
        "min_changed_ratio": ratio >= LEAST_CHANGED,
        "min_mean_difference": part.difference >= limits.min_mean_difference,
        "min_severity": severity >= least,
    }
    return Region(
        bbox=box,
        area=area,
        changed_ratio=round(ratio, 4),
        mean_difference=round(part.difference, 2),
        severity=round(severity, 2),
        rejected=tuple(limit for limit, held in met.items() if not held),
    )


def _bleed(change: FrameChange, window: Window, shape: np.ndarray) -> float:
    """In levels. A flat place beside a hard edge is coded with that edge, and is not as exact as other flat places."""
    (rows, columns), reach = window, len(_BLOCK) // 2
    top, left = max(rows.start - reach, 0), max(columns.start - reach, 0)
    near = cv2.dilate(change.noise_in(np.s_[top : rows.stop + reach, left : columns.stop + reach]), _BLOCK)
    inside = near[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left]
    return _BLEED * cv2.mean(inside, shape)[0] / UNIT


def _shapes(mask: np.ndarray, change: FrameChange, min_area: int) -> Iterator[tuple[Window, np.ndarray]]:
    """Each 8-connected part, with its window. On a sparse mask, tracing is several times quicker than labelling."""
    fewest, faintest = min_area / STEP**2, _SPECK_LEVELS / change.source.gain
    contours, hierarchy = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    for contour, parent in zip(contours, hierarchy[0, :, 3].tolist() if contours else (), strict=True):
        if parent >= 0:
            continue
        x, y, width, height = cv2.boundingRect(contour)
        window = slice(y, y + height), slice(x, x + width)
        small = width * height < fewest or cv2.contourArea(contour) + len(contour) / 2 + 1 < fewest  # Pick's theorem
        if small and cv2.norm(change.difference[window], cv2.NORM_INF) < faintest:
            continue
        part = mask[window].copy()
        cv2.floodFill(part, None, (int(contour[0, 0, 0]) - x, int(contour[0, 0, 1]) - y), (1,), flags=8)
        yield window, (part == 1).view(np.uint8)
