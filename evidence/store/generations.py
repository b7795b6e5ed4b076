"""The calls of a generation that has no run yet. Each is stored as it finishes, so that none is made twice."""

from __future__ import annotations

import secrets
from dataclasses import dataclass
from datetime import UTC, datetime

from ...verifier.outcomes import SCHEMA_VERSION, Code, Record, VerificationError
from ..records.cases import File
from .runs import new_run_id
from .store import Store


class GenerationInfo(Record):
    schema_version: int = SCHEMA_VERSION
    id: str
    suite: str
    release: str
    started: datetime
    settings_sha256: str


class CallRecord(Record):
    schema_version: int = SCHEMA_VERSION
    case: str
    exchange: dict[str, File]  # what was sent, and the raw response
    artifacts: dict[str, File]  # by boundary
    failure: str | None = None
    latency: float
    cost: float | None = None
    transport_retries: int


@dataclass(frozen=True)
class Generation:
    store: Store
    id: str

    @classmethod
    def open(cls, store: Store, suite: str, release: str, settings_sha256: str, *, resume: bool) -> Generation:
        """With nothing to resume, a new one starts: the interruption may have come before anything was written."""
        names = store.folder.children("generations") if resume else []
        found = (store.read(f"generations/{name}/start.json", GenerationInfo) for name in names)
        unfinished = [info for info in found if info and (info.suite, info.release) == (suite, release)]
        if same := [info for info in unfinished if info.settings_sha256 == settings_sha256]:
            return cls(store, max(same, key=lambda info: info.started).id)
        if unfinished:
            raise VerificationError(
                Code.USAGE,
                f"the unfinished generation of {suite} {release} had another editor, seed or list of boundaries. "
                "Restore those, or start again without --resume.",
            )
        info = GenerationInfo(
            id=new_run_id(), suite=suite, release=release, started=datetime.now(UTC), settings_sha256=settings_sha256
        )
        store.write(f"generations/{info.id}/start.json", info)
        return cls(store, info.id)

    def read(self, call: str) -> CallRecord | None:
        return self.store.read(f"generations/{self.id}/calls/{call}.json", CallRecord)

    def write(self, call: str, record: CallRecord) -> None:
        self.store.write(f"generations/{self.id}/calls/{call}.json", record)

    def calls_begun(self) -> int:
        return len(self.store.folder.children(f"generations/{self.id}/begun"))

    def begin_call(self) -> None:
        """Before the call, since one that is interrupted may be billed too."""
        self.store.folder.write(f"generations/{self.id}/begun/{secrets.token_hex(8)}", b"")

    def close(self) -> None:
        """Its run now holds all of it, and so decides how long the files are kept."""
        self.store.folder.delete(f"generations/{self.id}/start.json")
        self.store.folder.delete(f"generations/{self.id}")
