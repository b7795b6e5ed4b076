"""A run as the store keeps it: what it is about, and its summary."""

from __future__ import annotations

from datetime import datetime
from typing import Literal

from pydantic import Field

from ...verifier.inputs.values import Fraction
from ...verifier.outcomes import SCHEMA_VERSION, Finding, Gate, Outcome, Record, Settings, Status
from .cases import CaseSummary
from .evidence_level import EvidenceLevel


class ReleaseRules(Settings):
    max_attempts: int | None = Field(default=None, ge=1, description="The most attempts that any request may take.")
    max_first_attempt_violation_rate: Fraction | None = Field(
        default=None, description="Holds only when the whole 95% interval is at or below it."
    )
    gate: Gate = Field(default="block", description="What breaking either of those two rules does.")
    drifting: Gate = Field(
        default="review",
        description="What `compare` and schedules make of a passing case that leaves the range of its good releases.",
    )

    @property
    def undecided_gate(self) -> Gate:
        """A rule that the evidence neither upholds nor breaks is for a person to decide."""
        return "report" if self.gate == "report" else "review"


Lane = Literal["stored", "generated"]
"""`stored`: the artifacts existed, so the whole result can be reproduced. `generated`: an editor was called, so only
the verdict on the files that it returned can be."""
Table = Literal["results", "attempts"]


class Rotation(Record):
    runs: int
    turn: int  # from 1
    seed: int


class Selection(Record):
    tier: str | None = None
    rotation: Rotation | None = None
    left_out: tuple[str, ...] = ()


class RunSubject(Record):
    """What a run is about."""

    suite: str
    suite_location: str | None = None
    release: str | None = None
    lane: Lane = "stored"
    replay_of: str | None = None
    probe: bool = False  # one case for `bisect-releases`, which never stands for its release
    amends: str | None = None  # the run whose stored artifacts this one judges under a mask from the review app
    fetched: datetime | None = None  # then, when those artifacts were read
    selection: Selection = Selection()
    release_rules: ReleaseRules | None = None
    evidence: EvidenceLevel | None = None
    problems: tuple[Finding, ...] = ()  # with the suite as a whole

    @property
    def range_gate(self) -> Gate:
        return (self.release_rules or ReleaseRules()).drifting


class RunInfo(RunSubject):
    """Written first, as start.json."""

    schema_version: int = SCHEMA_VERSION
    run_id: str
    started: datetime
    pixelfence_version: str
    verifier_version: str
    plan_sha256: str
    batch_size: int
    batches: int

    @property
    def name(self) -> str:
        """A run without a release stands alone, under its id."""
        return self.release or self.amends or self.run_id

    @property
    def is_experiment(self) -> bool:
        """Replays and probes never stand for their release."""
        return bool(self.replay_of or self.probe)

    @property
    def recency(self) -> tuple[datetime, datetime]:
        """Judging old artifacts again does not make them newer than those of a later run."""
        return self.fetched or self.started, self.started


class RunSummary(RunInfo, Outcome):
    finished: datetime
    counts: dict[Status, int]
    waived: int = 0  # cases that `counts` has as FAIL, and that `status` leaves out
    run_findings: tuple[Finding, ...] = ()  # those of `findings` that come from no case, such as release rules
    reused_cases: int = 0
    task_retries: int = 0  # stages of ours that started more than once; never editor attempts
    joins: tuple[str, ...] = ()  # for a release whose cases come from several runs: those, newest first
    cases: tuple[CaseSummary, ...]
