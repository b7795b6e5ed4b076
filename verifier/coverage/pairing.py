"""Pair the reference's frames with the candidate's: in order, and only as the contract declares."""

from __future__ import annotations

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from itertools import islice, zip_longest

import numpy as np

from ..media import ImageInput
from ..outcomes import Code, Transform, VerificationError
from .contract import CoverageContract
from .frames import Frame, Planes, resize
from .sources import Source, open_source

_MAX_REACH = 12  # frames either way in which a slipped frame is recognised: half a second of most video
_MIN_REACH = 2
_AHEAD = 3  # frames: enough to ride out a keyframe
_REACH_PIXELS = 26_000_000  # what the full reach holds at 1080p; larger frames get a shorter one


@dataclass(frozen=True)
class FramePair:
    number: int
    seconds: float | None
    reference: Planes
    candidate: Planes
    neighbors: dict[int, Planes]
    """The reference's frames before and after this one, by their distance from it."""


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

    def __init__(self, reference: Source, candidate: Source, contract: CoverageContract) -> None:
        self.reference, self.candidate, self.offset = reference, candidate, contract.frame_offset
        self.reference_clock, self.candidate_clock = Clock(), Clock()
        self.compared = 0
        self.scaled = reference.info.size != candidate.info.size
        if self.scaled and not contract.allow_scaling:
            turned = reference.info.size == candidate.info.size[::-1]
            raise VerificationError(
                Code.SIZE_MISMATCH,
                f"{candidate.name} is {_size(candidate)} but {reference.name} is {_size(reference)}. "
                + ("One may have lost its rotation tag. " if turned else "")
                + "Export both at one size, or declare the scaling with --allow-scaling (`allow_scaling: true`).",
            )

    def frames(self) -> Generator[tuple[int, Frame, Frame]]:
        with closing(_ahead(self.reference)) as first, closing(_ahead(self.candidate)) as second:
            references = islice(self.reference_clock.watch(first), max(-self.offset, 0), None)
            candidates = islice(self.candidate_clock.watch(second), max(self.offset, 0), None)
            for before, after in zip_longest(references, candidates):
                if before is not None and after is not None:
                    self.compared += 1
                    yield self.reference_clock.count, before, after

    def pairs(self) -> Generator[FramePair]:
        width, height = self.reference.info.size
        reach = min(max(_REACH_PIXELS // (width * height), _MIN_REACH), _MAX_REACH)
        references: dict[int, Planes] = {}
        waiting: deque[tuple[int, float | None, Planes]] = deque()

        def oldest() -> FramePair:
            number, seconds, candidate = waiting.popleft()
            references.pop(number - reach - 1, None)
            neighbors = {other - number: planes for other, planes in references.items() if other != number}
            return FramePair(number, seconds, references[number], candidate, neighbors)

        with closing(self.frames()) as frames:
            for number, before, after in frames:
                references[number], candidate = self._planes(before, after)
                waiting.append((number, before.seconds, candidate))
                if len(waiting) > reach:
                    yield oldest()
        while waiting:
            yield oldest()

    def _planes(self, before: Frame, after: Frame) -> tuple[Planes, Planes]:
        if before.matrix and after.matrix and before.matrix != after.matrix:
            reference, candidate = Planes.from_rgb(before.rgb()), Planes.from_rgb(after.rgb())
        else:
            reference, candidate = before.planes(), after.planes()
        if reference.limited != candidate.limited:  # neighbouring frames are compared as they are stored
            reference, candidate = reference.in_full_range(), candidate.in_full_range()
        if not self.scaled:
            return reference, candidate
        # The reference makes the same round trip, or the detail that scaling loses would pass for a blur.
        return reference.resized(after.size).resized(before.size), candidate.resized(before.size)

    def require_equal_length(self, first_misaligned: int | None = None) -> None:
        """A declared offset explains that many frames at the start, and as many at the end if the lengths agree."""
        expected, found = self.reference_clock.count, self.candidate_clock.count
        if self.compared and found - expected in {0, self.offset}:
            return
        if not self.compared:
            where = f"A frame offset of {self.offset} leaves nothing to compare."
        elif first_misaligned is not None:
            where = f"They part at frame {first_misaligned:,}."
        else:
            longer = self.candidate if found - self.offset > expected else self.reference
            last = self.compared + max(-self.offset, 0)
            where = f"No slip was seen up to frame {last:,}, after which only {longer.name} goes on."
        raise VerificationError(
            Code.FRAME_COUNT_MISMATCH,
            f"{self.candidate.name} has {found:,} frames but {self.reference.name} has {expected:,}. {where} "
            "Export every frame once, or declare frames added or dropped at the start with --frame-offset.",
        )

    def transforms(self) -> Iterator[Transform]:
        if self.offset:
            unpaired = self.reference_clock.count - self.compared, self.candidate_clock.count - self.compared
            yield Transform(
                kind="frame_offset",
                message=f"Reference frame n was compared with candidate frame n{self.offset:+}. That left "
                f"{unpaired[0]} of the reference's frames and {unpaired[1]} of the candidate's unchecked.",
                parameters={
                    "frames": self.offset,
                    "unchecked_reference_frames": unpaired[0],
                    "unchecked_candidate_frames": unpaired[1],
                },
            )
        if self.scaled:
            yield Transform(
                kind="scale",
                message=f"The candidate was scaled from {_size(self.candidate)} to {_size(self.reference)}.",
                parameters={"from": list(self.candidate.info.size), "to": list(self.reference.info.size)},
            )


def read_pairs(
    reference: ImageInput,
    candidate: ImageInput,
    contract: CoverageContract | None = None,
    numbers: Iterable[int] | None = None,
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """The reference's frame number and both frames as 8-bit RGB, under the contract's offset and scaling."""
    sources = open_source(reference, role="reference"), open_source(candidate, role="candidate")
    pairing = Pairing(*sources, contract or CoverageContract())
    wanted = None if numbers is None else set(numbers)
    with closing(pairing.frames()) as frames:
        for number, before, after in frames:
            if wanted is None or number in wanted:
                yield number, before.rgb(), resize(after.rgb(), before.size) if pairing.scaled else after.rgb()
            if wanted is not None:
                wanted.discard(number)
                if not wanted:
                    return
    pairing.require_equal_length()


def _ahead(source: Source) -> Generator[Frame]:
    """Decoded in a thread of its own, a few frames before they are wanted."""
    with closing(source.frames()) as frames, ThreadPoolExecutor(1) as decoder:
        coming = deque(decoder.submit(next, frames, None) for _ in range(_AHEAD))
        while (frame := coming.popleft().result()) is not None:
            coming.append(decoder.submit(next, frames, None))
            yield frame


def _size(source: Source) -> str:
    return f"{source.info.width}x{source.info.height}"
