"""The rules on the requested area: each part of the mask must hold other content."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ..change.map import still_map
from ..change.network import EDGE
from ..change.parts import PLAINLY_SAME, find_parts, left_over, part_score
from ..imaging.blankness import CLEAR, blankness, is_cut_out
from ..imaging.filters import seen as rendered
from ..imaging.shapes import window
from ..measures import DOUBT
from ..outcomes import Code
from .areas import LocalChange, MaskPart
from .survey import Asked, Observation, Survey
from .tally import tally

_MOST_LEFT = 0.2  # of what a stroke was traced over; a fill matches less than this by chance


def requested_change(survey: Survey, asked: Asked) -> Observation | None:
    """The highest score of any part. The search stops once it is enough, so only a failure has the highest of all."""
    # A no-op that the plain rule has caught needs no second finding.
    if (
        not (survey.judges_content and (parts := survey.once(judged_parts)))
        or Code.REQUESTED_UNCHANGED in survey.broken
    ):
        return None
    top = max(part.score or 0 for part in parts)
    same = "the same content, only resampled, re-encoded or regenerated"
    what = f"holds {same}" if top < PLAINLY_SAME else f"may hold {same}"
    against = f"a score of {top:g} {'is below' if top < asked.limit else 'barely reaches'} {asked.limit:g}"
    way_out = "" if survey.sharpness_is_edit else " (if blurring or sharpening is the job, set `sharpness_is_edit`)"
    return Observation(top, f"requested region {what}{way_out}: {against}", unsure=top >= PLAINLY_SAME)


def requested_above_drift(survey: Survey, asked: Asked) -> Observation | None:
    """Drift or a shift alone moves most pixels, so a contract that allows for one gets this guard without asking."""
    found = None if "min_requested_change" in survey.limits else requested_change(survey, Asked(EDGE))
    return found and replace(found, limit=EDGE)


def untouched_parts(survey: Survey, asked: Asked) -> Observation | None:
    if not (parts := survey.once(judged_parts)) or Code.REQUESTED_UNCHANGED in survey.broken:
        return None
    untouched = [part for part in parts if not part.changed]
    if not untouched:
        return Observation(0, "")
    first, count = untouched[0], len(untouched)
    how = f"still shows {first.left_over:.0%} of what it covers" if first.left_over > _MOST_LEFT else "was not edited"
    among = f" ({count} of {len(parts)} parts are unfinished)" if len(parts) > 1 else ""
    return Observation(count, f"the part of the mask at {survey.in_source(first.bbox)} {how}{among}")


def blank_fill(survey: Survey, asked: Asked) -> Observation | None:
    area = survey.zones.requested
    if asked.limit >= 1 or Code.REQUESTED_UNCHANGED in survey.broken:
        return None
    if survey.candidate.has_transparency:
        clear = survey.candidate.alpha8() < 128
        area = area & ~clear if is_cut_out(rendered(survey.source), clear) else area
    found = blankness(rendered(survey.candidate, None, CLEAR), rendered(survey.source, None, CLEAR), area)
    where = f" at {survey.in_source(found.box)}" if found.box else ""
    return Observation(
        found.share,
        f"{found.share:.0%} of the requested area came back as {found.kind}{where}, unlike its surroundings "
        "(if that is the job, set `max_blank_fraction: 1`)",
        [LocalChange(bbox=found.box, score=found.share)] if found.box else [],
    )


def judged_parts(survey: Survey) -> Sequence[MaskPart]:
    survey.parts = (
        [] if survey.changes is not None else _by_content(survey) if survey.judges_content else _by_count(survey)
    )
    return survey.parts


def _by_count(survey: Survey) -> list[MaskPart]:
    parts, least = find_parts(survey.zones.requested), survey.limits["min_requested_fraction"]
    shares = (tally(survey.delta[window(part.bbox)], part.inside, survey.tolerance).fraction for part in parts)
    return [MaskPart(bbox=part.bbox, changed=share >= least) for part, share in zip(parts, shares, strict=True)]


def _by_content(survey: Survey) -> list[MaskPart]:
    enough = DOUBT * survey.limits.get("min_requested_change", EDGE)
    change = survey.change() if "max_local_change" in survey.limits else still_map(survey.views())
    score = partial(part_score, change, sharpness=survey.sharpness_is_edit, max_shift=survey.max_shift)
    judged = []
    for part in find_parts(survey.zones.requested):
        top = score(part, survey.delta, enough)
        left = left_over(change, part) if top >= enough else 0
        judged.append(MaskPart(bbox=part.bbox, changed=top >= enough and left <= _MOST_LEFT, score=top, left_over=left))
    return judged
