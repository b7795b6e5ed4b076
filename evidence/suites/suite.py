"""The suite manifest, as users write it."""

from __future__ import annotations

from contextlib import suppress
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, ValidationError, model_validator

from ...verifier.coverage.contract import CoverageContract
from ...verifier.coverage.targets import TargetFormat
from ...verifier.edit.contract import Contract, overlaid
from ...verifier.edit.sections import StrictRegion
from ...verifier.imaging.masks import MaskConvention, MaskFit
from ...verifier.imaging.shapes import Polygon, WrittenBox
from ...verifier.judge.spec import JudgeSpec
from ...verifier.kept.things import WrittenKeep
from ...verifier.oracles import OracleSpec
from ...verifier.outcomes import Gate, Settings
from ..records.cases import Disposition, StatedKind
from ..records.evidence_level import EvidenceLevel
from ..records.runs import ReleaseRules
from .editor_settings import GenerateSettings

Name = Annotated[str, Field(min_length=1, max_length=300)]
Location = Annotated[str, Field(min_length=1)]
EVERY_BOUNDARY = "*"
AUTO, NONE = "auto", "none"  # in place of a mask: list the changes, or check no containment
# `judge` and `keep` imply a mask, so they come before it: an error names the key that was written.
KEYS_OF_KIND: dict[StatedKind, tuple[str, ...]] = {
    "edit": ("judge", "keep", "mask", "contract", "strict_regions"),
    "coverage": ("targets", "coverage"),
}


def _short_for(key: str, whole: Any) -> BeforeValidator:
    """Lets a mapping, of the type `whole`, be written as just its main value."""
    return BeforeValidator(
        lambda value: {key: value} if isinstance(value, str | int | float) else value,
        json_schema_input_type=str | whole,
    )


class MaskEntry(Settings):
    path: Location | None = None
    convention: MaskConvention | None = None
    fit: MaskFit | None = None
    boxes: tuple[WrittenBox, ...] = ()
    polygons: tuple[Polygon, ...] = ()

    @model_validator(mode="after")
    def _is_a_file_or_shapes(self) -> Self:
        if not (self.path or self.boxes or self.polygons):
            raise ValueError("give a `path`, `boxes` or `polygons`")
        if self.path in {AUTO, NONE} and (self.boxes or self.polygons or self.convention or self.fit):
            raise ValueError(f"`{self.path}` stands for no mask, so it takes no other key")
        if not self.path and (self.convention or self.fit):
            raise ValueError("`convention` and `fit` are for mask files; shapes always mark what may change")
        return self


class TargetsEntry(Settings):
    path: Location
    format: TargetFormat | None = None


class ArtifactEntry(Settings):
    path: Location
    sha256: str | None = Field(default=None, pattern="^[0-9a-fA-F]{64}$", description="The hash the file must have.")


MaskValue = Annotated[MaskEntry, _short_for("path", MaskEntry)]
TargetsValue = Annotated[TargetsEntry, _short_for("path", TargetsEntry)]
ArtifactValue = Annotated[ArtifactEntry, _short_for("path", ArtifactEntry)]
Artifacts = Annotated[dict[str, ArtifactValue], _short_for(EVERY_BOUNDARY, dict[str, ArtifactValue])]


class BoundaryEntry(Settings):
    name: Name
    contract: str | None = Field(default=None, description="Replaces the case's contract at this boundary.")
    gate: Gate | None = Field(default=None, description="By default the last boundary blocks and the others report.")
    compare: bool = Field(default=True, description="False keeps the artifact without comparing it.")
    source: Location | None = Field(default=None, description="For a boundary that rescales on purpose.")
    mask: MaskValue | None = None


BoundaryValue = Annotated[BoundaryEntry, _short_for("name", BoundaryEntry)]


class AttemptEntry(Settings):
    request: Name = "r1"
    attempt: int | None = Field(default=None, ge=1, description="From 1. By default, the order written.")
    status: Disposition | None = Field(default=None, description="`failed` means that the editor returned nothing.")
    latency: float | None = Field(default=None, ge=0, description="In seconds.")
    cost: float | None = Field(default=None, ge=0)
    transport_retries: int = Field(default=0, ge=0)
    prompt: str | None = Field(default=None, description="In place of the case's.")
    artifacts: Artifacts | None = None


class CaseDefaults(Settings):
    """What a case states, or the suite states once for all cases."""

    kind: StatedKind | None = Field(default=None, description="`coverage` when there are targets, else `edit`.")
    operation: Name | None = Field(default=None, description="A label to group results by.")
    contract: str | None = Field(default=None, description="A name under `contracts`, a file, or a shipped contract.")
    source: Location | None = None
    mask: MaskValue | None = None
    strict_regions: tuple[StrictRegion, ...] = ()
    keep: WrittenKeep = Field(default=(), description="Added to the contract's: `text`, `faces`, boxes and mask files.")
    oracles: tuple[OracleSpec, ...] = ()
    targets: TargetsValue | None = None
    coverage: CoverageContract | None = None
    artifacts: Artifacts | None = None
    prompt: str | None = Field(default=None, description="What the editor is asked. A `judge` reads it.")
    judge: JudgeSpec | None = Field(default=None, description="Holds each edit to its `prompt`.")
    parameters: dict[str, JsonValue] = Field(default={}, description="For `pixelfence generate`.")

    @property
    def evident_kind(self) -> StatedKind | None:
        return self.kind or ("coverage" if self.targets or self.coverage else "edit" if self.mask else None)


class CaseEntry(CaseDefaults):
    id: Name
    tiers: tuple[Name, ...] = ()
    attempts: tuple[AttemptEntry, ...] = ()

    @model_validator(mode="after")
    def _has_one_way_to_its_artifacts(self) -> Self:
        if self.artifacts and any(attempt.artifacts for attempt in self.attempts):
            raise ValueError("give `artifacts` on the case or on its attempts, not both")
        return self


def _with_named_bases(contracts: object) -> object:
    """A contract may extend one that stands above it. Whatever is wrong with that one is reported at its own line."""
    if not isinstance(contracts, dict):
        return contracts
    resolved: dict[str, object] = {}
    for name, values in contracts.items():
        base = values.get("extend") if isinstance(values, dict) else None
        resolved[name] = values
        if isinstance(base, str) and base != name and base in resolved:
            with suppress(ValidationError):
                own = {key: value for key, value in values.items() if key != "extend"}
                resolved[name] = overlaid(Contract.model_validate(resolved[base]), own)
    return resolved


class Suite(CaseDefaults):
    """A pixelfence suite."""

    schema_version: Literal[1] = 1
    name: Name
    contracts: Annotated[dict[str, Contract], BeforeValidator(_with_named_bases)] = {}
    boundaries: tuple[BoundaryValue, ...] = Field(default=(BoundaryEntry(name="output"),), min_length=1)
    cases: tuple[CaseEntry, ...] = ()
    attempt_log: Location | None = Field(default=None, description="A CSV or JSON Lines file of attempts.")
    release_rules: ReleaseRules | None = None
    generate: GenerateSettings | None = None
    evidence: EvidenceLevel | None = None
