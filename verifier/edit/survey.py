"""What a rule measures on, and what it gives back."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from ..imaging.components import Component, find_components
from ..imaging.shapes import resized_box
from ..kept.things import Kept, KeptObject
from ..media import Picture
from ..outcomes import Box, Code
from .areas import AreaResult, Change, LocalChange, MaskPart
from .tally import Tally, tally
from .zones import Zones

if TYPE_CHECKING:
    from ..change.map import ChangeMap
    from ..change.rendering import Rendering

Shared = TypeVar("Shared")


@dataclass(frozen=True)
class Observation:
    value: float
    message: str  # the finding, should the value break the limit
    places: Sequence[LocalChange] = ()  # where it does, worst first
    limit: float | None = None  # only from a rule that derives its limit from another's
    unsure: bool = False  # what was found may be harmless, so breaking the limit asks a person at most


@dataclass(eq=False)
class Survey:
    """A normalized pair of one size. Whatever two rules share is worked out once, when the first asks for it."""

    source: Picture
    candidate: Picture
    zones: Zones
    delta: np.ndarray
    tolerance: int
    change: Callable[[], ChangeMap]  # the one map, which is made when a rule first asks for it
    raw_alpha: bool = False
    limits: Mapping[str, float] = field(default_factory=dict)  # of every rule in force, by key
    regions: Mapping[str, AreaResult] = field(default_factory=dict)  # the strict regions, by name
    broken: set[Code] = field(default_factory=set)  # by the rules higher in the table
    judges_content: bool = False  # of the requested area, and not only how many of its pixels differ
    sharpness_is_edit: bool = False
    least_severity: float = 0
    max_shift: float = 0  # that `registration` permits
    source_size: tuple[int, int] = (0, 0)  # before reframing
    framing: Mapping[str, Any] = field(default_factory=dict)  # the parameters of the `reframe` transform
    matrix: Any = None  # from the source to the candidate, where the candidate shows more than the source
    seen: np.ndarray | None = None  # the pixels that the candidate shows, where it does not show them all
    parts: Sequence[MaskPart] = ()  # once a rule has judged them
    keep: Sequence[str | KeptObject] = ()
    delivered: tuple[Picture, Picture] | None = None  # the pair before any transform
    kept: Sequence[Kept] = ()  # once a rule has judged them
    changes: Sequence[Change] | None = None  # without a mask: what was found, which `zones` then has as requested
    _shared: dict[object, Any] = field(default_factory=dict)

    def once(self, work: Callable[[Survey], Shared]) -> Shared:
        if work not in self._shared:
            self._shared[work] = work(self)
        return self._shared[work]

    def views(self) -> list[Rendering]:
        from ..change.rendering import views

        return views(self.source, self.candidate, raw_alpha=self.raw_alpha)

    def in_source(self, box: Box) -> list[int]:
        """A box of the compared pictures, as a message gives it."""
        return list(resized_box(box, self.source.size, self.source_size))

    @cached_property
    def protected(self) -> Tally:
        return tally(self.delta, self.zones.protected, self.tolerance)

    @cached_property
    def requested(self) -> Tally:
        return tally(self.delta, self.zones.requested, self.tolerance)

    @cached_property
    def halo(self) -> AreaResult | None:
        return None if self.zones.halo is None else tally(self.delta, self.zones.halo, self.tolerance).area("halo")

    @cached_property
    def components(self) -> tuple[tuple[Component, ...], int]:
        """The largest patches of changed protected pixels, and how many there are in all."""
        return find_components(self.protected.marked) if self.protected.changed else ((), 0)


@dataclass(frozen=True)
class Asked:
    """One limit that a rule is asked about."""

    limit: float
    region: str = ""  # the name of the strict region that it belongs to
    places: Sequence[Box] = ()  # for marking: the result's `local_changes`
