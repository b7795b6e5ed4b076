"""Pair frames by their timestamps.

Converters round times each in their own way, and a trimmed clip's clock starts again at zero. So the pictures say
how the two clocks differ, and overrule them where a frame is plainly another.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import cv2
import numpy as np

from ..outcomes import Code, VerificationError
from .frames import Frame, resize
from .sources import Source

Match = tuple[int, Frame, Frame]
"""The source's frame number, that frame, and the candidate's."""
Timed = tuple[float, Frame]

_SLACK = 2.0  # frames of the slower clip, either way: `ffmpeg -r` lags by up to one and a half
_MAX_SLACK = 1.0  # seconds, which bounds the frames that are held
_SAMPLES = 16  # to three times as many, spread over the candidate, find where it starts
_NOISE, _CAP = 3, 10  # levels on thumbnails: a codec changes less, and a treatment more, which must not decide
_EDGE_CAP = 24  # the same on an edge, which half a sample's movement changes by this much
_TREATMENT = np.ones((5, 5), np.uint8)
_WRONG = 0.08  # a frame that fits this much worse than the best is another one, however much worse
_PHASES = 12  # starts that are tried within each frame
_PLAINLY, _CHANCE = 1.4, 60  # times and levels in all by which the frame that is due must fit worse than another


class _Seen(NamedTuple):
    number: int
    seconds: float
    frame: Frame
    thumbnail: np.ndarray


def timed(frames: Iterable[Frame], source: Source) -> Iterator[Timed]:
    """With seconds since the first of them."""
    origin = None
    for index, frame in enumerate(frames):
        if frame.seconds is None or (index > 1 and frame.seconds == origin):  # a GIF's delays may all be zero
            raise VerificationError(
                Code.UNREADABLE_MEDIA,
                f"{source.name} has no timestamps to pair its frames by. Pair them in order, or export an MP4.",
            )
        origin = frame.seconds if origin is None else origin
        yield frame.seconds - origin, frame


def find_start(sources: Iterable[Timed], candidates: Iterable[Timed]) -> float:
    """What to add to the candidate's times, so that each falls while the source shows the same frame."""
    samples: list[tuple[float, np.ndarray]] = []
    every, length, index = 1, 0.0, 0
    for index, (length, frame) in enumerate(candidates):
        if index % every == 0:
            samples.append((length, frame.planes().thumbnail))
        if len(samples) > 3 * _SAMPLES:  # an odd stride keeps no step with a doubled rate
            samples, every = samples[::3], 3 * every
    rows, places, levels = [], None, None
    for seconds, frame in sources if samples else ():
        thumbnail = frame.planes().thumbnail
        if places is None or levels is None:
            places, levels = np.stack([_edges(resize(one, thumbnail.shape[::-1])) for _, one in samples], axis=1)
        signed = thumbnail.take(places) - levels
        signed -= np.median(signed[:, ::16], axis=1, keepdims=True).astype(int)
        rows.append(np.append(seconds, np.minimum(np.abs(signed), _EDGE_CAP).sum(axis=1)))
    if len(rows) < 2 or not rows[-1][0]:
        return 0.0
    times, *errors = np.stack(rows, axis=1)
    step = times[-1] / (len(times) - 1)
    slack = min(_SLACK * max(step, length / max(index, 1)), _MAX_SLACK)
    # Only starts that leave room for the whole candidate, and none that a rounded timestamp could fall either side of.
    starts = np.arange(-np.ceil(slack / step), (max(times[-1] - length, 0) + slack) / step, 1 / _PHASES)
    starts = (starts + 0.5 / _PHASES) * step
    # Each sample has about one vote, or the few in fast movement would decide, and `ffmpeg -r` begins with no lag.
    errors = [np.minimum(own / (own.min() + 1) - 1, _WRONG) for own in errors]
    costs = sum(
        own[np.maximum(times.searchsorted(starts + seconds) - 1, 0)]
        for own, (seconds, _) in zip(errors, samples, strict=True)
    )
    best = starts[costs == np.min(costs)]
    return float(best[np.abs(best - step / 2).argmin()])


def _edges(thumbnail: np.ndarray) -> np.ndarray:
    """The places and levels of the steepest tenth. Movement shows there, and a blur or a fill has none."""
    steepness = cv2.morphologyEx(thumbnail, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).ravel()
    places = np.sort(np.argsort(steepness, kind="stable")[-max(len(steepness) // 10, 1) :])
    return np.stack([places, thumbnail.take(places)])


def matches(sources: Iterable[Timed], candidates: Iterable[Timed], start: float) -> Iterator[Match]:
    """Each candidate frame with the source's that it shows. Those after the source's end are left out."""
    coming = (_Seen(number, *one, one[1].planes().thumbnail) for number, one in enumerate(sources, 1))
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
        if moment <= near[-1].seconds + step + slack / 2:
            for _ in range(_shown(near, moment, frame.planes().thumbnail)):
                near.popleft()
            yield near[0].number, near[0].frame, frame


def _shown(near: Sequence[_Seen], moment: float, thumbnail: np.ndarray) -> int:
    """The one that is on screen at `moment`, unless another is plainly the picture."""
    due = max(sum(one.seconds <= moment for one in near) - 1, 0)
    errors = np.stack([_errors(one.thumbnail, thumbnail) for one in near])
    # What no frame explains was treated, and may be a little more like any of them.
    treated = cv2.dilate(((least := errors.min(axis=0)) > _NOISE).view(np.uint8), _TREATMENT) > 0
    costs = (errors - least)[:, ~treated].sum(axis=1, dtype=float)
    return int(costs.argmin()) if costs[due] > _PLAINLY * costs.min() + _CHANCE else due


def _errors(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Levels beyond codec noise, whatever the brightness of the whole."""
    after = after if after.shape == before.shape else resize(after, before.shape[::-1])
    signed = cv2.blur(cv2.subtract(before, after, dtype=cv2.CV_16S), (3, 3))
    errors = cv2.convertScaleAbs(signed, beta=-float(np.median(signed[::7, ::7])))
    return np.clip(errors, _NOISE, _CAP) - np.uint8(_NOISE)
