"""Whether words changed as asked. OCR spells better than a small model, and takes no orders from what it reads."""

from __future__ import annotations

import re
from collections.abc import Iterable
from difflib import SequenceMatcher

import numpy as np

from ..imaging.shapes import padded, window
from ..outcomes import Box
from .asking import Asker, ReadLine
from .requests import EditRequest
from .results import Sign
from .sites import Site

_WHOLE_LINES = 768  # pixels a side, since one letter may be all that changed in a line
_LOOK_ALIKES = str.maketrans("01i", "oll")
_DECIMAL_MARK = re.compile(r"(?<=\d)[.,](?=\d)")  # it counts as a letter
_SHORTEST_WORD = 3  # letters; OCR finds shorter ones in fur and foliage


def sign_of_words(request: EditRequest, asker: Asker, site: Site) -> Sign:
    crop = site.crop(fewest=_WHOLE_LINES)
    before, after = (_touching(asker.reads(side, crop), site.pixels) for side in ("source", "candidate"))
    old, new = ("".join(_letters(line.words) for line in lines) for lines in (before, after))
    going, coming = _letters(request.before), _letters(request.after)
    reason = f"it read “{_joined(before)}”, and now reads “{_joined(after)}”"
    if old == new:
        return Sign("no", f"it still reads “{_joined(after)}”" if new else "no words are read there")
    came = not coming or _count(request.after, after) > _count(request.after, before)
    went = not going or going in coming or _count(request.before, after) < _count(request.before, before)
    if not (came and went):
        return Sign("maybe" if _is_near(coming, new) or not (coming and new) else "no", reason)
    fresh = [line for line in after if coming and _overlaps(line.words, coming) and line.words not in _joined(before)]
    gone = [line for line in before if _letters(line.words) not in new]
    replaced = [line for line in gone if (_overlaps(line.words, going) if going else _beside(line, fresh))]
    boxes = tuple(line.box for line in (*fresh, *replaced))
    lost = [line for line in _touching(gone, outside_lines(site.pixels, boxes)) if _is_whole(line, crop)]
    return Sign("yes", reason, lines=boxes, lost=_joined(lost))


def outside_lines(pixels: np.ndarray, lines: Iterable[Box]) -> np.ndarray:
    rest = pixels.copy()
    for left, top, right, bottom in lines:
        rest[window(padded((left, top, right, bottom), min(right - left, bottom - top) // 4, rest.shape[::-1]))] = False
    return rest


def new_words(asker: Asker, site: Site) -> str:
    lines = _touching(asker.reads("candidate", site.crop()), site.pixels)
    after = [line for line in lines if len(_letters(line.words)) >= _SHORTEST_WORD]
    old = _joined(asker.reads("source", site.crop())) if after else ""
    return _joined([line for line in after if not _is_near(line.words, old)])


def _touching(lines: list[ReadLine], pixels: np.ndarray) -> list[ReadLine]:
    return [line for line in lines if pixels[window(line.box)].any()]


def _letters(text: str) -> str:
    return "".join(mark for mark in text.casefold() if mark.isalnum())


def _is_near(words: str, text: str) -> bool:
    """As OCR may read the same line twice."""
    first, second = (_letters(each).translate(_LOOK_ALIKES) for each in (words, text))
    blocks = SequenceMatcher(None, first, second).get_matching_blocks()
    return sum(block.size for block in blocks) >= 0.8 * len(_letters(words))


def _count(phrase: str, lines: list[ReadLine]) -> int:
    """As whole words, however they are spaced: 10 is not in 100, nor 19.99 in 199.9."""
    wanted, text = (_DECIMAL_MARK.sub("p", each.casefold()) for each in (phrase, _joined(lines)))
    pattern = r"[\W_]*".join(map(re.escape, _letters(wanted)))
    return len(re.findall(rf"(?<![a-z0-9]){pattern}(?![a-z0-9])", text))


def _overlaps(words: str, letters: str) -> bool:
    return bool(own := _letters(words)) and (own in letters or letters in own)


def _beside(line: ReadLine, others: list[ReadLine]) -> bool:
    x, y = (line.box[0] + line.box[2]) / 2, (line.box[1] + line.box[3]) / 2
    return any(box[0] <= x < box[2] and box[1] <= y < box[3] for _, box in others)


def _is_whole(line: ReadLine, crop: Box) -> bool:
    """One that the crop cuts is read differently each time."""
    return min(line.box[0] - crop[0], line.box[1] - crop[1], crop[2] - line.box[2], crop[3] - line.box[3]) > 2


def _joined(lines: list[ReadLine]) -> str:
    return " ".join(line.words for line in lines)
