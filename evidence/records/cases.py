"""A case as the store keeps it. Each stage fills in its part, and the last record is the case's result."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, get_args

from pydantic import ConfigDict, Field

from ...verifier.coverage.contract import CoverageContract
from ...verifier.coverage.results import CoverageResult
from ...verifier.coverage.targets import TargetFormat
from ...verifier.edit.contract import Contract
from ...verifier.edit.results import EditResult
from ...verifier.edit.sections import StrictRegion
from ...verifier.imaging.masks import MaskConvention, MaskFit
from ...verifier.imaging.shapes import Polygon
from ...verifier.inputs.documents import validate
from ...verifier.judge.results import Opinion
from ...verifier.judge.spec import JudgeSpec
from ...verifier.kept.things import Keep
from ...verifier.measured import Measured
from ...verifier.oracles import OracleResult, OracleSpec
from ...verifier.outcomes import SCHEMA_VERSION, Box, Code, Finding, Gate, Hint, Record, Status, Transform, verdict
from ...verifier.video_edit.results import VideoEditResult
from .decisions import Decision

Disposition = Literal["delivered", "rejected", "failed"]
StatedKind = Literal["edit", "coverage"]
CaseKind = Literal[StatedKind, "video_edit"]  # an edit whose source turns out to be a clip
KINDS: tuple[CaseKind, ...] = get_args(CaseKind)  # each is also the field of a `BoundaryResult` that holds its result
Stage = Literal["fetch", "validate", "normalize", "compare", "oracle"]
STAGES: tuple[Stage, ...] = ("fetch", "validate", "normalize", "compare", "oracle")


class Draft(Record):
    """Filled in stage by stage. Every status starts as ERROR, so what no stage reached can never read as a PASS."""

    model_config = ConfigDict(frozen=False)


class Media(Record):
    format: str
    width: int
    height: int
    depth: int | None = None
    orientation: int = 1
    color: str | None = None
    color_sha256: str | None = None  # of the signalling itself, since two profiles can have one name
    still: bool = True

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height


class File(Draft):
    name: str  # for people: the path as the user would type it, or the URL without its secrets
    location: str | None = Field(default=None, exclude=True, repr=False)  # never stored; None means "in the store"
    text: str | None = Field(default=None, exclude=True, repr=False)  # never in a record: what an instruction says
    sha256: str | None = None
    size: int | None = None
    folder: bool = False  # a folder of frames, stored as one zip
    error: Finding | None = None
    media: Media | None = None
    normalized: str | None = None  # the blob that is compared: `sha256` itself unless the file had to be turned upright
    pixel_sha256: str | None = None


class MaskFile(Draft):
    file: File | None = None
    convention: MaskConvention | None = None
    fit: MaskFit | None = None
    boxes: tuple[Box, ...] = ()
    polygons: tuple[Polygon, ...] = ()
    auto: bool = False  # nobody has said what may change, so the check lists what did
    converted: str | None = None  # a gray PNG at the source's size, white where the edit may change pixels
    transforms: tuple[Transform, ...] = ()


class Boundary(Draft):
    name: str
    gate: Gate
    compare: bool = True
    contract: Contract | None = None  # None where there is no containment check
    source: File | None = None  # with `mask`, only for a boundary that brings its own
    mask: MaskFile | None = None


class OracleUse(Draft):
    spec: OracleSpec
    files: dict[str, File] = {}


def _with_rules(contract: Contract, case_id: str, regions: tuple[StrictRegion, ...], keep: Keep) -> Contract:
    if not (regions or keep):
        return contract
    own = {"strict_regions": contract.strict_regions + regions, "keep": contract.keep + keep}
    return validate(Contract, {**dict(contract), **own}, name=f"case `{case_id}`", code=Code.INVALID_SUITE)


class Fixture(Draft):
    """All that a case holds its artifacts to. This is what a lock pins. Only it knows which kind has which fields."""

    kind: CaseKind
    source: File
    mask: MaskFile | None = None
    targets: File | None = None
    targets_format: TargetFormat | None = None
    coverage: CoverageContract | None = None
    strict_regions: tuple[StrictRegion, ...] = ()  # the case's own, which its contracts already include
    keep: Keep = ()  # likewise
    oracles: list[OracleUse] = []
    instruction: File | None = None
    judge: JudgeSpec | None = None
    boundaries: list[Boundary]

    @property
    def last_boundary(self) -> int:
        """The index of the boundary that stands for what was delivered."""
        return max(index for index, entry in enumerate(self.boundaries) if entry.compare and not entry.source)

    @property
    def conceals(self) -> bool:
        """Whether the job is to hide something, which evidence must then not show."""
        return self.kind == "coverage" and (self.coverage is None or self.coverage.concealment)

    @property
    def uses_a_detector(self) -> bool:
        """Its model or its code can change without any hash of the fixture changing."""
        kept = (thing for boundary in self.boundaries if boundary.contract for thing in boundary.contract.keep)
        return bool(self.coverage and self.coverage.find) or "faces" in kept

    def holds_size(self, boundary: Boundary) -> bool:
        """Whether an artifact there must have the size of its source."""
        resizable = self.coverage.allow_scaling if self.coverage else not boundary.contract or boundary.contract.reframe
        return boundary.compare and not resizable

    def add_rules(self, case_id: str, regions: tuple[StrictRegion, ...], keep: Keep = ()) -> None:
        """The case's own, at every boundary that is compared with its source."""
        self.strict_regions, self.keep = self.strict_regions + regions, self.keep + keep
        for boundary in self.boundaries:
            if boundary.contract and not boundary.source:
                boundary.contract = _with_rules(boundary.contract, case_id, regions, keep)

    def replace_contract(self, case_id: str, contract: Contract | CoverageContract) -> None:
        """Wherever the one that gave the verdict is used, if it is of that sort. The case's own rules stay."""
        if isinstance(contract, CoverageContract):
            self.coverage = self.coverage and contract
        elif deciding := self.boundaries[self.last_boundary].contract:
            for boundary in (boundary for boundary in self.boundaries if boundary.contract == deciding):
                own = ((), ()) if boundary.source else (self.strict_regions, self.keep)
                boundary.contract = _with_rules(contract, case_id, *own)

    def weighs(self, boundary: Boundary) -> bool:
        """Whether its findings are the attempt's own. The last boundary's are, even where they are only reported."""
        return boundary.gate != "report" or boundary is self.boundaries[self.last_boundary]

    def source_and_mask(self, boundary: Boundary) -> tuple[File, MaskFile | None]:
        return boundary.source or self.source, boundary.mask or self.mask

    def masks(self) -> Iterator[tuple[File, MaskFile]]:
        """Each mask with the source it is drawn on."""
        if self.mask:
            yield self.source, self.mask
        yield from ((entry.source or self.source, entry.mask) for entry in self.boundaries if entry.mask)

    def files(self) -> dict[str, File]:
        """By role."""
        found = {"source": self.source, "mask": self.mask and self.mask.file, "targets": self.targets}
        for entry in self.boundaries:
            found |= {f"{entry.name} source": entry.source, f"{entry.name} mask": entry.mask and entry.mask.file}
        for number, use in enumerate(self.oracles, 1):
            found |= {f"oracle {number} {key}": file for key, file in use.files.items()}
        return {role: file for role, file in found.items() if file}


