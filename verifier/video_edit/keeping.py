"""Judge what is to be kept on sampled frames, and watch each thing in between for a reason to judge it again."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from ..edit.contract import Contract
from ..edit.keep_rules import absent_kinds, judge_kept
from ..imaging.alignment import stretched
from ..imaging.filters import blur, distance_to, resized
from ..imaging.shapes import bounding_box, padded, resized_box, window
from ..kept.edited import FRAME_ONLY, Extent, extent_of_edit
from ..kept.locating import Finder
from ..kept.outline import cut_out
from ..kept.things import Kept, KeptObject
from ..measures import Measure
from ..outcomes import Code, Gate, Status, worst
from .framing import Shot
from .sampling import LONGEST
from .tracks import OpenTrack, TrackLog

_CODEC = 2.2  # the factor on a still's noise that H.264 needs
_STRAYED = 20  # levels, beyond twice what the source's thing did; one changed digit of small print moves more


class _Watched:
    """Some pixels of one clip, which move with what they showed on the sampled frame."""

    def __init__(self, luma: np.ndarray, marked: np.ndarray) -> None:
        self._box = bounding_box(marked) or (0, 0, 1, 1)
        self._look, self._inside = blur(luma[window(self._box)], 1), marked[window(self._box)].view(np.uint8)

    def drift(self, luma: np.ndarray) -> np.ndarray:
        near = padded(self._box, max(luma.shape) // 30, (luma.shape[1], luma.shape[0]))
        field, size = luma[window(near)].astype(np.float32), self._look.shape[::-1]
        misfits = np.pad(cv2.matchTemplate(blur(field, 1), self._look, cv2.TM_SQDIFF, mask=self._inside), 1, "reflect")
        x, y = cv2.minMaxLoc(misfits[1:-1, 1:-1])[2]
        self._box = near[0] + x, near[1] + y, near[0] + x + size[0], near[1] + y + size[1]
        less, least, more = np.transpose([misfits[y + 1, x : x + 3], misfits[y : y + 3, x + 1]])
        middle = (x, y) + (less - more) / (2 * (less + more - 2 * least) + 1) + (np.array(size) - 1) / 2
        return np.abs(blur(cv2.getRectSubPix(field, size, middle.tolist()), 1) - self._look) * self._inside


class Keeping:
    def __init__(self, contract: Contract, log: TrackLog, *, masked: bool) -> None:
        self._contract, self._log, self._masked = contract, log, masked
        self._gate: Gate = next(limit.gate for limit in contract.limits() if limit.key == "kept_changed")
        self._outlines = [thing.pixels(log.source_size) for thing in contract.keep if isinstance(thing, KeptObject)]
        self._source: np.ndarray | None = None  # the frame that the outlines lie on
        self._watched: list[tuple[_Watched, _Watched]] = []
        self._moves: list[np.ndarray] = []
        self._standing: list[OpenTrack] = []
        self._due, self._kinds = 0, set[str]()
        self._extents: set[Extent] = {"content"} if masked or not contract.min_requested_fraction else set()
        self.worst: tuple[int, list[Kept]] = 1, []  # a frame, and its things

    def add(self, shot: Shot) -> None:
        was, now = shot.pair.before.planes().luma, shot.pair.after.planes().luma
        if shot.number >= self._due or any(_strays(old.drift(was), new.drift(now)) for old, new in self._watched):
            kept, sizes = self._judge(shot), (shot.pair.before.size, shot.pair.after.size)
            marks = [(self._body(thing), np.array(thing.matrix)) for thing in kept if thing.matrix]
            if "content" not in self._extents:  # an edit may be brief
                marks.append((np.ones(was.shape, bool), stretched(*sizes)))
            self._watched = [(_Watched(was, own), _Watched(now, _moved(own, by, sizes[1]))) for own, by in marks]
            self._due = shot.number + (LONGEST // 6 if any(not thing.found for thing in kept) else LONGEST)
        for index, track in enumerate(self._standing):
            path = [(shot.number, track.box)]
            self._log.add(replace(track, first=shot.number, last=shot.number, path=path), str(index))

    def finish(self, count: int) -> None:
        log = self._log
        if (absent := absent_kinds(self._contract.keep, self._kinds, masked=self._masked)).value:
            log.add(log.everywhere(1, count, Code.NOTHING_TO_KEEP, self._doubted, absent.message))
        if "content" not in self._extents:
            gate = "review" if "frame" in self._extents else self._contract.gates.min_requested_fraction
            message = FRAME_ONLY if "frame" in self._extents else "no place changed, so nothing was edited"
            log.add(log.everywhere(1, count, Code.REQUESTED_UNCHANGED, gate, message))

    @property
    def _doubted(self) -> Gate:
        return "review" if self._gate == "block" else self._gate

    def _judge(self, shot: Shot) -> list[Kept]:
        log, number, (before, after) = self._log, shot.number, shot.delivered()
        frame = stretched(log.source_size, shot.pair.after.size)
        finder = Finder(before, after, frame, earlier=self._moves, noise=_CODEC)
        lost = self._follow(before)
        kept = [*judge_kept(finder, self._contract.keep, self._outlines, shot.layout.mask.requested), *lost]
        self._moves = [np.array(thing.matrix) for thing in kept if thing.matrix][:3]
        self._kinds |= {thing.kind for thing in kept}
        if "content" not in self._extents:
            self._extents.add(extent_of_edit(finder, kept))
        self._standing = []
        for thing in (thing for thing in kept if thing.status is not Status.PASS):
            gate = self._gate if thing.status is Status.FAIL else self._doubted
            box, score = resized_box(thing.bbox, log.source_size, log.size), thing.score or 0
            self._standing.append(OpenTrack.over(number, number, Code.KEPT_CHANGED, gate, thing.message, box, score))
        harmed = len(self._standing)
        log.measure(Measure(rule="kept_changed", value=harmed, limit=0, held=not harmed, gate=self._gate))
        self.worst = max(
            self.worst, (number, kept), key=lambda one: (worst(thing.status for thing in one[1]).severity, len(one[1]))
        )
        return kept

    def _body(self, thing: Kept) -> np.ndarray:
        """Without its backdrop and its rim, which may move otherwise."""
        assert self._source is not None
        marked, near = np.zeros(self._source.shape[:2], bool), window(padded(thing.bbox, 8, self._log.source_size))
        marked[window(thing.bbox)] = True
        if thing.kind != "text":
            marked[near] = distance_to(~cut_out(self._source[near], marked[near])[0]) > 3
        return marked

    def _follow(self, source: np.ndarray) -> list[Kept]:
        """Objects are marked on the first frame, and move with the source. It gives those that it loses."""
        earlier, self._source, lost = self._source, source, []
        finder = None if earlier is None else Finder(earlier, source, np.eye(2, 3))
        for index, marked in enumerate(self._outlines):
            if finder is None or (box := bounding_box(marked)) is None:
                continue
            seen = finder.find(box, marked[window(box)])
            if seen:
                self._outlines[index] = _moved(marked, seen.matrix, finder.sizes[0])
            else:
                self._outlines[index] = np.zeros_like(marked)
                message = f"the object at {list(box)} could not be followed in the source, so it is no longer judged"
                lost.append(Kept(kind="object", bbox=box, status=Status.REVIEW, message=message))
        return lost


def _moved(marked: np.ndarray, matrix: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return cv2.warpAffine(marked.view(np.uint8), matrix, size).view(bool)


def _strays(source: np.ndarray, candidate: np.ndarray) -> bool:
    excused = cv2.dilate(resized(source, (candidate.shape[1], len(candidate))), np.ones((5, 5), np.uint8))
    return bool((candidate > 2 * excused + _STRAYED).any())
