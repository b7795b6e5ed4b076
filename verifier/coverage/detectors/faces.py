"""Faces, by YuNet through OpenCV.

Its cost grows with the pixels: 70 ms for each million. So every frame gets a quick look at a small size, and some get
a thorough one. A small face that those find is then followed, forwards and backwards, in a crop round it.
"""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import islice, product
from typing import NamedTuple

import cv2
import numpy as np

from ...imaging.boxes import grown, overlap
from ...inputs.files import read_file
from ...outcomes import Code, VerificationError
from ..frames import halve
from .face_model import YUNET, model_path
from .protocol import Detection, Detector

_INTERVAL = 12  # frames from one thorough look to the next: half a second of most video
_QUICK_SIDE = 480  # finds faces from a fortieth of the frame's longer side
_CLOSE_UP_SIDE = 160  # YuNet was trained on faces of 10 to 300 px
_THOROUGH_SIDE = 1280  # a smaller frame is enlarged towards this, at most twice
_VIDEO_SHARE, _LARGEST_SIDE = 2 / 3, 4096  # of a larger one; a face of 8 px still scores enough to be followed
_CROP, _CROP_FACES = 96, 3  # pixels and faces across the crop in which one is followed
_FOLLOWED_SCORE = 0.5  # a known face is followed down to this
_SAME = 0.5  # of the smaller box
RIM = 0.16  # of YuNet's box on each side: hair and background, which an anonymizer's ellipse leaves out
_CLOSE_UP = 128  # pixels across a closer look at one face
_POSES = ((28, 56), (0, -20, 20, -40, 40))  # the face's sizes and tilts in those looks
_WORTH_A_CLOSE_UP = 24  # pixels across
_QUIET = threading.Lock()  # the level of logging is the whole process's


class Face(NamedTuple):
    box: list[float]
    score: float
    landmarks: np.ndarray
    """The eyes, the tip of the nose and the corners of the mouth."""


