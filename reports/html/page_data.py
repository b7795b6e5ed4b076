"""What the page's scripts read. It is private to the page, and changes with it."""

from __future__ import annotations

from typing import Literal

from pydantic import Field, JsonValue, SerializeAsAny

from ...evidence.records.cases import Case
from ...evidence.records.decisions import Action
from ...evidence.records.evidence_level import EvidenceLevel
from ...verifier.edit.rules import RULES, Unit
from ...verifier.measured import Place
from ...verifier.measures import Measure
from ...verifier.outcomes import Box, Code, Finding, Record, Status
from ...verifier.video_edit.results import Waypoint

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


class KeptCrops(Record):
    status: Status
    text: str
    bbox: Box
    pictures: list[Reference]  # the source's crop and the candidate's, aligned; none where they may not be shown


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
    lost: Layer | None = None  # where the candidate no longer shows the source, and so has no pixels
    kept: list[KeptCrops] | None = None
    histogram: Histogram | None = None
    thumbnail: Reference | None = None
    note: str | None = None


class Ring(Record):
    """A box that is drawn on a picture."""

    bbox: Box
    ink: Literal["failing", "mask", "strict", "doubt", "good"]
    legend: str
    label: str | None = None
    dashed: bool = False
    gap: int | None = None  # screen pixels between it and the box; by default, enough to see a small one


class FrameView(Record):
    frame: int
    seconds: float | None = None
    places: list[Place] = []
    rings: list[Ring] = []
    exposed: list[Box] = Field(default=[], exclude=True)  # what crops may show
    view: View | None = None


class Span(Record):
    """Consecutive frames in one state. Without a status they are only reported."""

    first: int
    last: int
    status: Status | None
    state: str = ""
    codes: tuple[Code, ...] = ()
    seconds: tuple[float, float] | None = None


class Lane(Record):
    name: str
    status: Status | None
    spans: list[Span]
    failed: int
    frames: int


class Timeline(Record):
    first: int
    last: int
    opening: int  # the frame to show first
    flagged: Lane  # of all frames, in order
    lanes: list[Lane]


class LabelledMeasure(Measure):
    label: str | None = None  # where the table of rules has none


class Item(Record):
    status: Status | None
    word: str
    text: str
    bbox: Box | None = None


class Listing(Record):
    title: str
    items: list[Item]


class Reading(Record):
    """What was measured at one boundary, in the same form for every kind of check."""

    size: tuple[int, int]
    caption: str  # under its thumbnail
    figure: str = Field(exclude=True)  # how much went wrong, short enough for a cell of the overview
    summary: str | None = Field(exclude=True)  # a line for the terminal
    measures: list[SerializeAsAny[Measure]]
    notes: list[str]  # under the measures
    facts: list[tuple[str, str]]
    contract: dict[str, JsonValue]
    not_checked: tuple[str, ...] = ()
    listings: list[Listing] = []
    changes: list[Place] = []  # to tick as meant
    strays: list[Place] = []  # what stands out beside a mask. A frame is fitted anew under one, so more can show
    places_note: str | None = None
    pixel: tuple[int, int] | None = None  # the one to inspect first
    tolerance: int | None = None
    largest_delta: int | None = None
    drift_limit: float | None = None
    outlines: dict[Literal["requested", "halo", "strict"], str] = {}  # the zones that it has, with their legends
    samples: str = "As stored"
    regions: list[str] | None = None  # the names of its strict regions; None where no box can be drawn
    timeline: Timeline | None = None


class FilmTrack(Record):
    label: str
    status: Status
    last: int
    path: tuple[Waypoint, ...]


class Film(Record):
    """A reduced copy of a source beside its candidate."""

    size: tuple[int, int]  # of the source, which the boxes are in
    rate: float
    frames: int
    reel_frames: int
    reels: list[Reference]  # each a WebM file in base64
    masked: bool
    tracks: list[FilmTrack]


class Exhibit(Record):
    """What the page shows of one artifact."""

    view: View = View()
    places: list[Place] = []
    frames: list[FrameView] = []
    film: Film | None = None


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
    readings: list[list[Reading | None]]  # likewise
    instructions: list[str | None] = []  # by attempt
    run_id: str | None = None  # of the run that measured it, with its suite and release
    run_name: str | None = None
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
    run_id: str | None = None  # in the review app: a decision is on the run that was seen
    status: Status
    operation: str | None
    severity: float | None = None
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
    kind: Literal["run", "single"]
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
