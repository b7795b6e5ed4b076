"""Masks of the targets, and of what lies round them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from .frames import STEP, Planes, half_window, thumbnail_of
from .targets import Target

SPILL = 4  # pixels round a target that its processing disturbs through the codec's blocks


@dataclass(frozen=True)
class Surroundings:
    """255 where no target is near."""

    half: np.ndarray
    thumbnail: np.ndarray

    @classmethod
    def of(cls, frame: Planes, targets: Sequence[Target]) -> Surroundings:
        half = outside(frame, targets, SPILL)
        return cls(half, cv2.threshold(thumbnail_of(half), 254, 255, cv2.THRESH_BINARY)[1])


def outside(frame: Planes, targets: Sequence[Target], margin: int) -> np.ndarray:
    """A mask at half size of everything further than `margin` from the targets."""
    mask = np.full(frame.red.shape, 255, np.uint8)
    width, height = frame.size
    for target in targets:
        left, top, right, bottom = target.box
        grown = max(left - margin, 0), max(top - margin, 0), min(right + margin, width), min(bottom + margin, height)
        shape = target.shape()
        if shape is None:
            mask[half_window(grown)] = 0
            continue
        window = mask[half_window(grown)]
        inside = np.zeros((window.shape[0] * STEP, window.shape[1] * STEP), np.uint8)
        x, y = left - grown[0] // STEP * STEP, top - grown[1] // STEP * STEP
        inside[y : y + shape.shape[0], x : x + shape.shape[1]] = shape
        near = cv2.distanceTransform(1 - inside, cv2.DIST_C, 3) <= margin
        window[near.reshape(window.shape[0], STEP, window.shape[1], STEP).any(axis=(1, 3))] = 0
    return mask
