"""Follow each part of the mask from frame to frame, and measure what the edit does there."""

from __future__ import annotations

from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache, reduce
from typing import NamedTuple

import cv2
import numpy as np

from ..change.planes import CELL
from ..coverage.frames import resize
from ..imaging.boxes import shared_area, union
from ..imaging.shapes import padded, window
from ..outcomes import Box, Code, Gate
from .framing import ClipLayout
from .residual import Residual, middle_of, rank
from .tracks import OpenTrack, TrackLog

SPECK = 16  # cells; as in a still, a part this large is never a mask's own noise
_MOST_PARTS = 8  # of a frame, past which specks are not followed
_RING = 8  # cells round a part that count as its surroundings
_LEAST_CELLS = 6  # fewer edited cells say nothing of steadiness
_FLOW_SIDE = 160  # pixels; a flow this coarse follows the camera and large things, and cannot follow a flicker
_CUT = 12  # levels by which half of the source changes at a cut
_ONES = np.ones(3, np.float32)
_FADING = np.float32(0.9)
_SQUARE = np.ones((3, 3), np.uint8)


class FillStep(NamedTuple):
    """One part on one frame, and how it got there from the frame before. Sizes are in levels."""

    number: float
    left: float  # its box, in cells
    top: float
    right: float
    bottom: float
    strength: float  # of the edit: what stands out from the noise, averaged over the part
    boldness: float  # of its hottest cells, as a multiple of the hottest of the protected area
    undone: float = 0  # the share of the last frame's edit that the candidate took back, as against the source
    done: float = 0  # the share of this frame's edit that the candidate brought
    stirred: float = 0  # how much more the candidate changed than its surroundings did, averaged over the part
    cut: float = 0  # 1 where the source has a cut
    unsteady: float = 0  # the edited cells' change, once motion is allowed for
    surroundings: float = 0  # the same, round the part
    shift: float = 0  # how far most of the edited cells changed one way, and their surroundings did not
    reversal: float = 0  # up to 1, where this change undoes the last large one

    @property
    def box(self) -> Box:
        return int(self.left) * CELL, int(self.top) * CELL, int(self.right) * CELL, int(self.bottom) * CELL


class FillPiece(NamedTuple):
    box: Box  # in cells
    inside: np.ndarray  # of the whole frame's cells


