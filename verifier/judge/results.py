"""What a judge reports."""

from __future__ import annotations

from typing import Literal, NamedTuple

from ..outcomes import Box, Record, Status
from .requests import Kind

Opinion = Literal["clean", "collateral", "not_done", "unsure"]
OPINION_STATUSES: dict[Opinion, Status] = {
    "not_done": Status.FAIL,
    "collateral": Status.FAIL,
    "unsure": Status.REVIEW,
    "clean": Status.PASS,
}
"""The worst first, each with the verdict that it gives where it decides."""
Label = Literal["requested", "consequence", "collateral"]
Side = Literal["source", "candidate"]
Answer = float | str
"""The log-odds of yes, or words."""


class Sign(NamedTuple):
    """What a site shows of a request."""

    done: Literal["yes", "maybe", "no"]
    reason: str
    shown: tuple[tuple[Side, str], ...] = ()  # where its subjects are to be seen, by name
    lines: tuple[Box, ...] = ()  # of words that were to change
    lost: str = ""  # other words, which went too
    spared: tuple[str, ...] = ()  # things that were to stay


class Exchange(Record):
    """One question about one crop."""

    picture: Side
    bbox: Box  # in the source's pixels
    question: str
    answer: Answer


class Judgment(Record):
    judge: str
    kinds: tuple[Kind | None, ...]  # of each request; null for one that was not understood
    trusted: bool  # whether this opinion may decide such requests
    own_opinion: Opinion  # before the pixel rules had their say
    # These may quote the instruction and the pictures, so they are private content.
    reason: str | None = None
    questions: tuple[Exchange, ...] = ()
