"""Peel faults off one at a time (alpha, geometry, colour, texture, places) and rank what was found."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..change.sides import Sides
from ..imaging.shapes import resized_box
from ..media import Picture
from ..outcomes import Box, Code, Hint
from .alpha import alpha_dropped, alpha_premultiplied
from .changes import Changes, changes_above_drift, exact_changes
from .color import color_hint, fit_color
from .masking import edge_band, mask_inverted, mask_offset, no_op, pasted_at_corner, stands_still
from .profile import conversion, lost_profile, profile_dropped, samples_converted
from .reconstruction import Reconstruction, Windows
from .redraw import local_redraw, redrawn_places, unexplained
from .samples import channels_swapped, depth_reduced, quantized, rounding
from .texture import regenerated, texture_hints

_FEW_EXACT = 0.15  # of textured tiles: below this, the fault covers the frame
_MOST_EXACT = 0.75  # above this, it is local
_FLAT = 5  # levels of range in a tile: a flatter one survives shifts and compression, so it proves nothing
_INCIDENTAL_TINT = 8  # levels; Stable Diffusion and FLUX outputs show 3 to 6
_SLIGHT = 0.015  # of the longer side
_UNDOING = 0.4  # levels of error that undoing a fault leaves, by rounding twice
_UNRELATED = 20  # levels left in a typical tile, above which no place can stand out; heavy drift leaves 10
_TOLERATED = 0.002  # of a typical tile over the tolerance: two pixels, so the fault is hardly what failed
_OF_PLACES = {Code.LOCAL_CHANGE, Code.HALO_CHANGED, Code.REQUESTED_UNCHANGED, Code.UNEXPLAINED_CHANGES}
_NAMED_BY = {  # the rules for the whole frame, each with the causes that would break it
    Code.COLOR_CHANGED: ("color_shift",),
    Code.COMPRESSION_DAMAGE: ("recompressed", "quantized"),
    Code.DETAIL_LOST: ("resampled", "recompressed"),
}


@dataclass
class Diagnosis:
    source: Picture
    candidate: Picture
    zones: Sides | None
    tolerance: int
    codes: Collection[Code]
    local_changes: Sequence[Box]
    edit_expected: bool
    source_size: tuple[int, int]
    converted: bool  # the verdict was on appearance, so a lost profile is a cause of it
    # What was found, by rank. Kept as the work goes, so that a step that fails loses only its own hints.
    profile: Hint | None = None
    structural: list[Hint] = field(default_factory=list)
    missing_edit: list[Hint] = field(default_factory=list)
    frame_wide: list[Hint] = field(default_factory=list)
    local: list[Hint] = field(default_factory=list)
    local_first: bool = False
    redrawn: Hint | None = None  # the whole frame, where that also explains a slight movement
    recolored: bool = False  # the samples changed colour by more than an editor's incidental tint

    @property
    def edit_missing(self) -> bool:
        return Code.REQUESTED_UNCHANGED in self.codes

    @property
    def frame_accepted(self) -> bool:
        """Whether only a place failed, so that the contract allows whatever happened to the whole frame."""
        return bool(self.codes) and set(self.codes) <= _OF_PLACES

    def hints(self) -> tuple[Hint, ...]:
        ranked = self._ranked()
        return (self.redrawn, *(hint for hint in ranked if hint.cause != "regenerated")) if self.redrawn else ranked

    def _ranked(self) -> tuple[Hint, ...]:
        if self.frame_accepted and (self.missing_edit or self.local) and not self.converted:
            return (*self.structural, *self.missing_edit, *self.local)
        broken = {cause for code in self.codes for cause in _NAMED_BY.get(code, ())}
        frame_wide = sorted(self.frame_wide, key=lambda hint: hint.cause not in broken)
        first, second = (self.local, frame_wide) if self.local_first and not broken else (frame_wide, self.local)
        hints = [*self.structural, *self.missing_edit, *first, *second]
        if self.profile:
            shows = Code.COLOR_CHANGED in self.codes and not self.recolored
            leads = self.converted or shows or Code.COLOR_MISMATCH in self.codes
            hints.insert(0 if leads else len(hints), self.profile)
        return tuple(hints)

    def run(self) -> None:
        if lost_profile(self.source, self.candidate, strict=Code.COLOR_MISMATCH in self.codes):
            self.profile = profile_dropped(self.source, self.candidate, None)
        pair = Reconstruction(self.source.pixels, self.candidate.pixels, self.zones, self.source.size)
        same_size = self.source.size == self.candidate.size
        if alpha := alpha_dropped(pair) or (alpha_premultiplied(pair) if same_size else None):
            self.structural.append(alpha)
            pair = replace(pair, opaque_only=True)
        local_only = same_size and _locally_changed(pair)
        if not local_only:
            pair = self._undo_geometry(pair)
            if pair is None:
                return
        if swapped := channels_swapped(pair):
            pair = swapped[1]
            self.structural.append(self._with_remainder(swapped[0], pair.tiles))
        if self.profile:
            self.profile = profile_dropped(self.source, self.candidate, pair.tiles)
        mostly_exact = local_only or (_exact_share(pair.tiles) >= _MOST_EXACT and not pair.interpolated)
        if mostly_exact and not _faintly_scattered(pair.tiles):
            if not self.tolerance and (rounded := depth_reduced(pair)):
                self.frame_wide, self.local_first = [rounded], True
            changes = exact_changes(pair, 1 if self.frame_wide else self.tolerance)
        else:
            changes = self._undo_frame_wide(pair)
        if same_size and pair.matrix is not None and _is_slight(pair.matrix, pair.size):
            from .alignment import plainly_still

            # No resampler leaves each tile out of place in its own way.
            if any(hint.cause == "regenerated" for hint in self.frame_wide) or not plainly_still(pair.tiles):
                self.redrawn = regenerated(pair.tiles, self.tolerance)
        if changes and (same_size or self.zones):  # without a mask, the edit itself would pass for a redrawn place
            self._explain_places(changes)

    def _undo_geometry(self, pair: Reconstruction) -> Reconstruction | None:
        """None when there is nothing more to learn."""
        from .alignment import align
        from .geometry import explained_by_xmp, geometric_hints

        inverted = None
        if pair.size == pair.source_size:
            inverted = mask_inverted(pair.overview, self.tolerance, edit_missing=self.edit_missing)
        aligned = pair if inverted and stands_still(pair.overview) else align(pair)
        if aligned is None:
            return None
        if aligned.matrix is None:
            if not (inverted and pair.zones):
                return pair
            self.structural.append(inverted)
            kept = replace(pair, zones=Sides(pair.zones.protected, pair.zones.requested))
            if _exact_share(kept.tiles) < _FEW_EXACT:
                self._undo_frame_wide(kept)
            return None
        if not aligned.opaque_only and (alpha := alpha_premultiplied(aligned)):
            self.structural.append(alpha)
            aligned = replace(aligned, opaque_only=True)
        self.structural[:0] = [
            self._with_remainder(explained_by_xmp(hint, self.source, self.candidate), aligned.tiles)
            for hint in geometric_hints(aligned)
        ]
        return aligned

    def _undo_frame_wide(self, pair: Reconstruction) -> Changes | None:
        """Names the faults of colour and texture, and returns what changed beyond them, if that can be told."""
        original = tiles = pair.tiles
        if not len(tiles):
            return None
        everywhere = _exact_share(tiles) < _FEW_EXACT
        if everywhere and (fewer := quantized(tiles)):
            self.frame_wide = [fewer]
            return None  # what a palette leaves is as uneven as any redrawn place
        shift = fit_color(tiles, pair.size, everywhere=everywhere)
        if shift:
            pair, tiles = replace(pair, repaint=shift), replace(tiles, repaint=shift)
        leftover = _UNDOING + 0.03 * shift.levels if shift else _UNDOING * bool(self.structural)
        self.frame_wide = texture_hints(
            pair,
            tiles,
            tolerance=self.tolerance,
            file_format=self.candidate.header.format,
            everywhere=everywhere,
            leftover=leftover,
        )
        if not (pair.interpolated or any(hint.cause == "recompressed" for hint in self.frame_wide)) and (
            rounded := rounding(original)
        ):
            self.frame_wide, self.local_first = [rounded], True
            return exact_changes(replace(pair, repaint=None), max(self.tolerance, 1))
        remaining = float(np.median(tiles.delta.mean(axis=(1, 2))))
        smeared = pair.interpolated or bool(self.frame_wide) or remaining > 1
        if shift:
            color = self._with_remainder(color_hint(shift, original), tiles)
            if self.profile and samples_converted(self.source, self.candidate, original):
                self.profile, color = None, conversion(color)
            # An editor that generates the whole frame again also tints it a little, and one remedy serves both.
            self.recolored = shift.levels >= _INCIDENTAL_TINT
            tint = not self.recolored and any(hint.cause == "regenerated" for hint in self.frame_wide)
            self.frame_wide.insert(len(self.frame_wide) if tint or shift.share < 0.3 else 0, color)
        failing = (original.delta > self.tolerance).mean(axis=(1, 2)) > _TOLERATED
        accepted = not any(code is Code.PROTECTED_CHANGED or code.is_error for code in self.codes)
        self.local_first = accepted or bool(failing.mean() < (0.25 if everywhere else 0.03))
        if not (self.frame_wide or pair.interpolated) and original.delta.any(axis=(1, 2)).mean() < 1 - _FEW_EXACT:
            return exact_changes(pair, self.tolerance)
        if remaining > _UNRELATED:
            return None
        return changes_above_drift(pair, self.tolerance, smeared=smeared, misfit=shift.misfit if shift else 0)

    def _explain_places(self, changes: Changes) -> None:
        before = changes
        offset, changes = pasted_at_corner(changes)
        if not offset:
            offset, changes = mask_offset(changes)
        if offset:
            self.local.append(offset)
        elif (self.edit_missing or self.edit_expected) and (missing := no_op(changes, edit_missing=self.edit_missing)):
            self.missing_edit.append(missing)
        band, changes = edge_band(changes, halo_counts=Code.HALO_CHANGED in self.codes)
        if band and not offset:
            self.local.append(band)
        # Of a picture that moved or lost its alpha, the check's own local changes are mere consequences.
        found = [] if self.structural else [box for box in self.local_changes if unexplained(box, before, changes)]
        if places := found or redrawn_places(changes):
            # Under drift, some spill round the mask is usual and a redrawn place is the news.
            rank = len(self.local) if changes.exact or offset else 0
            places = [resized_box(box, self.source.size, self.source_size) for box in places]
            self.local.insert(rank, local_redraw(places, above_drift=not changes.exact))

    def _with_remainder(self, hint: Hint, tiles: Windows) -> Hint:
        if not len(tiles):
            return hint
        remainder = {
            "remaining_fraction": round(float((tiles.delta > self.tolerance).mean()), 4),
            "remaining_mean_delta": round(float(tiles.delta.mean()), 2),
        }
        return hint.model_copy(update={"evidence": {**hint.evidence, **remainder}})


def _is_slight(matrix: np.ndarray, size: tuple[int, int]) -> bool:
    """A movement such as a redraw leaves. One by whole pixels is a pipeline's."""
    from ..imaging.alignment import distance

    moved = distance(matrix, np.eye(2, 3), size)
    return moved <= _SLIGHT * max(size) and not np.allclose(matrix, matrix.round(), atol=1e-6)


def _locally_changed(pair: Reconstruction) -> bool:
    """Whether most of the frame is exact, or all that is still opaque is: a cut-out is no fault of the whole frame."""
    if _exact_share(pair.tiles) >= _MOST_EXACT:
        return True
    if pair.candidate.shape[2] == 3 or pair.opaque_only:
        return False
    solid = replace(pair, opaque_only=True).tiles
    return len(solid) > 0 and _exact_share(solid) >= _MOST_EXACT


def _faintly_scattered(tiles: Windows) -> bool:
    """As when a JPEG is saved again with its own settings, which leaves most blocks exact."""
    means = tiles.delta.mean(axis=(1, 2))
    return bool(np.count_nonzero((means > 0) & (means < 1)) >= 4)


def _exact_share(tiles: Windows) -> float:
    """The share of textured tiles with no difference at all. With no tile to tell by, the fault counts as local."""
    if not len(tiles):
        return 1
    exact = tiles.delta.max(axis=(1, 2)) == 0
    ranges = np.ptp(tiles.source[..., 1], axis=(1, 2))
    textured = ranges >= max(float(np.quantile(ranges, 0.4)), _FLAT)
    return float(exact[textured].mean() if textured.sum() >= 4 else exact.mean())
