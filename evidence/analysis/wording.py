"""The phrases that the terminal, summary.md and junit.xml share."""

from __future__ import annotations

from ...verifier.outcomes import Status
from ..records.cases import Origin, Verdict, telling_origins
from ..records.runs import RunSummary


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def counted_cases(summary: RunSummary) -> str:
    parts = (f"{summary.counts[status]:,} {status}" for status in reversed(Status) if summary.counts.get(status))
    return f"{counted(len(summary.cases), 'case')}: {', '.join(parts)}"


def selection_note(summary: RunSummary) -> str:
    selection = summary.selection
    if not selection.left_out:
        return ""
    why = [f"tier {selection.tier}"] if selection.tier else []
    if rotation := selection.rotation:
        why.append(f"turn {rotation.turn} of {rotation.runs}, seed {rotation.seed}")
    shown = ", ".join(selection.left_out[:5]) + (", ..." if selection.left_out[5:] else "")
    return f"Left out ({'; '.join(why) or 'not named'}): {counted(len(selection.left_out), 'case')}: {shown}"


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


def origin_sentence(origin: Origin) -> str:
    where = f" in {list(origin.bbox)}" if origin.bbox else ""
    fate = f"Healed at {origin.healed_at}." if origin.healed_at else "Not healed."
    return f"{origin.code}: {origin.message.rstrip('.')}{where}. {fate}"
