"""Required text is present, forbidden text is gone, protected text reads as before, and targets are unreadable."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import BeforeValidator, Field, StringConstraints, TypeAdapter, field_validator

from ..imaging.alignment.matrices import stretched
from ..imaging.filters import seen
from ..imaging.shapes import WrittenBox, resized_box, window
from ..kept.locating import Finder
from ..media import Picture
from ..outcomes import Box, Status
from .judging import Judging, cannot_run, require_inside, require_same_size
from .kept_lines import CONFIDENT, judge_lines, printed_lines
from .ocr import Line, find_lines, find_slanted_lines, overlaps, read_as_line
from .phrases import NEAR, closest, holds_exactly, is_near, joined, lacks_a_number, shares_fragment, skeleton
from .protocol import Oracle, OracleInput, OracleTarget, OracleVerdict

_LEGIBLE = 0.5  # RapidOCR's own cut: below it, texture is being read as text
_PARTLY = 0.5


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str | int | float) else value


Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
Phrases = Annotated[tuple[Phrase, ...], BeforeValidator(_as_list)]
_Found = Sequence[tuple[str, Picture, Sequence[Line]]]  # each way to see the candidate: its name, pixels and lines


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
        """Messages quote only the settings. What was read goes to `Judging.quote`, and a target's text nowhere."""
        targets = given.targets if self.targets else ()
        if not (self.required or self.forbidden or self.protected or targets):
            raise cannot_run("there is no text to check. Set `required`, `forbidden` or `protected`, or give targets.")
        region = self.region or (0, 0, *given.source.size)
        require_inside(region, given.source.size, "region")
        place = _in_candidate(region, given)
        after = _lines_for((*self.required, *self.forbidden), given.candidate, place)
        for phrase in self.required:
            self._judge_required(phrase, after[phrase], given, judging)
        if self.forbidden:
            before, found = find_lines(given.source, region), [("", given.candidate, after)]
            if hidden := _under_transparency(given.candidate):
                found.append((" under transparency", hidden, _lines_for(self.forbidden, hidden, place)))
            for phrase in self.forbidden:
                own = [(where, picture, lines[phrase]) for where, picture, lines in found]
                self._judge_forbidden(phrase, before, own, given, judging)
        for box in [region] if self.protected == "all" else self.protected:
            self._judge_protected(box, given, judging)
        for target in targets:
            self._judge_target(target, given, judging)

    def _clear(self, lines: Sequence[Line]) -> bool:
        return all(line.confidence >= CONFIDENT and line.height >= self.min_height for line in lines)

    def _judge_required(self, phrase: str, lines: Sequence[Line], given: OracleInput, judging: Judging) -> None:
        """The lines must hold the phrase clearly, as whole words, in its own letter case."""
        subject, (likeness, holding) = f"required text {phrase!r}", closest(phrase, lines)
        if holds_exactly(phrase, holding) and self._clear(holding):
            return
        if holds_exactly(phrase, holding):
            judging.doubt(f"{subject} is too small or too faint to be sure of")
        elif likeness >= _PARTLY and self._has_wrong_number(phrase, holding, given.candidate):
            judging.fail(f"{subject} reads with another number")
        elif is_near(phrase, likeness):
            judging.doubt(f"{subject} is nearly there, but reads otherwise")
        elif any(line.height < self.min_height for line in lines):
            judging.doubt(f"{subject} was not found, but some text is too small to read")
        else:
            judging.fail(f"{subject} is missing")
        for line in holding if likeness >= _PARTLY else ():
            judging.point("text", line.box)
            judging.quote("read in the candidate", line.text, line.box)

    def _has_wrong_number(self, phrase: str, lines: Sequence[Line], candidate: Picture) -> bool:
        """A line's confidence is a mean over its characters, so a second reading, cut otherwise, must agree."""
        if not (self._clear(lines) and lacks_a_number(phrase, lines)):
            return False
        again = [read_as_line(candidate, line.box) for line in lines]
        return self._clear(again) and lacks_a_number(phrase, again)

    def _judge_forbidden(
        self, phrase: str, before: Sequence[Line], found: _Found, given: OracleInput, judging: Judging
    ) -> None:
        subject = f"forbidden text {phrase!r}"
        was, originals = closest(phrase, before)
        originals = originals if is_near(phrase, was) else []
        for where, picture, after in found:
            in_place = [read_as_line(picture, _in_candidate(line.box, given)) for line in originals]
            likeness, holding = max(closest(phrase, after), closest(phrase, in_place), key=lambda near: near[0])
            if not is_near(phrase, likeness):
                holding = [x for x in after if shares_fragment(phrase, x.text) and _lies_on(x, originals, given)]
            for line in holding:
                judging.point("forbidden text", line.box)
                judging.quote("read in the candidate", line.text, line.box)
            if holds_exactly(phrase.casefold(), holding, fold=True):
                judging.fail(f"{subject} is still readable{where}")
                return
            if holding:
                judging.doubt(f"{subject} may remain{where}: something like it was read")
        if self.forbidden_in_source and not originals:
            judging.doubt(
                f"{subject} cannot be read in the source either, so not finding it proves little "
                "(set `forbidden_in_source: false` if it was never there)"
            )
        elif not self._clear(originals):
            judging.doubt(f"{subject} is too small or too faint in the source to be sure that it is gone")
        elif any(line.height < self.min_height and line.confidence < CONFIDENT for line in found[0][2]):
            judging.doubt(f"{subject} was not found, but some text is too small to read")

    def _judge_protected(self, box: Box, given: OracleInput, judging: Judging) -> None:
        """As `keep: text` does, but a line stays in its place and its glyphs may be restyled."""
        require_inside(box, given.source.size, "protected")
        finder, place = restyled(given), _in_candidate(box, given)
        before, after = _legible(printed_lines(finder.source, box)), printed_lines(finder.candidate, place)
        if self.protected == "all":
            before = [line for line in before if not (given.mask and given.mask.requested[window(line.box)].any())]
            judging.evidence["protected_lines"] = len(before)
        elif not (before := before or _legible([read_as_line(given.source, box)])):
            judging.point("protected text", place)
        elif len(skeleton(joined(_legible(after)))) > len(skeleton(joined(before))):
            judging.doubt(f"the protected text at {list(box)} has gained characters")
            judging.point("protected text", place)
        if not before:
            judging.doubt(f"no protected text can be read in the source at {list(box)}")
        lines = {line.box: line if self._clear([line]) else replace(line, confidence=0) for line in before}
        for kept in judge_lines(finder, list(lines.values()), after, np.zeros(finder.source.shape[:2], bool)):
            if kept.status is not Status.PASS:
                (judging.fail if kept.status is Status.FAIL else judging.doubt)(kept.message)
                judging.point("protected text", at := _in_candidate(kept.bbox, given))
                judging.quote("read in the source", lines[kept.bbox].text, at)
                for line in (line for line in after if overlaps(line.box, at)):
                    judging.quote("read in the candidate", line.text, line.box)

    def _judge_target(self, target: OracleTarget, given: OracleInput, judging: Judging) -> None:
        require_same_size(given)
        require_inside(target.box, given.source.size, f"target {target.id}")
        subject = f"target {target.id!r}"
        before = _legible(find_lines(given.source, target.box)) or _legible([read_as_line(given.source, target.box)])
        before = [line for line in before if len(skeleton(line.text)) > 1]  # any blob can be read as one character
        after = []
        for picture in filter(None, (given.candidate, _under_transparency(given.candidate))):
            after += find_lines(picture, target.box) + [read_as_line(picture, line.box) for line in before]
        likeness = max((closest(line.text, after)[0] for line in before), default=0.0)
        judging.evidence[f"still_readable.{target.id}"] = round(likeness, 4)
        if likeness >= NEAR:
            judging.fail(f"{subject} is still readable: {likeness:.0%} of a line's characters were read")
        elif likeness >= _PARTLY or any(shares_fragment(old.text, new.text) for old in before for new in after):
            judging.doubt(f"{subject} is partly readable")
        elif not any(self._clear([line]) for line in before):
            judging.doubt(f"{subject} holds no clear text in the source, so not reading any now proves little")
        else:
            return
        judging.point(f"target {target.id}", target.box)


