"""Read a mask under its convention into one form: white where the edit may change pixels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, get_args

import numpy as np

from ..media import Picture
from ..outcomes import Box, Code, Transform, VerificationError
from .shapes import Polygon, fill_shapes

MaskConvention = Literal["white", "black", "transparent", "opaque", "nonzero"]
MaskFit = Literal["scale", "letterbox"]

CUT = 128
SHAPES_NAME = "the drawn mask"
_LUMA_WEIGHTS = (19595, 38470, 7471)  # ITU-R BT.601 in 16-bit fixed point, as editors' convert("L") has it
_SAMPLES = 160  # a side, to tell a photograph from a mask
_TEXTURED = 0.005  # of them. Soft, scribbled and compressed masks reach 0.003, and photographs are mostly above 0.01


@dataclass(frozen=True, eq=False)
class Mask:
    """`levels` is uint8 at the source's size: 255 may change, 0 may not, and grays are feathering."""

    levels: np.ndarray
    name: str
    transforms: tuple[Transform, ...] = ()
    stated: bool = True  # False where nobody gave one: it is then black, or marks the changes that were found

    @cached_property
    def requested(self) -> np.ndarray:
        return self.levels >= CUT


def convert_mask(
    picture: Picture, size: tuple[int, int], *, convention: MaskConvention | None = None, fit: MaskFit | None = None
) -> Mask:
    for value, choices in ((convention, get_args(MaskConvention)), (fit, get_args(MaskFit))):
        if value is not None and value not in choices:
            raise VerificationError(Code.USAGE, f"{value!r} is no mask setting. Choose from: {', '.join(choices)}.")
    require_mask_size(picture.size, size, picture.name, fit)
    if convention is None and picture.has_transparency:
        raise VerificationError(
            Code.MASK_AMBIGUOUS,
            f"{picture.name} has transparency, so it could mark the edit by alpha or by colour. State its convention "
            "(--mask-convention, or `convention` in a suite): transparent, opaque, white, black or nonzero.",
        )
    if _is_photograph(picture, convention or "white"):
        raise VerificationError(
            Code.MASK_AMBIGUOUS,
            f"{picture.name} looks like a photograph, or a mask drawn over one, and not like a mask. Check the order "
            "of the files (source, candidate, mask), or export the mask by itself, white on black. For a cut-out on "
            "black, state the convention `nonzero`.",
        )
    mask = Mask(_levels(picture, convention or "white"), picture.name)
    if fit and picture.size != size:
        mask = _fitted(mask, size, fit)
    require_both_classes(mask, _advice(picture, convention or "white"))
    return mask


def no_mask(size: tuple[int, int]) -> Mask:
    return Mask(np.zeros(size[::-1], np.uint8), "no mask", stated=False)


def with_shapes(mask: Mask | None, boxes: Sequence[Box], polygons: Sequence[Polygon], size: tuple[int, int]) -> Mask:
    """A mask, or none, that also lets these shapes change."""
    if not (boxes or polygons):
        return mask or no_mask(size)
    levels = fill_shapes(boxes, polygons, size, name="a shape of the mask", code=Code.MASK_MISMATCH).view(np.uint8)
    levels *= np.uint8(255)
    drawn = replace(mask, levels=np.maximum(levels, mask.levels)) if mask else Mask(levels, SHAPES_NAME)
    require_both_classes(drawn, "Check its coordinates, which are in pixels.")
    return drawn


def require_mask_size(found: tuple[int, int], size: tuple[int, int], name: str, fit: MaskFit | None) -> None:
    if found == size or fit:
        return
    if found == size[::-1]:
        advice = "It looks turned by a quarter: one of the two may have lost its EXIF orientation. Export both upright."
    elif abs(found[0] * size[1] - found[1] * size[0]) <= max(size):  # equal shape, to a pixel of rounding
        advice = "It looks drawn on a preview. Export it at full size, or set `fit: scale` on the mask."
    else:
        advice = "Export it at the source's size, or set `fit: letterbox` if it was drawn on a padded preview."
    raise VerificationError(
        Code.MASK_MISMATCH, f"{name} is {found[0]}x{found[1]} but the source is {size[0]}x{size[1]}. {advice}"
    )


def require_both_classes(mask: Mask, advice: str) -> None:
    count = np.count_nonzero(mask.requested)
    if count in {0, mask.requested.size}:
        marked = "lets every pixel change" if count else "lets no pixel change"
        raise VerificationError(Code.MASK_ONE_SIDED, f"{mask.name} {marked}, so there is nothing to prove. {advice}")


