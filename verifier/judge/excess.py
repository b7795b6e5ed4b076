"""Whether an editor that did the job at a site did more there."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..imaging.filters import fraction
from ..imaging.shapes import padded, window
from ..outcomes import Box
from .asking import Asker
from .consequences import is_shadow
from .jobs import THERE, Sign, new_words, shift_of
from .results import Side
from .sites import Site, crop_round, parts_of

_PARTS = 3
_GLIMPSED = -2.5  # log-odds of a thing, given a third of it; its surroundings alone get -3 to -6
_BEYOND_WORDS = 0.15  # of a site; a place has a faint rim, and letters have ornaments
_PEOPLE = re.compile(
    r"\b(?:person|people|(?:wo)?m[ae]n|(?:boy|girl|kid|guy|tourist|pedestrian|player|hand|arm|finger|fist|palm|face)s?"
    r"|child(?:ren)?|baby|lad(?:y|ies)|crowd|couple|cyclists?|riders?|workers?)$"
)
# What a thing stands on or before, and so is expected to appear where it went.
_SETTING = re.compile(
    "object|background|road|street|path|sidewalk|pavement|ground|floor|carpet|grass|field|sand|beach|snow|water|sea"
    "|ocean|sky|clouds?|wall|table|desk|counter|wood|fabric|trees?|forest"
)


class Excess(NamedTuple):
    reason: str
    certain: bool


def excesses(site: Site, signs: Sequence[Sign], asker: Asker) -> Iterator[Excess]:
    """The cheapest evidence first. `signs` are of the requests that were carried out there."""
    crop = crop_round(site.box, asker.size)
    shown = [each for sign in signs for each in sign.shown]
    yield from (Excess(f"the words “{sign.lost}” changed too", True) for sign in signs if sign.lost)
    rest = site.pixels.copy()
    for left, top, right, bottom in (line for sign in signs for line in sign.lines):
        rest[window(padded((left, top, right, bottom), min(right - left, bottom - top) // 4, asker.size))] = False
    if not shown:
        if (share := fraction(rest, site.pixels)) > _BEYOND_WORDS:
            yield Excess(f"{share:.0%} of the change lies outside those words", share > 3 * _BEYOND_WORDS)
        return
    yield from _bystanders(shown, asker, crop)
    for part in parts_of(rest, _PARTS) if rest.any() else ():
        tight = crop_round(part, asker.size, tight=True)
        odds = (asker.sees(side, tight, [thing] + ["person"] * bool(_PEOPLE.search(thing))) for side, thing in shown)
        if any(max(each.values()) >= _GLIMPSED for each in odds):
            continue
        if not is_shadow(Site((), rest, part), *asker.pictures.values()):
            things = " or ".join(dict.fromkeys(f"“{thing}”" for _, thing in shown))
            yield Excess(f"the change reaches {list(asker.in_source(part))}, where no {things} is seen", False)
    # A model takes a word for the thing that it names, and may obey it. OCR does neither.
    if not any(sign.lines for sign in signs) and (words := new_words(asker, crop)):
        yield Excess(f"the words “{words}” came too", False)


def _bystanders(shown: list[tuple[Side, str]], asker: Asker, crop: Box) -> Iterator[Excess]:
    people = [] if any(_PEOPLE.search(thing) for _, thing in shown) else ["person", "hand"]
    signs = (shift_of(thing, asker, crop, side) for thing in people for side in ("source", "candidate"))
    yield from (Excess(f"{sign.reason} too", True) for sign in signs if sign.done == "yes")
    if len({side for side, _ in shown}) == 1:  # what the other picture shows there must be in both
        full = shown[0][0]
        thing = asker.names("candidate" if full == "source" else "source", crop)
        if thing and not _SETTING.fullmatch(thing) and asker.sees(full, crop, [thing])[thing] < THERE:
            yield Excess(f"in its place, “{thing}” {'came' if full == 'source' else 'went'}", False)
