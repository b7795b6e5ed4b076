"""Match a phrase against lines of text as OCR reads them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from .ocr import Line

NEAR = 0.75  # one wrong character in four
_FRAGMENT = 4  # characters in a row that give part of a text away
_LOOK_ALIKES = str.maketrans("oilsbz", "011582")
_LIKE_DIGIT = {"0": "0oOD", "1": "1iIl|", "2": "2zZ", "5": "5sS", "8": "8B"}


def joined(lines: Sequence[Line]) -> str:
    return " ".join(line.text for line in lines)


def skeleton(text: str) -> str:
    """Letters and digits alone, with case, accents and the shapes that OCR confuses made equal."""
    plain = unicodedata.normalize("NFKD", text).casefold().translate(_LOOK_ALIKES)
    return "".join(mark for mark in plain if mark.isalnum())


def holds_exactly(phrase: str, lines: Sequence[Line], *, fold: bool = False) -> bool:
    """As whole words and numbers: 10 is not in 100, nor 9.99 in 19.99, nor 5 in 5.50. Spacing is free."""
    wanted, text = (unicodedata.normalize("NFKC", words) for words in (phrase, joined(lines)))
    pattern = r"\s*".join(re.escape(mark) for mark in wanted if not mark.isspace())
    bounded = rf"(?<![A-Za-z0-9À-ӿ])(?<!\d[.,]){pattern}(?![A-Za-z0-9À-ӿ])(?![.,]\d)"
    return re.search(bounded, text.casefold() if fold else text) is not None


def lacks_a_number(phrase: str, lines: Sequence[Line]) -> bool:
    """Whether some number of the phrase is absent, however it is spaced or punctuated, and whatever OCR confuses."""
    wanted, text = (unicodedata.normalize("NFKC", words) for words in (phrase, joined(lines)))
    for number in re.findall(r"\d+(?:[.,]\d+)*", wanted):
        digits = r"\W*".join(f"[{_LIKE_DIGIT.get(digit, digit)}]" for digit in re.findall(r"\d", number))
        if not re.search(rf"(?<!\d){digits}(?!\d)", text):
            return True
    return False


def is_near(phrase: str, likeness: float) -> bool:
    return likeness >= (NEAR if len(skeleton(phrase)) > 3 else 0.6)  # one wrong character in three


def shares_fragment(phrase: str, text: str) -> bool:
    wanted, found = skeleton(phrase), skeleton(text)
    return any(wanted[start : start + _FRAGMENT] in found for start in range(len(wanted) - _FRAGMENT + 1))


def closest(phrase: str, lines: Sequence[Line]) -> tuple[float, list[Line]]:
    """The shortest run of consecutive lines that is most like the phrase, and its likeness from 0 to 1."""
    wanted = skeleton(phrase)
    best: tuple[tuple[bool, float, int], list[Line]] = ((False, 0.0, 0), [])
    for start in range(len(lines)):
        for stop in range(start + 1, len(lines) + 1):
            run = list(lines[start:stop])
            exact = holds_exactly(phrase, run)
            rank = (exact, 1.0 if exact else _likeness(wanted, skeleton(joined(run))), -len(run))
            best = max(best, (rank, run), key=lambda found: found[0])
            if len(skeleton(joined(run[1:]))) >= len(wanted):
                break
    return best[0][1], best[1]


def _likeness(wanted: str, text: str) -> float:
    """One less the edits that turn the best-fitting part of `text` into `wanted`, per character (Sellers' method)."""
    if not wanted:
        return 0.0
    marks = np.array([ord(mark) for mark in text], int)
    positions = np.arange(len(text) + 1)
    edits = np.zeros(len(text) + 1, int)
    for row, mark in enumerate(wanted, 1):
        edits = np.concatenate([[row], np.minimum(edits[1:] + 1, edits[:-1] + (marks != ord(mark)))])
        edits = np.minimum.accumulate(edits - positions) + positions
    return 1 - int(edits.min()) / len(wanted)
