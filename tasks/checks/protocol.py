"""What the stages ask of a kind of check."""

from __future__ import annotations

from collections.abc import Callable, Generator, Hashable, Iterator
from dataclasses import dataclass
from typing import Protocol

from ...evidence.records.cases import Boundary, BoundaryResult, Case, Fixture
from ...evidence.store.store import Store
from ...verifier.oracles import OracleInput
from ...verifier.outcomes import Finding


@dataclass(frozen=True)
class Symptom:
    """What one boundary shows of one kind of fault. No items means that it is measured and absent.

    An item that the boundary before lacks is a new fault. Whole numbers are frames.
    """

    kind: Hashable
    items: frozenset[Hashable] = frozenset()
    finding: Finding | None = None


Scene = tuple[int | None, Callable[..., OracleInput]]
"""A frame's number, or None for a still, and an `OracleInput` that lacks only its `files`."""


class Check(Protocol):
    """A module with these functions. The first three fill in the case, and raise what stops the whole of it."""

    def validate(self, store: Store, case: Case) -> None:
        """Give each file its `media` from its header, and refuse what can be refused without decoding."""
        ...

    def normalize(self, store: Store, case: Case) -> None:
        """Make and store whatever pixels are to be compared in place of the files' own."""
        ...

    def compare(self, store: Store, case: Case) -> None:
        """Give each artifact its measurements and findings."""
        ...

    def scenes(self, store: Store, fixture: Fixture) -> Callable[[Boundary, BoundaryResult], Generator[Scene]]:
        """A function that gives what oracles are to look at in an artifact."""
        ...

    def asks_oracles(self, fixture: Fixture, boundary: Boundary, result: BoundaryResult) -> bool:
        """Whether oracles can judge this artifact, at a cost that is worth it."""
        ...

    def owes_measurement(self, boundary: Boundary) -> bool:
        """Whether an artifact without one is an ERROR."""
        ...

    def symptoms(self, result: BoundaryResult) -> Iterator[Symptom]:
        """The faults of this kind to follow from boundary to boundary, beyond the origins that `compare` set."""
        ...
