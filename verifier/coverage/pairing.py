"""Pair the source's frames with the candidate's, in order or by time, and only as the contract declares."""

from __future__ import annotations

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import groupby, islice, zip_longest

import cv2
import numpy as np

from ..media import ImageInput
from ..outcomes import Code, Finding, Transform, VerificationError
from .contract import CoverageContract
from .frames import YCGCO, Frame, Planes, RgbFrame, resize
from .letterbox import Letterboxed, picture_box
from .sources import Source, open_source
from .timing import Match, find_start, matches, timed
from .transparency import backdrops_for, over, shown
from .video import VideoFrame

_MAX_REACH = 12  # frames either way in which a slipped frame is recognised: half a second of most video
_MIN_REACH = 2
_AHEAD = 3  # frames: enough to ride out a keyframe
_REACH_PIXELS = 26_000_000  # what the full reach holds at 1080p; larger frames get a shorter one


@dataclass(frozen=True)
class FramePair:
    number: int
    seconds: float | None
    source: Planes
    candidate: Planes
    neighbors: dict[int, Planes]
    """The source's frames before and after this one, by their distance from it."""
    busy_bars: bool = False
    """Whether the bars of a letterboxed candidate show something."""
    over_backdrops: tuple[tuple[Planes, Planes], ...] = ()
    """How both look, where either has transparency. `source` and `candidate` are the stored colour."""

    def views(self) -> list[FramePair]:
        """The stored colour comes last."""
        looks = (replace(self, source=one, candidate=other, neighbors={}) for one, other in self.over_backdrops)
        return [*looks, self]


