"""Ask after one kind of fault at a time (alpha, geometry, colour, texture, places) and rank what was found."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from ..change.sides import Sides
from ..imaging.boxes import area
from ..imaging.shapes import bounding_box, resized_box
from ..media import Picture
from ..outcomes import Box, Code, Hint
from .alpha import alpha_dropped, alpha_premultiplied, opaque_only
from .changes import Changes, changes_above_drift, exact_changes
from .masking import edge_band, mask_inverted, mask_offset, no_op, pasted_at_corner
from .pair import AskedPair
from .profile import conversion, lost_profile, profile_dropped, samples_converted
from .redraw import local_redraw, redrawn_places, unexplained
from .samples import channels_swapped, depth_reduced, quantized, rounding

if TYPE_CHECKING:
    from ..change.map import ChangeMap

_FEW_EXACT, _MOST_EXACT = 0.15, 0.75  # of textured squares: below the one a fault covers the frame, above it is local
_INCIDENTAL_TINT = 8  # levels; Stable Diffusion and FLUX outputs show 3 to 6
_SLIGHT = 0.03  # of the longer side: a movement such as a redraw leaves
_OF_PLACES = {Code.LOCAL_CHANGE, Code.HALO_CHANGED, Code.REQUESTED_UNCHANGED, Code.UNEXPLAINED_CHANGES}
_NAMED_BY = {  # the rules for the whole frame, each with the causes that would break it
    Code.COLOR_CHANGED: ("color_shift",),
    Code.COMPRESSION_DAMAGE: ("recompressed", "quantized"),
    Code.DETAIL_LOST: ("resampled", "recompressed"),
}


@dataclass(frozen=True, eq=False)
class Known:
    """What the check has worked out already. All of it is of the pair as compared, but for `stored`."""

    delta: np.ndarray | None = None
    change: Callable[[], ChangeMap] | None = None
    places: Sequence[Box] = ()
    part_scores: Sequence[float] = ()  # how far each part of the mask holds other content
    stored: tuple[Picture, Picture] | None = None  # before any transform
    reframed: bool = False  # so the pair is aligned
    resampled: bool = False
    misframing: np.ndarray | None = None  # the aligner's matrix, where the contract does not permit it
    registered: bool = False  # a movement that the contract permits was undone


@dataclass
class Diagnosis:
    known: Known
    stored: tuple[Picture, Picture]
    tolerance: int
    codes: Collection[Code]
    edit_expected: bool
    # What was found, by rank. Kept as the work goes, so that a step that fails loses only its own hints.
    profile: list[Hint] = field(default_factory=list)
    structural: list[Hint] = field(default_factory=list)
    frame_wide: list[Hint] = field(default_factory=list)
    local: list[Hint] = field(default_factory=list)
    local_first: bool = False
    profile_shows: bool = False

    @property
    def edit_missing(self) -> bool:
        return Code.REQUESTED_UNCHANGED in self.codes

    def hints(self) -> tuple[Hint, ...]:
        broken = {cause for code in self.codes for cause in _NAMED_BY.get(code, ())}
        frame_wide = sorted(self.frame_wide, key=lambda hint: hint.cause not in broken)
        local_first = self.local_first and not any(hint.cause in broken for hint in frame_wide)
        hints = self.structural + (self.local + frame_wide if local_first else frame_wide + self.local)
        shows = self.profile_shows or Code.COLOR_MISMATCH in self.codes
        shows |= Code.COLOR_CHANGED in self.codes and not any(map(_recolors, frame_wide))
        return tuple(self.profile + hints if shows else hints + self.profile)

    def run(self, pair: AskedPair) -> None:
        source, candidate = pair.source, pair.candidate
        if lost_profile(source, candidate, strict=Code.COLOR_MISMATCH in self.codes) and not self._frame_allowed(pair):
            self.profile = [profile_dropped(source, candidate)]
        dropped, same_size = alpha_dropped(pair), source.size == candidate.size
        self.structural += [dropped] if dropped else []
        matrix, inverted = self.known.misframing, None
        if not same_size or pair.squares.exact_share < _MOST_EXACT:
            pair, matrix, inverted = self._ask_the_aligner(pair)
            if pair.source.size != candidate.size:
                return
        if fringe := alpha_premultiplied(pair):
            self.structural.append(fringe)
        pair = opaque_only(pair) if dropped or fringe else pair
        if matrix is not None:
            from .geometry import geometric_hints

            self.structural[:0] = geometric_hints(matrix, *self.stored, pair.squares.remainder(self.tolerance))
        swapped, pair = channels_swapped(pair, self.tolerance) or (None, pair)
        self.structural += filter(None, (inverted, swapped))
        if self.profile and len(pair.squares):
            self.profile = [profile_dropped(source, candidate, stored_mean_delta=pair.squares.mean_delta)]
        changes = self._ask_the_frame(pair)
        if matrix is not None and pair.unmoved and pair.interpolated and len(pair.squares):
            self._ask_whether_redrawn(pair, matrix)
        # Without a mask, the edit itself would pass for a redrawn place.
        if changes and not inverted and (same_size or changes.requested.any()):
            self._ask_the_places(changes)

    def _frame_allowed(self, pair: AskedPair) -> bool:
        """Whether only places failed, so that the contract allows whatever the whole frame went through."""
        only_places = self.codes and set(self.codes) <= _OF_PLACES and not self.profile_shows
        return bool(only_places) and not self._frame_failed(pair)

    def _frame_failed(self, pair: AskedPair) -> bool:
        """Where it is the frame that changed beyond drift, the check lists the protected area as a place."""
        whole = area(bounding_box(pair.zones.protected) or (0, 0, *pair.source.size))
        return any(area(box) >= 0.75 * whole for box in self.known.places)

    def _ask_the_aligner(self, pair: AskedPair) -> tuple[AskedPair, np.ndarray | None, Hint | None]:
        """The pair with any movement undone, and that movement. Of an inverted mask, the side that was kept."""
        from .movement import find_movement, in_place, moved

        same_size = pair.source.size == pair.candidate.size
        inverted = mask_inverted(pair, self.tolerance, edit_missing=self.edit_missing) if same_size else None
        kept = pair.undone(zones=Sides(pair.zones.protected, pair.zones.requested)) if inverted else pair
        matrix = self.known.misframing
        if self.known.reframed or self.known.registered:
            return kept, matrix, inverted
        if matrix is None and not (same_size and in_place(kept)):
            matrix = find_movement(pair)
        if matrix is None or (there := moved(pair, matrix)).squares.unrelated:
            return kept, None, inverted
        return there, matrix, None

    def _ask_the_frame(self, pair: AskedPair) -> Changes | None:
        """Names the faults of colour and texture, and returns what changed beyond them, if that can be told."""
        squares = pair.squares
        means = squares.delta.mean(axis=(1, 2))
        resaved = np.count_nonzero((means > 0) & (means < 1)) >= 4  # a JPEG saved again keeps most blocks exact
        if squares.exact_share >= _MOST_EXACT and not (resaved or (pair.interpolated and len(squares))):
            if not (self.tolerance or self._frame_allowed(pair)) and (rounded := depth_reduced(pair)):
                self.frame_wide, self.local_first = [rounded], True
            return exact_changes(pair, 1 if self.frame_wide else self.tolerance)
        from .color import color_shift
        from .movement import is_warped
        from .texture import regenerated, texture_hints

        if squares.unrelated:
            blank = np.ptp(squares.candidate) == 0 and color_shift(pair, self.tolerance, everywhere=True)
            self.frame_wide = [blank[0] if blank else regenerated(squares, self.tolerance)]
            return None
        if self._frame_allowed(pair) and not (pair.unmoved or is_warped(pair)):
            return changes_above_drift(pair, self.tolerance)
        everywhere = squares.exact_share < _FEW_EXACT
        if everywhere and (fewer := quantized(squares)):
            self.frame_wide = [fewer]
            return None  # what a palette leaves is as uneven as any redrawn place
        color, toned = color_shift(pair, self.tolerance, everywhere=everywhere) or (None, squares)
        blurred = Code.DETAIL_LOST in self.codes
        self.frame_wide = texture_hints(pair, toned, self.tolerance, everywhere=everywhere, blurred=blurred)
        causes = {hint.cause for hint in self.frame_wide}
        if not (pair.interpolated or "recompressed" in causes) and (rounded := rounding(squares)):
            self.frame_wide, self.local_first = [rounded], True
            return exact_changes(pair, max(self.tolerance, 1))
        if color:
            if self.profile and samples_converted(pair):
                self.profile, color = [], conversion(color)
            # An editor that generates the whole frame again also tints it a little, and one remedy serves both.
            tint = not _recolors(color) and ("regenerated" in causes or toned.mean_delta > 0.8 * squares.mean_delta)
            self.frame_wide.insert(len(causes) if tint else 0, color)
        failing = (squares.delta > self.tolerance).sum(axis=(1, 2)) > 2
        refused = any(code in {Code.PROTECTED_CHANGED, Code.RECOMPOSED} or code.is_error for code in self.codes)
        slight = not (refused or self._frame_failed(pair)) or failing.mean() < (0.25 if everywhere else 0.03)
        self.local_first = bool(slight) and not ("regenerated" in causes and is_warped(pair))
        if not (self.frame_wide or pair.interpolated) and (means == 0).mean() > _FEW_EXACT:
            return exact_changes(pair, self.tolerance)
        return changes_above_drift(pair, self.tolerance)

    def _ask_whether_redrawn(self, pair: AskedPair, matrix: np.ndarray) -> None:
        """A redraw explains a slight movement too. No resampler leaves each quarter out of place in its own way."""
        from ..imaging.alignment import distance
        from .movement import is_warped
        from .texture import regenerated

        others = [hint for hint in self.frame_wide if hint.cause != "regenerated"]
        slight = distance(matrix, np.eye(2, 3), pair.source.size) <= _SLIGHT * max(pair.source.size)
        if slight and (others != self.frame_wide or is_warped(pair)):
            self.structural.insert(0, regenerated(pair.squares, self.tolerance))
            self.frame_wide = others

    def _ask_the_places(self, before: Changes) -> None:
        # Of a picture that moved or lost its alpha, the check's own places are mere consequences.
        listed = () if self.structural else self.known.places
        offset, changes = pasted_at_corner(before) or mask_offset(before) or (None, before)
        if offset:
            self.local.append(offset)
        elif self.edit_missing or self.edit_expected:
            found = no_op(changes, edit_missing=self.edit_missing, part_scores=self.known.part_scores)
            self.structural += [found] if found else []
        band, changes = edge_band(changes, halo_counts=Code.HALO_CHANGED in self.codes)
        self.local += [band] if band and not offset else []
        if places := [box for box in listed if unexplained(box, before, changes)] or redrawn_places(changes):
            if self.known.reframed and self.known.delta is not None:
                places = [resized_box(box, self.known.delta.shape[::-1], self.stored[0].size) for box in places]
            # Under drift, some spill round the mask is usual and a redrawn place is the news.
            rank = len(self.local) if changes.exact or offset else 0
            self.local.insert(rank, local_redraw(places, above_drift=not changes.exact))


def _recolors(hint: Hint) -> bool:
    levels = hint.evidence.get("levels")
    return isinstance(levels, float) and levels >= _INCIDENTAL_TINT
