"""Required text is present, forbidden text is gone, protected text reads as before, and targets are unreadable."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import BeforeValidator, Field, StringConstraints, TypeAdapter, field_validator

from ..imaging.delta import pixel_delta
from ..imaging.shapes import WrittenBox, window
from ..outcomes import Box
from .filters import scaled
from .judging import Judging, cannot_run, require_inside, require_same_size
from .ocr import Line, find_lines, overlaps, read_as_line
from .protocol import Oracle, OracleInput, OracleTarget, OracleVerdict

_CONFIDENT = 0.8  # clean print and real signs are read at 0.93 or more
_LEGIBLE = 0.5  # RapidOCR's own cut: below it, texture is being read as text
_NEAR = 0.75  # one wrong character in four
_PARTLY = 0.5
_FRAGMENT = 4  # characters in a row that give part of a text away
_LOOK_ALIKES = str.maketrans("oilsbz", "011582")


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str | int | float) else value


Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
Phrases = Annotated[tuple[Phrase, ...], BeforeValidator(_as_list)]


class Text(Oracle):
    required: Phrases = ()
    forbidden: Phrases = ()
    forbidden_in_source: bool = True
    region: WrittenBox | None = None
    protected: Literal["all"] | tuple[WrittenBox, ...] = ()
    targets: bool = True
    min_height: Annotated[int, Field(ge=0)] = 14

    @field_validator("protected", mode="before")
    @classmethod
    def _all_or_boxes(cls, value: object) -> object:
        """One clear complaint, in place of one for each side of the union."""
        if value == "all":
            return value
        if not isinstance(value, list | tuple) or not all(isinstance(box, list | tuple) for box in value):
            raise ValueError("write `all`, or a list of boxes such as [[left, top, right, bottom]]")
        return TypeAdapter(tuple[WrittenBox, ...]).validate_python(value)

    def judge(self, given: OracleInput) -> OracleVerdict:
        judging = Judging()
        self.examine(given, judging)
        return judging.verdict("the text reads as promised")

    def examine(self, given: OracleInput, judging: Judging) -> None:
        """Messages quote what the settings name and what protected text says, but never a target's text."""
        targets = given.targets if self.targets else ()
        if not (self.required or self.forbidden or self.protected or targets):
            raise cannot_run("there is no text to check. Set `required`, `forbidden` or `protected`, or give targets.")
        region = self.region or (0, 0, *given.source.size)
        require_inside(region, given.source.size, "region")
        before = after = []
        if self.required or self.forbidden or self.protected == "all":
            after = find_lines(given.candidate, _in_candidate(region, given))
        if self.forbidden or self.protected == "all":
            before = find_lines(given.source, region)
        for phrase in self.required:
            self._judge_reading(phrase, after, f"required text {phrase!r}", judging)
        for phrase in self.forbidden:
            self._judge_forbidden(phrase, before, after, given, judging)
        if self.protected == "all":
            self._judge_all_protected(before, after, given, judging)
        else:
            for box in self.protected:
                self._judge_protected(box, given, judging)
        for target in targets:
            self._judge_target(target, given, judging)

    def _clear(self, lines: Sequence[Line]) -> bool:
        return all(line.confidence >= _CONFIDENT and line.height >= self.min_height for line in lines)

    def _judge_reading(self, phrase: str, lines: Sequence[Line], subject: str, judging: Judging) -> bool:
        """Whether the lines hold the phrase clearly, as whole words, in its own letter case."""
        likeness, holding = _closest(phrase, lines)
        if _holds_exactly(phrase, holding) and self._clear(holding):
            return True
        if _holds_exactly(phrase, holding):
            judging.doubt(f"{subject} is too small or too faint to be sure of")
        elif _is_near(phrase, likeness):
            judging.doubt(f"{subject} is nearly there: it reads {_joined(holding)[:200]!r}")
        elif any(line.height < self.min_height for line in lines):
            judging.doubt(f"{subject} was not found, but some text is too small to read")
        else:
            judging.fail(
                f"{subject} is missing" + (f": it reads {_joined(holding)[:200]!r}" if likeness >= _PARTLY else "")
            )
        for line in holding if likeness >= _PARTLY else ():
            judging.point("text", line.box)
        return False

    def _judge_forbidden(
        self, phrase: str, before: Sequence[Line], after: Sequence[Line], given: OracleInput, judging: Judging
    ) -> None:
        subject = f"forbidden text {phrase!r}"
        was, originals = _closest(phrase, before)
        originals = originals if _is_near(phrase, was) else []
        in_place = [read_as_line(given.candidate, _in_candidate(line.box, given)) for line in originals]
        likeness, holding = max(_closest(phrase, after), _closest(phrase, in_place), key=lambda found: found[0])
        fragments = [line for line in after if _shares_fragment(phrase, line.text) and _lies_on(line, originals, given)]
        if _holds_exactly(phrase.casefold(), holding, fold=True):
            judging.fail(f"{subject} is still readable")
        elif _is_near(phrase, likeness) or fragments:
            holding = holding if _is_near(phrase, likeness) else fragments
            judging.doubt(f"{subject} may remain: {_joined(holding)[:200]!r} was read")
        else:
            holding = []
            if self.forbidden_in_source and not originals:
                judging.doubt(
                    f"{subject} cannot be read in the source either, so not finding it proves little "
                    "(set `forbidden_in_source: false` if it was never there)"
                )
            elif not self._clear(originals):
                judging.doubt(f"{subject} is too small or too faint in the source to be sure that it is gone")
            elif any(line.height < self.min_height and line.confidence < _CONFIDENT for line in after):
                judging.doubt(f"{subject} was not found, but some text is too small to read")
        for line in holding:
            judging.point("forbidden text", line.box)

    def _judge_all_protected(
        self, before: Sequence[Line], after: Sequence[Line], given: OracleInput, judging: Judging
    ) -> None:
        lines = [line for line in _legible(before) if not (given.mask and given.mask.requested[window(line.box)].any())]
        judging.evidence["protected_lines"] = len(lines)
        if not lines:
            judging.doubt("no protected text can be read in the source")
        for line in [line for line in lines if not _untouched(line.box, given)]:
            box, subject = _in_candidate(line.box, given), f"protected text {line.text[:200]!r}"
            there = [found for found in after if overlaps(found.box, box)] or [read_as_line(given.candidate, box)]
            if not self._clear([line]):
                judging.doubt(f"{subject} was repainted, and is too small or too faint in the source to compare")
            elif self._judge_reading(line.text, there, subject, judging):
                continue
            judging.point("protected text", box)

    def _judge_protected(self, box: Box, given: OracleInput, judging: Judging) -> None:
        require_inside(box, given.source.size, "protected")
        place = _in_candidate(box, given)
        before = _legible(find_lines(given.source, box)) or _legible([read_as_line(given.source, box)])
        if not before:
            judging.doubt(f"no protected text can be read in the source at {list(box)}")
        elif _untouched(box, given):
            return
        else:
            after = _legible(find_lines(given.candidate, place)) or [read_as_line(given.candidate, place)]
            was, now = _joined(before), _joined(after)
            subject = f"protected text {was[:200]!r}"
            if not self._clear(before):
                judging.doubt(f"{subject} was repainted, and is too small or too faint in the source to compare")
            elif self._judge_reading(was, after, subject, judging):
                if len(_skeleton(now)) <= len(_skeleton(was)):
                    return
                judging.doubt(f"{subject} has gained characters: it reads {now[:200]!r}")
        judging.point("protected text", place)

    def _judge_target(self, target: OracleTarget, given: OracleInput, judging: Judging) -> None:
        require_same_size(given)
        require_inside(target.box, given.source.size, f"target {target.id}")
        subject = f"target {target.id!r}"
        before = _legible(find_lines(given.source, target.box)) or _legible([read_as_line(given.source, target.box)])
        before = [line for line in before if len(_skeleton(line.text)) > 1]  # any blob can be read as one character
        after = find_lines(given.candidate, target.box) + [read_as_line(given.candidate, line.box) for line in before]
        likeness = max((_closest(line.text, after)[0] for line in before), default=0.0)
        judging.evidence[f"still_readable.{target.id}"] = round(likeness, 4)
        if likeness >= _NEAR:
            judging.fail(f"{subject} is still readable: {likeness:.0%} of a line's characters were read")
        elif likeness >= _PARTLY or any(_shares_fragment(old.text, new.text) for old in before for new in after):
            judging.doubt(f"{subject} is partly readable")
        elif not any(self._clear([line]) for line in before):
            judging.doubt(f"{subject} holds no clear text in the source, so not reading any now proves little")
        else:
            return
        judging.point(f"target {target.id}", target.box)


