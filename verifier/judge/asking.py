"""Put questions about crops of a pair to a model, once each, and keep a record of them."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Callable, MutableMapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ..imaging.filters import fitted_size, resized
from ..imaging.shapes import resized_box, window
from ..media import load_picture
from ..outcomes import Box
from .protocol import Model
from .results import Answer, Exchange, Side

_LONGEST_SIDE = 512  # pixels, which is what the embedded model takes
_NAMING = "What is the main object in this image? Answer with one word."
_READING = "Which lines of text are there? (OCR)"
_PLURAL = re.compile(r"\b(?:people|men|women|children|\w+[^\Wsui]s)(?: of .*)?$")


class ReadLine(NamedTuple):
    words: str
    box: Box


def is_plural(thing: str) -> bool:
    return bool(_PLURAL.search(thing.partition(" of ")[0]))


def presence(thing: str) -> str:
    opening = "Are there" if is_plural(thing) else "Is there an" if thing[0] in "aeiou" else "Is there a"
    return f"{opening} {thing} in this image? Answer yes or no."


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

    def sees(self, side: Side, box: Box, things: Sequence[str]) -> dict[str, float]:
        """The log-odds that each thing is there."""

        def odds(crop: np.ndarray, questions: list[str]) -> list[Answer]:
            return [round(value, 1) for value in self._model().odds(crop, questions)]

        return dict(zip(things, map(float, self._ask(side, box, list(map(presence, things)), odds)), strict=True))

    def names(self, side: Side, box: Box) -> str:
        """The main thing there, in letters only, since it goes into the next question."""
        said = self._ask(side, box, [_NAMING], lambda crop, _: [self._model().word(crop, _NAMING)[:60]])[0]
        return " ".join(re.findall("[a-z]+", re.sub(r"^\W*(?:an?|the) ", "", str(said).lower()))[:2])

    def reads(self, side: Side, box: Box) -> list[ReadLine]:
        def read(crop: np.ndarray, _: list[str]) -> list[Answer]:
            from ..oracles.ocr import find_lines

            picture = load_picture(crop)
            lines = [(line.text, line.box) for line in find_lines(picture, (0, 0, *picture.size))]
            return [json.dumps(lines, ensure_ascii=False)]

        extent, lines = (box[2] - box[0], box[3] - box[1]), []
        for words, within in json.loads(str(self._ask(side, box, [_READING], read)[0])):
            left, top, right, bottom = resized_box(within, fitted_size(box, _LONGEST_SIDE), extent)
            lines.append(ReadLine(words, (box[0] + left, box[1] + top, box[0] + right, box[1] + bottom)))
        return lines

    def in_source(self, box: Box) -> Box:
        return resized_box(box, self.size, self._source_size)

    def _ask(
        self, side: Side, box: Box, questions: list[str], ask: Callable[[np.ndarray, list[str]], list[Answer]]
    ) -> list[Answer]:
        crop = np.ascontiguousarray(resized(self.pictures[side][window(box)], fitted_size(box, _LONGEST_SIDE)))
        content = hashlib.sha256(crop.tobytes()).hexdigest()
        keys = {each: hashlib.sha256(f"{content}{crop.shape}{each}".encode()).hexdigest()[:32] for each in questions}
        if new := [question for question, key in keys.items() if key not in self._answers]:
            self._answers.update(zip((keys[question] for question in new), ask(crop, new), strict=True))
        answers = [self._answers[keys[question]] for question in questions]
        for question, answer in zip(questions, answers, strict=True):
            self.exchanges[Exchange(picture=side, bbox=self.in_source(box), question=question, answer=answer)] = None
        return answers
