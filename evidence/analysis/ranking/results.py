"""What `pixelfence rank` reports."""

from __future__ import annotations

from typing import Literal

from ....verifier.judge.results import Opinion
from ....verifier.outcomes import Box, Outcome, Record

Standing = Opinion | Literal["error"]
STANDINGS: tuple[Standing, ...] = ("clean", "collateral", "not_done", "unsure", "error")
Basis = Literal["review", "pixel rules", "judge", "other editors", "nothing"]


class Harm(Record):
    bbox: Box
    severity: float | None


class RankedEdit(Record):
    case: str
    editor: str
    attempt: int
    first: bool  # only first attempts are ranked
    opinion: Standing
    basis: Basis
    places: tuple[Harm, ...] = ()  # that were not asked for, the worst first

    @property
    def severity(self) -> float | None:
        return self.places[0].severity if self.places else None


class RankedJob(Record):
    """One source with one instruction and one mask, and what each editor made of it."""

    source: str
    sha256: str | None
    proposed_boxes: tuple[Box, ...] = ()  # what most editors changed, where no mask was given
    edits: tuple[RankedEdit, ...]


class EditorShare(Record):
    count: int
    share: float
    low: float  # of the 95% interval
    high: float

    def __str__(self) -> str:
        return f"{self.share:.0%} ({self.low * 100:.0f}-{self.high * 100:.0f})"


class RankedEditor(Record):
    name: str
    edits: int
    sources: int
    score: float  # the share clean, with an unsure edit counting half
    clean: EditorShare
    collateral: EditorShare
    not_done: EditorShare
    unsure: EditorShare
    error: EditorShare
    typical_severity: float | None  # the median of the worst place, over its edits with collateral change
    retries: int
    clean_after_retries: int  # jobs whose first attempt was not


class Difference(Record):
    better: str
    worse: str
    sources: int  # that both edited
    wins: int
    losses: int
    p_value: float  # of a sign test, adjusted for the number of pairs by Holm's method
    significant: bool


class Ranking(Outcome):
    """Its status is PASS whatever the editors did, and ERROR if an edit could not be evaluated."""

    run_id: str
    editors: tuple[RankedEditor, ...]  # the best first
    differences: tuple[Difference, ...]
    jobs: tuple[RankedJob, ...]
    notes: tuple[str, ...] = ()

    @property
    def standings(self) -> tuple[Standing, ...]:
        """Those worth a column."""
        return STANDINGS if any(editor.error.count for editor in self.editors) else STANDINGS[:-1]

    @property
    def conclusions(self) -> list[str]:
        said = [
            f"{one.better} beats {one.worse}: better on {one.wins} of {one.sources} sources and worse on {one.losses} "
            f"(p = {one.p_value:.2g})."
            for one in self.differences
            if one.significant
        ]
        if len(said) < len(self.differences):
            said.append(f"No {'other ' * bool(said)}difference is more than chance. More sources could show one.")
        return said
