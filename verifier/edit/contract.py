"""The contract: what an edit may and must change."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ..imaging.shapes import Polygon, WrittenBox
from ..inputs.files import StrPath, read_file
from ..inputs.values import Fraction, Level, no_boolean
from ..outcomes import Code, Gate, Settings

ColorMode = Literal["match", "identical", "convert", "ignore"]


def _color(value: object) -> object:
    if not isinstance(value, str):
        return value
    if not re.fullmatch(r"#?[0-9a-fA-F]{6}", value):
        raise ValueError('write a colour as "#rrggbb" (in quotes) or [red, green, blue]')
    return tuple(bytes.fromhex(value.removeprefix("#")))


def _halo_width(value: object) -> object:
    return {"width": value} if isinstance(no_boolean(value), int) else value


Backdrop = Annotated[
    tuple[Level, Level, Level], BeforeValidator(_color, json_schema_input_type=str | tuple[int, int, int])
]


class Halo(Settings):
    """A band round the mask that is counted apart from the protected area. The ways of drawing it add up."""

    width: int = Field(default=0, ge=0, le=4096, description="Pixels within this distance of the mask.")
    grid: int = Field(default=0, ge=0, le=4096, description="Every grid cell of this size that the mask touches.")
    feather: bool = Field(default=False, description="The gray part of a feathered mask.")
    max_fraction: Fraction = Field(default=1, description="The share of halo pixels that may change.")
    max_delta: Level | None = None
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


class Gates(Settings):
    """What breaking each rule does: `block` fails, `review` asks a person, `report` only records it."""

    max_protected_fraction: Gate = "block"
    min_requested_fraction: Gate = "block"
    max_protected_delta: Gate = "block"
    max_component_area: Gate = "block"
    max_local_change: Gate = "block"


class Contract(Settings):
    """The limits that an edit is held to. The first three are policy, so they have no defaults."""

    channel_tolerance: Level = Field(description="A pixel has changed when its delta is above this.")
    max_protected_fraction: Fraction
    min_requested_fraction: Fraction
    color: ColorMode = "match"
    alpha: Literal["rendered", "raw"] = "rendered"
    backdrops: tuple[Backdrop, ...] = Field(default=(), description="Colours to render over, besides black and white.")
    max_protected_delta: Level | None = None
    max_component_area: Annotated[int, Field(ge=0), BeforeValidator(no_boolean)] | None = None
    max_local_change: Annotated[float, Field(gt=0), BeforeValidator(no_boolean)] | None = None
    halo: Annotated[Halo | None, BeforeValidator(_halo_width, json_schema_input_type=Halo | int | None)] = None
    strict_regions: tuple[StrictRegion, ...] = ()
    registration: Registration | None = None
    metrics: bool = Field(default=False, description="Also report MSE, PSNR and SSIM over protected pixels.")
    gates: Gates = Field(default_factory=Gates)

    @model_validator(mode="after")
    def _regions_have_distinct_names(self) -> Self:
        names = [region.name for region in self.strict_regions]
        if len(set(names)) < len(names):
            raise ValueError("two strict regions have one name; rename one")
        return self

    @classmethod
    def from_file(cls, path: StrPath) -> Contract:
        """Read YAML or JSON. `exact`, `feathered` and `drift` name the contracts installed with the package."""
        from ..inputs.documents import MAX_DOCUMENT_BYTES, Document

        file = path if os.path.isfile(path) else shipped_contract(str(path)) or path  # noqa: PTH113 - never raises
        data = read_file(file, limit=MAX_DOCUMENT_BYTES)
        return Document.from_bytes(data, str(path), Code.INVALID_CONTRACT).parse(cls)

    @classmethod
    def from_values(cls, values: Mapping[str, object]) -> Contract:
        """As the constructor, but a bad value raises `VerificationError`."""
        from ..inputs.documents import validate

        return validate(cls, values, name="the contract", code=Code.INVALID_CONTRACT)

    def with_values(self, values: Mapping[str, object]) -> Contract:
        """A copy with some values replaced, and validated."""
        return self.from_values({**self.model_dump(exclude_unset=True), **values}) if values else self


def shipped_contract(name: str) -> Path | None:
    folder = Path(__file__).parents[2] / "manifests" / "contracts"
    return next((file for file in folder.glob("*.yaml") if file.stem == name), None)
