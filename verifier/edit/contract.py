"""The contract: what an edit may and must change."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, ConfigDict, Field, create_model, model_validator

from ..inputs.files import StrPath, read_file
from ..inputs.values import Fraction, Level, no_boolean
from ..kept.things import Keep, kept_things, listed, reading_masks
from ..media import MAX_IMAGE_BYTES
from ..outcomes import Code, Gate, Settings, VerificationError
from .rules import RULES, Rule
from .sections import ChangeLimits, Halo, Reframe, Registration, StrictRegion

ColorMode = Literal["match", "identical", "convert", "ignore"]
SoundMode = Literal["kept", "replaced", "ignore"]

SHIPPED = ("exact", "feathered", "drift", "instruction")  # the strictest first
_DEEPEST_EXTENSION = 8
_extending: ContextVar[tuple[Callable[[str], Contract] | None, int]] = ContextVar("extending", default=(None, 0))


def _color(value: object) -> object:
    if not isinstance(value, str):
        return value
    if not re.fullmatch(r"#?[0-9a-fA-F]{6}", value):
        raise ValueError('write a colour as "#rrggbb" (in quotes) or [red, green, blue]')
    return tuple(bytes.fromhex(value.removeprefix("#")))


def _halo_width(value: object) -> object:
    return {"width": value} if isinstance(no_boolean(value), int) else value


def _switch(value: object) -> object:
    return ({} if value else None) if isinstance(value, bool) else value


Positive = Annotated[float, Field(gt=0), BeforeValidator(no_boolean)]
Backdrop = Annotated[
    tuple[Level, Level, Level], BeforeValidator(_color, json_schema_input_type=str | tuple[int, int, int])
]


_GATED: dict[str, Any] = {key: (Gate, "block") for rule in RULES if "." not in (key := rule.follows or rule.key)}
Gates = create_model(
    "Gates",
    __base__=Settings,
    __module__=__name__,
    __doc__="What breaking each rule does: `block` fails, `review` asks a person, `report` only records it.",
    **_GATED,
)


def _describe_extend(schema: dict[str, Any]) -> None:
    schema["properties"]["extend"] = {"type": "string", "description": "A contract whose values these replace."}
    schema["anyOf"] = [{"required": schema.pop("required")}, {"required": ["extend"]}]


class Limit(NamedTuple):
    """One rule that a contract puts in force."""

    rule: Rule
    key: str  # as a result's measures name it
    value: float
    gate: Gate
    region: str = ""


class Contract(Settings):
    """The limits that an edit is held to. The first three are policy, so they have no defaults.

    `extend` names a contract to start from. The other keys are explained in docs/contracts.md.

    Example:
        >>> Contract(channel_tolerance=2, max_protected_fraction=0, min_requested_fraction=0.5)
        >>> Contract.from_values({"extend": "drift", "reframe": True})
    """

    model_config = ConfigDict(json_schema_extra=_describe_extend)

    channel_tolerance: Level = Field(description="A pixel has changed when its delta is above this.")
    max_protected_fraction: Fraction
    min_requested_fraction: Fraction
    color: ColorMode = "match"
    alpha: Literal["rendered", "raw"] = "rendered"
    backdrops: tuple[Backdrop, ...] = Field(default=(), description="Colours to render over, besides black and white.")
    max_protected_delta: Level | None = None
    max_component_area: Annotated[int, Field(ge=0), BeforeValidator(no_boolean)] | None = None
    max_local_change: Positive | None = None
    least_failing_severity: Annotated[float, Field(ge=0), BeforeValidator(no_boolean)] = Field(
        default=0, description="A less severe place is REVIEW, unless it stands apart and is beyond doubt."
    )
    max_color_change: Positive | None = Field(
        default=None, description="How far the colours of the whole frame may move as displayed, in CIEDE2000 units."
    )
    max_saturation_change: Positive | None = Field(
        default=None, description="The share of their saturation that the most vivid colours may lose or gain."
    )
    min_detail_kept: Fraction | None = Field(
        default=None, description="The share of fine contrast that the protected area must keep."
    )
    max_compression_damage: Positive | None = Field(
        default=None, description="How strong the blocks and bands that a codec added may be, in levels."
    )
    min_requested_change: Annotated[float, Field(ge=0), BeforeValidator(no_boolean)] | None = Field(
        default=None,
        description="How far some requested place must stand out from the same content resampled or regenerated.",
    )
    max_untouched_parts: Annotated[int, Field(ge=0), BeforeValidator(no_boolean)] | None = Field(
        default=None, description="How many separate parts of the mask may be left as they were."
    )
    max_blank_fraction: Fraction | None = Field(
        default=None,
        description="The share of a requested part that may be one flat colour or noise, unlike its surroundings.",
    )
    sharpness_is_edit: bool = Field(
        default=False, description="Blurring or sharpening is the job, so it counts as the requested change."
    )
    halo: Annotated[Halo | None, BeforeValidator(_halo_width, json_schema_input_type=Halo | int | None)] = None
    strict_regions: tuple[StrictRegion, ...] = ()
    keep: Keep = Field(default=(), description="What must survive: `text`, `faces`, boxes and mask files.")
    registration: Registration | None = None
    reframe: Annotated[Reframe | None, BeforeValidator(_switch, json_schema_input_type=Reframe | bool | None)] = None
    changes: ChangeLimits | None = None
    sound: SoundMode = Field(default="kept", description="Of a video: `kept`, `replaced` or `ignore`.")
    max_lost_frames: Annotated[int, Field(ge=0), BeforeValidator(no_boolean)] | None = Field(
        default=None, description="How many of a video's frames may be missing at its ends. Default: a twentieth."
    )
    metrics: bool = Field(default=False, description="Also report MSE, PSNR and SSIM over protected pixels.")
    gates: Gates = Field(default_factory=Gates)  # pyright: ignore[reportInvalidTypeForm] - made from the table

    @model_validator(mode="before")
    @classmethod
    def _extended(cls, values: Any) -> Any:
        if not (isinstance(values, dict) and "extend" in values):
            return values
        own = dict(values)
        name, (load, depth) = own.pop("extend"), _extending.get()
        if not isinstance(name, str):
            raise ValueError("`extend` takes one contract: a shipped one's name, or a file")
        if depth > _DEEPEST_EXTENSION:
            raise ValueError(f"`extend: {name}` leads round in a circle")
        try:
            return overlaid((load or cls.from_file)(name), own)
        except VerificationError as error:
            if error.code is not Code.MISSING_ARTIFACT:
                raise
            raise ValueError(f"`extend` names neither a contract nor a file: {error.message}") from None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        names = [region.name for region in self.strict_regions]
        if len(set(names)) < len(names):
            raise ValueError("two strict regions have one name; rename one")
        if self.reframe and self.registration:
            raise ValueError("`reframe` permits all that `registration` does; keep one of the two")
        return self

    @property
    def moves(self) -> bool:
        """Whether a candidate may have to be aligned with its source."""
        return bool(self.registration or self.reframe)

    def limits(self) -> Iterator[Limit]:
        """The rules in force, in the table's order."""
        for rule in RULES:
            section, _, name = (rule.follows or rule.key).rpartition(".")
            holders: Any = getattr(self, section.removesuffix(".*")) if section else self
            for holder in holders if isinstance(holders, tuple) else [holders]:
                if (value := getattr(holder, name, None)) not in (None, ()):
                    region, gate = getattr(holder, "name", ""), holder.gate if section else getattr(self.gates, name)
                    yield Limit(rule, rule.key.replace("*", region), 0 if name == "keep" else value, gate, region)

    @classmethod
    def from_file(cls, path: StrPath) -> Contract:
        """Read YAML or JSON. `exact`, `feathered`, `drift` and `instruction` name the shipped contracts."""
        from ..inputs.documents import MAX_DOCUMENT_BYTES, Document, suggest

        if not os.path.isfile(path) and (shipped := shipped_contract(str(path))):  # noqa: PTH113 - never raises
            return Document(str(path), shipped.read_text("utf-8"), Code.INVALID_CONTRACT).parse(cls)
        if not os.path.lexists(path) and re.fullmatch(r"[\w ,-]+", str(path)):
            near = suggest(str(path), SHIPPED)
            names = f" Shipped: {', '.join(SHIPPED)}." * near.endswith("?")
            raise VerificationError(Code.MISSING_ARTIFACT, f"`{path}` is no shipped contract or file. {near}{names}")
        data = read_file(path, limit=MAX_DOCUMENT_BYTES)
        with (
            extending(lambda name: cls.from_file(shipped_contract(name) or Path(path).parent / name)),
            reading_masks(lambda name: read_file(Path(path).parent / name, limit=MAX_IMAGE_BYTES)),
        ):
            return Document.from_bytes(data, str(path), Code.INVALID_CONTRACT).parse(cls)

    @classmethod
    def from_values(cls, values: Mapping[str, object]) -> Contract:
        """As the constructor, but a bad value raises `VerificationError`."""
        from ..inputs.documents import validate

        return validate(cls, values, name="the contract", code=Code.INVALID_CONTRACT)

    def with_values(self, values: Mapping[str, object]) -> Contract:
        """A copy with some values replaced, and validated."""
        return self.from_values({**self.model_dump(exclude_unset=True), **values}) if values else self

    def keeping(self, things: object) -> Contract:
        """A copy that also keeps these, each written as `keep` takes it."""
        return self.from_values(overlaid(self, {"keep": kept_things(things)})) if listed(things) else self


@contextmanager
def extending(load: Callable[[str], Contract]) -> Iterator[None]:
    """While a file is read: how to find the contracts that its `extend` keys name."""
    token = _extending.set((load, _extending.get()[1] + 1))
    try:
        yield
    finally:
        _extending.reset(token)


def overlaid(base: Contract, own: Mapping[str, Any]) -> dict[str, Any]:
    """A section keeps the keys that are not restated, and regions and kept things add up: nothing is dropped."""
    values = base.model_dump(exclude_unset=True)
    for key, value in own.items():
        value = _halo_width(value) if key == "halo" else {} if key == "reframe" and value is True else value
        if isinstance(value, dict) and isinstance(values.get(key), dict):
            value = values[key] | value
        elif key == "strict_regions" and isinstance(value, list | tuple):
            value = [*values.get(key, ()), *value]
        elif key == "keep":
            value = [*values.get(key, ()), *listed(value)]
        values[key] = value
    return values


def shipped_contract(name: str) -> Path | None:
    return Path(__file__).parents[2] / "manifests" / "contracts" / f"{name}.yaml" if name in SHIPPED else None
