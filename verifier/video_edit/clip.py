"""A source, a candidate and a mask, opened once and read as shots."""

from __future__ import annotations

import math
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain, islice

from ..coverage.letterbox import Letterboxed
from ..coverage.sources import open_source
from ..edit.contract import Contract
from ..edit.normalization import require_same_size
from ..edit.sections import Reframe
from ..outcomes import Code, VerificationError
from .framing import ClipFraming, Shot
from .inputs import VideoInputs
from .masks import Masks
from .pace import Pace
from .shelf import listed_length, shown_shape
from .timeline import ClipTimeline

SAME_SHAPE = 0.02  # scalers tag the rounding of a size as a pixel shape of up to this
_PROBED_PIXELS, _MOST_PROBED = 20_000_000, 24  # at the start, among which the framing is found


class Clip:
    """One pass. It must be closed."""

    def __init__(self, inputs: VideoInputs, contract: Contract) -> None:
        self.source = open_source(inputs.source, inputs.names[0], "source")
        self.candidate = open_source(inputs.candidate, inputs.names[1], "candidate")
        for still, other in ((self.source, self.candidate), (self.candidate, self.source)):
            if still.info.kind == "image":
                raise VerificationError(
                    Code.MULTIPLE_FRAMES,
                    f"{other.name} has frames, and {still.name} is one still. Give two clips, or two stills.",
                )
        drifts = contract.max_local_change is not None
        if not (drifts or contract.reframe):
            require_same_size(self.source.info.size, self.candidate.info.size, self.candidate.name)
        elif self.source.info.size != self.candidate.info.size and not contract.reframe:
            contract = contract.model_copy(update={"reframe": Reframe()})
        (had, shape), (has, new_shape) = self.shapes = shown_shape(self.source), shown_shape(self.candidate)
        if contract.reframe and math.isclose(shape, new_shape, rel_tol=SAME_SHAPE):  # players undo this stretch
            most = contract.reframe.max_stretch + max(had / has, has / had) - 1
            contract = contract.model_copy(
                update={"reframe": contract.reframe.model_copy(update={"max_stretch": most})}
            )
        self.contract = contract
        self.masks = Masks(self.source, inputs)
        self.free = bool(contract.keep) and not self.masks.stated  # all but what is kept, and strict regions
        self.timeline = ClipTimeline(self.source, self.candidate, self.masks, finds=drifts)
        self.pace = Pace(self.timeline)
        self.busy_bars: list[int] = []
        self._pairs = self.timeline.pairs()
        width, height = self.source.info.size
        self._start = list(islice(self._pairs, min(max(_PROBED_PIXELS // (width * height), 1), _MOST_PROBED)))
        if not self._start:
            raise VerificationError(
                Code.FRAMES_MISALIGNED,
                f"no frame of {self.candidate.name} falls within {self.source.name}. "
                "Check that it was made from this source.",
            )
        probes = {pair.number: pair for pair in (self._start[0], self._start[len(self._start) // 2], self._start[-1])}
        self.framing = ClipFraming(list(probes.values()), self.masks, contract, free=self.free)

    def shots(self, numbers: Iterable[int] | None = None) -> Iterator[Shot]:
        """All of them, or those of these of the candidate's frames."""
        wanted = None if numbers is None else set(numbers)
        start, self._start = self._start, []
        for pair in chain((start.pop(0) for _ in range(len(start))), self._pairs):
            self.pace.add(pair)
            if isinstance(pair.after, Letterboxed) and pair.after.busy_bars:
                self.busy_bars.append(pair.number)
            if wanted is None or pair.number in wanted:
                yield self.framing.shot(pair)
            if wanted is not None and pair.number >= max(wanted, default=0):
                return

    def close(self) -> None:
        self._pairs.close()
        self.masks.close()


@contextmanager
def telling_lengths(inputs: VideoInputs) -> Iterator[None]:
    """The error about a file that breaks off also says how long it should have been."""
    try:
        yield
    except VerificationError as error:
        if error.code is not Code.UNREADABLE_MEDIA:
            raise
        for media, name in zip((inputs.source, inputs.candidate), inputs.names, strict=False):
            whole = open_source(media, name)
            if " after " in error.message and not error.message.startswith(f"{whole.name} "):
                length = f"{whole.name} has {listed_length(whole).frames:,} frames."
                raise VerificationError(error.code, f"{error.message} {length}") from None
        raise


def read_shots(inputs: VideoInputs, contract: Contract, numbers: Iterable[int] | None = None) -> Generator[Shot]:
    """The frames as the check compared them, for oracles and reports."""
    with closing(Clip(inputs, contract)) as clip:
        yield from clip.shots(numbers)
