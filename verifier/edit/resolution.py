"""Carry zones to the size at which a reframed pair is compared, and the result back to the source's pixels."""

from __future__ import annotations

import math
import re
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from ..imaging.alignment.pyramid import sampled
from ..imaging.masks import Mask
from ..imaging.shapes import grow, resized_box, window
from ..media import Picture
from ..outcomes import Box
from .contract import Contract
from .results import EditResult
from .zones import PlacedRegion, Zones, divide

Size = tuple[int, int]

_MODEL_SIDE = 1024  # a halo is meant in the pixels of an editor, and editors work at about this size
_RESAMPLING_REACH = 3  # pixels; so far does the Lanczos filter spread an edit
_BOX_IN_TEXT = re.compile(r"\[(\d+), (\d+), (\d+), (\d+)\]")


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
    """Every box of a result that was measured at `size`, those in its sentences too."""
    source_size = result.width, result.height

    def box(found: Any) -> Box:
        return resized_box(tuple(map(int, found)), size, source_size)  # pyright: ignore[reportArgumentType]

    def carried(key: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {inner: carried(inner, item) for inner, item in value.items()}
        if isinstance(value, list | tuple):
            is_box = key.endswith("box") and len(value) == 4 and all(isinstance(edge, int) for edge in value)
            return list(box(value)) if is_box else [carried(key.removesuffix("es"), item) for item in value]
        is_sentence = key in {"message", "violations"} and isinstance(value, str)
        return _BOX_IN_TEXT.sub(lambda found: str(list(box(found.groups()))), value) if is_sentence else value

    placed = {
        "findings",
        "violations",
        "protected_bbox",
        "components",
        "local_changes",
        "hints",
        "halo",
        "strict_regions",
    }
    values = dict(result) | carried("", result.model_dump(include=placed))
    if worst := result.worst_pixel:
        x, y, right, bottom = box((worst.x, worst.y, worst.x + 1, worst.y + 1))
        values["worst_pixel"] = worst.model_copy(update={"x": (x + right) // 2, "y": (y + bottom) // 2})
    return EditResult.model_validate(values)
