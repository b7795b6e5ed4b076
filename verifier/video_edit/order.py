"""Find frames that are frozen or out of order, and those that show nothing of the source."""

from __future__ import annotations

import statistics
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from ..coverage.correspondence import slipped_by
from ..coverage.frames import resize
from ..coverage.pairing import FramePair
from ..coverage.sources import Source
from ..outcomes import Code
from .framing import ClipLayout, Shot
from .glances import glance, glance_size, misfit, same_scene
from .residual import rank
from .tracks import OpenTrack, TrackLog

_REACH = 6  # frames either way that are at hand; a frame from further off is looked for after the pass
_HELD_PIXELS = 12_000_000  # larger frames get a shorter reach
_STILL = 0.25  # of the source's movement: a candidate that moves less has stood still
_MOVES = 0.3  # levels on glances, over the protected area
_MOST_SOUGHT = 8  # frames; past that, the verdict stands and only its wording could change
_PLAINLY = 2.5  # times better than the frame that was due


@dataclass(frozen=True, eq=False)
class _Glanced:
    number: int
    source_number: int
    before: np.ndarray
    after: np.ndarray
    free: np.ndarray
    misfit: float


class FrameOrder:
    def __init__(self, log: TrackLog, *, redrawn: bool) -> None:
        """Frames that may be wholly `redrawn` have no order, unless they stand still on one of the source's."""
        self._log, self._size, self._redrawn = log, glance_size(log.size), redrawn
        self._reach = min(max(_HELD_PIXELS // (log.size[0] * log.size[1]), 2), _REACH)
        self._since: _Glanced | None = None  # the frame since which the candidate has not moved
        self._frozen = False
        self._usual: deque[float] = deque(maxlen=30)
        self._odd: list[tuple[float, _Glanced]] = []
        self._last_odd = 0
        self._free = lru_cache(1)(lambda layout, size: (_wholly_free(layout, size), _wholly_free(layout, self._size)))

    def in_place(self, shots: Iterable[Shot]) -> Iterator[Shot]:
        """The shots that show the frame which is due. The others are logged, and no rule sees them."""
        window: deque[Shot] = deque(maxlen=2 * self._reach + 1)
        waiting: deque[Shot] = deque()
        for shot in shots:
            window.append(shot)
            waiting.append(shot)
            if len(waiting) > self._reach and self._is_due(oldest := waiting.popleft(), window):
                yield oldest
        yield from (shot for shot in waiting if self._is_due(shot, window))

    def _is_due(self, shot: Shot, window: Iterable[Shot]) -> bool:
        own, small = shot.pair.source_number, shot.before.thumbnail
        free, free_glance = self._free(shot.layout, small.shape[::-1])
        before, after = (glance(side, self._size) for side in (shot.before, shot.after))
        seen = _Glanced(shot.number, own, before, after, free_glance, misfit(before, after, free_glance))
        if (frozen := self._is_frozen(seen)) or self._redrawn:
            return not frozen
        neighbors = {one.pair.source_number - own: one.before for one in window if one.pair.source_number != own}
        cast = rank(cv2.subtract(shot.after.thumbnail, small, dtype=cv2.CV_16S)[::5, ::5].ravel(), 0.5)
        graded = cv2.addWeighted(small, 1, small, 0, cast)
        if off := slipped_by(FramePair(own, None, shot.before, shot.after, neighbors), graded, free):
            self._out_of_order(seen.number, seen.number, _shows(seen, own + off))
            return False
        self._note_if_odd(seen)
        if same_scene(before, after, seen.free):
            return True
        message = (
            f"the candidate parts from the source here, and shows nothing like its frame {own:,}. "
            "Check that it was made from this source, and is not cut, turned or mirrored"
        )
        self._log.add(self._log.everywhere(shot.number, shot.number, Code.FRAMES_MISALIGNED, "block", message))
        return False

    def _is_frozen(self, seen: _Glanced) -> bool:
        """Whether the source has moved on while the candidate stood still. The stretch is dated from its start."""
        since = self._since
        if since is not None:
            free = seen.free & since.free
            own, source = misfit(since.after, seen.after, free), misfit(since.before, seen.before, free)
            if own <= max(_STILL * source, _MOVES / 2) or (self._frozen and own < source / 2):
                stale = misfit(since.before, seen.after, free) * (_PLAINLY if self._redrawn else 1)
                self._frozen = source > _MOVES and seen.misfit > stale + _MOVES / 3
                if self._frozen:
                    message = f"the picture stands still on frame {since.number:,} while the source moves on"
                    self._out_of_order(since.number + 1, seen.number, message, "frozen")
                return self._frozen
        self._since, self._frozen = seen, False
        return False

    def _out_of_order(self, first: int, last: int, message: str, kind: str = "") -> None:
        self._log.add(self._log.everywhere(first, last, Code.FRAMES_OUT_OF_ORDER, "block", message), kind)

    def _note_if_odd(self, seen: _Glanced) -> None:
        """Of each stretch that fits far worse than the frames before it, the worst frame is kept."""
        value = seen.misfit
        if value <= 2 * (statistics.median(self._usual) if self._usual else 2 * _MOVES):
            self._usual.append(value)
        elif self._odd and self._last_odd == seen.number - 1:
            self._odd[-1], self._last_odd = max(self._odd[-1], (value, seen), key=lambda one: one[0]), seen.number
        else:
            self._odd, self._last_odd = (
                [*sorted(self._odd, key=lambda one: -one[0])[:_MOST_SOUGHT], (value, seen)],
                seen.number,
            )

    def look_further(self, source: Source) -> None:
        """What failed as a change, or as another scene, may be a frame from a far part of the source."""
        unexplained = {Code.LOCAL_CHANGE, Code.FRAMES_MISALIGNED, Code.UNEXPLAINED_CHANGES}

        def tracks_on(number: int) -> list[OpenTrack]:
            return [one for one in self._log.tracks if one.code in unexplained and one.first <= number <= one.last]

        best = {seen: (value / _PLAINLY, 0) for value, seen in self._odd if tracks_on(seen.number)}
        with closing(source.frames()) as frames:
            for number, frame in enumerate(frames if best else (), 1):
                before = glance(frame.planes(), self._size)
                best = {
                    seen: min(known, (misfit(before, seen.after, seen.free), number)) for seen, known in best.items()
                }
        for seen, (_, shown) in best.items():
            if shown and (tracks := tracks_on(seen.number)):
                first, last = min(one.first for one in tracks), max(one.last for one in tracks)
                self._log.tracks = [one for one in self._log.tracks if not any(one is other for other in tracks)]
                self._out_of_order(first, last, _shows(seen, shown))


def _shows(seen: _Glanced, shown: int) -> str:
    return f"frame {seen.number:,} shows the source's frame {shown:,} where {seen.source_number:,} is due"


def _wholly_free(layout: ClipLayout, size: tuple[int, int]) -> np.ndarray:
    return resize(layout.protected_cells.view(np.uint8) * np.uint8(255), size) == 255
