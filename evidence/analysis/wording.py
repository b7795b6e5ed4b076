"""The phrases that the terminal, summary.md and junit.xml share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ...verifier.outcomes import Finding, Status
from ..records.cases import CaseSummary, Origin, Verdict, telling_origins
from ..records.runs import RunSummary


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def some(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")


def prefixed(prefix: str, finding: Finding) -> Finding:
    return finding.model_copy(update={"message": prefix + finding.message})


def in_words(name: str) -> str:
    return name.lower().replace("_", " ")


def counted_statuses(counts: Mapping[Status, int], waived: int) -> str:
    notes = {Status.FAIL: f" ({waived:,} waived)"} if waived else {}
    return ", ".join(f"{counts[s]:,} {s}{notes.get(s, '')}" for s in reversed(Status) if counts.get(s))


def counted_cases(summary: RunSummary) -> str:
    return f"{counted(len(summary.cases), 'case')}: {counted_statuses(summary.counts, summary.waived)}"


def change_words(change: str) -> str:
    return "out of range" if change == "drifting" else in_words(change)


def counted_changes(counts: Mapping[Any, int]) -> str:
    return ", ".join(f"{count:,} {change_words(change)}" for change, count in counts.items() if count)


def not_checked(cases: Iterable[CaseSummary]) -> str:
    """What the passing cases say nothing about."""
    phrases = dict.fromkeys(phrase for case in cases if case.status is Status.PASS for phrase in case.not_checked)
    return f"Not checked: {'; '.join(phrases)}." if phrases else ""


def selection_note(summary: RunSummary) -> str:
    selection = summary.selection
    if not selection.left_out:
        return ""
    why = [f"tier {selection.tier}"] if selection.tier else []
    if rotation := selection.rotation:
        why.append(f"turn {rotation.turn} of {rotation.runs}, seed {rotation.seed}")
    shown = some(selection.left_out)
    return f"Left out ({'; '.join(why) or 'not named'}): {counted(len(selection.left_out), 'case')}: {shown}"


def joins_note(summary: RunSummary) -> str:
    runs = f"{counted(len(summary.joins), 'run')}: {some(summary.joins, 3)}"
    return f"This is the newest measurement of each case, from {runs}." if summary.joins else ""


def decisions_note(ended: RunSummary, now: RunSummary) -> str:
    changed = ended.status is not now.status
    return f"It ended as {ended.status}. With today's decisions and waivers it is {now.status}." * changed


def earliest(verdict: Verdict) -> str:
    """With a word on healing, since the first fault is not always the one that was delivered."""
    place = str(verdict.earliest_boundary or verdict.earliest_range or "")
    lasting = [origin for origin in verdict.origins if origin.healed_at is None]
    if not verdict.origins or (lasting and lasting[0].seen_at == verdict.origins[0].seen_at):
        return place
    healed = f"{place} (healed at {verdict.origins[0].healed_at})"
    return f"{healed}, again: {lasting[0].place}" if lasting else healed


def case_reason(verdict: Verdict) -> str:
    """The worst finding."""
    worst = max(verdict.findings, key=lambda finding: finding.status.severity, default=None)
    return f"{worst.code}: {worst.message}" if worst else ""


def likely_cause(verdict: Verdict) -> str:
    """The first hint of each origin that lasted, or of every origin if all healed."""
    origins = telling_origins(verdict.origins)
    return ", ".join(dict.fromkeys(origin.hints[0].cause for origin in origins if origin.hints))


def cause_of(verdict: Verdict, only: Status | None = None) -> str:
    """Cases with the same words here probably have one cause: the same rules, boundary and hint."""
    weighing = (finding for finding in verdict.findings if finding.status is not Status.PASS)
    codes = sorted({finding.code.value for finding in weighing if only in (None, finding.status)})
    places = dict.fromkeys(origin.place for origin in telling_origins(verdict.origins))
    at, hint = f" at {', '.join(places)}" if places else "", likely_cause(verdict)
    return f"{', '.join(codes)}{at}{f' ({hint})' if hint else ''}"


def waiver_note(case: CaseSummary) -> str:
    asks = ". These pixels still need a review" * (case.weight is Status.REVIEW)
    return f"waived until {case.waiver.last_day} by {case.waiver.signature}{asks}" if case.waiver else ""


def origin_sentence(origin: Origin) -> str:
    where = f" in {list(origin.bbox)}" if origin.bbox else ""
    fate = f"Healed at {origin.healed_at}." if origin.healed_at else "Not healed."
    return f"{origin.code}: {origin.message.rstrip('.')}{where}. {fate}"