class Step(Record):
    """An artifact against the one before it, over protected pixels."""

    predecessor: str | None  # None is the source
    changed: int
    bbox: Box | None


class BoundaryResult(Draft):
    """One artifact of one attempt. `status` is its own, before the boundary's gate; None if it is only kept."""

    boundary: str
    artifact: File
    status: Status | None = Status.ERROR
    findings: list[Finding] = []  # of containment or coverage; each oracle keeps its own
    hints: tuple[Hint, ...] = ()
    edit: EditResult | None = None
    coverage: CoverageResult | None = None
    video_edit: VideoEditResult | None = None
    oracles: list[OracleResult] = []
    step: Step | None = None
    transforms: tuple[Transform, ...] = ()  # what normalize did to this artifact and its source
    failing_delta: int | None = None  # the sum over the `failing` pixels
    outputs: dict[str, str] = {}  # blobs that the stages made: the normalized pair, `failing` pixels, coverage tables

    @property
    def measured(self) -> Measured | None:
        return next(filter(None, (getattr(self, kind) for kind in KINDS)), None)

    def redacted(self) -> BoundaryResult:
        return self.model_copy(update={kind: found.redacted() for kind in KINDS if (found := getattr(self, kind))})

    @property
    def all_findings(self) -> list[Finding]:
        return [*self.findings, *(finding for oracle in self.oracles for finding in oracle.findings)]


class BoundaryRange(Record):
    """All that is known when an artifact in between could not be measured."""

    after: str | None  # None is the source
    by: str

    def __str__(self) -> str:
        return f"after {self.after or 'the source'}, by {self.by}"


