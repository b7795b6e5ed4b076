"""What a run is going to evaluate."""

from __future__ import annotations

import hashlib
import pickle
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from ...verifier.coverage.contract import CoverageContract
from ...verifier.edit.contract import Contract
from ...verifier.inputs.documents import suggest
from ...verifier.outcomes import Code, Finding, VerificationError
from ..records.cases import Case
from ..records.runs import Rotation, RunSubject, Selection
from ..store.fetching import fixture_hashes
from ..store.locations import read_location
from ..store.runs import StoredRun, is_complete, list_runs
from ..store.store import Store, sha256_of
from ..store.urls import redact
from .attempt_log import MAX_LOG_BYTES, read_attempt_log
from .lock import pin, suite_changes
from .lock_file import lock_location, read_lock
from .suite_file import SuiteFile

# A task costs milliseconds on threads and 150 ms on Dask, so large suites are cut into at least this many batches,
# which keeps workers evenly busy, of at most this many cases, which bounds memory and the work that a crash loses.
_BATCHES = 16
_LARGEST_BATCH = 25


class Plan:
    """Cases wait here packed, so that a large suite stays small. They hold signed URLs, so a plan is never stored."""

    def __init__(self, subject: RunSubject, cases: Iterable[Case], count: int, *, reuse: bool = True) -> None:
        self.subject, self.count, self.reuse = subject, count, reuse
        self.batch_size = min(max(count // _BATCHES, 1), _LARGEST_BATCH)
        self.batches: list[bytes] = []
        self.labels: list[str] = []
        digest, remaining = hashlib.sha256(subject.model_dump_json().encode()), iter(cases)
        while batch := list(islice(remaining, self.batch_size)):
            self.batches.append(zlib.compress(pickle.dumps(batch), 1))
            self.labels.append(f"{batch[0].id} to {batch[-1].id}" if batch[1:] else batch[0].id)
            for case in batch:
                digest.update(case.model_dump_json().encode())
        self.sha256 = digest.hexdigest()

    def __repr__(self) -> str:
        release = f" {self.subject.release}" if self.subject.release else ""
        return f"{self.subject.suite}{release} ({self.count} case{'s' * (self.count != 1)})"


def unpack(batch: bytes) -> list[Case]:
    return pickle.loads(zlib.decompress(batch))


@dataclass(frozen=True)
class Choice:
    """Which of a suite's cases to run."""

    tier: str | None = None
    cases: Sequence[str] = ()  # ids; ID@N is version N in the lock
    rotate: int | None = None
    turn: int | None = None
    seed: int = 0
    locked: bool = False  # demand a lock file


class ChosenCases:
    """The chosen cases of a suite, held to its lock."""

    def __init__(self, suite: SuiteFile, store: Store, choice: Choice) -> None:
        self._suite, self._store = suite, store
        self._lock = read_lock(suite)
        self.versions, selection = _select(suite, store, choice)
        if self._lock is None and (choice.locked or any(self.versions.values())):
            raise VerificationError(
                Code.FIXTURE_CHANGED,
                f"{redact(lock_location(suite.location))} does not exist. Write it with `pixelfence lock`.",
            )
        self.subject = RunSubject(
            suite=suite.suite.name,
            suite_location=suite.document.name,
            release=suite.release,
            selection=selection,
            release_rules=suite.suite.release_rules,
            evidence=suite.suite.evidence,
            problems=tuple(suite_changes(self._lock, suite, self.versions)) if self._lock else (),
        )

    def __len__(self) -> int:
        return len(self.versions)

    def __iter__(self) -> Iterator[Case]:
        """Without attempts."""
        for case_id, version in self.versions.items():
            case = self._suite.case(case_id)
            if self._lock:
                pin(case, self._lock, self._store, version)
            yield case


def plan_suite(location: str, store: Store, *, release: str | None = None, choice: Choice | None = None) -> Plan:
    suite = SuiteFile(location, release)
    chosen = ChosenCases(suite, store, choice or Choice())
    subject, logged = chosen.subject, None
    if log := suite.attempt_log():
        data, name, unread = read_location(log, limit=MAX_LOG_BYTES), redact(log), set[str]()
        logged, problems = read_attempt_log(data, name, suite.boundaries, release, unread), list(subject.problems)
        if unread:
            message = f"these columns of {name} are not read: {', '.join(sorted(unread)[:20])}."
            problems.append(Finding(code=Code.IGNORED_COLUMNS, message=message, gate="report"))
        if unknown := sorted(logged.keys() - {entry.id for entry in suite.suite.cases}):
            message = f"{name} has attempts of cases that the suite lacks: {', '.join(unknown[:10])}. Add them."
            problems.append(Finding(code=Code.INVALID_ATTEMPT_LOG, message=message))
        subject = subject.model_copy(update={"problems": tuple(problems)})

    return Plan(subject, (suite.with_attempts(case, logged) for case in chosen), len(chosen))


def plan_replay(run: StoredRun, contract: Contract | CoverageContract | None = None) -> Plan:
    """From the run's fetch records, whose files all point into the store. Everything is measured again."""
    summary = run.summary
    subject = RunSubject.model_validate({**dict(summary), "replay_of": summary.run_id})

    def cases() -> Iterator[Case]:
        for case in run.cases("fetch"):
            for attempt in case.attempts:
                attempt.stages = []
            if contract is not None:
                held_to_lock = case.locked == fixture_hashes(case.fixture)
                case.fixture.replace_contract(case.id, contract)
                if held_to_lock and case.locked != fixture_hashes(case.fixture):
                    case.locked = case.version = None
            yield case

    return Plan(subject, cases(), len(summary.cases), reuse=False)


def _select(suite: SuiteFile, store: Store, choice: Choice) -> tuple[dict[str, int | None], Selection]:
    entries, name = suite.suite.cases, suite.document.name
    every = dict.fromkeys(entry.id for entry in entries)
    named: dict[str, int | None] = {}
    for text in choice.cases:
        versioned = None if text in every else re.fullmatch(r"(.+)@(\d{1,9})", text)
        named[suite.entry(versioned[1] if versioned else text).id] = int(versioned[2]) if versioned else None
    ids = [entry.id for entry in entries if choice.tier in (None, *entry.tiers) and (entry.id in named or not named)]
    if outside := [case_id for case_id in named if case_id not in ids]:
        raise VerificationError(Code.USAGE, f"case `{outside[0]}` is not in the tier `{choice.tier}`. Drop --tier.")
    if not ids:
        tiers = sorted({tier for entry in entries for tier in entry.tiers})
        problem = f"no chosen case is in the tier `{choice.tier}`. {suggest(choice.tier or '', tiers)}"
        raise VerificationError(Code.NO_CASES, f"{name}: {problem if entries else 'it has no cases. Add some.'}")
    rotation = None
    if choice.rotate is not None:
        if not 1 <= choice.rotate <= len(ids):
            raise VerificationError(
                Code.NO_CASES, f"--rotate {choice.rotate} leaves some runs without a case. Choose 1 to {len(ids)}."
            )
        turn = _next_turn(store, suite.suite.name, choice) if choice.turn is None else choice.turn
        rotation = Rotation(runs=choice.rotate, turn=(turn - 1) % choice.rotate + 1, seed=choice.seed)
        shuffled = sorted(ids, key=lambda case_id: sha256_of([choice.seed, case_id]))
        sample = set(shuffled[rotation.turn - 1 :: rotation.runs])
        ids = [case_id for case_id in ids if case_id in sample]
    elif choice.turn is not None:
        raise VerificationError(Code.USAGE, "--turn picks one run of a rotation. Add --rotate N.")
    versions = {case_id: named.get(case_id) for case_id in ids}
    left_out = tuple(case_id for case_id in every if case_id not in versions)
    return versions, Selection(tier=choice.tier, rotation=rotation, left_out=left_out)


def _next_turn(store: Store, suite: str, choice: Choice) -> int:
    """The turn after the newest finished run of the same rotation."""
    for info in list_runs(store):
        earlier = info.selection.rotation
        asked = suite, choice.tier, choice.rotate, choice.seed
        same = earlier and (info.suite, info.selection.tier, earlier.runs, earlier.seed) == asked
        if earlier and same and not info.replay_of and is_complete(store, info.run_id):
            return earlier.turn + 1
    return 1
