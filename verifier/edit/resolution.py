"""Carry zones to the size at which a reframed pair is compared, and the result back to the source's pixels."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from ..imaging.alignment.pyramid import sampled
from ..imaging.masks import Mask
from ..imaging.shapes import grow, resized_box, window
from ..media import Picture
from ..outcomes import Box
from .areas import Change, LocalChange
from .contract import Contract
from .results import EditResult
from .zones import PlacedRegion, Zones, divide

Size = tuple[int, int]

_MODEL_SIDE = 1024  # a halo is meant in the pixels of an editor, and editors work at about this size
_RESAMPLING_REACH = 3  # pixels; so far does the Lanczos filter spread an edit


def resampled_zones(mask: Mask, zones: Zones, contract: Contract, size: Size) -> Zones:
    """`zones` is the division at the source's size. What resampling spreads from the edit is no longer protected."""
    if (source_size := mask.levels.shape[::-1]) != size:
        levels = cv2.resize(mask.levels, size, interpolation=cv2.INTER_AREA)
        if not (levels >= 128).any():  # a stroke that is thinner than a pixel here
            levels[
                cv2.resize(mask.requested.view(np.uint8) * np.uint8(255), size, interpolation=cv2.INTER_AREA) > 0
            ] = 255
        factor = min(1, max(size) / min(_MODEL_SIDE, max(source_size)))
        halo = contract.halo and contract.halo.model_copy(
            update={key: math.ceil(getattr(contract.halo, key) * factor) for key in ("width", "grid")}
        )
        regions = tuple(_resized_region(region, source_size, size) for region in zones.regions)
        zones = divide(replace(mask, levels=levels), contract.model_copy(update={"halo": halo, "strict_regions": ()}))
        zones = replace(zones, regions=regions)
    strict = np.zeros(size[::-1], bool)
    for region in zones.regions:
        strict[window(region.bbox)] |= region.inside
    return replace(
        zones,
        requested=zones.requested & ~strict,
        protected=(zones.protected & ~grow(zones.requested, _RESAMPLING_REACH)) | strict,
        halo=None if zones.halo is None else zones.halo & ~strict,
    )


def _resized_region(region: PlacedRegion, size: Size, to: Size) -> PlacedRegion:
    box = resized_box(region.bbox, size, to)
    inside = cv2.resize(
        region.inside.astype(np.float32), (box[2] - box[0], box[3] - box[1]), interpolation=cv2.INTER_AREA
    )
    return PlacedRegion(region.settings, box, inside > 0)


def enlarged_zones(zones: Zones, size: Size) -> Zones:
    regions = tuple(_resized_region(region, zones.protected.shape[::-1], size) for region in zones.regions)
    halo = None if zones.halo is None else sampled(zones.halo, size)
    return Zones(sampled(zones.requested, size), sampled(zones.protected, size), halo, regions)


def enlarged_picture(picture: Picture, size: Size) -> Picture:
    """By repeating pixels, so that every sample is one that was compared."""
    return Picture(sampled(picture.pixels, size), picture.header, picture.name)


def in_source_pixels(result: EditResult, size: Size) -> EditResult:
    """Every box and area of a result that was measured at `size`. Its messages give the source's pixels already."""
    source_size = result.width, result.height

    def box(found: Box | None) -> Box | None:
        return found and resized_box(found, size, source_size)

    def placed(place: Any, *keys: str) -> Any:
        update: dict[str, Any] = {key: box(getattr(place, key)) for key in keys}
        if isinstance(place, LocalChange | Change) and place.area:
            update["area"] = round(place.area * math.prod(source_size) / math.prod(size))
        if isinstance(place, Change):
            update["boxes"] = tuple(map(box, place.boxes))
        return place.model_copy(update=update)

    update: dict[str, Any] = {
        "protected_bbox": box(result.protected_bbox),
        "halo": result.halo and placed(result.halo, "changed_bbox"),
        "strict_regions": tuple(placed(region, "changed_bbox") for region in result.strict_regions),
    }
    for key in ("components", "local_changes", "changes", "parts"):
        update[key] = tuple(placed(place, "bbox") for place in getattr(result, key))
    if worst := result.worst_pixel:
        x, y, right, bottom = resized_box((worst.x, worst.y, worst.x + 1, worst.y + 1), size, source_size)
        update["worst_pixel"] = worst.model_copy(update={"x": (x + right) // 2, "y": (y + bottom) // 2})
    return result.model_copy(update=update)