def _lines_for(phrases: Sequence[str], picture: Picture, box: Box) -> dict[str, list[Line]]:
    """The lines to judge each phrase by: those of a slanted look, if only that finds it."""
    upright = find_lines(picture, box) if phrases else []
    missed = [phrase for phrase in phrases if not is_near(phrase, closest(phrase, upright)[0])]
    slanted = find_slanted_lines(picture, box) if missed else []
    recovered = [phrase for phrase in missed if is_near(phrase, closest(phrase, slanted)[0])]
    return {phrase: slanted if phrase in recovered else upright for phrase in phrases}


def _under_transparency(picture: Picture) -> Picture | None:
    """The stored colours, which any program that drops alpha shows."""
    return Picture(picture.pixels[..., :3], picture.header, picture.name) if picture.has_transparency else None


def _legible(lines: Sequence[Line]) -> list[Line]:
    return [line for line in lines if line.confidence >= _LEGIBLE and skeleton(line.text)]


def _in_candidate(box: Box, given: OracleInput) -> Box:
    return resized_box(box, given.source.size, given.candidate.size)


def _lies_on(line: Line, originals: Sequence[Line], given: OracleInput) -> bool:
    return any(overlaps(line.box, _in_candidate(original.box, given)) for original in originals)


def restyled(given: OracleInput) -> Finder:
    frame = stretched(given.source.size, given.candidate.size)
    return Finder(seen(given.source), seen(given.candidate), frame, restyled=True)
