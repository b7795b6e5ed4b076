"""Masks of the targets, and of what lies round them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from ..frames import Planes, thumbnail_of
from ..targets import Target

SPILL = 4  # pixels round a target that its processing disturbs through the codec's blocks
_PADDING = 0.3  # of a target's shorter side, on each side of it


@dataclass(frozen=True)
class Surroundings:
    """255 where no target is near."""

    frame: Planes
    targets: Sequence[Target]
    margin: int = SPILL

    @cached_property
    def grid(self) -> np.ndarray:
        return outside(self.frame, self.targets, self.margin)

    @cached_property
    def thumbnail(self) -> np.ndarray:
        return cv2.threshold(thumbnail_of(self.grid), 254, 255, cv2.THRESH_BINARY)[1]

    def beyond_treatments(self) -> Surroundings:
        """Without what an anonymizer adds to a target to be safe."""
        return replace(self, margin=SPILL + round(_PADDING * max((one.across for one in self.targets), default=0)))


def outside(frame: Planes, targets: Sequence[Target], margin: int) -> np.ndarray:
    """The cells that are further than `margin` from the targets."""
    mask = np.full(frame.grid[0].shape, 255, np.uint8)
    (width, height), step = frame.size, frame.step
    for target in targets:
        left, top, right, bottom = target.box
        grown = max(left - margin, 0), max(top - margin, 0), min(right + margin, width), min(bottom + margin, height)
        shape = target.shape()
        if shape is None:
            mask[frame.cells(grown)] = 0
            continue
        window = mask[frame.cells(grown)]
        inside = np.zeros((window.shape[0] * step, window.shape[1] * step), np.uint8)
        x, y = left - grown[0] // step * step, top - grown[1] // step * step
        inside[y : y + shape.shape[0], x : x + shape.shape[1]] = shape
        near = cv2.distanceTransform(1 - inside, cv2.DIST_C, 3) <= margin
        window[near.reshape(window.shape[0], step, window.shape[1], step).any(axis=(1, 3))] = 0
    return mask
