"""Follow changed pixels through a pipeline: where each distinct change was born, and where it healed."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...evidence.records.cases import BoundaryRange, Origin, Step
from ...verifier.edit.comparison import Comparison
from ...verifier.edit.normalization import framing_of
from ...verifier.edit.rules import RULES
from ...verifier.edit.surveying import delta_under
from ...verifier.imaging.shapes import bounding_box, window
from ...verifier.outcomes import Box, Code, Hint, Status

PIXEL_CODES = tuple(
    dict.fromkeys(
        [
            Code.STRICT_REGION_CHANGED,
            Code.PROTECTED_CHANGED,
            Code.LOCAL_CHANGE,
            *(rule.code for rule in RULES if rule.failing),
        ]
    )
)
"""The codes of the rules that mark pixels, the most specific first."""

_CELLS = 64  # changes within about a sixty-fourth of the frame of each other are one change, as a word's letters are
_MOST_PLACES = 8  # one step that breaks more places than this has one cause, such as recompression
_SURROUND = 8  # pixels; a JPEG block


@dataclass
class _Change:
    origin: Origin
    place: tuple[slice, slice]
    pixels: np.ndarray  # boolean, the size of place


def born_at(boundary: str, after: str | None, *, unseen: bool) -> dict[str, Any]:
    """The `boundary` and `range` of an origin. `unseen` says that a boundary since `after` could not be measured."""
    if unseen:
        return {"boundary": None, "range": BoundaryRange(after=after, by=boundary)}
    return {"boundary": boundary}


def broken_pixel_rule(comparison: Comparison) -> Code | None:
    codes = {finding.code for finding in comparison.result.findings if finding.status is not Status.PASS}
    return next((code for code in PIXEL_CODES if code in codes), None)


class PixelTrail:
    """Feed it one attempt's boundaries in order."""

    def __init__(self) -> None:
        self.origins: list[Origin] = []
        self._open: list[_Change] = []
        self._previous: Comparison | None = None
        self._previous_name: str | None = None
        self._unseen = False

    def skip(self) -> None:
        """A boundary that could not be measured. Nothing is known to be born or healed there."""
        self._unseen = True

    def follow_rescaled(self, boundary: str, comparison: Comparison, failing: np.ndarray | None) -> None:
        """A boundary with its own source. Its pixels match no other's, so it is an origin only if nothing else is."""
        if failing is not None and not self._open:
            self._add(boundary, comparison, bounding_box(failing), int(failing.sum()), comparison.result.hints)

    def follow(
        self, boundary: str, comparison: Comparison, failing: np.ndarray | None, *, reduced: bool = False
    ) -> Step:
        """`failing` is None when no rule about protected pixels is broken. Both have the source's size.

        A `reduced` copy of its predecessor heals nothing: a fault that it is too small to show is still there.
        """
        result, previous = comparison.result, self._previous
        if previous is None or _is_exact(previous):
            step = Step(predecessor=self._previous_name, changed=result.protected_changed, bbox=result.protected_bbox)
            moved, hints = comparison.delta, result.hints
        else:
            moved, hints = _difference(previous, comparison), None
            changed = (moved > result.contract.channel_tolerance) & comparison.zones.protected
            step = Step(predecessor=self._previous_name, changed=int(changed.sum()), bbox=bounding_box(changed))

        still_open = [change for change in self._open if reduced or self._lasts(change, comparison, failing, moved)]
        for change in self._open:
            if not any(change is other for other in still_open):
                change.origin.healed_at = boundary
        self._open = still_open
        if failing is not None and (places := self._new_places(comparison, failing, moved)):
            if hints is None and previous is not None:
                hints = _explain_step(previous, comparison, moved)
            for box, pixels in places:
                origin = self._add(boundary, comparison, box, int(pixels.sum()), hints or ())
                if not moved[window(box)][pixels].any():
                    origin.message += f", inherited from {self._previous_name}, whose contract allows it"
                self._open.append(_Change(origin, window(box), pixels))
        self._previous, self._previous_name, self._unseen = comparison, boundary, False
        return step

    def _add(
        self, boundary: str, comparison: Comparison, box: Box | None, count: int, hints: tuple[Hint, ...]
    ) -> Origin:
        code, message = _rule_at(comparison, box), f"{count:,} pixel{'s' * (count != 1)} changed outside the mask"
        if code is Code.LOCAL_CHANGE and box:  # all of its box is marked, changed or not
            message = f"a place of {box[2] - box[0]}x{box[3] - box[1]} pixels changed far more than the drift round it"
        origin = Origin(
            code=code,
            **born_at(boundary, self._previous_name, unseen=self._unseen),
            bbox=box,
            message=message,
            hints=tuple(hint for hint in hints if hint.cause != "no_op"),
        )
        self.origins.append(origin)
        return origin

    def _lasts(self, change: _Change, now: Comparison, failing: np.ndarray | None, moved: np.ndarray) -> bool:
        """It lasts if what still fails there is mostly as it was left, or is still half as strong.

        Otherwise the step repaired it, and whatever fails there now (its codec's noise, say) is the step's own.
        """
        if failing is None or self._previous is None:
            return False
        still = change.pixels & failing[change.place]
        if not still.any():
            return False
        untouched = moved[change.place][still] <= now.result.contract.channel_tolerance
        before, after = (side.delta[change.place][change.pixels].mean() for side in (self._previous, now))
        return bool(untouched.mean() >= 0.5 or after >= before / 2)

    def _new_places(self, now: Comparison, failing: np.ndarray, moved: np.ndarray) -> list[tuple[Box, np.ndarray]]:
        if not self._open or self._previous is None:
            stepped = failing & (moved > 0)
            return _places(stepped if stepped.any() else failing)
        known = np.zeros_like(failing)
        for change in self._open:
            known[change.place] |= change.pixels
        before, tolerance = self._previous.delta, now.result.contract.channel_tolerance
        resampled = any(framing_of(side.result.transforms).get("resampled") for side in (self._previous, now))
        fresh = failing & np.where(known, (moved > tolerance) & (now.delta > before), moved > 0)

        def is_new(box: Box, pixels: np.ndarray) -> bool:
            """Under a tolerance, codec noise pushes the rim of an old change over it. That is no new change."""
            near = window(
                (max(box[0] - _SURROUND, 0), max(box[1] - _SURROUND, 0), box[2] + _SURROUND, box[3] + _SURROUND)
            )
            if resampled:  # each size shows a change with other pixels
                return not known[near].any()
            return tolerance == 0 or not known[near].any() or moved[near].mean() > before[near].mean() / 2

        return [place for place in _places(fresh) if is_new(*place)]