def _legible(lines: Sequence[Line]) -> list[Line]:
    return [line for line in lines if line.confidence >= _LEGIBLE and _skeleton(line.text)]


def _in_candidate(box: Box, given: OracleInput) -> Box:
    return scaled(box, given.source.size, given.candidate.size)


def _lies_on(line: Line, originals: Sequence[Line], given: OracleInput) -> bool:
    return any(overlaps(line.box, _in_candidate(original.box, given)) for original in originals)


def _untouched(box: Box, given: OracleInput) -> bool:
    if given.source.size != given.candidate.size:
        return False
    return not pixel_delta(given.source.pixels[window(box)], given.candidate.pixels[window(box)]).any()


def _joined(lines: Sequence[Line]) -> str:
    return " ".join(line.text for line in lines)


def _skeleton(text: str) -> str:
    """Letters and digits alone, with case, accents and the shapes that OCR confuses made equal."""
    plain = unicodedata.normalize("NFKD", text).casefold().translate(_LOOK_ALIKES)
    return "".join(mark for mark in plain if mark.isalnum())


def _holds_exactly(phrase: str, lines: Sequence[Line], *, fold: bool = False) -> bool:
    """As whole words and numbers: 10 is not in 100, nor 9.99 in 19.99, nor 5 in 5.50. Spacing is free."""
    wanted, text = (unicodedata.normalize("NFKC", words) for words in (phrase, _joined(lines)))
    pattern = r"\s*".join(re.escape(mark) for mark in wanted if not mark.isspace())
    bounded = rf"(?<![A-Za-z0-9À-ӿ])(?<!\d[.,]){pattern}(?![A-Za-z0-9À-ӿ])(?![.,]\d)"
    return re.search(bounded, text.casefold() if fold else text) is not None


def _is_near(phrase: str, likeness: float) -> bool:
    return likeness >= (_NEAR if len(_skeleton(phrase)) > 3 else 0.6)  # one wrong character in three


def _shares_fragment(phrase: str, text: str) -> bool:
    wanted, found = _skeleton(phrase), _skeleton(text)
    return any(wanted[start : start + _FRAGMENT] in found for start in range(len(wanted) - _FRAGMENT + 1))


def _closest(phrase: str, lines: Sequence[Line]) -> tuple[float, list[Line]]:
    """The shortest run of consecutive lines that is most like the phrase, and its likeness from 0 to 1."""
    wanted = _skeleton(phrase)
    best: tuple[tuple[bool, float, int], list[Line]] = ((False, 0.0, 0), [])
    for start in range(len(lines)):
        for stop in range(start + 1, len(lines) + 1):
            run = list(lines[start:stop])
            exact = _holds_exactly(phrase, run)
            rank = (exact, 1.0 if exact else _likeness(wanted, _skeleton(_joined(run))), -len(run))
            best = max(best, (rank, run), key=lambda found: found[0])
            if len(_skeleton(_joined(run[1:]))) >= len(wanted):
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
