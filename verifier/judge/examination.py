"""From the requests and the sites to an opinion, and a label for each place."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from .asking import Asker, is_plural
from .consequences import consequence
from .excess import excesses
from .jobs import sign_of
from .requests import EditRequest
from .results import OPINION_STATUSES, Label, Opinion, Sign
from .sites import Glance, Site

_ASKED_SITES = 2  # and one more for each request; each costs two crops
PLAIN_SEVERITY = 3.0  # below it, a stray change may be one that nobody would notice
_ONE_THING = ("glasses", "goggles", "headphones", "scissors", "jeans", "pants", "shorts", "trousers")
_SIDES = {"left": (0, -1), "right": (0, 1), "top": (1, -1), "bottom": (1, 1)}


@dataclass
class Examination:
    remarks: list[tuple[Opinion, str]] = field(default_factory=list)
    labels: dict[int, tuple[Label, str]] = field(default_factory=dict)  # by the place's position

    @property
    def conclusion(self) -> tuple[Opinion, str]:
        opinion = min(self.remarks, key=lambda remark: list(OPINION_STATUSES).index(remark[0]))[0]
        return opinion, "; ".join(list(dict.fromkeys(reason for each, reason in self.remarks if each == opinion))[:3])

    def label(self, site: Site, label: Label, reason: str) -> None:
        self.labels |= dict.fromkeys(site.numbers, (label, reason))


def examine(
    requests: Sequence[EditRequest], sites: Sequence[Site], severities: Sequence[float] | None, asker: Asker
) -> Examination:
    """Without `severities`, the sites are where change is permitted, and only the jobs are in question."""
    found, asked = Examination(), sites[: _ASKED_SITES + len(requests)]
    signs: dict[Site, list[Sign]] = {site: [] for site in sites}
    for request in requests:
        if request.kind is None:
            found.remarks.append(("unsure", "part of the instruction was not understood"))
            continue
        own = {site: sign_of(request, asker, site) for site in asked}
        found.remarks.append(_job(request, own, asker, all_asked=len(asked) == len(sites), placed=severities is None))
        for site, sign in own.items():
            signs[site].append(sign)
    if severities is None:
        return found
    done = {site: yes for site in sites if (yes := [sign for sign in signs[site] if sign.done == "yes"])}
    # A request that was not found may be at any site, so none can then be called a stray with certainty.
    all_found = all(opinion != "unsure" for opinion, _ in found.remarks)
    for site in (site for site in sites if site not in done):
        name = f"change {site.numbers[0] + 1}"
        maybe = next((sign for sign in signs[site] if sign.done == "maybe"), None)
        causes = ((consequence(site, cause, *asker.pictures.values()), cause) for cause in done)
        if effect := next((f"the {what} of change {cause.numbers[0] + 1}" for what, cause in causes if what), None):
            found.label(site, "consequence", f"it looks like {effect}")
        elif maybe:
            found.label(site, "collateral" if done else "requested", maybe.reason)
            found.remarks.append(("unsure", maybe.reason))
        else:
            reason = "; ".join(sign.reason for sign in signs[site]) or "nothing ties it to the instruction"
            found.label(site, "collateral", reason)
            plain = max(severities[number] for number in site.numbers) >= PLAIN_SEVERITY
            if all_found and site in asked:
                found.remarks.append(("collateral" if plain else "unsure", f"{name} was not asked for"))
            else:
                found.remarks.append(("unsure", f"{name} is not accounted for"))
    for site, yes in done.items():
        reason = "; ".join(sign.reason for sign in yes)
        found.label(site, "requested", reason)
        # Looking for more in the same place is costly, and cannot make a bad opinion worse.
        if found.conclusion[0] in {"clean", "unsure"} and (excess := next(excesses(site, yes, asker), None)):
            found.label(site, "collateral" if excess.certain else "requested", f"{reason}, but {excess.reason}")
            remark = f"at change {site.numbers[0] + 1}, {excess.reason}"
            found.remarks.append(("collateral" if excess.certain else "unsure", remark))
    return found


def _job(
    request: EditRequest, signs: dict[Site, Sign], asker: Asker, *, all_asked: bool, placed: bool
) -> tuple[Opinion, str]:
    done = {site: sign for site, sign in signs.items() if sign.done == "yes"}
    if not done:
        maybe = next((sign for sign in signs.values() if sign.done == "maybe"), None)
        nearest = maybe or next(iter(signs.values()), Sign("no", "nothing changed"))
        return "unsure" if maybe or not all_asked else "not_done", nearest.reason
    reason = next(iter(done.values())).reason
    if request.kind == "move":
        return _move(request, done, doubtful=not all_asked or any(sign.done == "maybe" for sign in signs.values()))
    for axis, way in (_SIDES[side] for side in request.sides if not placed):
        if any((site.center[axis] - 0.5) * way < 0 for site in done):
            return "unsure", f"{reason}, but on another side of the picture than the one named"
    if request.particular and not (placed and request.kind == "remove"):  # a box says which, and not what is to come
        return "unsure", f"{reason}, but not all that is said of it can be confirmed"
    if len(done) > 1 and request.kind != "words" and not is_plural(request.before or request.subject or request.after):
        return "unsure", f"{reason}, but at {len(done)} places, and one was asked for"
    if request.kind == "add" and len(done) == 1 and is_plural(request.after) and not request.after.endswith(_ONE_THING):
        return "unsure", f"{reason}, but how many cannot be told"
    if request.kind == "remove" and is_plural(request.before) and not placed:
        left = asker.sees("candidate", Glance((0, 0, *asker.size)), request.before)
        if left >= 0:
            return "unsure", f"{reason}, but more are still seen ({left:+})"
    return "clean", reason


def _move(request: EditRequest, done: dict[Site, Sign], *, doubtful: bool) -> tuple[Opinion, str]:
    went, came = ([site for site, sign in done.items() if sign.shown[0][0] == side] for side in ("source", "candidate"))
    reason = ", and ".join(sign.reason for sign in done.values())
    if not (went and came):
        return "unsure" if doubtful else "not_done", f"{reason}, but {'came' if went else 'went'} nowhere else"
    if len(done) > 2 or request.particular:
        return "unsure", f"{reason}, but where it was to go cannot be told"
    for axis, way in (_SIDES[side] for side in request.sides):
        if (came[0].center[axis] - went[0].center[axis]) * way <= 0:
            return "not_done", f"{reason}, but it moved another way"
    return "clean", reason
