"""Faults to plant in a clean excerpt. Frames are Y, Cr and Cb; indices count from 0."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from pixelfence.verifier.imaging.shapes import grow
from tests.clips import SOUND_RATE

from .edits import Excerpt

Harm = Callable[[np.ndarray, int], np.ndarray]


@dataclass(frozen=True)
class Planted:
    kind: str
    frames: list[np.ndarray]
    sound: np.ndarray | None
    span: range | None  # the frames that must be named; None for a fault of the whole clip
    codes: tuple[str, ...] = ()  # one of which must be found, where the frames alone would not show that it was
    blend: bool = False


def planted(clip: Excerpt, seed: int) -> Iterator[Planted]:
    rng, count = np.random.default_rng(seed), len(clip.after)
    mask, (height, width) = clip.mask, clip.mask.shape
    side = max(width, height) // 30

    def stretch(shortest: int, longest: int) -> range:
        length = int(rng.integers(shortest, longest + 1))
        return range(first := int(rng.integers(3, count - length - 2)), first + length)

    def fault(kind: str, span: range, harm: Harm, named: range | None = None, **options) -> Planted:  # noqa: ANN003
        frames = [harm(frame.copy(), index) if index in span else frame for index, frame in enumerate(clip.after)]
        return Planted(kind, frames, clip.sound, named or span, **options)

    def spot(*, textured: bool = False) -> tuple[int, int]:
        free = ~grow(mask, 3 * side + 20)[: -3 * side, : -3 * side]
        if textured:  # a blur of a plain wall is no harm
            luma = clip.after[count // 2][..., 0]
            detail = cv2.blur(cv2.absdiff(luma, cv2.blur(luma, (9, 9))).astype(np.float32), (side, side), anchor=(0, 0))
            detail = detail[: -3 * side, : -3 * side]
            free &= detail >= np.quantile(detail[free], 0.95)
        y, x = rng.choice(np.argwhere(free)).tolist()
        return x, y

    def mark(x: int, y: int, step: int = 0, start: int = 0) -> Harm:
        def harm(frame: np.ndarray, index: int) -> np.ndarray:
            part = frame[y : y + side, x + step * (index - start) :][:, :side]
            part[:] = cv2.add(part, (35 if part[..., 0].mean() < 128 else -35, 10, -10, 0))
            return frame

        return harm

    def erase(x: int, y: int) -> Harm:
        def harm(frame: np.ndarray, _: int) -> np.ndarray:
            frame[y : y + side, x : x + side] = cv2.blur(frame[y : y + side, x : x + side], (side // 2 | 1,) * 2)
            return frame

        return harm

    def inside(harm: Harm, where: np.ndarray = mask) -> Harm:
        return lambda frame, index: np.where(where[..., None], harm(frame, index), frame)

    def swapped(frame: np.ndarray, _: int) -> np.ndarray:
        return cv2.cvtColor(cv2.cvtColor(frame, cv2.COLOR_YCrCb2RGB), cv2.COLOR_BGR2YCrCb)

    yield fault("a place, one frame", stretch(1, 1), mark(*spot()))
    yield fault("a place, many frames", stretch(5, 12), mark(*spot()))
    yield fault("a place that moves", span := stretch(5, 10), mark(*spot(), side // 6, span.start))
    yield fault("a place erased", stretch(2, 10), erase(*spot(textured=True)))
    yield fault("colour cast", stretch(1, 8), lambda frame, _: cv2.add(frame, (0, 9, -9, 0)))
    yield fault("blur", stretch(1, 8), lambda frame, _: cv2.GaussianBlur(frame, (0, 0), 2.5))
    yield fault("swapped channels", stretch(1, 8), swapped)
    if not clip.speaks:  # a mouth may match the source's for a few frames
        yield fault("edit missing", stretch(1, 4), inside(lambda _, index: clip.before[index], grow(mask, 12)))
    late = range(count - 2 - round(0.55 * clip.rate) if clip.speaks else count // 2, count)
    yield fault("edit missing to the end", late, inside(lambda _, index: clip.before[index], grow(mask, 12)))
    if _moves(clip, span := stretch(4, 8)):
        yield fault("frozen", span, lambda *_, at=span.start - 1: clip.after[at])
    if _moves(clip, span := stretch(4, 8)):
        yield fault("out of order", span, lambda _, index, ends=span[0] + span[-1]: clip.after[ends - index])
    for kind, step, where in (("tone jump", 6, np.ones_like(mask)), ("tone jump in the fill", 14, mask)):
        join = stretch(1, 1)
        brighter = inside(lambda frame, _, step=step: cv2.add(frame, (step, 0, 0, 0)), where)
        yield fault(kind, range(join.start, count), brighter, join, codes=("TONE_JUMP",))
    signs = (-1.0) ** np.arange(count) * rng.uniform(8, 14, count)
    pulse = inside(lambda frame, index: cv2.add(frame, (signs[index], 0, 0, 0)))
    yield fault("flicker", stretch(6, 12), pulse, codes=("FLICKER",))
    fills: dict[str, Harm] = {
        "blank fill": lambda frame, _: np.full_like(frame, (16, 128, 128)),
        "gray fill": lambda frame, _: np.dstack([frame[..., :1], np.full_like(frame[..., 1:], 128)]),
        "soft fill": lambda frame, _: cv2.GaussianBlur(frame, (0, 0), 6),
    }
    for kind, harm in fills.items():
        yield fault(kind, stretch(4, 10), inside(harm), blend=True)
    sounds = {"sound lost": None, "sound cut short": clip.sound[:, : clip.sound.shape[1] // 2]}
    if not clip.speaks:
        delay = round(rng.uniform(0.06, 0.5) * SOUND_RATE)
        sounds |= {
            "sound late": np.pad(clip.sound, ((0, 0), (delay, 0))),
            "sound changed": clip.speech("musetalk_avatar/candidate.mp4"),
        }
    for kind, sound in sounds.items():
        codes = {"sound late": "SOUND_OUT_OF_STEP", "sound changed": "SOUND_CHANGED"}.get(kind, "SOUND_LOST")
        yield Planted(kind, clip.after, sound, None, (codes,))


def _moves(clip: Excerpt, span: range) -> bool:
    """In a picture that stands still anyway, no frame is out of place."""
    moved = cv2.absdiff(clip.before[span[0]], clip.before[span[-1]])[..., 0] > 12
    return bool(moved[~grow(clip.mask, 20)].mean() > 0.001)
