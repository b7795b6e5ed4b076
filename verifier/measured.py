"""What the result of any kind of check offers, so that nothing downstream has to ask which kind it holds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol, Self

from .measures import Measure
from .outcomes import Box, Record


class Figure(NamedTuple):
    """A number to follow from release to release. Its rule need not be one that the contract states."""

    rule: str
    value: float
    limit: float
    at_least: bool = False  # its limit is a floor

    @classmethod
    def of(cls, measure: Measure) -> Figure:
        """Where no table says which way is worse, the verdict does, unless the value equals its limit."""
        rule, value, limit = measure.rule, measure.value, measure.limit
        return cls(rule, value, limit, rule.startswith("min") if value == limit else measure.held == (value > limit))


class Place(Record):
    """Somewhere that a result points at, in the source's pixels."""

    label: str
    detail: str = ""
    bbox: Box | None = None  # None for what moves from frame to frame
    failing: bool
    painted: bool = False  # the map of failing pixels marks it
    severity: float | None = None  # it orders places, and pictures by their worst place, as a person would
    name: str | None = None  # of a thing that is the same in every release, such as a target
    number: int | None = None  # of a change that nobody has yet said was meant
    boxes: tuple[Box, ...] = ()  # that hold such a change more closely than `bbox` does


class Measured(Protocol):
    """A new kind of result that has these gets a history, comparisons, waivers and replays.

    Example:
        >>> [place.bbox for place in check_edit(source, candidate, mask, "exact").places() if place.failing]
    """

    @property
    def width(self) -> int: ...

    @property
    def height(self) -> int: ...

    @property
    def not_checked(self) -> tuple[str, ...]: ...

    def figures(self) -> Sequence[Figure]: ...

    def places(self) -> Sequence[Place]:
        """The most harmful first."""
        ...

    def pictures(self) -> Sequence[int]:
        """The numbers of the frames to show a person, the most telling first. A still is frame 1."""
        ...

    def redacted(self) -> Self:
        """A copy that holds no sample of any picture."""
        ...


def listed_changes(measured: Measured | None) -> list[Place]:
    """In the order of their numbers."""
    return sorted(
        (place for place in measured.places() if place.number) if measured else (), key=lambda p: p.number or 0
    )
