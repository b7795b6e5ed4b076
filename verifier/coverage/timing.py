"""Pair frames by their timestamps.

Converters round times each in their own way, and a trimmed clip's clock starts again at zero. So time says where to
look, and the pictures say which frame it is.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import cv2
import numpy as np

from ..outcomes import Code, VerificationError
from .frames import Frame, resize
from .sources import Source

Match = tuple[int, Frame, Frame]
"""The reference's frame number, that frame, and the candidate's."""
Timed = tuple[float, Frame]

_SLACK = 2.0  # frames of the slower clip, either way: `ffmpeg -r` lags by up to one and a half
_MAX_SLACK = 1.0  # seconds, which bounds the frames that are held
_SAMPLES = 16  # to twice as many, spread over the candidate, find where it starts
_CAP = 12  # levels: a treatment differs by more whichever frame it is compared with, and must not decide
_STEP_COST = 0.02  # of the difference, for each frame off the stated time, so that time decides in a still scene


class _Seen(NamedTuple):
    number: int
    seconds: float
    frame: Frame
    thumbnail: np.ndarray


def timed(frames: Iterable[Frame], source: Source) -> Iterator[Timed]:
    """With seconds since the first of them."""
    origin = None
    for frame in frames:
        if frame.seconds is None:
            raise VerificationError(
                Code.UNREADABLE_MEDIA,
                f"{source.name} has no timestamps to pair its frames by. Pair them in order, or export an MP4.",
            )
        origin = frame.seconds if origin is None else origin
        yield frame.seconds - origin, frame


def find_start(references: Iterable[Timed], candidates: Iterable[Timed]) -> float:
    """The time in the reference at which the candidate fits best, among those that leave room for all of it."""
    samples: list[tuple[float, np.ndarray]] = []
    every, length, step = 1, 0.0, 0.0
    for index, (seconds, frame) in enumerate(candidates):
        length, step = seconds, seconds - length
        if index % every == 0:
            samples.append((seconds, frame.planes().thumbnail))
        if len(samples) > 2 * _SAMPLES:
            samples, every = samples[::2], 2 * every
    rows = []
    for seconds, frame in references if samples else ():
        thumbnail = frame.planes().thumbnail
        rows.append(np.array([seconds, *(_difference(thumbnail, sample) for _, sample in samples)]))
    if len(rows) < 2:
        return 0.0
    table = np.stack(rows)
    times, errors = table[:, 0], table[:, 1:]
    starts = times[: max(times.searchsorted(times[-1] - length + step, side="right"), 1)]
    middles = (times[1:] + times[:-1]) / 2
    costs = sum(errors[middles.searchsorted(starts + seconds), index] for index, (seconds, _) in enumerate(samples))
    return float(starts[np.argmin(costs)])


def matches(references: Iterable[Timed], candidates: Iterable[Timed], start: float) -> Iterator[Match]:
    """Each candidate frame with the reference's that it shows. Those after the reference's end are left out."""
    coming = (_Seen(number, *one, one[1].planes().thumbnail) for number, one in enumerate(references, 1))
    near: deque[_Seen] = deque()
    step = own_step = 0.0
    for current, following in pairwise(chain(candidates, [None])):
        assert current
        moment, frame = start + current[0], current[1]
        own_step = following[0] - current[0] if following else own_step
        slack = min(_SLACK * max(step, own_step), _MAX_SLACK)
        while (not near or near[-1].seconds < moment + slack) and (seen := next(coming, None)):
            step = seen.seconds - near[-1].seconds if near else step
            near.append(seen)
            while len(near) > 1 and near[1].seconds <= moment - slack:
                near.popleft()
        if moment > near[-1].seconds + max(slack, step):
            continue
        thumbnail = frame.planes().thumbnail
        steps_off = [abs(one.seconds - moment) / max(step, own_step, 1e-3) for one in near]
        costs = [
            (_difference(one.thumbnail, thumbnail) + 1e-3) * (1 + _STEP_COST * min(off, _SLACK))
            for one, off in zip(near, steps_off, strict=True)
        ]
        for _ in range(int(np.argmin(costs))):
            near.popleft()
        yield near[0].number, near[0].frame, frame


def _difference(before: np.ndarray, after: np.ndarray) -> float:
    """In levels, whatever the brightness of the whole."""
    after = after if after.shape == before.shape else resize(after, before.shape[::-1])
    signed = cv2.subtract(before, after, dtype=cv2.CV_16S)
    errors = cv2.convertScaleAbs(signed, beta=-float(np.median(signed[::7, ::7])))
    return cv2.mean(cv2.threshold(errors, _CAP, _CAP, cv2.THRESH_TRUNC)[1])[0]
