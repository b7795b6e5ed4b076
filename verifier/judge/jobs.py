"""Whether one request was carried out at one site. Each question is put to both pictures, and only the shift counts."""

from __future__ import annotations

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from ..outcomes import Box
from .asking import Asker, ReadLine
from .requests import EditRequest
from .results import Side

SHIFT = 3.0  # log-odds; true removals shift by 5 to 10, and things that were not touched by up to 2
THERE = -1.0  # log-odds; the model leans to no, and says about -4 of what is absent
_STIRRED = 2.0  # a shift that proves nothing, and rules nothing out
_SHORTEST_WORD = 3  # letters; OCR finds shorter ones in fur and foliage


@dataclass(frozen=True)
class Sign:
    """What a site shows of a request."""

    done: Literal["yes", "maybe", "no"]
    reason: str
    shown: tuple[tuple[Side, str], ...] = ()  # where its subjects are to be seen, by name
    lines: tuple[Box, ...] = ()  # of words that were to change
    lost: str = ""  # other words, which went too


def sign_of(request: EditRequest, asker: Asker, crop: Box) -> Sign:
    if request.kind == "words":
        return _of_words(request, asker, crop)
    if request.kind == "remove":
        return shift_of(request.before, asker, crop, "source")
    if request.kind == "move":
        gone, come = (shift_of(request.subject, asker, crop, side) for side in ("source", "candidate"))
        return min(gone, come, key=lambda sign: ("yes", "maybe", "no").index(sign.done))
    old = request.subject or request.before
    new = f"{request.after} {request.subject}".strip()
    if not old:
        return shift_of(new, asker, crop, "candidate")
    before, after = (asker.sees(side, crop, [old, new]) for side in ("source", "candidate"))
    come = shift_of(new, asker, crop, "candidate")
    if come.done == "no":
        return come
    if before[old] < THERE:
        return Sign("maybe", f"{come.reason}, but “{old}” was not seen there before ({before[old]:+})")
    if request.subject and after[old] < THERE:
        return Sign("maybe", f"{come.reason}, but “{old}” is no longer seen there ({after[old]:+})")
    return Sign(come.done, come.reason, (("source", old), ("candidate", new)))


def shift_of(thing: str, asker: Asker, crop: Box, only_in: Side) -> Sign:
    """Whether the thing is in that picture's crop, and not in the other's."""
    before, after = (asker.sees(side, crop, [thing])[thing] for side in ("source", "candidate"))
    has, lacks = (before, after) if only_in == "source" else (after, before)
    odds = f"({before:+} before, {after:+} after)"
    if has - lacks >= SHIFT and has >= THERE and lacks < 0:
        return Sign("yes", f"“{thing}” {'went' if only_in == 'source' else 'came'} {odds}", ((only_in, thing),))
    if (has - lacks >= _STIRRED and has >= THERE - _STIRRED) or lacks < THERE <= has:
        return Sign("maybe", f"“{thing}” may have {'gone' if only_in == 'source' else 'come'} {odds}")
    if min(has, lacks) >= THERE:  # a second cup beside the first looks the same to this question
        return Sign("maybe", f"“{thing}” is seen in both pictures {odds}")
    if lacks >= THERE:
        return Sign("no", f"“{thing}” {'came' if only_in == 'source' else 'went'} instead {odds}")
    return Sign("no", f"“{thing}” is seen in neither picture {odds}")


def _of_words(request: EditRequest, asker: Asker, crop: Box) -> Sign:
    """Read by OCR, which spells better than a small model and takes no orders from what it reads."""
    before, after = (asker.reads(side, crop) for side in ("source", "candidate"))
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
    lost = [line for line in gone if line not in replaced and _is_whole(line, crop)]
    return Sign("yes", reason, lines=tuple(line.box for line in (*fresh, *replaced)), lost=_joined(lost))


def new_words(asker: Asker, crop: Box) -> str:
    after = [line for line in asker.reads("candidate", crop) if len(_letters(line.words)) >= _SHORTEST_WORD]
    old = _joined(asker.reads("source", crop)) if after else ""
    return _joined([line for line in after if not _is_near(line.words, old)])


def _letters(text: str) -> str:
    return "".join(mark for mark in text.casefold() if mark.isalnum())


def _is_near(words: str, text: str) -> bool:
    """As OCR may read the same line twice."""
    own = _letters(words)
    return sum(block.size for block in SequenceMatcher(None, own, _letters(text)).get_matching_blocks()) >= 0.8 * len(
        own
    )


def _count(phrase: str, lines: list[ReadLine]) -> int:
    """As whole words, however they are spaced: 10 is not in 100."""
    pattern = r"[\W_]*".join(map(re.escape, _letters(phrase)))
    return len(re.findall(rf"(?<![a-z0-9]){pattern}(?![a-z0-9])", _joined(lines).casefold()))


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
