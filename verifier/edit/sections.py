"""The parts of a contract that have several values of their own."""

from __future__ import annotations

from typing import Self

from pydantic import Field, model_validator

from ..imaging.shapes import Polygon, WrittenBox
from ..inputs.retired import without_retired
from ..inputs.values import Fraction, Level
from ..outcomes import Gate, Settings


class Halo(Settings):
    """A band round the mask that is counted apart from the protected area. The ways of drawing it add up."""

    width: int = Field(default=0, ge=0, le=4096, description="Pixels within this distance of the mask.")
    grid: int = Field(default=0, ge=0, le=4096, description="Every grid cell of this size that the mask touches.")
    feather: bool = Field(default=False, description="The gray part of a feathered mask.")
    max_fraction: Fraction = Field(default=1, description="The share of halo pixels that may change.")
    max_delta: Level | None = None
    max_foreign_area: int | None = Field(
        default=None,
        ge=0,
        description="The largest patch, in pixels, that may be neither blend nor part of the edit.",
    )
    gate: Gate = "block"

    @model_validator(mode="after")
    def _has_extent(self) -> Self:
        if not (self.width or self.grid or self.feather):
            raise ValueError("a halo needs a `width`, a `grid` or `feather: true`")
        return self


class StrictRegion(Settings):
    """A place with limits of its own, which neither the mask, the halo, the gates nor registration loosens."""

    name: str = Field(min_length=1)
    box: WrittenBox | None = None
    polygon: Polygon | None = None
    channel_tolerance: Level = 0
    max_fraction: Fraction = 0
    max_delta: Level | None = None
    max_local_change: float | None = Field(
        default=None, gt=0, description="Count only the pixels of places that stand out from drift by more than this."
    )
    gate: Gate = "block"

    @model_validator(mode="after")
    def _has_one_shape(self) -> Self:
        if (self.box is None) == (self.polygon is None):
            raise ValueError("a strict region needs either a `box` or a `polygon`")
        return self


class Registration(Settings):
    """Permits the whole candidate to have moved."""

    max_shift: float = Field(gt=0, le=4096, description="In pixels, along either axis.")
    max_scale: float = Field(default=0, ge=0, le=0.25, description="0.02 permits a zoom of 2% in or out.")


class Reframe(Settings):
    """Permits a candidate of another size, slightly zoomed, shifted, cropped, padded or warped."""

    max_stretch: Fraction = Field(default=0.08, description="By how much one axis may be zoomed more than the other.")
    max_warp: float = Field(
        default=0.006,
        ge=0,
        le=0.05,
        description="The most tilt, and the most warp that is undone, over the longer side.",
    )
    max_lost: Fraction = Field(default=0.08, description="The share of the source that may no longer be shown.")
    max_added: Fraction = Field(default=0.06, description="The share of the candidate that may be new canvas.")
    min_resolution: int = Field(
        default=128, ge=1, description="The fewest pixels that the candidate may give to the source's longer side."
    )
    gate: Gate = "block"

    _stored = model_validator(mode="before")(without_retired)


class ChangeLimits(Settings):
    """With no mask, changes within these limits pass without review."""

    max_count: int = Field(ge=0, description="The most separate changes.")
    max_fraction: Fraction = Field(description="The share of the frame that they may cover together.")
    gate: Gate = "block"
