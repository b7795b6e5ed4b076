"""The coverage contract: what counts as processing, and where it is required."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ..inputs.files import StrPath, read_file
from ..inputs.retired import without_retired
from ..inputs.values import Fraction
from ..outcomes import Code, Gate, Settings
from .match_terms import checked_term, split_terms

Requirement = Literal["both", "targets", "generic"]
PairBy = Literal["order", "time"]
DetectorName = Annotated[str, Field(min_length=1, max_length=200)]
MatchTerm = Annotated[str, Field(max_length=1000), AfterValidator(checked_term)]


def _listed(value: object) -> object:
    return [name.strip() for name in value.split(",")] if isinstance(value, str) else value


class RegionLimits(Settings):
    """A changed region is accepted as processing when it meets all of these."""

    min_area: int = Field(default=48, ge=1, description="In pixels of the region's own shape.")
    min_width: int = Field(default=6, ge=1, description="Of its box, in pixels.")
    min_height: int = Field(default=6, ge=1, description="Of its box, in pixels.")
    max_area_fraction: Fraction = Field(default=1, description="The share of the frame that it may fill.")
    min_mean_difference: float = Field(default=2, ge=0, le=255, description="In 8-bit levels.")
    min_severity: float = Field(
        default=5.5,
        ge=0,
        description="Its mean difference or the detail it erased, against the codec noise measured in the same frame.",
    )

    _stored = model_validator(mode="before")(without_retired)


class CoverageGates(Settings):
    """What breaking each rule does: `block` fails, `review` asks a person, `report` only records it."""

    processing: Gate = Field(default="block", description="NO_PROCESSING_DETECTED and UNPROCESSED_FRAMES.")
    coverage: Gate = Field(default="block", description="UNCOVERED_TARGETS.")
    concealment: Gate = Field(default="block", description="TARGET_STILL_VISIBLE.")
    containment: Gate = Field(default="block", description="PROTECTED_CHANGED.")
    target_gap: Gate = Field(default="review", description="TARGET_GAP: frames on which a target went unchecked.")
    hidden_original: Gate = Field(default="block", description="HIDDEN_ORIGINAL.")
    unexplained_data: Gate = Field(default="review", description="UNEXPLAINED_DATA.")
    recoverable_text: Gate = Field(default="review", description="TEXT_RECOVERABLE.")
    unsure_target: Gate = Field(default="review", description="TARGET_MAY_SHOW and NOTHING_HIDDEN.")
    nothing_matched: Gate = Field(default="review", description="NOTHING_MATCHED.")
    frames_lost: Gate = Field(default="review", description="FRAMES_LOST.")
    lost_track: Gate = Field(default="review", description="TRACK_LOST.")
    doubtful_target: Gate = Field(default="review", description="DOUBTFUL_TARGET.")
    location: Gate = Field(default="report", description="LOCATION_KEPT.")
    sound_kept: Gate = Field(default="report", description="SOUND_KEPT.")
    sound_lost: Gate = Field(default="report", description="SOUND_LOST.")
    frame_rate: Gate = Field(default="report", description="FRAME_RATE_CHANGED.")


class CoverageContract(Settings):
    """The limits that required processing is held to. Every result repeats them."""

    require: Requirement = Field(
        default="both",
        description="With targets, which rules decide: `targets`, `generic` (a change in every frame) or `both`.",
    )
    find: Annotated[tuple[DetectorName, ...], BeforeValidator(_listed, json_schema_input_type=str | list[str])] = Field(
        default=(), description="Detectors that find targets: `faces`, `text`, or your own as `package.module:Class`."
    )
    match: Annotated[tuple[MatchTerm, ...], BeforeValidator(split_terms, json_schema_input_type=str | list[str])] = (
        Field(
            default=(),
            description="Text to find: email, phone, card, iban, ip, url, secret, a word or a /pattern/.",
        )
    )
    face_model: str | None = Field(
        default=None, description="YuNet's ONNX file. Default: PIXELFENCE_FACE_MODEL, or else the downloaded one."
    )
    allow_unprocessed: bool = Field(
        default=False, description="Permit frames without an accepted region. They are still reported."
    )
    regions: RegionLimits = Field(default_factory=RegionLimits, description="What counts as processing.")
    min_covered_ratio: Fraction = Field(default=0.9, description="The share of a target that must be covered.")
    concealment: bool = Field(
        default=True, description="Targets must be hidden, not just changed. Switch off for overlays and watermarks."
    )
    max_visible_detail: Fraction = Field(
        default=0.65, description="How well the detail in a target may still correlate with the source's."
    )
    containment: bool = Field(
        default=False, description="Nothing outside the targets and their halo may change beyond codec noise."
    )
    halo: int = Field(default=16, ge=0, le=4096, description="Pixels round each target that containment leaves free.")
    max_gap: int = Field(
        default=5, ge=0, description="The most missing frames between two boxes of a target that are interpolated."
    )
    label_stride: int | None = Field(
        default=None, ge=1, le=10_000, description="The `vid_stride` with which numbered YOLO labels were made."
    )
    pair_by: PairBy = Field(
        default="order", description="`time` pairs frames by their timestamps, for a changed rate or a trimmed clip."
    )
    frame_offset: int = Field(default=0, description="Source frame n is compared with candidate frame n + this.")
    allow_scaling: bool = Field(
        default=False, description="Scale a candidate of another size to the source's, without its letterbox."
    )
    gates: CoverageGates = Field(default_factory=CoverageGates, description="What breaking each rule does.")

    @model_validator(mode="before")
    @classmethod
    def _match_finds_text(cls, values: object) -> object:
        if isinstance(values, dict) and values.get("match"):
            find = _listed(values.get("find") or ())
            if isinstance(find, list | tuple) and "text" not in find:
                return values | {"find": [*find, "text"]}
        return values

    @classmethod
    def from_file(cls, path: StrPath) -> CoverageContract:
        """Read YAML or JSON."""
        from ..inputs.documents import MAX_DOCUMENT_BYTES, Document

        data = read_file(path, limit=MAX_DOCUMENT_BYTES)
        return Document.from_bytes(data, str(path), Code.INVALID_CONTRACT).parse(cls)
