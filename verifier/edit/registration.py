"""Move a candidate back onto its source, as far as the contract permits."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..imaging.alignment import Aligner
from ..imaging.resampling import moved_back, require_resamplable
from ..media import Picture
from ..outcomes import Code, Transform, VerificationError
from .sections import Registration

_WHOLE_PIXEL = 0.06  # resampled photographs are located to about 0.03 px, so anything nearer is a whole number
_CLEAR_GAIN = 0.8  # a motion must remove a fifth of the misfit; noise and drift alone gain a few percent


@dataclass(frozen=True)
class Motion:
    """What is at p in the source is at `centre + (p - centre) * scale + (dx, dy)` in the candidate."""

    dx: float = 0
    dy: float = 0
    scale: float = 1

    @property
    def is_whole(self) -> bool:
        return self.scale == 1 and self.dx % 1 == 0 and self.dy % 1 == 0

    def within(self, limits: Registration) -> bool:
        zoom = round(abs(self.scale - 1), 9)
        return max(abs(self.dx), abs(self.dy)) <= limits.max_shift and zoom <= limits.max_scale

    def matrix(self, size: tuple[int, int]) -> np.ndarray:
        shift = (np.array(size) - 1) / 2 * (1 - self.scale) + (self.dx, self.dy)
        return np.column_stack([np.eye(2) * self.scale, shift])


def register(
    source: Picture, candidate: Picture, protected: np.ndarray, limits: Registration
) -> tuple[Picture, np.ndarray | None, Transform]:
    """The motion is estimated from protected pixels alone, and is undone only if all of it lies within `limits`.

    Where the candidate no longer shows the source, it gets the source's pixels. Those leave the protected area and
    the halo, and stay requested, so they count towards no rule's holding.
    """
    require_resamplable(source)
    aligner = Aligner(source.pixels, candidate.pixels, protected)
    matrix = aligner.align().matrix
    found = _estimate(aligner, matrix, source.size, limits)
    motion = found if found.within(limits) else Motion()
    candidate, seen = _moved_back(candidate, motion, source)
    unmeasured = int(seen.size - np.count_nonzero(seen))
    lost = int(np.count_nonzero(protected & ~seen))
    if motion != found:
        message = f"nothing was moved: the candidate's {_describe(found)} is beyond the contract's `registration`"
    elif motion == Motion():
        message = "nothing was moved: no shift or zoom was found within the contract's `registration`"
    else:
        message = f"the candidate's {_describe(motion)} was undone; {unmeasured} border pixels could not be measured"
        if lost == np.count_nonzero(protected):
            raise VerificationError(
                Code.MASK_ONE_SIDED,
                f"the {_describe(motion)} of {candidate.name} takes every protected pixel out of the frame. "
                "Narrow the contract's `registration`.",
            )
    parameters = {
        "dx": motion.dx,
        "dy": motion.dy,
        "scale": motion.scale,
        "resampled": not motion.is_whole,
        "unmeasured_pixels": unmeasured,
        "unmeasured_protected_pixels": lost,
        **({} if motion == found else {"refused_matrix": matrix.round(6).tolist()}),
    }
    return (
        candidate,
        seen if unmeasured else None,
        Transform(kind="registration", message=message, parameters=parameters),
    )


def _describe(motion: Motion) -> str:
    zoom = f" and zoom of {motion.scale:.4f}" if motion.scale != 1 else ""
    return f"shift of ({round(motion.dx, 2):g}, {round(motion.dy, 2):g}) px{zoom}"


def _estimate(aligner: Aligner, matrix: np.ndarray, size: tuple[int, int], limits: Registration) -> Motion:
    """No motion, unless one clearly fits better. What cannot be told from a whole pixel or a limit becomes that."""
    middle = (np.array(size) - 1) / 2

    def nearest(value: float, marks: tuple[float, ...], unit: float) -> float:
        return next((float(mark) for mark in marks if abs(value - mark) * unit <= _WHOLE_PIXEL), round(value, 5))

    moves = (matrix @ [*middle, 1] - middle).tolist()
    dx, dy = (nearest(move, (round(move), limits.max_shift, -limits.max_shift), 1) for move in moves)
    scale = float(np.average(matrix.diagonal(), weights=middle**2 + 1)) if limits.max_scale else 1
    motion = Motion(dx, dy, nearest(scale, (1, 1 + limits.max_scale, 1 - limits.max_scale), middle.max()))
    if motion == Motion() or aligner.misfit(motion.matrix(size)) >= _CLEAR_GAIN * aligner.misfit(aligner.plain):
        return Motion()
    return motion


def _moved_back(candidate: Picture, motion: Motion, source: Picture) -> tuple[Picture, np.ndarray]:
    if motion == Motion():
        return candidate, np.ones((source.height, source.width), bool)
    return moved_back(candidate, source, motion.matrix(source.size))
