"""What a schedule has done with each release of a suite. Its entries outlive the runs that `store gc` removes."""

from __future__ import annotations

import random
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from ....verifier.outcomes import SCHEMA_VERSION, Code, Record, Status
from ...records.runs import RunInfo, RunSummary
from ...store.leases import holders, lease
from ...store.reviews import Decisions
from ...store.runs import StoredRun, list_runs, summary_key
from ...store.store import Store, sha256_of
from ...suites.suite_file import SuiteFile
from ..history.out_of_range import CasesOutOfRange
from ..reviews.decided import decided
from ..reviews.newest import release_of

# These can pass without any file changing.
_PASSING_FAULTS = {Code.ENDPOINT_UNREACHABLE, Code.ACCESS_DENIED, Code.MISSING_BUCKET, Code.ARTIFACT_CHANGED}
_CLAIMS = 4  # two ticks that start together see each other, and both step back for a moment
_STEP_BACK_SECONDS = 0.5


class LedgerEntry(Record):
    schema_version: int = SCHEMA_VERSION
    release: str
    status: Status | None = None  # None until there is a result and it has been announced
    fingerprint: str | None = None  # of the files that were evaluated; None if the same files deserve another try


class Ledger:
    def __init__(self, store: Store, suite: SuiteFile, tier: str | None) -> None:
        self._store, self._suite = store, suite.suite.name
        self._id = sha256_of([self._suite, tier])[:16]
        self._cases = {entry.id for entry in suite.suite.cases if tier in (None, *entry.tiers)}
        self._runs: dict[str, list[str]] | None = None

    @contextmanager
    def claim(self) -> Iterator[bool]:
        """True for at most one process at a time, on any machine: each writes its lease before it looks for others."""
        role = f"schedule-{self._id}"
        for _ in range(_CLAIMS):
            with lease(self._store, role):
                if holders(self._store, role) == 1:
                    yield True
                    return
            time.sleep(random.uniform(0, _STEP_BACK_SECONDS))
        yield False

    def entries(self, releases: Sequence[str], begun: Callable[[str], bool]) -> list[LedgerEntry]:
        """Oldest first. A run that somebody started by hand had no range gate and no event, so it settles only a
        release of the past: one before the last that was announced or, if none was, before the newest.
        """
        own = [self._store.read(self._key(release), LedgerEntry) for release in releases]
        present = max((at for at, entry in enumerate(own) if entry and entry.status), default=-1)
        if present < 0 and self._run_ids():  # a stray folder that sorts last is no release
            present = next((at for at in reversed(range(len(own))) if begun(releases[at])), -1)
        entries = []
        for at, (release, entry) in enumerate(zip(releases, own, strict=True)):
            run = self._newest(release) if at < present and (not entry or entry.status is Status.ERROR) else None
            if run and run.summary.status is not Status.ERROR:
                entries.append(LedgerEntry(release=release, status=run.summary.status))
            else:
                entries.append(entry or LedgerEntry(release=release))
        return entries

    def begin(self, release: str) -> None:
        """So that a tick which dies between a run and its event does not leave the release looking done."""
        self._store.write(self._key(release), LedgerEntry(release=release))
        self._runs = None

    def finish(self, release: str, status: Status, codes: set[Code], fingerprint: str) -> None:
        settled = None if codes & _PASSING_FAULTS else fingerprint
        self._store.write(self._key(release), LedgerEntry(release=release, status=status, fingerprint=settled))

    def last_good(self, beyond_range: Mapping[str, CasesOutOfRange], decisions: Decisions) -> StoredRun | None:
        """Of these releases, oldest first, the latest that passes today with no waiver and no case out of range."""
        for release in reversed(list(beyond_range)):
            run = self._newest(release)
            if run and (run.summary.range_gate == "report" or not beyond_range[release]):
                run = decided(run, decisions)
                if run.summary.status is Status.PASS and not run.summary.waived:
                    return run
        return None

    def _newest(self, release: str) -> StoredRun | None:
        """None unless some run of it was whole."""
        summaries = (self._store.read(summary_key(run_id), RunSummary) for run_id in self._run_ids().get(release, ()))
        whole = next(filter(None, summaries), None)
        return whole and release_of(StoredRun(self._store, whole))

    def _run_ids(self) -> dict[str, list[str]]:
        if self._runs is None:
            self._runs = {}
            for info in list_runs(self._store):
                if info.release and self._is_whole(info):
                    self._runs.setdefault(info.release, []).append(info.run_id)
        return self._runs

    def _is_whole(self, info: RunInfo) -> bool:
        same = (info.suite, info.lane, info.replay_of) == (self._suite, "stored", None)
        return same and self._cases.isdisjoint(info.selection.left_out)

    def _key(self, release: str) -> str:
        return f"schedules/{self._id}/{sha256_of(release)[:32]}.json"
