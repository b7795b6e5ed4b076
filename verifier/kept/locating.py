"""Where a piece of the source lies in the candidate, if it was moved, scaled, turned or relit."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, product
from typing import NamedTuple

import cv2
import numpy as np

from ..imaging.alignment.matrices import chained, inverse, stretched, through, times
from ..imaging.filters import blur, correlation, resized
from ..imaging.shapes import padded, window
from ..outcomes import Box

# Likeness: of the thing where it was expected; among many places, where any one edge fits well; and of a damaged thing.
_PLAINLY, _SURELY, _BARELY = 0.9, 0.99, 0.5
_FITTED_SIDE, _FEATURES_SIDES = 384, (512, 1600)  # pixels
_SWEPT_SIDE, _MOST_SWEPT = 40, 2**19  # pixels across the thing in a sweep, and in all of the candidate
_STOP = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 25, 1e-5
_TURNS = 0, -6, 6, -12, 12


class Landing(NamedTuple):
    matrix: np.ndarray  # from the source's pixels to the candidate's
    likeness: float


class Crops(NamedTuple):
    """A box of the source and what lies there in the candidate, at the coarser of their resolutions."""

    before: np.ndarray
    after: np.ndarray
    shown: np.ndarray  # the pixels that lie in the candidate's frame
    to_source: np.ndarray


def scale_of(matrix: np.ndarray) -> float:
    return float(abs(np.linalg.det(matrix[:, :2])) ** 0.5)


def carried(box: Box, matrix: np.ndarray, size: tuple[int, int]) -> Box:
    """The box round a box's image, cut to a frame."""
    corners = np.array([(x - 0.5, y - 0.5, 1) for x, y in product(box[::2], box[1::2])]) @ matrix.T + 0.5
    left, top = np.floor(corners.min(axis=0) + 0.01).clip(0, np.array(size) - 1).astype(int).tolist()
    right, bottom = np.ceil(corners.max(axis=0) - 0.01).clip((left + 1, top + 1), size).astype(int).tolist()
    return left, top, right, bottom


