"""Account for everything in the candidate's file that is not its frames."""

from __future__ import annotations

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from ...inputs.files import read_file
from ...media import MAX_IMAGE_BYTES
from ...media.containers import png_chunks
from ...media.header import sniff
from ...outcomes import Box, Code, Finding
from ..frames import resize
from ..pairing import Pairing
from ..results import CarriedItem
from ..rules import Rules
from ..sources import Source
from ..summary import labelled, listed
from ..tables import Tables
from ..targets import Target
from .judging import Showing, judge
from .movies import has_sound, movie_parts
from .parts import ExtraPictures, LocationTag, LooseBytes, Part
from .placing import Placement, layouts, place_part, place_whole, reduced
from .search import searched, still_parts
from .stills import TRAILER

_SIDE = 1600  # pixels at which a picture is held; one that is larger shows its targets at this size too
_BATCH_PIXELS, _BATCH_PICTURES = 160_000_000, 500  # held for one pass over the source
_MAX_BATCHES = 8
_SMALLEST, _BLANK = 12, 2  # pixels across and levels from darkest to brightest, within which a picture shows nothing
_PLACED = 0.5  # likeness from which a whole frame is worth judging; a large fill takes much of it away
_ORDER: tuple[Showing, ...] = ("redacted", "unexplained", "exposed")

_Held = tuple[ExtraPictures, np.ndarray]


@dataclass(frozen=True)
class WholeFile:
    findings: tuple[Finding, ...] = ()
    items: tuple[CarriedItem, ...] = ()


def check_whole_file(
    pairing: Pairing, on_frame: Callable[[int], Sequence[Target]], tables: Tables, rules: Rules
) -> WholeFile:
    """Call it once `pairing` has been run through, with the `tables` that this gave."""
    audit, places = _Audit(pairing, on_frame, tables, rules), {}

    def pictures() -> Iterator[ExtraPictures]:
        for part in _parts(pairing):
            if isinstance(part, LocationTag):
                places[part.where] = None
            elif isinstance(part, LooseBytes):
                audit.judge_bytes(part)
            else:
                yield part

    audit.judge_pictures(pictures())
    items = tuple(audit.items.values())
    findings = [
        rules.finding(code, f"{listed(messages, '; ')}. {advice}")
        for state, code, advice in (
            ("exposed", Code.HIDDEN_ORIGINAL, "Export the result as a new file, without the original's metadata."),
            ("unexplained", Code.UNEXPLAINED_DATA, "Look at it, or export the result as a new file without it."),
        )
        if (messages := [item.message for item in items if item.state == state])
    ]
    if places:
        findings.append(rules.finding(Code.LOCATION_KEPT, f"the candidate has location tags, in {listed([*places])}"))
    return WholeFile(tuple(findings), items)


def sound_findings(pairing: Pairing, rules: Rules) -> Iterator[Finding]:
    """Sound that was kept matters only where something is to be hidden. Sound that was lost always does."""
    if not _has_sound(pairing.candidate):
        if _has_sound(pairing.source):
            yield rules.finding(Code.SOUND_LOST, "the source has sound, and the candidate has none")
    elif rules.contract.concealment:
        yield rules.finding(Code.SOUND_KEPT, "the candidate has sound, and voices in it were not checked")


def _is_video_file(source: Source) -> bool:
    return source.info.kind == "video" and isinstance(source.files[0], Path)


def _has_sound(source: Source) -> bool:
    return _is_video_file(source) and has_sound(Path(str(source.files[0])))


def _parts(pairing: Pairing) -> Iterator[Part]:
    candidate, count = pairing.candidate, pairing.candidate_clock.count
    for file in candidate.files:
        if isinstance(file, bytes):
            yield from searched(still_parts(file))
        elif _is_video_file(candidate):
            yield from searched(movie_parts(file, candidate.name, count))
        else:
            with suppress(KeyError):  # no picture: one that comes after the source's end was never decoded
                for part in searched(still_parts(read_file(file, limit=MAX_IMAGE_BYTES))):
                    yield part if isinstance(part, LocationTag) else replace(part, where=f"{part.where} of {file.name}")
    first = max(pairing.offset, 0)
    if pairing.offset and count > pairing.compared:
        unpaired = (
            one for index, one in enumerate(candidate.frames()) if not first <= index < first + pairing.compared
        )
        lumas = (frame.planes().in_full_range().luma.copy() for frame in unpaired)
        yield ExtraPictures("the frames that the offset leaves out", lambda: lumas, expected=True)