class Origin(Draft):
    """One distinct change and where it was born. Exactly one of `boundary` and `range` is set."""

    code: Code
    boundary: str | None
    range: BoundaryRange | None = None
    bbox: Box | None = None
    healed_at: str | None = None
    message: str
    frames: tuple[int, ...] = ()
    hints: tuple[Hint, ...] = ()

    @property
    def seen_at(self) -> str:
        return self.range.by if self.range else str(self.boundary)

    @property
    def place(self) -> str:
        return str(self.range or self.boundary)


def telling_origins(origins: Sequence[Origin]) -> Sequence[Origin]:
    """Those that were delivered, or all of them if every one healed."""
    return [origin for origin in origins if origin.healed_at is None] or origins


class StageRecord(Record):
    stage: Stage
    inputs: dict[str, str]
    outputs: dict[str, str]


class Verdict(Draft):
    status: Status = Status.ERROR
    findings: list[Finding] = []
    earliest_boundary: str | None = None  # the first that broke a rule, even if a later one healed it
    earliest_range: BoundaryRange | None = None  # instead of earliest_boundary, when that cannot be known
    origins: list[Origin] = []


class Attempt(Verdict):
    request: str
    number: int
    disposition: Disposition
    latency: float | None = None
    cost: float | None = None
    transport_retries: int = 0
    seed: int | None = None
    instruction: File | None = None  # in place of its case's
    note: str | None = None  # why a failed attempt returned nothing
    exchange: dict[str, File] = {}  # generated lane: what was sent to the editor, and its raw response
    boundaries: list[BoundaryResult] = []  # one for each of the fixture's, or none if the attempt failed
    review: Decision | None = None
    stages: list[StageRecord] = []

    @property
    def worst_severity(self) -> float | None:
        """Of the places that broke a rule."""
        places = (place for result in self.boundaries if result.measured for place in result.measured.places())
        return max((place.severity for place in places if place.failing and place.severity), default=None)

    @property
    def opinion(self) -> Opinion | None:
        """Of the last boundary that a judge looked at."""
        return next((r.edit.opinion for r in reversed(self.boundaries) if r.edit and r.edit.opinion), None)

    @property
    def questions(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.status is Status.REVIEW]


class CaseSummary(Verdict):
    id: str
    operation: str | None = None
    version: int | None = None  # in the lock
    waiver: Decision | None = None  # while it holds, the case is a FAIL that does not block its run
    not_checked: tuple[str, ...] = ()  # what a PASS says nothing about
    severity: float | None = None  # of its worst place

    @property
    def weight(self) -> Status:
        """What it does to its run. A waiver lifts a failure, and leaves the questions that nobody has answered."""
        return verdict(f for f in self.findings if f.status is Status.REVIEW) if self.waiver else self.status


class Case(CaseSummary):
    tiers: tuple[str, ...] = ()
    fixture: Fixture
    hashes: dict[str, str] = {}  # of the fixture's files by role, and of its `contract`
    locked: dict[str, str] | None = None  # the hashes that the lock demands
    attempts: list[Attempt] = []
    problems: list[Finding] = []  # about the case as a whole; an error among them stops its evaluation
    reused: bool = False  # the measurements come from an earlier run on the same bytes

    @property
    def halted(self) -> bool:
        return any(finding.code.is_error for finding in self.problems)

    def results(self) -> Iterator[tuple[Boundary, BoundaryResult]]:
        for attempt in self.attempts:
            yield from zip(self.fixture.boundaries, attempt.boundaries, strict=False)

    def files(self) -> list[File]:
        return [*self.fixture.files().values(), *(result.artifact for _, result in self.results())]

    def instruction_of(self, attempt: Attempt) -> File | None:
        return attempt.instruction or self.fixture.instruction

    def instructions(self) -> list[File]:
        return [file for owner in (self.fixture, *self.attempts) if (file := owner.instruction)]

    def with_results(self, change: Callable[[BoundaryResult], BoundaryResult]) -> Case:
        """A copy, with attempts of its own."""
        attempts = [one.model_copy(update={"boundaries": list(map(change, one.boundaries))}) for one in self.attempts]
        return self.model_copy(update={"attempts": attempts})

    def summary(self) -> CaseSummary:
        return CaseSummary.model_construct(**{key: getattr(self, key) for key in CaseSummary.model_fields})


class LockedCase(Record):
    """A version that `pixelfence lock` keeps runnable."""

    schema_version: int = SCHEMA_VERSION
    suite: str
    case: Case


class CaseBatch(Record):
    """What one stage wrote for one batch."""

    schema_version: int = SCHEMA_VERSION
    cases: list[Case]