def crops(source: np.ndarray, candidate: np.ndarray, box: Box, matrix: np.ndarray, longest: int) -> Crops:
    extent = box[2] - box[0], box[3] - box[1]
    factor = min(1, round(scale_of(matrix) + 0.02, 1), longest / max(extent))
    before = resized(source[window(box)], size := times(extent, factor))
    to_source = stretched(size, extent) + np.array([[0, 0, box[0]], [0, 0, box[1]]])
    onto = chained(matrix, to_source)
    frame = candidate.shape[1], candidate.shape[0]
    near = padded(carried(box, matrix, frame), 8, frame)
    part, into = candidate[window(near)], onto - np.array([[0, 0, near[0]], [0, 0, near[1]]])
    if scale_of(onto) > 1.2:  # interpolation alone would alias
        whole = part.shape[1], part.shape[0]
        part = resized(part, reduced := times(whole, 1 / scale_of(onto)))
        into = chained(stretched(whole, reduced), into)
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    after = cv2.warpAffine(part, into, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    x, y = np.tensordot(onto, [*np.indices(size[::-1])[::-1], np.ones(size[::-1])], 1)
    return Crops(before, after, (x > -2) & (y > -2) & (x < frame[0] + 1) & (y < frame[1] + 1), to_source)


@dataclass(frozen=True, eq=False)
class Finder:
    """Both pictures in 8-bit RGB."""

    source: np.ndarray
    candidate: np.ndarray
    frame: np.ndarray  # where things lie that did not move
    restyled: bool = False  # a thing may have been painted anew, so only its edges tell
    earlier: Sequence[np.ndarray] = ()  # where things lay on an earlier frame
    noise: float = 1  # times what the map of change expects of a still

    @property
    def sizes(self) -> tuple[tuple[int, int], tuple[int, int]]:
        return (self.source.shape[1], self.source.shape[0]), (self.candidate.shape[1], self.candidate.shape[0])

    def find(self, box: Box, inside: np.ndarray, guesses: Iterable[np.ndarray] = ()) -> Landing | None:
        """`inside` marks the thing within its box. The nearest explanation wins, so a twin cannot stand in for it."""
        best, known = None, [self.frame, *guesses, *self.earlier]
        for number, guess in enumerate(chain(known, self._by_features(box), self._by_sweep(box, inside))):
            seen = self.refined(box, inside, guess)
            needed = max(1 - 0.8 * (1 - best.likeness), best.likeness + 0.005) if best else _BARELY
            best = seen if seen.likeness > needed and not self._is_twin(box, inside, seen) else best
            if best and best.likeness >= (_PLAINLY if number < len(known) else _SURELY):
                break
        return best

    def refined(self, box: Box, inside: np.ndarray, matrix: np.ndarray) -> Landing:
        """The guess itself, unless a small correction fits better; and no stretch, unless that fits better still."""
        near = padded(box, max(6, min(inside.shape) // 8), self.sizes[0])
        marked = np.pad(inside, [(box[axis] - near[axis], near[axis + 2] - box[axis + 2]) for axis in (1, 0)])

        def look(matrix: np.ndarray, side: int) -> tuple[Crops, np.ndarray]:
            pair = crops(self.source, self.candidate, near, matrix, side)
            return pair, resized(marked, (pair.shown.shape[1], pair.shown.shape[0])) & pair.shown

        def rated(matrix: np.ndarray) -> Landing:
            pair, zone = look(matrix, _FITTED_SIDE // 2)
            return Landing(matrix, correlation(*(self._detail(side, zone)[zone] for side in pair[:2])))

        def corrected(matrix: np.ndarray, motion: int, side: int) -> np.ndarray:
            slim = max(inside.shape) / min(inside.shape)
            pair, zone = look(matrix, round(min(side * slim, _FITTED_SIDE * slim**0.5)))
            before, after = (self._detail(rgb, zone).mean(axis=2) for rgb in pair[:2])
            within = cv2.erode(zone.view(np.uint8), np.ones((3, 3)))
            with suppress(cv2.error):  # it did not converge
                step = cv2.findTransformECC(after, before, np.eye(2, 3, dtype=np.float32), motion, _STOP, within, 3)[1]
                if np.abs(step[:, :2] - np.eye(2)).max() < 0.25:
                    return chained(matrix, pair.to_source, inverse(step), inverse(pair.to_source))
            return matrix

        fitted = matrix
        for motion, side in (cv2.MOTION_TRANSLATION, 48), (cv2.MOTION_AFFINE, 96), (cv2.MOTION_AFFINE, _FITTED_SIDE):
            fitted = corrected(fitted, motion, side)
        left, _, right = np.linalg.svd(fitted[:, :2])
        middle = np.reshape(box, (2, 2)).mean(axis=0)
        unstretched = through(scale_of(fitted) * left @ right, middle, fitted @ [*middle, 1])
        if np.linalg.cond(fitted[:, :2]) > 1.02:
            unstretched = corrected(unstretched, cv2.MOTION_EUCLIDEAN, 96)
        best, rigid = rated(matrix), rated(unstretched)
        best = rigid if 1 - rigid.likeness < 0.9 * (1 - best.likeness) else best
        # A thing with one or two straight edges fits as well however it is stretched along them.
        return free if (free := rated(fitted)).likeness > 1 - 0.9 * (_SURELY - best.likeness) else best

    def _is_twin(self, box: Box, inside: np.ndarray, seen: Landing) -> bool:
        """Whether the source already showed the same thing where this one was seen."""
        within = chained(inverse(self.frame), seen.matrix)
        middle = np.reshape(box, (2, 2)).mean(axis=0)
        if (np.abs(within @ [*middle, 1] - middle) < np.array(inside.shape[::-1]) / 2).all():
            return False
        return replace(self, candidate=self.source).refined(box, inside, within).likeness >= 0.8 * seen.likeness

    @cached_property
    def _matches(self) -> tuple[np.ndarray, np.ndarray]:
        """Points of the source, and the points of the candidate that look like them."""
        points, descriptions = [], []
        for rgb, size in zip((self.source, self.candidate), self.sizes, strict=True):
            reduced = times(size, np.clip(max(size), *_FEATURES_SIDES) / max(size))
            gray = cv2.cvtColor(resized(rgb, reduced), cv2.COLOR_RGB2GRAY)
            keys, described = cv2.SIFT.create(8000, 3, 0.02).detectAndCompute(gray, None)
            if len(keys) < 2:
                return np.empty((0, 2)), np.empty((0, 2))
            points.append(np.array([(*key.pt, 1) for key in keys]) @ stretched(reduced, size).T)
            descriptions.append(described)
        pairs = cv2.BFMatcher().knnMatch(descriptions[0], descriptions[1], 2)
        good = [best for best, second in pairs if best.distance < 0.8 * second.distance]
        return points[0][[match.queryIdx for match in good]], points[1][[match.trainIdx for match in good]]

    def _by_features(self, box: Box) -> Iterator[np.ndarray]:
        """From the features on it; for a small thing, from those round it, which moved with it."""
        before, after = self._matches
        away = np.hypot(*np.maximum(np.maximum(box[:2] - before, before - box[2:]), 0).T)
        for count in dict.fromkeys(max(np.count_nonzero(away == 0), least) for least in (3, 12, 48)):
            nearest = np.argsort(away, kind="stable")[:count]
            if len(nearest) > 2:
                matrix = cv2.estimateAffinePartial2D(before[nearest], after[nearest])[0]
                if matrix is not None and 0.2 < scale_of(matrix) / scale_of(self.frame) < 5:
                    yield matrix

    def _by_sweep(self, box: Box, inside: np.ndarray) -> Iterator[np.ndarray]:
        """For a thing with too few features: it is tried at every place, scale and turn."""
        middle, found = (np.reshape(box, (2, 2)).sum(axis=0) - 1) / 2, []
        factor = min(1, _SWEPT_SIDE / inside.size**0.5)
        size = times((inside.shape[1], inside.shape[0]), factor)
        weight, center = resized(inside.astype(np.float32), size) > 0.9, (np.array(size) - 1) / 2
        weight = weight if weight.mean() > inside.mean() / 2 else resized(inside.astype(np.float32), size) > 0
        thing = self._detail(resized(self.source[window(box)], size), weight).mean(axis=2)
        least, most = np.sort(np.log2([1, scale_of(self.frame)]))  # in pixels, or against the frame
        for scale in 2 ** np.arange(least - 1, most + 1.1, 1 / 6):
            reduced = times(self.sizes[1], factor / scale)
            if reduced[0] * reduced[1] > _MOST_SWEPT or reduced[0] < size[0] or reduced[1] < size[1]:
                continue
            field = self._detail(resized(self.candidate, reduced)).mean(axis=2)
            for degrees in _TURNS:
                turn = cv2.getRotationMatrix2D(center.tolist(), degrees, 1)
                turned = (cv2.warpAffine(plane.astype(np.float32), turn, size) for plane in (thing, weight))
                _, fit, _, corner = cv2.minMaxLoc(matches(field, *turned))
                landed = stretched(reduced, self.sizes[1]) @ [*(center + corner), 1]
                found.append((fit, through(scale * turn[:, :2], middle, landed)))
        return (matrix for _, matrix in sorted(found, key=lambda entry: -entry[0])[:4])

    def _detail(self, rgb: np.ndarray, zone: np.ndarray | None = None) -> np.ndarray:
        """Without the slow changes that light makes. What lies outside the zone does not leak in."""
        if self.restyled:
            rgb = np.sqrt(cv2.morphologyEx(rgb, cv2.MORPH_GRADIENT, np.ones((3, 3))).max(axis=2), dtype=np.float32)
        return np.atleast_3d(blur(rgb, 0.7, zone) - blur(rgb, 4, zone))


def matches(scene: np.ndarray, detail: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The correlation at each place. A plain place, whatever its faint pattern, scores low."""
    own = float((detail * detail * weight).sum()) + 1e-6
    power = cv2.matchTemplate(scene * scene, weight, cv2.TM_CCORR)
    return cv2.matchTemplate(scene, detail * weight, cv2.TM_CCORR) / np.sqrt(own * np.maximum(power, own / 2))
