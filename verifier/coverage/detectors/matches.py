"""The words of found text that `match` asks for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...imaging.boxes import area, shared_area
from ...imaging.shapes import window
from ...oracles.ocr import Line, find_lines
from ...outcomes import Box, missing_extra
from .private_text import TextSpan, matchers
from .protocol import Detection
from .text import TextLines, ink_in, inked

_SAME_ROW = 2.0  # heights between two pieces of one line: OCR parts a card's number at its wide spaces
_REPEATED = 0.9  # of a box, inside another: a line is searched alone and with its neighbours
_UNSURE = 0.7  # a score that makes a track doubtful, and keeps it


class TextMatch(Detection):
    """One with a type of its own."""

    type: str


class _Character(NamedTuple):
    line: Line
    offset: int


class Matches(TextLines):
    type = "match"

    def __init__(self, terms: Sequence[str]) -> None:
        self._matchers = matchers(terms)

    def detect(self, rgb: np.ndarray) -> list[Detection]:
        lines = find_lines(rgb, characters=True)
        found: list[Detection] = []
        for text, characters in _passages(lines):
            for kind, span in self._spans(text):
                covered = [one for one in characters[span.start : span.end] if one]
                for line in dict.fromkeys(one.line for one in covered):
                    indexes = [one.offset for one in covered if one.line is line]
                    score = max(line.confidence, _UNSURE) if span.sure else _UNSURE
                    found.append(match := TextMatch(_box(rgb, line, indexes[0], indexes[-1]), score))
                    match.type = kind
        kept: list[Detection] = []
        for one in sorted(found, key=lambda one: (-one.score, -area(one.box))):
            if all(shared_area(one.box, other.box) < _REPEATED * area(one.box) for other in kept):
                kept.append(one)
        return sorted(kept, key=lambda one: (one.box[1], one.box[0]))

    def _spans(self, text: str) -> list[tuple[str, TextSpan]]:
        """Those that overlap become one, of the kind that was named first."""
        try:
            spans = [(span, order) for order, (_, finder) in enumerate(self._matchers) for span in finder(text)]
        except ModuleNotFoundError:
            raise missing_extra("ocr", "matching text") from None
        merged: list[tuple[TextSpan, int]] = []
        for span, order in sorted(spans):
            if merged and span.start < (last := merged[-1][0]).end:
                joined = TextSpan(last.start, max(last.end, span.end), last.sure or span.sure)
                merged[-1] = joined, min(order, merged[-1][1])
            else:
                merged.append((span, order))
        return [(self._matchers[order][0], span) for span, order in merged]


def _passages(lines: list[Line]) -> Iterator[tuple[str, list[_Character | None]]]:
    """Lines that run on, beside or below each other, as one text: a number or a name may be broken over two."""
    passages: list[list[Line]] = []
    for line in lines:
        if before := next((passage for passage in reversed(passages) if _runs_on(passage, line)), None):
            before.append(line)
        else:
            passages.append([line])
    for passage in [*passages, *([line] for joined in passages if len(joined) > 1 for line in joined)]:
        characters = [one for line in passage for one in (None, *(_Character(line, i) for i in range(len(line.text))))]
        yield " ".join(line.text for line in passage), characters[1:]


def _runs_on(passage: list[Line], line: Line) -> bool:
    (left, top, _, bottom), last = line.box, passage[-1]
    if top < (last.box[1] + last.box[3]) / 2 < bottom:
        return -last.height < left - last.box[2] < _SAME_ROW * last.height
    return last.box[1] < top < last.box[3] + last.height and abs(left - passage[0].box[0]) < last.height


def _box(rgb: np.ndarray, line: Line, first: int, last: int) -> Box:
    """OCR places a character only roughly, so the box ends at the widest gap in the ink that is near."""
    left, top, right, bottom = line.box
    if not line.centres or bottom - top > right - left:
        return inked(rgb, line.box)
    columns = ink_in(rgb[window(line.box)]).sum(axis=0)

    def gap(own: int, step: int) -> int:
        other = own + step
        while 0 <= other < len(line.text) and line.text[other].isspace():
            other += step
        if not 0 <= other < len(line.text):
            return left if step < 0 else right
        start, stop = sorted(min(max(round(line.centres[one]) - left, 0), len(columns) - 1) for one in (own, other))
        between = columns[start : stop + 1]
        edges = np.flatnonzero(np.diff(between == between.min(), prepend=False, append=False)).reshape(-1, 2)
        return left + start + int(edges[np.ptp(edges, axis=1).argmax()].mean())

    start, stop = gap(first, -1), gap(last, 1)
    return inked(rgb, (start, top, max(stop, start + 1), bottom), line.box)
