"""Put questions about crops of a pair to a model, once each, and keep a record of them."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Callable, MutableMapping
from functools import cache
from typing import NamedTuple

import numpy as np

from ..imaging.filters import fitted_size, resized
from ..imaging.shapes import bounding_box, resized_box, window
from ..outcomes import Box
from .protocol import CELLS, Model
from .results import Answer, Exchange, Side
from .sites import Glance

_LONGEST_SIDE = 512  # pixels, which is what the embedded model takes
_LONGEST_READ = 1024  # by OCR
_NAMING = "What is the main object in this image? Answer with one word."
_READING = "Which lines of text are there? (OCR)"
_PLURAL = re.compile(r"\b(?:people|men|women|children|\w+[^\Wsui]s)(?: of .*)?$")


class ReadLine(NamedTuple):
    words: str
    box: Box


def is_plural(thing: str) -> bool:
    return bool(_PLURAL.search(thing.partition(" of ")[0]))


def _placed(inner: Box, size: tuple[int, int], crop: Box) -> Box:
    """A box of a crop that was resized to `size`, in the whole picture."""
    left, top, right, bottom = resized_box(inner, size, (crop[2] - crop[0], crop[3] - crop[1]))
    return crop[0] + left, crop[1] + top, crop[0] + right, crop[1] + bottom


class Asker:
    """`answers` is by the content of the crop and the question. The model is opened only if one is not in it."""

    def __init__(
        self,
        pictures: dict[Side, np.ndarray],
        source_size: tuple[int, int],
        model: Callable[[], Model],
        answers: MutableMapping[str, Answer],
    ) -> None:
        self.pictures, self._source_size, self._model, self._answers = pictures, source_size, cache(model), answers
        self.size: tuple[int, int] = pictures["source"].shape[1::-1]
        self.exchanges: dict[Exchange, None] = {}

    def sees(self, side: Side, view: Glance, thing: str) -> float:
        """The log-odds that it is there."""
        opening = "Are there" if is_plural(thing) else "Is there an" if thing[0] in "aeiou" else "Is there a"
        question = f"{opening} {thing} in this image? Answer yes or no."
        odds = self._ask(side, view, question, lambda crop: round(self._model().odds(crop, view.cells, question), 1))
        return float(odds)

    def names(self, side: Side, view: Glance) -> str:
        """The main thing there, in letters only, since it goes into the next question."""
        said = self._ask(side, view, _NAMING, lambda crop: self._model().word(crop, view.cells, _NAMING)[:60])
        return " ".join(re.findall("[a-z]+", re.sub(r"^\W*(?:an?|the) ", "", str(said).lower()))[:2])

    def reads(self, side: Side, box: Box) -> list[ReadLine]:
        def read(crop: np.ndarray) -> str:
            from ..oracles.ocr import find_lines

            return json.dumps([(line.text, line.box) for line in find_lines(crop)], ensure_ascii=False)

        lines = json.loads(str(self._ask(side, Glance(box), _READING, read, _LONGEST_READ)))
        return [ReadLine(words, _placed(inner, fitted_size(box, _LONGEST_READ), box)) for words, inner in lines]

    def in_source(self, view: Glance) -> Box:
        box = _placed(bounding_box(view.cells) or (0, 0, CELLS, CELLS), (CELLS, CELLS), view.box)
        return resized_box(box, self.size, self._source_size)

    def _ask(
        self, side: Side, view: Glance, question: str, ask: Callable[[np.ndarray], Answer], longest: int = _LONGEST_SIDE
    ) -> Answer:
        crop = np.ascontiguousarray(resized(self.pictures[side][window(view.box)], fitted_size(view.box, longest)))
        content = crop.tobytes() + view.cells.tobytes() + f"{crop.shape}{question}".encode()
        key = hashlib.sha256(content).hexdigest()[:32]
        if key not in self._answers:
            self._answers[key] = ask(crop)
        answer = self._answers[key]
        self.exchanges[Exchange(picture=side, bbox=self.in_source(view), question=question, answer=answer)] = None
        return answer
