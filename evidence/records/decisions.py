"""What people decide about a case."""

from __future__ import annotations

from datetime import datetime
from typing import Literal

from ...verifier.outcomes import SCHEMA_VERSION, Record


class Decision(Record):
    """A person's verdict on the exact pixels that `subject` stands for."""

    schema_version: int = SCHEMA_VERSION
    subject: str
    decision: Literal["approve", "reject"]
    reviewer: str
    note: str
    decided: datetime
    run_id: str
    case: str
    contract_sha256: str
    artifacts: dict[str, str]  # file hashes, by boundary
