"""What the check of a video edit is given. Importing this does not import the video stack."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..imaging.masks import MaskConvention, MaskFit
from ..imaging.shapes import Polygon
from ..media import ImageInput
from ..outcomes import Box


@dataclass(frozen=True)
class VideoInputs:
    source: ImageInput
    candidate: ImageInput
    mask: ImageInput | None = None
    boxes: Sequence[Box] = ()
    mask_convention: MaskConvention | None = None
    mask_fit: MaskFit | None = None
    polygons: Sequence[Polygon] = ()
    names: tuple[str | None, str | None, str | None] = (None, None, None)  # to stand for the three in messages

    @property
    def masked(self) -> bool:
        return self.mask is not None or bool(len(self.boxes) or self.polygons)
