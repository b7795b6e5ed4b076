"""What people decide about a case."""

from __future__ import annotations

import hashlib
from datetime import datetime
from typing import Literal

from pydantic import computed_field

from ...verifier.outcomes import SCHEMA_VERSION, Box, Code, Record

Action = Literal["approve", "reject", "waive", "withdraw"]


class FaultPlace(Record):
    """Where a fault that was delivered lies."""

    code: Code
    boundary: str
    bbox: Box | None
    frames: tuple[int, ...]


class Extent(Record):
    """How badly a case fails. A later failure is held against this."""

    faults: tuple[str, ...]
    figures: dict[str, float]
    places: tuple[FaultPlace, ...]


class WaivedArtifact(Record):
    """A failing artifact as a waiver's reviewer saw it."""

    boundary: str
    sha256: str  # of its file
    compared: str  # the blob that was measured: that file, unless it was turned, converted or aligned
    folder: bool = False


class Decision(Record):
    """A person's verdict on the exact pixels that `subject` stands for or, for a waiver, on a known failure."""

    schema_version: int = SCHEMA_VERSION
    subject: str
    decision: Action
    reviewer: str
    note: str
    decided: datetime
    run_id: str
    case: str
    contract_sha256: str
    artifacts: dict[str, str]  # file hashes, by boundary
    suite: str | None = None
    pixel_sha256: str | None = None  # of what was delivered
    expires: datetime | None = None  # with `extent`, only for a waiver
    extent: Extent | None = None
    waived: tuple[WaivedArtifact, ...] = ()
    answers: tuple[str, ...] = ()  # the subjects whose questions a waiver's reviewer saw with the failure
    replaces: tuple[str, ...] = ()  # the ids of the decisions that held until this one

    @computed_field
    @property
    def id(self) -> str:
        return hashlib.sha256(f"{self.case} {self.decided.timestamp():.6f} {self.reviewer}".encode()).hexdigest()[:12]

    @property
    def signature(self) -> str:
        return " ".join(f"{self.reviewer}: {self.note}".split())

    @property
    def last_day(self) -> str:
        return f"{self.expires:%Y-%m-%d}"