class _Audit:
    def __init__(
        self, pairing: Pairing, on_frame: Callable[[int], Sequence[Target]], tables: Tables, rules: Rules
    ) -> None:
        self.items: dict[str, CarriedItem] = {}
        self._pairing, self._on_frame, self._tables, self._rules = pairing, on_frame, tables, rules

    def _note(self, where: str, state: Showing, message: str, frame: int | None = None) -> None:
        if where not in self.items or _ORDER.index(state) > _ORDER.index(self.items[where].state):
            self.items[where] = CarriedItem(where=where, state=state, message=f"{where}: {message}", frame=frame)

    def _is_exposed(self, where: str) -> bool:
        return where in self.items and self.items[where].state == "exposed"

    def judge_bytes(self, part: LooseBytes) -> None:
        original = next(iter(self._pairing.source.files), None)
        if part.where == TRAILER and isinstance(original, bytes) and (share := _png_share(original, part.data)):
            row = share * self._pairing.source.info.height
            if name := next((name for name, box in self._targets({1})[1] if box[3] > row), None):
                self._note(part.where, "exposed", f"the source's own rows from {row:.0f} down, with {name}", 1)
        self._note(part.where, "unexplained", f"{len(part.data):,} bytes that could hold a picture")

    def judge_pictures(self, extras: Iterable[ExtraPictures]) -> None:
        batch, pixels, batches = [], 0, 0
        for extra in extras:
            for luma in self._decoded(extra):
                if batches >= _MAX_BATCHES:
                    self._note(extra.where, "unexplained", "too many pictures to check them all")
                if batches >= _MAX_BATCHES or self._is_exposed(extra.where):
                    break
                batch.append((extra, luma))
                if (pixels := pixels + luma.size) > _BATCH_PIXELS or len(batch) >= _BATCH_PICTURES:
                    self._judge_batch(batch)
                    batch, pixels, batches = [], 0, batches + 1
        if batch:
            self._judge_batch(batch)

    def _decoded(self, extra: ExtraPictures) -> Iterator[np.ndarray]:
        try:
            for luma in extra.read():
                if min(luma.shape) >= _SMALLEST and np.ptp(luma) > _BLANK:
                    yield reduced(luma, _SIDE)
                else:
                    self._note(extra.where, "redacted", "blank")
        except Exception:  # decoders raise nearly every built-in exception on damaged data
            self._note(extra.where, "unexplained", "it cannot be decoded")

    def _judge_batch(self, batch: list[_Held]) -> None:
        source, by_frame = self._pairing.source, defaultdict(list)
        with closing(source.frames()) as frames:
            placements = place_whole([luma for _, luma in batch], frames, source.info.size)
        for held, placed in zip(batch, placements, strict=True):
            by_frame[placed.frame].append((held, placed))
        targets, seen = self._targets(set(by_frame)), set()
        for number, before, after in self._frames(set(by_frame)):
            for (extra, luma), placed in by_frame[number]:
                if (key := zlib.crc32(luma.tobytes())) not in seen and not self._is_exposed(extra.where):
                    seen.add(key)  # cover art is both a stream and a box
                    self._judge(extra, luma, placed, before, after, targets[number])

    def _judge(
        self,
        extra: ExtraPictures,
        luma: np.ndarray,
        placed: Placement,
        before: np.ndarray,
        after: np.ndarray | None,
        targets: list[tuple[str, Box]],
    ) -> None:
        def attempts() -> Iterator[Placement]:
            if placed.likeness >= _PLACED:
                yield placed
            if part := place_part(luma, before, placed.frame):
                yield part
            if extra.expected and placed.likeness < _PLACED:  # a map's tones may be nothing like the picture's
                yield from (replace(placed, picture=one) for one in layouts(luma, self._pairing.source.info.size))

        boxes, limit = [box for _, box in targets], self._rules.contract.max_visible_detail
        state, index = "unexplained", None
        for attempt in attempts():
            state, index = judge(attempt, before, after, boxes, limit)
            if state != "unexplained":
                break
        frame = "" if self._rules.still else f", as on frame {placed.frame:,}"
        if index is not None:
            self._note(extra.where, "exposed", f"{targets[index][0]} can be seen{frame}", placed.frame)
        elif state == "redacted" or extra.expected:
            self._note(extra.where, "redacted", "no target can be seen")
        else:
            problem = "it matches neither the source nor the candidate well enough to judge"
            self._note(extra.where, "unexplained", problem)

    def _targets(self, numbers: set[int]) -> dict[int, list[tuple[str, Box]]]:
        """On a frame that has none, whatever the candidate covered."""
        targets = {number: self._on_frame(number) if self._rules.judges_targets else () for number in numbers}
        named = {
            number: [(labelled(one.id, one.type), one.box) for one in own if one.required]
            for number, own in targets.items()
        }
        for frame in self._tables if not all(targets.values()) else ():
            if frame.frame in numbers and not targets[frame.frame]:
                named[frame.frame] = [("what was covered", one.bbox) for one in frame.regions if not one.rejected]
        return named

    def _frames(self, numbers: set[int]) -> Iterator[tuple[int, np.ndarray, np.ndarray | None]]:
        """Luma of the source, and of the candidate where a frame is paired with it."""
        left = set(numbers)
        with closing(Pairing(self._pairing.source, self._pairing.candidate, self._rules.contract).frames()) as pairs:
            for number, *both in pairs:
                if number in left:
                    left.remove(number)
                    before, after = (cv2.cvtColor(frame.rgb(), cv2.COLOR_RGB2GRAY) for frame in both)
                    yield number, before, resize(after, both[0].size)
                if number >= max(left, default=0):
                    break
        with closing(self._pairing.source.frames()) as frames:
            for number, frame in enumerate(islice(frames, max(left, default=0)), 1):
                if number in left:
                    yield number, cv2.cvtColor(frame.rgb(), cv2.COLOR_RGB2GRAY), None


def _png_share(original: bytes, tail: bytes) -> float | None:
    """How far down a PNG its `tail` begins, when a shorter file was written over it. None if it is not its tail."""
    if sniff(original) != "PNG" or not original.endswith(tail):
        return None
    start, inflate = len(original) - len(tail), zlib.decompressobj()
    before = total = 0
    for kind, first, last in png_chunks(original):
        if kind == b"IDAT":
            split = min(max(start, first), last)
            before += (count := len(inflate.decompress(original[first:split])))
            total += count + len(inflate.decompress(original[split:last]))
    return max(before, 1) / total
