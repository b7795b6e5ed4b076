"""What the page's scripts read. It is private to the page, and changes with it."""

from __future__ import annotations

from typing import Literal

from pydantic import SerializeAsAny

from ...evidence.records.cases import Case
from ...evidence.records.decisions import Action
from ...evidence.records.evidence_level import EvidenceLevel
from ...verifier.coverage.results import TargetMeasurement
from ...verifier.edit.rules import RULES, Unit
from ...verifier.measured import Place
from ...verifier.outcomes import Box, Code, Finding, Record, Status

Reference = tuple[int, int]
"""A bundle's number, and a position in it."""


class Patch(Record):
    """Samples of a box: row by row, each as its difference from its left neighbour, deflated, in base64."""

    box: Box
    step: int  # pixels a sample; above 1 it is a preview
    data: Reference
    base: Reference | None = None  # samples of the same form that these are the difference from


class Layer(Record):
    """As much of one picture or map as the report carries. Later patches lie over earlier ones."""

    width: int
    height: int
    channels: int
    depth: int
    inks: bool = False
    patches: tuple[Patch, ...]


class Histogram(Record):
    """Pixels at each delta, up to the largest."""

    protected: list[int]
    requested: list[int]


class View(Record):
    """One artifact, or one frame of it, against its source."""

    source: Layer | None = None
    candidate: Layer | None = None
    stored_source: Layer | None = None  # these two only where the stored samples are not the ones compared
    stored_candidate: Layer | None = None
    zones: Layer | None = None  # bits: 1 requested, 2 halo, 4 strict, 8 protected
    delta: Layer | None = None
    failing: Layer | None = None
    drift: Layer | None = None  # in hundredths
    histogram: Histogram | None = None
    thumbnail: Reference | None = None
    note: str | None = None


class FrameView(Record):
    frame: int
    seconds: float | None = None
    codes: tuple[str, ...] = ()
    targets: list[TargetMeasurement] = []
    regions: list[Box] = []  # accepted as processing
    protected_bbox: Box | None = None
    suspect_boxes: list[Box] = []  # where a target probably is that nothing declares on this frame
    view: View | None = None


class Exhibit(Record):
    """What the page shows of one artifact."""

    view: View = View()
    places: list[Place] = []
    frames: list[FrameView] = []


class Command(Record):
    purpose: str
    line: str


class Offer(Record):
    """A decision that a person could make."""

    action: Action
    request: str | None = None  # where the case has several


class BaseExhibits(Record):
    """The same case in another run, by boundary."""

    name: str
    exhibits: dict[str, Exhibit]


class CasePage(Record):
    case: Case
    level: EvidenceLevel
    attempt: int | None  # the position of the one that the verdict comes from
    exhibits: list[list[Exhibit]]  # by attempt, then by boundary
    commands: list[Command] = []
    offers: list[Offer] = []
    settled: list[str] = []  # the findings that a person's decision has answered
    base: BaseExhibits | None = None


class Cell(Record):
    status: Status | None
    mark: Literal["origin", "suspect", "healed"] | None = None  # a suspect lies in a range that holds the origin
    figure: str = ""


class Row(Record):
    """One case in the overview, by the attempt that its verdict comes from."""

    id: str
    status: Status
    operation: str | None
    cells: dict[str, Cell] | None = None  # None until the review app has asked for them
    attempts: int
    bad_attempts: int
    retried: bool
    decided: Literal["approved", "rejected", "waived"] | None
    origin: str
    cause: str
    advice: str
    hints: str  # for the search
    codes: list[str]
    reason: str
    page: Reference | None = None  # the review app asks its server for these two
    thumbnail: Reference | None = None


class RuleLabel(Record):
    key: str
    label: str
    unit: Unit
    at_least: bool


class Terms(Record):
    rules: list[RuleLabel] = [RuleLabel.model_validate(rule, from_attributes=True) for rule in RULES]
    error_codes: list[Code] = [code for code in Code if code.is_error]


class Overview(Record):
    kind: Literal["run", "check", "cover"]
    title: str
    status: Status
    facts: list[tuple[str, str]] = []
    notes: list[str] = []
    findings: tuple[Finding, ...] = ()
    boundaries: list[str] = []
    rows: list[Row]
    statistics: SerializeAsAny[Record] | None = None
    changes: SerializeAsAny[Record] | None = None
    commands: list[Command] = []
