"""A store that stays open: what was read once is kept for as long as it is true."""

from __future__ import annotations

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable
from datetime import UTC, datetime
from typing import Any, TypeVar

from ...evidence.analysis.history.timeline import Release, releases_in
from ...evidence.analysis.reviews.decided import decided
from ...evidence.analysis.reviews.newest import joined
from ...evidence.records.cases import Case
from ...evidence.records.evidence_level import EvidenceLevel, level_in_force
from ...evidence.records.runs import RunInfo
from ...evidence.store.reviews import Decisions
from ...evidence.store.runs import StoredRun, is_complete, open_run, run_ids
from ...evidence.store.store import Store
from ...verifier.outcomes import Code, VerificationError

Value = TypeVar("Value")

_RELEASE = "release-of-"
_KEPT_OF_A_KIND = 3  # two runs that are compared, and one more. A run of 10,000 cases takes about 20 MB


def reference_to(run: RunInfo) -> str:
    """The release that a run belongs to, as it is whenever it is asked for."""
    return _RELEASE + run.run_id


def is_release(reference: str) -> bool:
    return reference.startswith(_RELEASE)


class OpenStore:
    """It never keeps a picture, or text read from one: those must not outlive a purge."""

    def __init__(self, store: Store, *, level: EvidenceLevel | None = None, read_only: bool = False) -> None:
        self.store, self.read_only = store, read_only
        self.level: EvidenceLevel | None = level
        self.decisions = Decisions(store)
        self.deciding = threading.Lock()  # held while the log is read or added to
        self.amending = threading.Lock()  # held while a suite is read and written
        self._finished: frozenset[str] = frozenset()
        self._kept: dict[str, OrderedDict[Hashable, tuple[object, Any]]] = defaultdict(OrderedDict)
        self._making: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def kept(
        self, kind: str, key: Hashable, state: object, make: Callable[[], Value], most: int = _KEPT_OF_A_KIND
    ) -> Value:
        """Made again whenever `state` differs."""
        with self._making[kind]:
            kept = self._kept[kind]
            if key not in kept or kept[key][0] != state:
                kept[key] = state, make()
            kept.move_to_end(key)
            while len(kept) > most:
                kept.popitem(last=False)
            return kept[key][1]

    def runs_state(self) -> tuple[frozenset[str], frozenset[str]]:
        """Every run in the store, and those that have finished."""
        every, known = frozenset(run_ids(self.store)), self._finished
        finished = self._finished = frozenset(one for one in every if one in known or is_complete(self.store, one))
        return every, finished

    def decisions_state(self) -> tuple[int, int]:
        """Reads what others have decided meanwhile. It changes with each decision, and as each waiver expires."""
        with self.deciding:
            self.decisions.refresh()
        now, made = datetime.now(UTC), list(self.decisions)
        return len(made), sum(decision.expires < now for decision in made if decision.expires)

    def state(self) -> Hashable:
        """It differs once there is a new run or decision."""
        return self.runs_state(), self.decisions_state()

    def releases(self) -> list[Release]:
        return self.kept("releases", None, self.runs_state(), lambda: releases_in(self.store))

    def read(self, reference: str) -> StoredRun:
        """A run by its id, or a release by its `reference_to`. A name such as `latest` may come to mean another."""
        if not is_release(reference):
            return open_run(self.store, reference)
        member = reference.removeprefix(_RELEASE)
        runs = next((each.runs for each in self.releases() if any(one.run_id == member for one in each.runs)), ())
        return joined(self.store, runs) or open_run(self.store, member)

    def stored(self, reference: str) -> StoredRun:
        """As it ended."""
        state = self.runs_state() if is_release(reference) else reference in self.runs_state()[1]
        return self.kept("stored", reference, state, lambda: self.read(reference))

    def decided(self, reference: str) -> StoredRun:
        """With today's decisions."""
        stored = self.stored(reference)
        runs = stored.summary.joins or stored.summary.run_id

        def make() -> StoredRun:
            _, earlier = self._kept["decided"].get(runs) or (None, stored)
            return decided(earlier, self.decisions)

        return self.kept("decided", runs, self.decisions_state(), make)

    def seen(self, run_id: str) -> StoredRun:
        """For what must be about the very pixels on screen, which a release is not: it may have run again since."""
        if is_release(run_id):
            raise VerificationError(Code.USAGE, "Name the run that measured the case, not its release.")
        return self.decided(run_id)

    def level_of(self, run: StoredRun, case: Case) -> EvidenceLevel:
        return level_in_force(self.level or run.home_of(case.id).evidence, conceals=case.fixture.conceals)