def _is_photograph(picture: Picture, convention: MaskConvention) -> bool:
    """Between its darkest and its brightest, a mask is flat or slopes. A photograph has slight peaks and pits there."""
    sample = picture.pixels[:: -(-picture.height // _SAMPLES), :: -(-picture.width // _SAMPLES), :3]
    cut_out = convention == "nonzero" and (picture.has_transparency or sample.any(axis=2).mean() < 0.9)
    if convention in {"transparent", "opaque"} or cut_out or min(sample.shape[:2]) < 32:
        return False
    luma = sample @ np.array(_LUMA_WEIGHTS, np.float32) * (255 / picture.peak / 2**16)
    height, width = luma.shape
    around = [luma[y : height - 2 + y, x : width - 2 + x] for y in range(3) for x in range(3)]
    middle = around.pop(4)
    low, high = np.min(around, axis=0), np.max(around, axis=0)
    stands_out = (middle > high + 0.5) | (middle < low - 0.5)
    low, high = np.minimum(low, middle), np.maximum(high, middle)
    darkest, brightest = np.sort(luma, axis=None)[[luma.size // 100, -(luma.size // 100)]]
    span = brightest - darkest
    slight = (low > darkest + 0.05 * span) & (high < brightest - 0.05 * span) & (high - low < 0.15 * span)
    return bool((stands_out & slight).mean() > _TEXTURED)


def _levels(picture: Picture, convention: MaskConvention) -> np.ndarray:
    pixels = picture.pixels
    gray = pixels.strides[2] == 0
    if convention == "nonzero":
        marked = pixels[..., 0] > 0 if gray else pixels[..., :3].any(axis=2)
        if picture.has_transparency:
            marked &= pixels[..., 3] > 0
        return np.where(marked, np.uint8(255), np.uint8(0))
    if convention in {"transparent", "opaque"}:
        levels = picture.alpha8()
    elif gray or (np.array_equal(pixels[..., 0], pixels[..., 1]) and np.array_equal(pixels[..., 0], pixels[..., 2])):
        levels = np.ascontiguousarray(pixels[..., 0] if picture.peak == 255 else pixels[..., 0] >> 8, dtype=np.uint8)
    else:
        rgb = picture.rgb8()
        weighted = sum(rgb[..., channel] * np.uint32(weight) for channel, weight in enumerate(_LUMA_WEIGHTS))
        levels = np.asarray((weighted + 2**15) >> 16).astype(np.uint8)
    return levels if convention in {"white", "opaque"} else 255 - levels


def _advice(picture: Picture, convention: MaskConvention) -> str:
    if convention in {"transparent", "opaque"} and not picture.has_transparency:
        return (
            "It has no transparency: its alpha may have been lost on saving, or its convention is `white` or `black`."
        )
    if convention in {"white", "black"}:
        corner = picture.pixels[0, 0, :3]
        if picture.has_transparency:
            return "It has transparency: its convention may be `transparent` or `opaque`."
        if not corner.any() or picture.peak > 255 or corner.max() < CUT:
            return (
                "Values are cut at 128. If it marks the edit with 1, a label or a dark colour, "
                "use the `nonzero` convention; if it is blank, export it again."
            )
    return f"Check that `{convention}` is its convention. With no mask at all, every change is listed."


def _fitted(mask: Mask, size: tuple[int, int], fit: MaskFit) -> Mask:
    """Nearest neighbour, so that no gray is invented."""
    height, width = mask.levels.shape
    shown = (float(width), float(height))
    if fit == "letterbox":
        factor = min(width / size[0], height / size[1])
        shown = (size[0] * factor, size[1] * factor)
    left, top = (width - shown[0]) / 2, (height - shown[1]) / 2
    columns = (left + (np.arange(size[0]) + 0.5) * shown[0] / size[0]).astype(np.intp)
    rows = (top + (np.arange(size[1]) + 0.5) * shown[1] / size[1]).astype(np.intp)
    transform = Transform(
        kind="mask_fit",
        message=f"the {width}x{height} mask was fitted to {size[0]}x{size[1]} by `{fit}`",
        parameters={"fit": fit, "from": [width, height], "to": list(size), "padding": [left, top]},
    )
    return Mask(mask.levels.take(rows, axis=0).take(columns, axis=1), mask.name, (transform,))
