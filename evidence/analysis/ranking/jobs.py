"""Group a run's cases by the job that they did, and give each edit one opinion."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from ....verifier.edit.judge_calls import JUDGE_CODES, overall_opinion
from ....verifier.edit.results import EditResult
from ....verifier.judge.examination import PLAIN_SEVERITY
from ....verifier.outcomes import Code, Status
from ...records.cases import Case
from .consensus import Consensus
from .results import Basis, Harm, RankedEdit, RankedJob, Standing

_SHOWN_PLACES = 3


def jobs_of(cases: Iterable[Case]) -> Iterator[RankedJob]:
    grouped: dict[object, list[Case]] = {}
    for case in cases:
        source, instruction = case.fixture.source, case.fixture.instruction
        masks = case.hashes.get("mask"), case.hashes.get("mask settings")
        grouped.setdefault((source.sha256 or source.name, instruction and instruction.sha256, masks), []).append(case)
    for group in grouped.values():
        earliest = dict[str | None, int]()
        for case in sorted(group, key=lambda case: case.attempts[0].number):
            earliest.setdefault(case.operation, case.attempts[0].number)
        consensus, source = _consensus(group), group[0].fixture.source
        edits = tuple(
            _ranked(case, consensus, first=case.attempts[0].number == earliest[case.operation]) for case in group
        )
        yield RankedJob(
            source=source.name, sha256=source.sha256, proposed_boxes=consensus.boxes if consensus else (), edits=edits
        )


def _edit_of(case: Case) -> EditResult | None:
    return None if case.status is Status.ERROR else case.attempts[0].boundaries[0].edit


def _consensus(cases: Sequence[Case]) -> Consensus | None:
    """Each editor has one vote, that of its earliest attempt."""
    voters: dict[str | None, EditResult] = {}
    for case in sorted(cases, key=lambda case: case.attempts[0].number):
        if (edit := _edit_of(case)) and edit.changes and all(f.code is not Code.RECOMPOSED for f in edit.findings):
            voters.setdefault(case.operation, edit)
    edits = list(voters.values())
    found = Consensus([edit.changes for edit in edits], (edits[0].width, edits[0].height)) if edits else None
    return found if found and found.boxes else None


def _ranked(case: Case, consensus: Consensus | None, *, first: bool) -> RankedEdit:
    attempt, edit = case.attempts[0], _edit_of(case)
    opinion, basis, places = _opinion(edit, consensus) if edit else ("error", "nothing", [])
    if attempt.review and attempt.status is Status.PASS:
        opinion, basis = "clean", "review"
    elif attempt.review and attempt.review.decision == "reject" and opinion in {"clean", "unsure"}:
        opinion, basis = "collateral", "review"
    worst = sorted(places, key=lambda place: -(place.severity or 0))[:_SHOWN_PLACES] if opinion != "clean" else []
    return RankedEdit(
        case=case.id,
        editor=case.operation or "",
        attempt=attempt.number,
        first=first,
        opinion=opinion,
        basis=basis,
        places=tuple(worst),
    )


def _opinion(edit: EditResult, consensus: Consensus | None) -> tuple[Standing, Basis, list[Harm]]:
    """What the pixel rules find comes first, then what the judge is sure of, and then the other editors."""
    rules = [f for f in edit.findings if f.code not in {Code.UNEXPLAINED_CHANGES, *JUDGE_CODES}]
    by_rules = overall_opinion("clean", rules)
    own = edit.judgment.own_opinion if edit.judgment else None
    # Each editor may put a new or a moved thing somewhere else, and be right.
    anywhere = bool(edit.judgment and {"add", "move"} & set(edit.judgment.kinds))
    consensus = None if anywhere or not edit.changes else consensus
    if not edit.changes:
        places = [Harm(bbox=p.bbox, severity=p.severity) for p in edit.places() if p.failing and p.bbox]
    elif consensus and own != "collateral":
        places = consensus.strays(edit.changes)
    else:
        places = [Harm(bbox=c.bbox, severity=c.severity) for c in edit.changes if c.label == "collateral"]
    if by_rules in {"not_done", "collateral"}:
        return overall_opinion(own or "clean", rules), "pixel rules", places
    if own in {"not_done", "collateral"}:
        return own, "judge", places
    if consensus and own != "clean" and not consensus.is_met_by(edit.changes):
        return "not_done", "other editors", places
    if consensus and any((place.severity or PLAIN_SEVERITY) >= PLAIN_SEVERITY for place in places):
        return "collateral", "other editors", places
    if own:
        return overall_opinion(own, rules), "judge", places
    if not edit.changes or edit.status is Status.PASS:
        return by_rules, "pixel rules", places
    return "unsure" if places or not consensus else by_rules, "other editors" if consensus else "nothing", places
