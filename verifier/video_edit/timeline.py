"""Find out from the protected area how an editor treated time, and pair the frames that way.

`cover`'s pairing does the pairing. It wants to be told how, and this works that out.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, Literal, NamedTuple, cast

import cv2
import numpy as np

from ..coverage.contract import CoverageContract
from ..coverage.frames import Frame, resize
from ..coverage.letterbox import Letterboxed
from ..coverage.pairing import Pairing, decoded_ahead
from ..coverage.sources import Source
from ..outcomes import Transform
from .glances import Glances, misfit
from .masks import Masks
from .shelf import Shelf, listed_length

Way = Literal["order", "time", "spread"]
"""`spread`: fewer or more frames cover the whole clip evenly, and no clock says so, as in a folder."""

_PROBES = (8, 32, 128, 400)  # of the candidate's frames, until the protected area has moved enough to tell
_PLAINLY = 1.3  # times better than the likeliest way, for another to be taken
_MOST_SKIPPED, _BETTER = 8, 1.05  # frames at the start; and times better, since a codec's noise is in every fit
_SAME_RATE = 0.0005  # half the step from 30 to 29.97
_TAIL_PROBE = 48  # frames


class Paired(NamedTuple):
    number: int  # the candidate's
    source_number: int
    before: Frame
    after: Frame


def _mirrored(count: int, repeats: bool, index: int) -> int:
    period = max(2 * count - 2 * (not repeats), 1)
    return min(index % period, period - repeats - index % period)


_TAILS: Sequence[tuple[str, str, Callable[[int, int], int]]] = (
    ("reversed", "run backwards through the source", lambda count, index: _mirrored(count, True, index)),
    ("reversed", "run backwards through the source", lambda count, index: _mirrored(count, False, index)),
    ("looped", "start the source again", lambda count, index: index % count),
    ("held", "repeat the source's last frame", lambda count, index: count - 1),
)
"""How editors outlast a clip: from its number of frames and an index past its end, the index that is shown."""


class ClipTimeline:
    """One pass. The counts and `transforms` are complete once `pairs` has ended."""

    def __init__(self, source: Source, candidate: Source, masks: Masks, *, finds: bool) -> None:
        """Unless it `finds` the pairing, frames are paired in order and those left over are only counted."""
        self.source, self.candidate, self._masks, self._finds = source, candidate, masks, finds
        self.lengths = listed_length(source), listed_length(candidate)
        self.way: Way = "order"
        skipped = 0
        if finds:
            self.way, skipped = self._find_way()
        settings = CoverageContract(
            pair_by="order" if self.way == "order" else "time", frame_offset=-skipped, allow_scaling=True
        )
        self._clocks: tuple[dict[int, float | None], ...] = {}, {}
        if self.way == "spread":
            counts = (length.frames for length in self.lengths)
            source, candidate = map(_on_one_clock, (source, candidate), counts, self._clocks)
        self._pairing = Pairing(source, candidate, settings)
        self.tail: tuple[str, str] | None = None

    @property
    def counts(self) -> tuple[int, int]:
        return self._pairing.source_clock.count, self._pairing.candidate_clock.count

    @property
    def paired(self) -> int:
        return self.counts[1] if self.tail else self._pairing.compared

    @property
    def extra(self) -> int:
        """The candidate's frames after the source's end."""
        return self.counts[1] - self._pairing.compared

    @property
    def lost(self) -> tuple[int, int]:
        """The source's frames before the candidate begins, and after it ends."""
        pairing = self._pairing
        held = 0 if self.way == "order" else round(self._step)  # a frame of a slower clip stands for several
        return max(pairing.first - 1 - held, 0), max(self.counts[0] - pairing.last - held, 0)

    @property
    def _step(self) -> float:
        pairing = self._pairing
        return (pairing.last - pairing.first) / max(pairing.compared - 1, 1) or 1

    def pairs(self) -> Generator[Paired]:
        with closing(self._pairing.frames()) as frames:
            for number, match in enumerate(frames, 1):
                yield Paired(number, *match)
        if self._finds and self.extra and self._pairing.compared:
            yield from self._past_the_end()

    def seconds(self, pair: Paired) -> tuple[float | None, float | None]:
        """By each clip's own clock, whichever they were paired by."""
        before, after = self._clocks
        return before.get(pair.source_number, pair.before.seconds), after.get(pair.number, pair.after.seconds)

    def transforms(self) -> Iterator[Transform]:
        pairing, (before, after) = self._pairing, (length.rate for length in self.lengths)
        rates = {"source_rate": before and round(before, 3), "candidate_rate": after and round(after, 3)}
        if self.way == "time":
            yield next(pairing.transforms())
        elif self.way == "spread":
            message = (
                f"the candidate's {self.counts[1]:,} frames were spread evenly over the source's {self.counts[0]:,}"
            )
            yield Transform(kind="pair_evenly", message=message, parameters={"step": round(self._step, 3)})
        if before and after and self._other_rate:
            how = (
                "keeps the time"
                if self.way == "time"
                else f"plays at {after / before * self._step:.2f} times the speed"
            )
            message = f"the candidate has {after:.4g} frames a second and the source {before:.4g}; it {how}"
            yield Transform(kind="frame_rate", message=message, parameters={**rates, "paired_by": self.way})
        if any(lost := self.lost):
            ends = " and ".join(f"{end} {count:,}" for end, count in zip(("first", "last"), lost, strict=True) if count)
            message = f"the candidate lacks the {ends} of the source's {self.counts[0]:,} frames"
            yield Transform(kind="lost_frames", message=message, parameters={"first": lost[0], "last": lost[1]})
        if self.tail:
            message = f"the candidate's last {self.extra:,} frames {self.tail[1]}"
            yield Transform(kind=self.tail[0], message=message, parameters={"frames": self.extra})
        if bars := pairing.inside_bars:
            message = f"the candidate's picture lies between bars, at {list(bars)}"
            yield Transform(kind="letterbox", message=message, parameters={"inside": [*bars]})

    @property
    def _other_rate(self) -> bool:
        before, after = (length.rate for length in self.lengths)
        return bool(before and after and abs(after / before - 1) > _SAME_RATE + 0.001 / self.lengths[1].times[-1])

    def _find_way(self) -> tuple[Way, int]:
        """The way that the lengths suggest, unless the pictures plainly say otherwise."""
        own, other = self.lengths
        steps: dict[Way, float] = {"order": 1}
        shared = min(len(own.times), len(other.times))
        apart = np.abs(own.times[:shared] - other.times[:shared]).max(initial=0)  # where either rate varies
        if own.rate and other.rate and (self._other_rate or apart * own.rate > 1):
            steps["time"] = own.rate / other.rate
        if abs(own.frames / max(other.frames, 1) - steps.get("time", 1)) > 0.1 and abs(own.frames - other.frames) > 3:
            steps["spread"] = own.frames / max(other.frames, 1)
        # Whichever leaves fewer frames over. In a scene that never moves, nothing else can tell.
        clocked: list[Way] = [way for way in steps if way != "spread"]
        likeliest: Way = min(clocked, key=lambda way: (abs(own.frames - steps[way] * other.frames), way))
        with closing(Glances(self.source)) as first, closing(Glances(self.candidate, first.size)) as second:

            def cost(way: Way, start: int, count: int) -> float:
                """Converters round times each in their own way, so unless in order, any frame near by will do."""
                step, costs = steps[way], []
                reach = 0 if way == "order" else max(round(step), 1)
                for index in range(0, min(count, int((own.frames - start) / step)), max(count // 16, 1)):
                    due, after = round(start + index * step), second.at(index)
                    if way == "time" and index < len(other.times):
                        due = int(np.abs(own.times - other.times[index]).argmin())
                    near = [first.at(one) for one in range(max(due - reach, 0), due + reach + 1)]
                    if after is not None and near[0] is not None:
                        free = self._free(due + 1, first.size)
                        costs.append(min(misfit(before, after, free) for before in near if before is not None))
                return float(np.mean(costs)) if costs else np.inf

            shapes = [width / height for width, height in (self.source.info.size, self.candidate.info.size)]
            cropped = abs(shapes[0] / shapes[1] - 1) > 0.002  # a crop and a pan look alike
            most = 0 if cropped else min(own.frames - other.frames, _MOST_SKIPPED)
            count = min(_PROBES[1], other.frames)
            costs = [cost("order", start, count) for start in range(most + 1)] if most > 0 else [0]
            starts: dict[Way, int] = {"order": int(np.argmin(costs)) if costs[0] > _BETTER * min(costs) else 0}
            way: Way = likeliest
            for count in _PROBES if len(steps) > 1 else ():
                ranked: list[tuple[float, Way]] = sorted((cost(one, starts.get(one, 0), count), one) for one in steps)
                plain = [one for value, one in ranked if value <= _PLAINLY * ranked[0][0]]
                way = likeliest if likeliest in plain else ranked[0][1]
                if len(plain) == 1 or count >= other.frames:
                    break
        return way, starts.get(way, 0)

    def _free(self, number: int, size: tuple[int, int]) -> np.ndarray:
        marked = resize(self._masks.on(min(number, self.lengths[0].frames)).levels, size)
        return cv2.dilate(marked, np.ones((5, 5), np.uint8)) == 0

    def _past_the_end(self) -> Generator[Paired]:
        pairing, count, step = self._pairing, self.counts[0], self._step
        indices = [round(pairing.last - 1 + step * ahead) for ahead in range(1, min(self.extra, _TAIL_PROBE) + 1)]
        with closing(Glances(self.source)) as first, closing(Glances(self.candidate, first.size)) as second:
            wanted = sorted({shown(count, index) for *_, shown in _TAILS for index in indices})
            befores = {index: (first.only(index), self._free(index + 1, first.size)) for index in wanted}
            afters = [second.only(pairing.compared + ahead, pairing.inside_bars) for ahead in range(len(indices))]
        costs = [
            sum(misfit(befores[at][0], after, befores[at][1]) for at, after in zip(ats, afters, strict=True))
            for ats in ([shown(count, index) for index in indices] for *_, shown in _TAILS)
        ]
        kind, words, shown = _TAILS[int(np.argmin(costs))]
        self.tail, source_index = (kind, words), partial(shown, count)
        with closing(Shelf(self.source)) as shelf, closing(decoded_ahead(self.candidate)) as frames:
            shelf.rewind()
            for ahead, after in enumerate(islice(frames, pairing.compared, None), 1):
                number = source_index(round(pairing.last - 1 + step * ahead)) + 1
                before = shelf.frame(number)
                assert before
                picture = Letterboxed(after, pairing.inside_bars) if pairing.inside_bars else after
                yield Paired(pairing.compared + ahead, number, before, picture)


def _on_one_clock(source: Source, count: int, own: dict[int, float | None]) -> Source:
    """As if it lasted one second. Its `own` times are noted by number."""

    def read() -> Generator[Frame]:
        with closing(source.frames()) as frames:
            for index, frame in enumerate(frames):
                own[index + 1] = frame.seconds
                yield replace(cast(Any, frame), seconds=index / count)

    return replace(source, read=read)
