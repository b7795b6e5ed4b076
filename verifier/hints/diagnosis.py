"""Ask after one kind of fault at a time (alpha, geometry, colour, texture, places) and rank what was found."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from ..change.sides import Sides
from ..imaging.shapes import resized_box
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
_SLIGHT = 0.015  # of the longer side: a movement such as a redraw leaves
_UNRELATED = 20  # levels left in a typical square, above which no place can stand out; heavy drift leaves 10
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
    missing_edit: list[Hint] = field(default_factory=list)
    frame_wide: list[Hint] = field(default_factory=list)
    local: list[Hint] = field(default_factory=list)
    local_first: bool = False
    profile_shows: bool = False

    def hints(self) -> tuple[Hint, ...]:
        only_places = self.codes and set(self.codes) <= _OF_PLACES and not self.profile_shows
        if only_places and (self.missing_edit or self.local):  # so the contract allows what the frame went through
            return (*self.structural, *self.missing_edit, *self.local)
        broken = {cause for code in self.codes for cause in _NAMED_BY.get(code, ())}
        frame_wide = sorted(self.frame_wide, key=lambda hint: hint.cause not in broken)
        rest = self.local + frame_wide if self.local_first and not broken else frame_wide + self.local
        hints = self.structural + self.missing_edit + rest
        shows = self.profile_shows or Code.COLOR_MISMATCH in self.codes
        shows |= Code.COLOR_CHANGED in self.codes and not any(map(_recolors, frame_wide))
        return tuple(self.profile + hints if shows else hints + self.profile)

    def run(self, pair: AskedPair) -> None:
        source, candidate = pair.source, pair.candidate
        if lost_profile(source, candidate, strict=Code.COLOR_MISMATCH in self.codes):
            self.profile = [profile_dropped(source, candidate)]
        if dropped := alpha_dropped(pair):
            self.structural.append(dropped)
        same_size, matrix, inverted = source.size == candidate.size, self.known.misframing, None
        if not same_size or pair.squares.exact_share < _MOST_EXACT:
            from .movement import find_movement, in_place, moved

            missing = Code.REQUESTED_UNCHANGED in self.codes
            inverted = mask_inverted(pair, self.tolerance, edit_missing=missing) if same_size else None
            kept = pair.undone(zones=Sides(pair.zones.protected, pair.zones.requested)) if inverted else pair
            if not (self.known.reframed or (same_size and in_place(kept))):
                matrix = find_movement(pair)
            if matrix is None and not same_size:
                return
            pair, inverted = (kept, inverted) if matrix is None or self.known.reframed else (moved(pair, matrix), None)
        if fringe := alpha_premultiplied(pair):
            self.structural.append(fringe)
        pair = opaque_only(pair) if dropped or fringe else pair
        if matrix is not None:
            from .geometry import geometric_hints

            self.structural[:0] = geometric_hints(matrix, *self.stored, pair.squares.remainder(self.tolerance))
        self.structural += [inverted] if inverted else []
        if swapped := channels_swapped(pair, self.tolerance):
            self.structural.append(swapped[0])
            pair = swapped[1]
        if self.profile and len(pair.squares):
            self.profile = [profile_dropped(source, candidate, stored_mean_delta=pair.squares.mean_delta)]
        changes = self._ask_the_frame(pair)
        if same_size and matrix is not None and not self.known.reframed and pair.interpolated:
            self._ask_whether_redrawn(pair, matrix)
        # Without a mask, the edit itself would pass for a redrawn place.
        if changes and not inverted and (same_size or changes.requested.any()):
            self._ask_the_places(changes)

    def _ask_the_frame(self, pair: AskedPair) -> Changes | None:
        """Names the faults of colour and texture, and returns what changed beyond them, if that can be told."""
        squares = toned = pair.squares
        means = squares.delta.mean(axis=(1, 2))
        resaved = np.count_nonzero((means > 0) & (means < 1)) >= 4  # a JPEG saved again keeps most blocks exact
        if squares.exact_share >= _MOST_EXACT and not (resaved or (pair.interpolated and len(squares))):
            if not self.tolerance and (rounded := depth_reduced(pair)):
                self.frame_wide, self.local_first = [rounded], True
            return exact_changes(pair, 1 if self.frame_wide else self.tolerance)
        from .color import color_shift
        from .texture import texture_hints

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
        accepted = not any(code is Code.PROTECTED_CHANGED or code.is_error for code in self.codes)
        self.local_first = accepted or bool(failing.mean() < (0.25 if everywhere else 0.03))
        if not (self.frame_wide or pair.interpolated) and (means == 0).mean() > _FEW_EXACT:
            return exact_changes(pair, self.tolerance)
        unrelated = np.median(toned.delta.mean(axis=(1, 2))) > _UNRELATED
        return None if unrelated else changes_above_drift(pair, self.tolerance)

    def _ask_whether_redrawn(self, pair: AskedPair, matrix: np.ndarray) -> None:
        """A redraw explains a slight movement too. No resampler leaves each quarter out of place in its own way."""
        from ..imaging.alignment import distance
        from .movement import is_warped
        from .texture import regenerated

        others = [hint for hint in self.frame_wide if hint.cause != "regenerated"]
        slight = distance(matrix, np.eye(2, 3), pair.source.size) <= _SLIGHT * max(pair.source.size)
        if slight and len(pair.squares) and (others != self.frame_wide or is_warped(pair)):
            self.structural.insert(0, regenerated(pair.squares, self.tolerance))
            self.frame_wide = others

    def _ask_the_places(self, before: Changes) -> None:
        offset, changes = pasted_at_corner(before) or mask_offset(before) or (None, before)
        missing = Code.REQUESTED_UNCHANGED in self.codes
        if offset:
            self.local.append(offset)
        elif missing or self.edit_expected:
            found = no_op(changes, edit_missing=missing, part_scores=self.known.part_scores)
            self.missing_edit = [found] if found else []
        band, changes = edge_band(changes, halo_counts=Code.HALO_CHANGED in self.codes)
        self.local += [band] if band and not offset else []
        # Of a picture that moved or lost its alpha, the check's own places are mere consequences.
        places = [] if self.structural else [box for box in self.known.places if unexplained(box, before, changes)]
        if places := places or redrawn_places(changes):
            if self.known.reframed and self.known.delta is not None:
                places = [resized_box(box, self.known.delta.shape[::-1], self.stored[0].size) for box in places]
            # Under drift, some spill round the mask is usual and a redrawn place is the news.
            rank = len(self.local) if changes.exact or offset else 0
            self.local.insert(rank, local_redraw(places, above_drift=not changes.exact))


def _recolors(hint: Hint) -> bool:
    levels = hint.evidence.get("levels")
    return isinstance(levels, float) and levels >= _INCIDENTAL_TINT
