"""The log of people's decisions. It is only ever added to."""

from __future__ import annotations

import secrets
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from ...verifier.outcomes import Code, Status, VerificationError
from ..records.cases import Attempt, Case
from ..records.decisions import Decision
from .store import Store, sha256_of

_AT_ONCE = 8  # reads or writes, to hide a remote store's latency
_PLACEHOLDERS = {"", "NAME", "TEXT"}  # as they stand in the commands that we offer for copying


class Seen(NamedTuple):
    """What a decision on one attempt is matched by."""

    subject: str  # the fixture, what was asked, and the pixels and colour space wherever a verdict can come from
    pixels: str | None  # what was delivered


def seen_in(case: Case, attempt: Attempt) -> Seen:
    delivered = attempt.boundaries[case.fixture.last_boundary]
    pairs = zip(case.fixture.boundaries, attempt.boundaries, strict=True)
    weighing = [result for boundary, result in pairs if boundary.compare and boundary.gate != "report"]
    if not any(result is delivered for result in weighing):
        weighing.append(delivered)
    files = [result.artifact for result in weighing]
    seen = [[file.pixel_sha256 or file.sha256, file.media and file.media.color_sha256] for file in files]
    asked = sorted({finding.code.value for result in weighing for finding in result.all_findings})
    pixels = delivered.artifact.pixel_sha256 or delivered.artifact.sha256
    return Seen(sha256_of([case.id, case.hashes, seen, asked]), pixels)


def standing(decisions: Sequence[Decision], seen: Seen) -> Decision | None:
    """Of one case's decisions, oldest first, the approval or rejection that holds.

    An approval holds only for all that its reviewer saw. A rejection holds for the delivered pixels under any contract,
    or loosening the contract would undo it.
    """
    overturned = False
    for decision in reversed(decisions):
        same_pixels = seen.pixels is not None and decision.pixel_sha256 == seen.pixels
        if decision.decision == "approve":
            if decision.subject == seen.subject:
                return decision
            overturned |= same_pixels
        elif decision.decision == "reject" and (decision.subject == seen.subject or same_pixels):
            return None if overturned else decision
    return None


def standing_decision(store: Store, case: Case, attempt: Attempt) -> Decision | None:
    """Without reading the whole log."""
    seen = seen_in(case, attempt)
    # A store may hold decisions in a folder for each subject. They are all on attempts that waited for review.
    folders = [f"reviews/{seen.subject}"] * (attempt.status is Status.REVIEW) + [_folder_of(case.id)]
    keys = (f"{folder}/{name}" for folder in folders for name in store.folder.children(folder))
    return standing([decision for key in keys if (decision := store.read(key, Decision))], seen)


class Decisions:
    """The whole log, as of the last `refresh`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._read: dict[str, Decision | None] = {}
        self._by_case: dict[str, list[Decision]] = {}
        self.refresh()

    def refresh(self) -> None:
        """Reads only what is new."""
        new = [key for key in self._store.folder.walk("reviews") if key not in self._read]
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            read = self._read | dict(zip(new, pool.map(lambda key: self._store.read(key, Decision), new), strict=True))
        by_case: dict[str, list[Decision]] = {}
        for key in sorted(read):
            if decision := read[key]:
                by_case.setdefault(decision.case, []).append(decision)
        self._read, self._by_case = read, by_case

    def of(self, case_id: str) -> Sequence[Decision]:
        """Oldest first."""
        return self._by_case.get(case_id, ())

    def standing(self, case: Case, attempt: Attempt) -> Decision | None:
        return standing(self.of(case.id), seen_in(case, attempt)) if self.of(case.id) else None

    def add(self, decisions: Iterable[Decision]) -> None:
        """Each is on another case."""

        def write(decision: Decision) -> None:
            # Numbered, so that the order of decisions does not rest on the clocks of reviewers' machines.
            folder = _folder_of(decision.case)
            key = f"{folder}/{len(self._store.folder.children(folder)) + 1:06d}-{secrets.token_hex(4)}.json"
            self._store.write(key, decision)

        with ThreadPoolExecutor(_AT_ONCE) as pool:
            list(pool.map(write, decisions))
        self.refresh()

    def __iter__(self) -> Iterator[Decision]:
        return (decision for decisions in self._by_case.values() for decision in decisions)


def all_decisions(store: Store) -> list[Decision]:
    return sorted(Decisions(store), key=lambda decision: decision.decided)


def require_signed(reviewer: str, note: str, note_flag: str = "--note") -> None:
    if {text.strip(" \t\n<>").upper() for text in (reviewer, note)} & _PLACEHOLDERS:
        raise VerificationError(
            Code.USAGE,
            f"A decision is kept for good, so it needs your own name (--reviewer) and your own words ({note_flag}). "
            "Neither may be empty, or the placeholder NAME or TEXT.",
        )


def _folder_of(case_id: str) -> str:
    """It sorts after the folders of subjects, whose decisions are older."""
    return f"reviews/of-{sha256_of(case_id)[:32]}"
