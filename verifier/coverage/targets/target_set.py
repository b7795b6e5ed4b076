"""Validate declarations against the source, and answer which targets a frame has."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from ...outcomes import Box, Record
from .outlines import Stretched
from .protocol import MAX_DECLARATIONS, Declaration, Extent, Outline, TargetFile, quoted

_LONGEST_NAME = 200  # ids and types are repeated in every row of the evidence


@dataclass(frozen=True, slots=True)
class Target:
    """One target on one frame. `box` is never empty and lies inside the frame."""

    frame: int
    id: str
    type: str
    required: bool
    interpolated: bool
    box: Box
    outline: Outline | None = field(default=None, compare=False, repr=False)
    doubtful: bool = False

    @property
    def across(self) -> int:
        """The shorter side of its box."""
        return min(self.box[2] - self.box[0], self.box[3] - self.box[1])

    def shape(self) -> np.ndarray | None:
        """Which pixels of the box are the target, or None when all are. It is drawn anew on each call."""
        inside = self.outline.draw(self.box) if self.outline else None
        # A sliver that holds no pixel's centre would be covered by nothing at all, so its box stands in.
        return inside if inside is not None and inside.any() else None


class TargetGap(Record):
    """Frames between two declarations of a required target that were too many to interpolate, so are unchecked."""

    target_id: str
    first_frame: int
    last_frame: int


class _Spans:
    """Pairs of declarations with frames missing between them."""

    def __init__(self, spans: list[tuple[Declaration, Declaration]]) -> None:
        self._spans = sorted(spans, key=lambda span: span[0].frame)
        self._starts = [before.frame for before, _ in self._spans]
        self._longest = max((after.frame - before.frame for before, after in spans), default=0)

    def over(self, number: int) -> list[tuple[Declaration, Declaration]]:
        near = self._spans[bisect_left(self._starts, number - self._longest) : bisect_left(self._starts, number)]
        return [span for span in near if number < span[1].frame]


class TargetSet:
    """Interpolated boxes are made when a frame is asked for, so a long gap costs no memory."""

    def __init__(
        self, declarations: Iterable[Declaration], reading: TargetFile, *, clips: bool, may_be_empty: bool = False
    ) -> None:
        self._reading = reading
        self._frames: dict[int, list[Declaration]] = {}
        tracks = self._collect(declarations, clips)
        if not may_be_empty:
            self._require_something_to_prove()
        short, long = [], []
        for track in tracks.values():
            for before, after in pairwise(track[frame] for frame in sorted(track)):
                missing = after.frame - before.frame - 1
                if before.absent or not missing:
                    continue
                if missing <= reading.max_gap:
                    short.append((before, after))
                elif before.required and after.required:
                    long.append((before, after))
        self._bridged, self._unchecked = _Spans(short), _Spans(long)
        self.ids = tuple(sorted({item.id for items in self._frames.values() for item in items}))
        self.last_frame = max(self._frames, default=0)
        gaps = (
            TargetGap(target_id=before.id, first_frame=before.frame + 1, last_frame=after.frame - 1)
            for before, after in long
        )
        self.gaps = tuple(sorted(gaps, key=lambda gap: (gap.first_frame, gap.target_id)))
        self.notes, self.doubts = tuple(reading.notes), tuple(reading.doubts)
        if reading.frame_count is not None:
            self.require_frames(reading.frame_count)

    def on_frame(self, number: int) -> tuple[Target, ...]:
        """The targets of one frame, counted from 1, in order of their ids."""
        targets = [self._declared(item) for item in self._frames.get(number, ())]
        targets += [self._between(before, after, number) for before, after in self._bridged.over(number)]
        return tuple(sorted(filter(None, targets), key=lambda target: target.id))

    def unchecked_on(self, number: int) -> list[Box]:
        """About where the targets are whose gap holds this frame."""
        guesses = (self._between(*ends, number) for ends in self._unchecked.over(number))
        return [target.box for target in guesses if target]

    def require_frames(self, frame_count: int) -> None:
        """Call it with the number of frames decoded: a target on a frame that never came was never checked."""
        listed = self._reading.listed_frames
        if listed not in {None, frame_count}:
            raise self._reading.error(
                None,
                f"lists {listed} images but the source has {frame_count} frames, so their frames are unknown. "
                "List every frame, or give each image a `frame_number` counted from 1.",
            )
        if beyond := [frame for frame in self._frames if frame > frame_count]:
            item = self._frames[min(beyond)][0]
            raise self._reading.error(
                item.where,
                f"target {quoted(item.id)} is on frame {item.frame} (counted from 1), but the source ends at frame "
                f"{frame_count}. Check that the targets belong to this source.",
            )

    def _collect(self, declarations: Iterable[Declaration], clips: bool) -> dict[str, dict[int, Declaration]]:
        reading = self._reading
        tracks: dict[str, dict[int, Declaration]] = {}
        clipped = []
        for count, item in enumerate(declarations):
            if count >= MAX_DECLARATIONS:
                raise reading.too_many()
            if any(len(text) > _LONGEST_NAME or not _is_one_line(text) for text in (item.id, item.type)):
                raise reading.error(
                    item.where,
                    f"a target's id and type are one line of at most {_LONGEST_NAME} printable characters. "
                    "Shorten them, or look for an unclosed quote.",
                )
            if (earlier := tracks.setdefault(item.id, {}).setdefault(item.frame, item)) is not item:
                raise reading.error(
                    item.where,
                    f"target {quoted(item.id)} is on frame {item.frame} twice, first at {earlier.where}. "
                    "Remove one, or give each its own id.",
                )
            if not item.absent:
                self._frames.setdefault(item.frame, []).append(item)
                if self._needs_clipping(item, clips):
                    clipped.append(item.where)
        if clipped:
            reading.notes.append(
                f"Boxes that pass the edge of the frame were clipped to it: {len(clipped)}, first at {clipped[0]}."
            )
        return tracks

    def _needs_clipping(self, item: Declaration, allowed: bool) -> bool:
        left, top, right, bottom = item.extent
        width, height = self._reading.width, self._reading.height
        passes_edge = left < -0.5 or top < -0.5 or right > width + 0.5 or bottom > height + 0.5
        if right <= left or bottom <= top:
            problem = "has no area. Give it a width and a height."
        elif (passes_edge and not allowed) or self._box(item.extent) is None:
            problem = f"reaches outside the {width}x{height} source. Use the pixels of its upright, full-size frames."
        else:
            return passes_edge
        raise self._reading.error(
            item.where, f"target {quoted(item.id)} at [{left:g}, {top:g}, {right:g}, {bottom:g}] {problem}"
        )

    def _require_something_to_prove(self) -> None:
        items = [item for items in self._frames.values() for item in items]
        if not items:
            problem = " ".join(["holds no target. Add one, or leave the targets out.", *self._reading.notes])
        elif not any(item.required for item in items):
            problem = "requires none of its targets, so there is nothing to prove. Mark at least one as required."
        elif all(max(right - left, bottom - top) < 1 for left, top, right, bottom in (item.extent for item in items)):
            problem = "has only boxes smaller than a pixel. They look like fractions of the frame: give them in pixels."
        else:
            return
        raise self._reading.error(None, problem)

    def _box(self, extent: Extent) -> Box | None:
        """The pixels whose centres are inside, and at least one; None when the extent is wholly off the frame."""
        spans = []
        for start, stop, size in ((*extent[::2], self._reading.width), (*extent[1::2], self._reading.height)):
            if stop <= 0 or start >= size:
                return None
            first = min(max(math.ceil(start - 0.5), 0), size - 1)
            spans.append((first, min(max(math.ceil(stop - 0.5), first + 1), size)))
        return spans[0][0], spans[1][0], spans[0][1], spans[1][1]

    def _declared(self, item: Declaration) -> Target | None:
        box = self._box(item.extent)
        return box and Target(
            item.frame, item.id, item.type, item.required, item.interpolated, box, item.outline, item.doubtful
        )

    def _between(self, before: Declaration, after: Declaration, frame: int) -> Target | None:
        share = (frame - before.frame) / (after.frame - before.frame)
        left, top, right, bottom = (a + (b - a) * share for a, b in zip(before.extent, after.extent, strict=True))
        nearer = before if share <= 0.5 or after.absent else after
        drawn_in = self._box(nearer.extent)
        outline = Stretched(nearer.outline, drawn_in) if nearer.outline and drawn_in else None
        box = self._box((left, top, right, bottom))
        required, doubtful = before.required and after.required, before.doubtful or after.doubtful
        return box and Target(frame, before.id, before.type, required, True, box, outline, doubtful)


def _is_one_line(text: str) -> bool:
    """Without control characters, or the lone surrogates that JSON can spell and no report can print."""
    return text.isprintable() or not any(mark < " " or "\ud800" <= mark <= "\udfff" for mark in text)
