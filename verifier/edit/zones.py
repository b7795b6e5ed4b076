"""Divide the frame into requested, halo and protected pixels, and place the strict regions."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from ..change.sides import Sides
from ..imaging.masks import Mask
from ..imaging.shapes import bounding_box, fill_shapes, grow, padded, window
from ..outcomes import Box, Code, VerificationError
from .sections import Halo, StrictRegion

_PLAIN_GRAY = 8  # mask levels below this may be a codec's or a model's noise
_SOLID_GRAY = 32  # a patch of this was drawn on purpose: a thin stroke, blurred, never reaches 128


class Zoning(Protocol):
    """What a contract says about the division."""

    @property
    def halo(self) -> Halo | None: ...

    @property
    def strict_regions(self) -> tuple[StrictRegion, ...]: ...


@dataclass(frozen=True, eq=False)
class PlacedRegion:
    settings: StrictRegion
    bbox: Box
    inside: np.ndarray  # boolean, the size of bbox


@dataclass(frozen=True, eq=False)
class Zones(Sides):
    """Boolean images. Each pixel is in exactly one, but for a border that registration cannot measure.

    A strict region's pixels are always protected.
    """

    halo: np.ndarray | None = None
    regions: tuple[PlacedRegion, ...] = ()
    marked: np.ndarray | None = None  # the mask from 128 up, where a feather leaves less than that requested
    thin: np.ndarray | None = None  # within the halo: the core of whatever is so narrow that the halo covers it whole

    @property
    def edit(self) -> np.ndarray:
        """What a halo may carry on."""
        return self.requested if self.marked is None else self.marked

    def within(self, seen: np.ndarray) -> Zones:
        """Nothing is measured where the candidate no longer shows the source."""
        halo, thin = (None if zone is None else zone & seen for zone in (self.halo, self.thin))
        return replace(self, protected=self.protected & seen, halo=halo, thin=thin)


def divide(mask: Mask, contract: Zoning) -> Zones:
    requested = mask.requested
    if contract.halo is None and not contract.strict_regions:
        return Zones(requested, ~requested)
    allowed = requested if contract.halo is None else _with_halo(mask, contract.halo)
    if contract.halo and contract.halo.feather and mask.levels.max() == 255:  # a small blurred mask has no white
        requested = mask.levels == 255
    if allowed.all():
        raise VerificationError(
            Code.MASK_ONE_SIDED,
            f"the halo round {mask.name} covers the rest of the frame and leaves nothing protected. Narrow the halo.",
        )
    protected = ~allowed
    regions = tuple(_place(region, requested.shape) for region in contract.strict_regions)
    for region in regions:
        protected[window(region.bbox)] |= region.inside
    requested = requested & ~protected
    if not requested.any() and mask.stated:
        raise VerificationError(
            Code.MASK_ONE_SIDED, f"strict regions cover all that {mask.name} lets change. Move them, or the mask."
        )
    marked = mask.requested if contract.halo and contract.halo.feather else None
    if contract.halo is None:
        return Zones(requested, protected, None, regions)
    thin = _swallowed(mask.levels >= _SOLID_GRAY, allowed)
    return Zones(requested, protected, ~(protected | requested), regions, marked, thin)


def _swallowed(marked: np.ndarray, allowed: np.ndarray) -> np.ndarray | None:
    """The inner half of each unmarked part that no protected pixel lies beside, such as a product's leg."""
    if (box := bounding_box(allowed)) is None:
        return None
    import cv2

    near = window(padded(box, 1, (allowed.shape[1], allowed.shape[0])))
    depth = cv2.distanceTransform((~marked[near]).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
    reach = int(depth.max(where=allowed[near], initial=0)) + 1
    beside = cv2.dilate((~allowed[near]).view(np.uint8), np.ones((2 * reach + 1,) * 2, np.uint8))
    core = (beside == 0) & (depth > 1) & (2 * depth >= cv2.dilate(depth, np.ones((reach | 1,) * 2, np.uint8)))
    if not core.any():
        return None
    thin = np.zeros_like(allowed)
    thin[near] = core
    return thin


def _with_halo(mask: Mask, halo: Halo) -> np.ndarray:
    allowed = _with_feather(mask) if halo.feather else mask.requested
    if halo.grid:
        height, width = allowed.shape
        cells = np.logical_or.reduceat(allowed, np.arange(0, height, halo.grid), axis=0)
        cells = np.logical_or.reduceat(cells, np.arange(0, width, halo.grid), axis=1)
        allowed = cells[np.arange(height) // halo.grid][:, np.arange(width) // halo.grid]
    return grow(np.ascontiguousarray(allowed), halo.width)


def _with_feather(mask: Mask) -> np.ndarray:
    """The gray that slopes down from what was drawn. Specks, noise and a faint wash elsewhere are no feather."""
    allowed = mask.levels > 0
    box = bounding_box(allowed)
    if box is None or np.count_nonzero(allowed) == np.count_nonzero(mask.requested):
        return allowed
    import cv2

    levels = mask.levels[window(box)]
    solid = cv2.morphologyEx((levels >= _SOLID_GRAY).view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    drawn = mask.requested[window(box)] | solid.view(bool)
    slope = _joined(levels >= _PLAIN_GRAY, drawn)
    away = cv2.distanceTransform((~drawn).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
    # A Gaussian edge falls from the one gray to the other in 0.7 standard deviations, and from there to 0 in 1 more.
    reach = 1.5 * float(away.max(where=slope, initial=0)) + 2  # and rounding adds a pixel at each end
    allowed[window(box)] = _joined(grow(slope, reach) & (levels > 0), drawn)
    return allowed


def _joined(pixels: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """The patches of `pixels` that hold a seed."""
    import cv2

    count, labels = cv2.connectedComponents(pixels.view(np.uint8))
    seeded, labels = np.zeros(count, bool), np.asarray(labels, np.int32)
    seeded[labels[seeds & pixels]] = True
    return seeded[labels]


def _place(region: StrictRegion, shape: tuple[int, ...]) -> PlacedRegion:
    name = f"strict region `{region.name}`"
    filled = fill_shapes(
        [region.box] if region.box else [],
        [region.polygon] if region.polygon else [],
        (shape[1], shape[0]),
        name=name,
        code=Code.INVALID_CONTRACT,
    )
    bbox = bounding_box(filled)
    if bbox is None:
        raise VerificationError(Code.INVALID_CONTRACT, f"{name} holds no pixel. Give its corners in pixels.")
    return PlacedRegion(region, bbox, filled[window(bbox)].copy())