@dataclass
class Clock:
    """Counts a stream's frames as they pass."""

    count: int = 0
    last_seconds: float | None = None

    def watch(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        for frame in frames:
            self.count += 1
            self.last_seconds = frame.seconds
            yield frame

    @property
    def rate(self) -> float | None:
        """The mean, where the rate varies."""
        return round((self.count - 1) / self.last_seconds, 3) if self.last_seconds else None


class Pairing:
    """One pass over both streams. The clocks are complete once it has ended."""

    def __init__(self, source: Source, candidate: Source, contract: CoverageContract) -> None:
        self.source, self.candidate, self.offset = source, candidate, contract.frame_offset
        self.by_time = contract.pair_by == "time" and source.info.kind != "image"
        self.source_clock, self.candidate_clock = Clock(), Clock()
        self.compared = self.first = self.last = 0
        self.scaled = source.info.size != candidate.info.size
        if self.scaled and not contract.allow_scaling:
            turned = source.info.size == candidate.info.size[::-1]
            raise VerificationError(
                Code.SIZE_MISMATCH,
                f"{candidate.name} is {_size(candidate)} but {source.name} is {_size(source)}. "
                + ("One may have lost its rotation tag. " if turned else "")
                + "Export both at one size, or declare the scaling with --allow-scaling (`allow_scaling: true`).",
            )
        self.inside_bars = picture_box(source, candidate) if self.scaled else None

    def frames(self) -> Generator[Match]:
        """By time, a source frame may come twice or not at all."""
        start = self._start() if self.by_time else 0
        first, second = (decoded_ahead(one, reduced=True) for one in (self.source, self.candidate))
        with closing(first), closing(second):
            sources = self.source_clock.watch(first)
            candidates = self._pictures(self.candidate_clock.watch(second))
            if self.by_time:
                found = matches(timed(sources, self.source), timed(candidates, self.candidate), start)
            else:
                both = zip_longest(islice(sources, max(-self.offset, 0), None), candidates)
                found = ((self.source_clock.count, before, after) for before, after in both if before and after)
            for match in found:
                self.compared, self.first, self.last = self.compared + 1, self.first or match[0], match[0]
                yield match
            deque(sources, 0)

    def _pictures(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        kept = islice(frames, max(self.offset, 0), None)
        return (Letterboxed(frame, self.inside_bars) for frame in kept) if self.inside_bars else kept

    def _start(self) -> float:
        with closing(decoded_ahead(self.source)) as first, closing(decoded_ahead(self.candidate)) as second:
            sources = timed(first, self.source)
            if self.offset < 0:
                first_two = [seconds for seconds, _ in islice(sources, -self.offset, 2 - self.offset)]
                return sum(first_two) / len(first_two) if first_two else np.inf
            return find_start(sources, timed(self._pictures(second), self.candidate))

    def pairs(self) -> Generator[FramePair]:
        width, height = self.source.info.size
        reach = min(max(_REACH_PIXELS // (width * height), _MIN_REACH), _MAX_REACH)
        sources: dict[int, Planes] = {}
        waiting: deque[FramePair] = deque()

        def oldest() -> FramePair:
            number = (pair := waiting.popleft()).number
            for passed in [other for other in sources if other < number - reach]:
                del sources[passed]
            neighbors = {other - number: planes for other, planes in sources.items() if other != number}
            return replace(pair, neighbors=neighbors)

        with closing(self.frames()) as frames:
            for number, before, after in frames:
                sources[number], candidate = self._planes(before, after)
                busy_bars, looks = isinstance(after, Letterboxed) and after.busy_bars, self._looks(before, after)
                waiting.append(FramePair(number, before.seconds, sources[number], candidate, {}, busy_bars, looks))
                if len(waiting) > reach:
                    yield oldest()
        while waiting:
            yield oldest()

    def _looks(self, before: Frame, after: Frame) -> tuple[tuple[Planes, Planes], ...]:
        alphas = before.alpha(), after.alpha()
        if alphas[0] is None and alphas[1] is None:
            return ()
        layers = (before.rgb(), alphas[0]), (after.rgb(), alphas[1])
        return tuple(
            self._planes(*(RgbFrame(over(*one, backdrop)) for one in layers)) for backdrop in backdrops_for(*layers[0])
        )

    def _planes(self, before: Frame, after: Frame) -> tuple[Planes, Planes]:
        if before.matrix and after.matrix and before.matrix != after.matrix and not _only_relabelled(before, after):
            source, candidate = Planes.from_rgb(before.rgb()), Planes.from_rgb(after.rgb())
        else:
            source, candidate = before.planes(), after.planes()
        if source.limited != candidate.limited:  # neighbouring frames are compared as they are stored
            source, candidate = source.in_full_range(), candidate.in_full_range()
        if after.size == before.size:
            return source, candidate
        # The source makes the same round trip, or the detail that scaling loses would pass for a blur.
        return source.resized(after.size).resized(before.size), candidate.resized(before.size)

    def count_mismatch(self, first_misaligned: int | None = None) -> Finding | None:
        """A declared offset explains that many frames at the start, and as many at the end if the lengths agree."""
        expected, found = self.source_clock.count, self.candidate_clock.count
        left_over = found - max(self.offset, 0) - self.compared
        if self.compared and (not left_over if self.by_time else found - expected in {0, self.offset}):
            return None
        advice = (
            "Pair a changed frame rate or a trimmed clip with --pair-by time, or declare frames added or dropped at "
            "the start with --frame-offset."
        )
        if not self.compared:
            where = f"A frame offset of {self.offset} leaves nothing to compare."
        elif self.by_time:
            where, advice = f"Its last {left_over:,} come after the source's end.", "Cut them off."
        elif first_misaligned is not None:
            where = f"They part at frame {first_misaligned:,}."
        else:
            longer = self.candidate if found - self.offset > expected else self.source
            where = f"No slip was seen up to frame {self.last:,}, after which only {longer.name} goes on."
        counts = f"{self.candidate.name} has {found:,} frames but {self.source.name} has {expected:,}."
        return Finding(code=Code.FRAME_COUNT_MISMATCH, message=f"{counts} {where} {advice}")

    def transforms(self) -> Iterator[Transform]:
        if self.by_time:
            yield Transform(
                kind="pair_by_time",
                message=f"{self.compared:,} of the candidate's {self.candidate_clock.count:,} frames were paired by "
                f"time with the source's frames {self.first:,} to {self.last:,} of {self.source_clock.count:,}.",
                parameters={"paired_frames": self.compared, "first_frame": self.first, "last_frame": self.last},
            )
        elif self.offset:
            unpaired = self.source_clock.count - self.compared, self.candidate_clock.count - self.compared
            yield Transform(
                kind="frame_offset",
                message=f"Source frame n was compared with candidate frame n{self.offset:+}. That left "
                f"{unpaired[0]} of the source's frames and {unpaired[1]} of the candidate's unpaired.",
                parameters={
                    "frames": self.offset,
                    "unchecked_reference_frames": unpaired[0],
                    "unchecked_candidate_frames": unpaired[1],
                },
            )
        if self.scaled:
            inside = f", inside its bars at {list(self.inside_bars)}," if self.inside_bars else ""
            sizes = {"from": self.candidate.info.size, "to": self.source.info.size, "inside": self.inside_bars}
            yield Transform(
                kind="scale",
                message=f"The candidate{inside} was scaled from {_size(self.candidate)} to {_size(self.source)}.",
                parameters={key: [*value] for key, value in sizes.items() if value},
            )


def read_pairs(
    source: ImageInput,
    candidate: ImageInput,
    contract: CoverageContract | None = None,
    numbers: Iterable[int] | None = None,
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """The source's frame number and both frames as 8-bit RGB, paired and scaled as the contract says.

    Of several candidate frames that show one source frame, this gives the one that was changed least.
    """
    sources = open_source(source, role="source"), open_source(candidate, role="candidate")
    wanted = None if numbers is None else set(numbers)
    with closing(Pairing(*sources, contract or CoverageContract()).frames()) as frames:
        for number, group in groupby(frames, key=lambda match: match[0]):
            if wanted is None or number in wanted:
                both = ((shown(before), resize(shown(after, before), before.size)) for _, before, after in group)
                yield number, *min(both, key=lambda pair: cv2.norm(*pair))
            if wanted is not None and number >= max(wanted, default=0):
                return


def _only_relabelled(before: Frame, after: Frame) -> bool:
    """FFmpeg tags a stream as YCgCo without converting it, and the wrong colours would all pass for processing."""
    if YCGCO not in {before.matrix, after.matrix}:
        return False
    stored, shown = [one.planes() for one in (before, after)], [Planes.from_rgb(one.rgb()) for one in (before, after)]
    errors = [cv2.norm(first.blue, resize(second.blue, first.blue.shape[::-1])) for first, second in (stored, shown)]
    return errors[0] < errors[1]


def decoded_ahead(source: Source, *, reduced: bool = False) -> Generator[Frame]:
    """Decoded in a thread of its own, a few frames before they are wanted. That thread also has time to reduce them."""

    def following() -> Frame | None:
        if isinstance(frame := next(frames, None), VideoFrame) and reduced:
            frame.reduce()
        return frame

    with closing(source.frames()) as frames, ThreadPoolExecutor(1) as decoder:
        coming = deque(decoder.submit(following) for _ in range(_AHEAD))
        while (frame := coming.popleft().result()) is not None:
            coming.append(decoder.submit(following))
            yield frame


def _size(source: Source) -> str:
    return f"{source.info.width}x{source.info.height}"
