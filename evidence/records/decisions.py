"""What people decide about a case."""

from __future__ import annotations

from datetime import datetime
from typing import Literal

from ...verifier.outcomes import SCHEMA_VERSION, Box, Code, Record

Action = Literal["approve", "reject", "waive"]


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

    @property
    def signature(self) -> str:
        return f"{self.reviewer}: {self.note}"

    @property
    def last_day(self) -> str:
        return f"{self.expires:%Y-%m-%d}"
