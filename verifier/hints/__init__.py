"""Say what kind of fault a failure is. Hints explain a result and never move its verdict."""

from __future__ import annotations

import logging
from collections.abc import Collection, Sequence

from ..change.sides import Sides
from ..media import Picture
from ..outcomes import Box, Code, Hint
from .diagnosis import Diagnosis

__all__ = ["explain"]


def explain(
    source: Picture,
    candidate: Picture,
    zones: Sides | None,
    *,
    tolerance: int,
    codes: Collection[Code],
    places: Sequence[Box] = (),
    edit_expected: bool = False,
    stored: tuple[Picture, Picture] | None = None,
    source_size: tuple[int, int] | None = None,
) -> tuple[Hint, ...]:
    """The likely causes of the findings in `codes`, likeliest first; none rather than a doubtful one. Never raises.

    `zones` has the source's size, or is None where there is no mask. `source` may be the artifact of the boundary
    before, where an unchanged requested area is normal. So `no_op` needs REQUESTED_UNCHANGED in `codes`, or
    `edit_expected`, which also finds a missing edit when compression noise alone met the requested fraction.
    Where the contract converted colours, `stored` is the pair as it was before, whose signalling is still known.
    Where the pair was reduced, boxes are given at `source_size`.
    """
    size = source_size or source.size
    if stored and stored[0].header.color != source.header.color:
        unconverted = _diagnose(
            Diagnosis(*stored, zones, tolerance, codes, places, edit_expected, size, converted=True)
        )
        if any(hint.cause == "profile_dropped" for hint in unconverted):
            return unconverted
    return _diagnose(
        Diagnosis(source, candidate, zones, tolerance, codes, places, edit_expected, size, converted=False)
    )


def _diagnose(diagnosis: Diagnosis) -> tuple[Hint, ...]:
    try:
        diagnosis.run()
    except Exception:  # the verdict stands without its explanation
        logging.getLogger(__name__).debug("hints for %s are incomplete", diagnosis.candidate.name, exc_info=True)
    return diagnosis.hints()
