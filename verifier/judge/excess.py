"""Whether an editor that did the job at a site did more there."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from ..imaging.filters import fraction
from .asking import Asker
from .consequences import is_shadow
from .jobs import newcomer
from .lettering import outside_lines
from .results import Side, Sign
from .sites import Site, parts_of

_PARTS = 5
_BEYOND_WORDS = 0.15  # of a site; a place has a faint rim, and letters have ornaments
_PEOPLE = re.compile(
    r"\b(?:person|people|(?:wo)?m[ae]n|(?:boy|girl|kid|guy|tourist|pedestrian|player|hand|arm|finger|fist|palm|face)s?"
    r"|child(?:ren)?|baby|lad(?:y|ies)|crowd|couple|cyclists?|riders?|workers?)$"
)


class Excess(NamedTuple):
    reason: str
    certain: bool


def excesses(site: Site, signs: Sequence[Sign], asker: Asker) -> Iterator[Excess]:
    """The cheapest evidence first. `signs` are of the requests that were carried out there."""
    shown = [each for sign in signs for each in sign.shown]
    yield from (Excess(f"the words “{sign.lost}” changed too", True) for sign in signs if sign.lost)
    rest = outside_lines(site.pixels, (line for sign in signs for line in sign.lines))
    if not shown:
        if (share := fraction(rest, site.pixels)) > _BEYOND_WORDS:
            yield Excess(f"{share:.0%} of the change lies outside those words", share > 3 * _BEYOND_WORDS)
        return
    people: list[tuple[Side, str]] = [(side, "person") for side, thing in shown if _PEOPLE.search(thing)]
    # A hand passes for a part of what it holds.
    others = (newcomer(thing, asker, site, side) for thing in ("person", "hand") for side, _ in shown if not people)
    staying = (newcomer(thing, asker, site, "source") for sign in signs for thing in sign.spared)
    yield from (Excess(f"{reason} too", True) for reason in chain(staying, others) if reason)
    for part in parts_of(rest, _PARTS) if rest.any() else ():
        views = part.view(site.crop()), part.view(part.crop(margin=0))  # the closer look costs a crop of its own
        seen = (asker.sees(side, view, thing) >= 0 for view in views for side, thing in (*people, *shown))
        if not is_shadow(part, *asker.pictures.values()) and not any(seen):
            things = " or ".join(dict.fromkeys(f"“{thing}”" for _, thing in shown))
            yield Excess(f"the change reaches {list(asker.in_source(views[1]))}, where no {things} is seen", False)