@dataclass(eq=False)
class Fill:
    """One part, for as long as it can be followed. A frame costs it 60 bytes."""

    piece: FillPiece
    last: int = 0
    area: int = 0  # its most cells
    score: float = 0  # the best that the map has given it as other content
    strongest: tuple[float, Residual, FillPiece] | None = None  # since it was last scored
    swing: np.ndarray | None = None  # the last large change of its edited cells, fading
    gaps: list[range] = field(default_factory=list)  # the steps that lack the edit, once that is known
    _values: array[float] = field(default_factory=lambda: array("f"))

    def append(self, step: FillStep) -> None:
        self._values.extend(step)
        self.last = int(step.number)

    def steps(self) -> np.ndarray:
        """A record for each frame, with the fields of `FillStep`."""
        return np.frombuffer(self._values, [(name, np.float32) for name in FillStep._fields])

    def step(self, index: int) -> FillStep:
        return FillStep(*self.steps()[index].tolist())

    def track(self, indices: range, log: TrackLog, code: Code, gate: Gate, message: str, score: float = 0) -> OpenTrack:
        """Over some of its steps. `message` may have a `{}` for the box."""
        path = [(int(step.number), padded(step.box, 0, log.size)) for step in map(self.step, indices)]
        message = message.format(list(log.in_source(reduce(union, (box for _, box in path)))))
        track, *others = (OpenTrack.over(number, number, code, gate, message, box, score) for number, box in path)
        for other in others:
            track.take(other)
        track.worst = path[len(path) // 2][0]
        return track


class Fills:
    def __init__(self, *, speech: bool) -> None:
        self._speech = speech
        self.all: list[Fill] = []
        self._open: list[Fill] = []
        self._touched: dict[Fill, None] = {}
        self._previous: Residual | None = None
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(1)
        self._pieces = lru_cache(1)(lambda layout: list(_pieces(layout)))

    def touched(self) -> list[Fill]:
        """Those that have had a frame since the last call."""
        touched, self._touched = list(self._touched), {}
        return touched

    def add(self, frame: Residual) -> None:
        previous, self._previous = self._previous, frame
        pieces = self._pieces(frame.layout)
        follows = previous is not None and previous.number == frame.number - 1 and pieces
        motion = _Motion(previous, frame, self._flow) if previous and follows else None
        free, self._open = self._open, []
        for piece in pieces:
            fill = max(free, key=lambda one: _shared(one.piece, piece), default=None)
            if fill and _shared(fill.piece, piece):
                free.remove(fill)
            else:
                self.all.append(fill := Fill(piece))
            near = window(piece.box)
            excess = frame.error[near] * _edited(frame, piece, near)
            area = int(np.count_nonzero(piece.inside[near]))
            hottest = np.sort(frame.heat[near][piece.inside[near]])[-_LEAST_CELLS:].mean()
            step = FillStep(frame.number, *piece.box, float(excess.sum()) / area, float(hottest) / frame.loudest)
            fill.append(motion.measured(step, fill, piece, speech=self._speech) if motion and fill.last else step)
            fill.piece, fill.area = piece, max(fill.area, area)
            if not fill.strongest or step.strength * area**0.5 > fill.strongest[0]:
                fill.strongest = step.strength * area**0.5, frame, piece
            self._open.append(fill)
            self._touched[fill] = None
        for fill in free:  # it has ended, and keeps only its steps
            fill.swing, fill.piece = None, fill.piece._replace(inside=np.zeros((0, 0), bool))


def _pieces(layout: ClipLayout) -> Iterator[FillPiece]:
    """Crumbs beside a part belong to it."""
    owed = layout.owed_cells
    count, labels = cv2.connectedComponents(cv2.dilate(owed.view(np.uint8), _SQUARE))
    areas = np.bincount(labels[owed], minlength=count)[1:]
    for label in np.argsort(-areas)[: max(_MOST_PARTS, np.count_nonzero(areas >= SPECK))].tolist():
        inside = owed & (labels == label + 1)
        x, y, across, down = cv2.boundingRect(inside.view(np.uint8))
        yield FillPiece((x, y, x + across, y + down), inside)


def _shared(first: FillPiece, second: FillPiece) -> float:
    return shared_area(padded(first.box, _RING, first.inside.shape[::-1]), second.box)


def _edited(frame: Residual, piece: FillPiece, near: tuple[slice, slice]) -> np.ndarray:
    return piece.inside[near] & frame.stands_out(near)


class _Motion:
    """From one frame to the next."""

    def __init__(self, previous: Residual, frame: Residual, flow: cv2.DISOpticalFlow) -> None:
        self._previous, self._frame = previous, frame
        rows, columns = frame.heat.shape
        factor = _FLOW_SIDE / max(rows, columns)
        size = max(round(columns * factor), 32), max(round(rows * factor), 32)
        was, now = (resize(one.shot.after.thumbnail, size) for one in (previous, frame))
        self._flow = flow.calc(now, was, None)  # pyright: ignore[reportArgumentType, reportCallIssue]
        self._scale = np.array(size) / (columns, rows)
        self._cut = rank(cv2.absdiff(previous.before, frame.before)[::6, ::6, 0].ravel(), 0.5) > _CUT

    def measured(self, step: FillStep, fill: Fill, new: FillPiece, *, speech: bool) -> FillStep:
        """A mouth is the lesser part of its mask, so with `speech` the whole part is asked, edited or not."""
        previous, frame, old = self._previous, self._frame, fill.piece
        box = padded(new.box, _RING, frame.heat.shape[::-1])
        near = window(box)
        was, now = (one.after[near].astype(np.float32) for one in (previous, frame))
        edits = [side - one.expected[near] for side, one in ((was, previous), (now, frame))]
        marks = [_edited(previous, old, near), _edited(frame, new, near)]
        change = now - was
        undone, done = (_share(change[mark], edit[mark]) for mark, edit in zip(marks, edits, strict=True))
        inside, ring = new.inside[near], ~(old.inside[near] | new.inside[near])
        moved = now - self._followed(box)
        errors = [_size(one) for one in (change, moved, edits[1] - edits[0])]
        calm = np.minimum(errors[0], errors[1])
        around = float(calm[ring].mean()) if ring.any() else 0.0
        stirred = float(np.maximum(calm[inside] - 2 * around - 2, 0).mean())
        step = step._replace(undone=-undone, done=done, stirred=stirred, cut=self._cut, surroundings=around)
        edited = inside if speech else (marks[0] | marks[1]) & inside
        if np.count_nonzero(edited) < _LEAST_CELLS:
            return step
        # A fill may stay, move with the scene, or move with what it replaced.
        unsteady = min(rank(one[edited], 0.5) for one in (calm, errors[2]))
        drift = middle_of(moved[ring][::3]) if ring.any() else 0
        shift = float(np.abs(middle_of(moved[edited]) - drift).max())
        swing = np.zeros_like(frame.heat)
        swing[near] = moved.sum(axis=2) * edited
        last = 0 * swing if fill.swing is None else fill.swing
        sizes = cv2.norm(swing), cv2.norm(last)
        fill.swing = swing if sizes[0] >= sizes[1] / 2 else _FADING * last
        reversal = -float(np.vdot(swing, last)) / (sizes[0] * sizes[1] + 1)
        return step._replace(unsteady=unsteady, shift=min(shift, unsteady), reversal=reversal)

    def _followed(self, box: Box) -> np.ndarray:
        """The last frame's cells, moved to where they are now."""
        x, y = np.meshgrid(*(np.arange(*box[axis::2], dtype=np.float32) for axis in (0, 1)))
        across, down = (np.float32(scale) for scale in self._scale)
        edge = cv2.BORDER_REPLICATE
        flow = cv2.remap(
            self._flow, (x + 0.5) * across - 0.5, (y + 0.5) * down - 0.5, cv2.INTER_LINEAR, borderMode=edge
        )
        return cv2.remap(
            self._previous.after, x + flow[..., 0] / across, y + flow[..., 1] / down, cv2.INTER_LINEAR, borderMode=edge
        )


def _size(change: np.ndarray) -> np.ndarray:
    return np.abs(change) @ _ONES


def _share(change: np.ndarray, edit: np.ndarray) -> float:
    return float(np.vdot(change, edit) / (np.vdot(edit, edit) + 1))
