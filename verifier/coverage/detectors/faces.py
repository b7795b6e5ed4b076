"""Faces, by YuNet through OpenCV.

Its cost grows with the pixels: 70 ms for each million. So every frame gets a quick look at a small size, and some get
a thorough one. A small face that those find is then followed, forwards and backwards, in a crop round it.
"""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

import cv2
import numpy as np

from ...outcomes import Code, VerificationError
from ..boxes import grown, overlap
from ..frames import halve
from .face_model import model_path, read_model
from .protocol import Detection, Detector

_INTERVAL = 12  # frames from one thorough look to the next: half a second of most video
_QUICK_SIDE = 480  # finds faces from a fortieth of the frame's longer side
_CLOSE_UP_SIDE = 160  # YuNet was trained on faces of 10 to 300 px
_ENLARGED_SIDE, _LARGEST_SIDE = 1920, 4096  # a smaller frame is enlarged, at most twice; a larger one is reduced
_CROP, _CROP_FACES = 96, 3  # pixels and faces across the crop in which one is followed
_FOLLOWED_SCORE = 0.5  # a known face is followed down to this
_SAME = 0.5  # of the smaller box
_RIM = 0.12  # of YuNet's box on each side: hair and background, which an anonymizer's ellipse leaves out


class Faces(Detector):
    type = "face"
    least_score = 0.65  # hands and ears score up to about this; OpenCV's own default of 0.9 loses turned heads

    def __init__(self, model: str | None = None) -> None:
        self._name, self._model = model_path(model), np.frombuffer(read_model(model), np.uint8)
        self._own = threading.local()
        self._look(np.zeros((_CROP, _CROP, 3), np.uint8), 1)

    def detect(self, rgb: np.ndarray) -> list[Detection]:
        return next(self.scan([rgb]))

    def scan(self, frames: Iterable[np.ndarray]) -> Iterator[list[Detection]]:
        frames, known = iter(frames), []
        stretch = list(islice(frames, 1))
        with ThreadPoolExecutor(1) as pool:
            while stretch:
                thorough: Future[list[Detection]] = pool.submit(self._thorough, stretch[-1])
                found: deque[list[Detection]] = deque()
                for rgb in stretch:
                    found.append(self._followed(rgb, self._at_side(rgb, _QUICK_SIDE), known))
                    known = _distinct(found[-1], known)
                known = found[-1] = _distinct(sorted([*thorough.result(), *found[-1]], key=lambda one: -one.score))
                later = known
                for index in reversed(range(len(stretch) - 1)):
                    found[index] = self._followed(stretch[index], found[index], later)
                    later = _distinct(found[index], later)
                size = stretch[0].shape[1], stretch[0].shape[0]
                for faces in found:
                    yield [Detection(grown(face.box, -_RIM, size), face.score) for face in faces]
                stretch.clear()
                stretch += islice(frames, _INTERVAL)

    def _thorough(self, rgb: np.ndarray) -> list[Detection]:
        longer = max(rgb.shape)
        sides = {min(max(min(2 * longer, _ENLARGED_SIDE), longer), _LARGEST_SIDE), _CLOSE_UP_SIDE}
        if longer > 4 * _QUICK_SIDE:  # faces too large for the one size and too small for the other
            sides.add(_ENLARGED_SIDE * 2 // 3)
        return [face for side in sides for face in self._look(rgb, side / longer)]

    def _at_side(self, rgb: np.ndarray, side: int) -> list[Detection]:
        return self._look(rgb, min(side / max(rgb.shape), 1))

    def _followed(self, rgb: np.ndarray, found: list[Detection], known: list[Detection]) -> list[Detection]:
        """`found`, and those of the `known` faces that are still about where they were."""
        sure = [face for face in found if face.score >= self.sure_score]
        for face in _distinct(sure, known)[len(sure) :]:
            left, top, right, bottom = face.box
            side = _CROP_FACES * max(right - left, bottom - top)
            scale, x, y = _CROP / side, (left + right - side) / 2, (top + bottom - side) / 2
            inside = rgb[max(int(y), 0) : int(y + side), max(int(x), 0) : int(x + side)]
            for near in self._look(inside, scale) if inside.size else ():
                box = np.add(near.box, (max(int(x), 0), max(int(y), 0)) * 2).tolist()
                if overlap(box, face.box):
                    found = [*found, Detection(box, near.score)]
        return _distinct(sorted(found, key=lambda one: -one.score))

    def _look(self, rgb: np.ndarray, scale: float) -> list[Detection]:
        size = max(round(rgb.shape[1] * scale), 1), max(round(rgb.shape[0] * scale), 1)
        while rgb.shape[1] >= 2 * size[0] and rgb.shape[0] >= 2 * size[1]:
            rgb = halve(rgb)
        bgr = cv2.cvtColor(cv2.resize(rgb, size), cv2.COLOR_RGB2BGR)
        try:
            network = self._network()
            network.setInputSize(size)
            rows = network.detect(bgr)[1]
        except cv2.error:
            raise VerificationError(
                Code.MISSING_MODEL,
                f"{self._name} is no YuNet model that OpenCV can run. Run `pixelfence models download`, and use that.",
            ) from None
        faces = [] if rows is None else rows[np.isfinite(rows).all(axis=1) & (rows[:, 2:4] > 1).all(axis=1)].tolist()
        return [Detection([edge / scale for edge in (x, y, x + w, y + h)], rest[-1]) for x, y, w, h, *rest in faces]

    def _network(self) -> cv2.FaceDetectorYN:
        """One for each thread, since it keeps its input."""
        if not hasattr(self._own, "network"):
            logging = cv2.utils.logging  # pyright: ignore[reportAttributeAccessIssue]
            level = logging.setLogLevel(logging.LOG_LEVEL_SILENT)  # OpenCV 5 warns of a setting that it makes itself
            try:
                self._own.network = cv2.FaceDetectorYN.create(
                    "onnx", self._model, np.empty(0, np.uint8), (_CROP, _CROP), _FOLLOWED_SCORE
                )
            finally:
                logging.setLogLevel(level)
        return self._own.network


def _distinct(first: list[Detection], then: Iterable[Detection] | None = None) -> list[Detection]:
    """Without those that repeat an earlier one. With `then`, all of `first` stay."""
    kept = [] if then is None else list(first)
    for face in first if then is None else then:
        if all(overlap(face.box, other.box) < _SAME for other in kept):
            kept.append(face)
    return kept