class Faces(Detector):
    type = "face"
    least_score = 0.65  # hands and ears score up to about this; OpenCV's own default of 0.9 loses turned heads

    def __init__(self, model: str | None = None) -> None:
        self._path = model_path(model)
        self._model = np.frombuffer(read_file(self._path, limit=YUNET.max_bytes), np.uint8)
        self._networks: dict[tuple[int, tuple[int, int]], cv2.FaceDetectorYN] = {}
        self._look(np.zeros((_CROP, _CROP, 3), np.uint8), 1)

    def detect(self, rgb: np.ndarray) -> list[Detection]:
        return next(self.scan([rgb]))

    def scan(self, frames: Iterable[np.ndarray]) -> Iterator[list[Detection]]:
        frames, known = iter(frames), []
        stretch, share = list(islice(frames, 1)), 1  # the first may be a still, which gets no second chance
        with ThreadPoolExecutor(1) as pool:
            while stretch:
                thorough = pool.submit(self._thorough, stretch[-1], share)
                found: list[list[Detection]] = []
                for rgb in stretch:
                    quick = self._look(rgb, min(_QUICK_SIDE / max(rgb.shape), 1))
                    found.append(self._followed(rgb, quick, known))
                    known = _distinct(found[-1], known)
                seen = thorough.result()
                if share == 1 and max(stretch[0].shape) > _THOROUGH_SIDE:
                    self._networks.clear()  # the largest is not used again
                later = known = found[-1] = self._followed(stretch[-1], [*found[-1], *seen], seen)
                for index in reversed(range(len(stretch) - 1)):
                    found[index] = self._followed(stretch[index], found[index], later)
                    later = _distinct(found[index], later)
                size = stretch[0].shape[1], stretch[0].shape[0]
                for rgb, faces in zip(stretch, found, strict=True):
                    yield [Detection(grown(face.box, -RIM, size), self._confirmed(rgb, face)) for face in faces]
                stretch, share = [], _VIDEO_SHARE
                stretch += islice(frames, _INTERVAL)

    def in_middle(self, close_up: np.ndarray) -> Face | None:
        near, far = _CLOSE_UP / 2 - 4, _CLOSE_UP / 2 + 4
        faces = [face for face in self._faces(close_up) if overlap(face.box, (near, near, far, far))]
        return max(faces, key=lambda face: face.score, default=None)

    def _confirmed(self, rgb: np.ndarray, face: Detection) -> float:
        """A turned head scores low at one size and tilt, and high at several others. What is no face seldom does."""
        if not self.least_score <= face.score < self.sure_score or face.box[2] - face.box[0] < _WORTH_A_CLOSE_UP:
            return face.score
        looks = (close_up(rgb, face.box, side, degrees)[0] for side, degrees in product(*_POSES))
        scores = [one.score if (one := self.in_middle(view)) else 0 for seen in looks for view in (seen, seen[:, ::-1])]
        third_best = sorted(scores)[-3]
        return third_best if third_best >= self.sure_score else face.score

    def _thorough(self, rgb: np.ndarray, share: float) -> list[Detection]:
        longer = max(rgb.shape)
        sides = {min(max(min(2 * longer, _THOROUGH_SIDE), longer * share), _LARGEST_SIDE), _CLOSE_UP_SIDE}
        if max(sides) > 4 * _QUICK_SIDE:  # for faces too large for the one size and too small for the other
            sides.add(_THOROUGH_SIDE)
        return [face for side in sides for face in self._look(rgb, side / longer)]

    def _followed(self, rgb: np.ndarray, found: list[Detection], known: list[Detection]) -> list[Detection]:
        """`found`, and those of the `known` faces that are still about where they were."""
        sure = [face for face in found if face.score >= self.sure_score]
        for face in _distinct(sure, known)[len(sure) :]:
            left, top, right, bottom = face.box
            side = _CROP_FACES * max(right - left, bottom - top)
            x, y = round((left + right - side) / 2), round((top + bottom - side) / 2)
            inside = rgb[max(y, 0) : max(y + round(side), 0), max(x, 0) : max(x + round(side), 0)]
            for near in self._look(inside, _CROP / side, padded=True) if inside.size else ():
                box = np.add(near.box, (max(x, 0), max(y, 0)) * 2).tolist()
                if overlap(box, face.box):
                    found = [*found, Detection(box, near.score)]
        return _distinct([], sorted(found, key=lambda one: -one.score))

    def _look(self, rgb: np.ndarray, scale: float, *, padded: bool = False) -> list[Detection]:
        size = max(round(rgb.shape[1] * scale), 1), max(round(rgb.shape[0] * scale), 1)
        while rgb.shape[1] >= 2 * size[0] and rgb.shape[0] >= 2 * size[1]:
            rgb = halve(rgb)
        rgb = cv2.resize(rgb, size)
        if padded:
            rgb = np.pad(rgb, [(0, _CROP), (0, _CROP), (0, 0)])[:_CROP, :_CROP]
        return [Detection([edge / scale for edge in face.box], face.score) for face in self._faces(rgb)]

    def _faces(self, rgb: np.ndarray) -> list[Face]:
        try:
            rows = self._network((rgb.shape[1], rgb.shape[0])).detect(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1]
        except cv2.error:
            raise VerificationError(
                Code.MISSING_MODEL,
                f"{self._path} is no YuNet model that OpenCV can run. Run `pixelfence models download`, and use that.",
            ) from None
        faces = [] if rows is None else rows[np.isfinite(rows).all(axis=1) & (rows[:, 2:4] > 1).all(axis=1)].tolist()
        return [Face([x, y, x + w, y + h], score, np.reshape(marks, (-1, 2))) for x, y, w, h, *marks, score in faces]

    def _network(self, size: tuple[int, int]) -> cv2.FaceDetectorYN:
        """One for each thread and size, since it keeps its input, and a change of size costs as much as a look."""
        if (key := (threading.get_ident(), size)) not in self._networks:
            logging = cv2.utils.logging  # pyright: ignore[reportAttributeAccessIssue]
            with _QUIET, ExitStack() as stack:  # OpenCV 5 warns of a setting that it makes itself
                stack.callback(logging.setLogLevel, logging.setLogLevel(logging.LOG_LEVEL_SILENT))
                empty = np.empty(0, np.uint8)
                self._networks[key] = cv2.FaceDetectorYN.create("onnx", self._model, empty, size, _FOLLOWED_SCORE)
        return self._networks[key]


def close_up(rgb: np.ndarray, box: Sequence[float], side: int, degrees: float = 0) -> tuple[np.ndarray, np.ndarray]:
    """With the box in its middle, `side` pixels long; and the matrix that leads back."""
    scale = side / max(box[2] - box[0], box[3] - box[1])
    left, top, right, bottom = grown(box, _CLOSE_UP / side, (rgb.shape[1], rgb.shape[0]))
    centre, part, reduced = np.reshape(box, (2, 2)).mean(axis=0), rgb[top:bottom, left:right], 1
    while scale * reduced < 0.7:
        part, reduced = halve(part), 2 * reduced
    forth = cv2.getRotationMatrix2D((0, 0), degrees, scale)
    forth[:, 2] = _CLOSE_UP / 2 - forth[:, :2] @ centre
    from_part = np.column_stack([forth[:, :2] * reduced, forth[:, 2] + forth[:, :2] @ (left, top)])
    return cv2.warpAffine(part, from_part, (_CLOSE_UP, _CLOSE_UP)), cv2.invertAffineTransform(forth)


def _distinct(first: list[Detection], then: Iterable[Detection]) -> list[Detection]:
    """All of `first`, and those of `then` that repeat no earlier one."""
    kept = list(first)
    for face in then:
        if all(overlap(face.box, other.box) < _SAME for other in kept):
            kept.append(face)
    return kept
