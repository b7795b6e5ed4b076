"""Whether one request was carried out at one site. Each question is put to both pictures, and only the shift counts."""

from __future__ import annotations

from collections.abc import Iterator

from ..oracles.blurring import LOOSE_BLUR_FIT, blur_misfit
from ..oracles.closeup import Closeup
from ..oracles.protocol import OracleInput
from .asking import Asker
from .lettering import new_words, sign_of_words
from .requests import EditRequest
from .results import Side, Sign
from .sites import Glance, Site

_SHIFT = 3.0  # log-odds; true removals shift by 5 to 10, and things that were not touched by up to 2
_STIRRED = 2.0  # a shift that proves nothing, and rules nothing out
_SIDES: tuple[Side, Side] = ("source", "candidate")


def sign_of(request: EditRequest, asker: Asker, site: Site) -> Sign:
    if request.kind == "words":
        return sign_of_words(request, asker, site)
    thing = request.after or request.before or request.subject
    sides: tuple[Side, ...] = _SIDES if request.kind == "move" else ("candidate",) if request.after else ("source",)
    signs = (shift_of(thing, asker, site, side) for side in sides)
    sign = min(signs, key=lambda sign: ("yes", "maybe", "no").index(sign.done))
    if sign.done != "yes":  # a small model is blind to many a state, so not seeing one proves nothing
        return sign._replace(done="maybe") if request.kind == "alter" else sign
    if doubt := next(_doubts(request, asker, site, sign.shown[0][0]), None):
        return Sign("maybe", f"{sign.reason}, but {doubt}")
    old = request.before or request.subject
    shown = (("source", old), *sign.shown) if old and request.after else sign.shown
    return sign._replace(shown=shown, spared=request.spared)


def shift_of(thing: str, asker: Asker, site: Site, only_in: Side) -> Sign:
    """Whether the thing is there in that picture, and not in the other."""
    before, after = (_odds(thing, asker, site, side) for side in _SIDES)
    has, lacks = (before, after) if only_in == "source" else (after, before)
    odds = f"({before:+} before, {after:+} after)"
    if has - lacks >= _SHIFT and has >= 0 and _is_absent(thing, asker, site, _other(only_in)):
        return Sign("yes", f"“{thing}” {'went' if only_in == 'source' else 'came'} {odds}", ((only_in, thing),))
    if has - lacks >= _STIRRED or lacks < 0 <= has:
        return Sign("maybe", f"“{thing}” may have {'gone' if only_in == 'source' else 'come'} {odds}")
    if min(has, lacks) >= 0:  # a second cup before the first looks the same to this question
        return Sign("maybe", f"“{thing}” is seen in both pictures {odds}")
    if lacks >= 0:
        return Sign("no", f"“{thing}” {'came' if only_in == 'source' else 'went'} instead {odds}")
    return Sign("no", f"“{thing}” is seen in neither picture {odds}")


def newcomer(thing: str, asker: Asker, site: Site, only_in: Side) -> str:
    """How a thing that nobody named came or went, if it did."""
    sign = asker.sees(only_in, site.view(), thing) >= 0 and shift_of(thing, asker, site, only_in)
    return sign.reason if sign and sign.done == "yes" else ""


def _doubts(request: EditRequest, asker: Asker, site: Site, full: Side) -> Iterator[str]:
    """Why the right shift may still be the wrong job, the cheapest first. `full` shows what came or went."""
    if request.after and (old := request.before or request.subject):
        if _odds(old, asker, site, "source") < 0:
            yield f"“{old}” was not seen there before"
        if request.before and not _is_absent(old, asker, site, "candidate"):
            yield f"“{old}” is still seen there"
        if request.kind != "replace" and _odds(old, asker, site, "candidate") < 0:
            yield f"“{old}” is no longer seen there"
    elif request.kind != "alter":
        if full == "source" and _is_smeared(asker, site):
            yield "it may only have been blurred"
        thing = asker.names(_other(full), site.view())
        if thing and (swap := newcomer(thing, asker, site, _other(full))):
            yield f"in its place, {swap}"
    around = (Glance(site.crop(margin)) for margin in (0.15, 1))
    if request.near and all(asker.sees(full, view, request.near) < 0 for view in around):
        yield f"no “{request.near}” is seen near it"
    # A model takes a word for the thing that it names, and may obey it. OCR does neither.
    if words := new_words(asker, site):
        yield f"the words “{words}” came too"


def _is_smeared(asker: Asker, site: Site) -> bool:
    """A model no longer knows a blurred thing, and a person still sees that it is there."""
    given = OracleInput(source=asker.pictures["source"], candidate=asker.pictures["candidate"])
    return blur_misfit(Closeup.of(given, site.pixels)) < LOOSE_BLUR_FIT


def _odds(thing: str, asker: Asker, site: Site, side: Side) -> float:
    """The whole crop knows a thing better, and the changed cells alone are not misled by its neighbours."""
    return round((asker.sees(side, Glance(site.crop()), thing) + asker.sees(side, site.view(), thing)) / 2, 1)


def _is_absent(thing: str, asker: Asker, site: Site, side: Side) -> bool:
    return any(asker.sees(side, view, thing) < 0 for view in (Glance(site.crop()), site.view()))


def _other(side: Side) -> Side:
    return "candidate" if side == "source" else "source"