def _is_exact(comparison: Comparison) -> bool:
    result = comparison.result
    return result.max_protected_delta == 0 and not (result.halo and result.halo.max_delta)


def _difference(previous: Comparison, now: Comparison) -> np.ndarray:
    if previous.source is now.source:
        return delta_under(now.result.contract, previous.candidate.pixels, now.candidate.pixels)
    # Colour conversion or reframing gave each its own source, so only their distances from the source can be compared.
    return np.maximum(previous.delta, now.delta) - np.minimum(previous.delta, now.delta)


def _explain_step(previous: Comparison, now: Comparison, moved: np.ndarray) -> tuple[Hint, ...]:
    from ...verifier.hints import Known, explain

    if previous.source is not now.source:
        return now.result.hints
    tolerance = now.result.contract.channel_tolerance
    codes = {Code.PROTECTED_CHANGED}
    return explain(previous.candidate, now.candidate, now.zones, tolerance=tolerance, codes=codes, known=Known(moved))


def _rule_at(comparison: Comparison, box: Box | None) -> Code:
    """The most specific broken rule that concerns a place."""
    result = comparison.result
    broken = {finding.code for finding in result.findings if finding.status is not Status.PASS}

    def touches(other: Box | None) -> bool:
        return bool(
            box and other and box[0] < other[2] and other[0] < box[2] and box[1] < other[3] and other[1] < box[3]
        )

    concerned = {
        Code.STRICT_REGION_CHANGED: any(touches(region.changed_bbox) for region in result.strict_regions),
        Code.PROTECTED_CHANGED: touches(result.protected_bbox),
        Code.LOCAL_CHANGE: any(touches(change.bbox) for change in result.local_changes),
        Code.HALO_CHANGED: bool(result.halo and touches(result.halo.changed_bbox)),
    }
    return max((code for code in PIXEL_CODES if code in broken), key=lambda code: concerned.get(code, False))


def _places(marked: np.ndarray) -> list[tuple[Box, np.ndarray]]:
    """Marked pixels in groups that lie apart from each other, largest first."""
    whole = bounding_box(marked)
    if whole is None:
        return []
    import cv2

    inside = marked[window(whole)]
    cell = max(2, max(marked.shape) // _CELLS)
    cells = np.logical_or.reduceat(inside, np.arange(0, inside.shape[0], cell), axis=0)
    cells = np.logical_or.reduceat(cells, np.arange(0, inside.shape[1], cell), axis=1)
    found, labels = cv2.connectedComponents(cells.view(np.uint8))
    count = found - 1
    # Stray specks beside one change that spans the frame belong to it.
    if count == 1 or count > _MOST_PLACES or np.count_nonzero(cells) * cell**2 > marked.size / 4:
        return [(whole, inside.copy())]
    rows, columns = (np.arange(length) // cell for length in inside.shape)
    places = []
    for label in range(1, count + 1):
        own = inside & (labels == label)[rows][:, columns]
        if box := bounding_box(own):
            placed = (box[0] + whole[0], box[1] + whole[1], box[2] + whole[0], box[3] + whole[1])
            places.append((placed, own[window(box)].copy()))
    return sorted(places, key=lambda place: -int(place[1].sum()))
