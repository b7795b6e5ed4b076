"""Find which frame of the source a picture shows, and where: turned, shrunk, letterboxed or cropped."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ...imaging.filters import fitted_size
from ...media.loading import upright
from ..frames import Frame, resize

_SIDE = 48  # samples across a signature: a head's movement from one frame to the next still shows
_FEATURE_SIDE = 1024  # pixels at which features are matched
_CLEAR_MATCH, _MIN_MATCHES = 0.75, 10  # Lowe's ratio test, and more than chance ever lines up


@dataclass(frozen=True)
class Placement:
    frame: int
    likeness: float
    picture: np.ndarray
    """Upright, and without its bars: the whole of the source's frame at a size of its own."""
    valid: np.ndarray | None = None
    """Which of its pixels the original picture had, if it was a crop."""


def layouts(picture: np.ndarray, size: tuple[int, int]) -> Iterator[np.ndarray]:
    """Each way in which it could show a whole frame of `size`."""
    for orientation in range(1, 9):
        yield (turned := upright(picture, orientation))
        height, width = turned.shape
        scale = min(width / size[0], height / size[1])
        x, y = round((width - size[0] * scale) / 2), round((height - size[1] * scale) / 2)
        if (x or y) and 2 * x < width and 2 * y < height:
            yield turned[y : height - y, x : width - x]


def place_whole(pictures: Sequence[np.ndarray], frames: Iterable[Frame], size: tuple[int, int]) -> list[Placement]:
    """The best frame and layout for each, in one pass over the frames."""
    options = [list(layouts(picture, size)) for picture in pictures]
    signatures = np.stack([_signature(one) for own in options for one in own])
    best, numbers = np.full(len(signatures), -1.0), np.ones(len(signatures), int)
    for number, frame in enumerate(frames, 1):
        likeness = np.abs(signatures @ _signature(frame.planes().luma))
        numbers[likeness > best], best = number, np.maximum(best, likeness)
    placements, first = [], 0
    for own in options:
        chosen = first + int(best[first : first + len(own)].argmax())
        placements.append(Placement(int(numbers[chosen]), float(best[chosen]), own[chosen - first]))
        first += len(own)
    return placements


def place_part(picture: np.ndarray, source: np.ndarray, number: int) -> Placement | None:
    """By features, for a crop, a wider view, or a camera that has moved a little."""
    small, shown = reduced(source, _FEATURE_SIDE), reduced(picture, _FEATURE_SIDE)
    sift = cv2.SIFT.create(2000, contrastThreshold=0.02)
    (own, own_marks), (other, other_marks) = (sift.detectAndCompute(one, None) for one in (shown, small))
    if min(len(own), len(other)) < _MIN_MATCHES:
        return None
    pairs = cv2.BFMatcher().knnMatch(own_marks, other_marks, 2)
    clear = [first for first, second in pairs if first.distance < _CLEAR_MATCH * second.distance]
    if len(clear) < _MIN_MATCHES:
        return None
    start, end = np.array([(own[one.queryIdx].pt, other[one.trainIdx].pt) for one in clear], np.float32).swapaxes(0, 1)
    move, kept = cv2.estimateAffinePartial2D(np.ascontiguousarray(start), np.ascontiguousarray(end))
    if move is None or kept.sum() < _MIN_MATCHES or not 1 / 64 < (step := np.hypot(*move[0, :2])) < 64:
        return None
    zoom = min(1 / step, len(source) / len(small))  # as fine as both of them are
    size = max(round(small.shape[1] * zoom), 1), max(round(len(small) * zoom), 1)
    move = move * zoom
    move[:, 2] += (zoom - 1) / 2
    shown = cv2.GaussianBlur(shown, (0, 0), 0.4 / (step * zoom)) if step * zoom < 0.75 else shown
    valid = cv2.warpAffine(np.ones_like(shown), move, size, flags=cv2.INTER_NEAREST) > 0
    return Placement(number, 1, cv2.warpAffine(shown, move, size, borderMode=cv2.BORDER_REPLICATE), valid)


def reduced(luma: np.ndarray, side: int) -> np.ndarray:
    return luma if max(luma.shape) <= side else resize(luma, fitted_size((0, 0, *luma.shape[::-1]), side))


def _signature(luma: np.ndarray) -> np.ndarray:
    samples = cv2.resize(np.ascontiguousarray(luma), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA).astype(np.float32)
    samples -= samples.mean()
    return samples.ravel() / (np.linalg.norm(samples) + 1e-3)
