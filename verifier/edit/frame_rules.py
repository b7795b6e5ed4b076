"""The rules on how a candidate is framed, and on the changes found in a case without a mask."""

from __future__ import annotations

from .areas import LocalChange
from .survey import Asked, Observation, Survey

LEAST_MATCHED = 0.1  # of the protected area's textured places; with fewer found again, it is another scene
_ALL_OVER = 0.85  # of the frame; with less than the rest unchanged, nothing shows that the scene was kept
_MOST_MOVED = 0.015  # of the frame, lost on one side and made up on the other; clean real edits reach 0.011


def matched(survey: Survey, asked: Asked) -> Observation:
    value = survey.framing["matched"]
    found = f"{value:.0%} of its protected detail was found again, and at least {LEAST_MATCHED:.0%} must be"
    message = f"the scene was recomposed, or is another: {found}"
    return Observation(value, message, _whole_frame(survey, 1 - value), limit=LEAST_MATCHED)


def stretch(survey: Survey, asked: Asked) -> Observation:
    value = survey.framing["stretch"]
    return Observation(value, f"the picture is stretched along one axis: {_exceeds(value, asked)}")


def tilt(survey: Survey, asked: Asked) -> Observation:
    value = survey.framing["tilt"]
    return Observation(value, f"the picture is tilted, over its longer side: {_exceeds(value, asked)}")


def lost(survey: Survey, asked: Asked) -> Observation:
    value = survey.framing["lost"]
    return Observation(value, f"part of the source is no longer shown: {_exceeds(value, asked)}")


def added(survey: Survey, asked: Asked) -> Observation:
    value = survey.framing["added"]
    return Observation(value, f"part of the candidate is canvas that the source lacks: {_exceeds(value, asked)}")


def moved(survey: Survey, asked: Asked) -> Observation:
    """On a plain ground, a product that moved and a frame that moved are the same picture."""
    value = min(survey.framing["lost"], survey.framing["added"])
    message = (
        f"the scene moved within its frame, by {value:.1%} of it, and at most {_MOST_MOVED:.1%} is an editor's slip"
    )
    return Observation(value, message, _whole_frame(survey, value), limit=_MOST_MOVED, unsure=True)


def resolution(survey: Survey, asked: Asked) -> Observation:
    value, least = survey.framing["resolution"], min(asked.limit, max(survey.source_size))
    message = f"the candidate is too small to judge: {value:g} pixels along the source's longer side is below {least:g}"
    return Observation(value, message, limit=least)


def unchanged_fraction(survey: Survey, asked: Asked) -> Observation | None:
    if not survey.changes:
        return None
    value, least = 1 - _covered(survey), round(1 - _ALL_OVER, 2)
    message = f"the picture changed all over: {value:.0%} of it is as it was, and at least {least:.0%} must be"
    return Observation(value, message, _whole_frame(survey, 1 - value), limit=least)


def change_count(survey: Survey, asked: Asked) -> Observation | None:
    if survey.changes is None:
        return None
    count = len(survey.changes)
    return Observation(count, f"{count} separate places changed, and at most {asked.limit:g} may")


def change_fraction(survey: Survey, asked: Asked) -> Observation | None:
    if survey.changes is None:
        return None
    return Observation(_covered(survey), f"too much of the frame changed: {_exceeds(_covered(survey), asked)}")


def _covered(survey: Survey) -> float:
    width, height = survey.source.size
    return min(sum(change.area for change in survey.changes or ()) / (width * height), 1)


def _exceeds(value: float, asked: Asked) -> str:
    return f"{value:.2%} exceeds {asked.limit:.2%}"


def _whole_frame(survey: Survey, score: float) -> list[LocalChange]:
    return [LocalChange(bbox=(0, 0, *survey.source.size), score=round(score, 2))]
