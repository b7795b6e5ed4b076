"""The log of people's decisions. It is only ever added to."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from ...verifier.outcomes import Code, Status, VerificationError
from ..records.cases import Attempt, Case
from ..records.decisions import Decision
from .store import Store, sha256_of

_AT_ONCE = 8  # reads or writes, to hide a remote store's latency
_LONGEST = 2_000  # characters of a name or a note, which every later run of the case repeats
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
    asked += [str(attempt.instruction.sha256)] if case.fixture.judge and attempt.instruction else []
    pixels = delivered.artifact.pixel_sha256 or delivered.artifact.sha256
    return Seen(sha256_of([case.id, case.hashes, seen, asked]), pixels)


def unwithdrawn(decisions: Sequence[Decision]) -> list[Decision]:
    """A decision that was withdrawn is as if it had never been made."""
    gone = {name for decision in decisions if decision.decision == "withdraw" for name in decision.replaces}
    return [each for each in decisions if each.decision != "withdraw" and not (gone and each.id in gone)]


def holding(decisions: Sequence[Decision], seen: Seen) -> list[Decision]:
    """Of one case's decisions, oldest first, the approvals or else the rejections that hold, newest first.

    An approval holds only for all that its reviewer saw. A rejection holds for the delivered pixels under any contract,
    or loosening the contract would undo it.
    """
    found, overturned = list[Decision](), False
    for decision in reversed(unwithdrawn(decisions)):
        exact, same_pixels = decision.subject == seen.subject, decision.pixel_sha256 == (seen.pixels or "")
        if decision.decision == "approve" and not exact:
            overturned |= same_pixels
        elif decision.decision != "waive" and (exact or same_pixels):
            if (found and found[0].decision != decision.decision) or (overturned and decision.decision == "reject"):
                break
            found.append(decision)
    return found


def standing(decisions: Sequence[Decision], seen: Seen) -> Decision | None:
    return next(iter(holding(decisions, seen)), None)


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
        self.store = store
        self._read: dict[str, Decision | None] = {}
        self._by_case: dict[str, list[Decision]] = {}
        self.refresh()

    def refresh(self) -> None:
        """Reads only what is new."""
        new = [key for key in self.store.folder.walk("reviews") if key not in self._read]
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            read = self._read | dict(zip(new, pool.map(lambda key: self.store.read(key, Decision), new), strict=True))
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

    def add(self, decisions: Sequence[Decision]) -> None:
        """Each is on another case, and takes the number after the last that was read, which only one writer can have.

        So no decision follows one that its reviewer could not know of, and their order rests on nobody's clock.
        """
        last: dict[str, int] = {}
        for folder, _, name in (key.rpartition("/") for key in sorted(self._read)):
            last[folder] = int(name[:6]) if name[:6].isdigit() else 0

        def is_recorded(decision: Decision) -> bool:
            folder, content = _folder_of(decision.case), decision.model_dump_json().encode()
            self.store.folder.create(key := f"{folder}/{last.get(folder, 0) + 1:06d}.json", content)
            return self.store.folder.read(key) == content

        with ThreadPoolExecutor(_AT_ONCE) as pool:
            recorded = list(pool.map(is_recorded, decisions))
        self.refresh()
        if lost := [decision.case for decision, won in zip(decisions, recorded, strict=True) if not won]:
            theirs = self.of(lost[0])[-1]
            rest = f" It is recorded for the other {sum(recorded):,}." * any(recorded)
            raise VerificationError(
                Code.USAGE,
                f"somebody decided `{lost[0]}` at the same moment ({theirs.decision}, by {theirs.signature}). "
                f"Your decision is not recorded for {', '.join(lost[:10])}: look again, and then repeat it.{rest}",
            )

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
    for flag, text in {"--reviewer": reviewer, note_flag: note}.items():
        if len(text) > _LONGEST:
            problem = f"has {len(text):,} characters, over the limit of {_LONGEST:,}. Shorten it, or link to the rest."
            raise VerificationError(Code.LIMIT_EXCEEDED, f"{flag} {problem}")
        if text.encode(errors="replace").decode() != text:
            raise VerificationError(Code.USAGE, f"{flag} holds bytes that are no text. Type it again, in UTF-8.")


def _folder_of(case_id: str) -> str:
    """It sorts after the folders of subjects, whose decisions are older."""
    return f"reviews/of-{sha256_of(case_id)[:32]}"
