"""Say what kind of fault a failure is. Hints question the one fit and map, and never move a verdict."""

from __future__ import annotations

import logging
from collections.abc import Collection

import numpy as np

from ..change.sides import Sides
from ..media import Picture
from ..outcomes import Code, Hint
from .diagnosis import Diagnosis, Known
from .pair import AskedPair
from .profile import lost_profile, samples_converted

__all__ = ["Known", "explain"]


def explain(
    source: Picture,
    candidate: Picture,
    zones: Sides | None,
    *,
    tolerance: int,
    codes: Collection[Code],
    edit_expected: bool = False,
    known: Known | None = None,
) -> tuple[Hint, ...]:
    """The likely causes of the findings in `codes`, likeliest first; none rather than a doubtful one. Never raises.

    `zones` has the source's size, or is None where there is no mask. `source` may be the artifact of the boundary
    before, where an unchanged requested area is normal. So `no_op` needs REQUESTED_UNCHANGED in `codes`, or
    `edit_expected`, which also finds a missing edit when compression noise alone met the requested fraction.
    Whatever is not `known` is worked out when a question first needs it.
    """
    known, shape = known or Known(), source.pixels.shape[:2]
    zones = zones or Sides(np.zeros(shape, bool), np.ones(shape, bool))
    pair = AskedPair(source, candidate, zones, known.resampled, known.delta, known.change)
    diagnosis = Diagnosis(known, known.stored or (source, candidate), tolerance, codes, edit_expected)
    try:
        before, after = diagnosis.stored
        if before.header.color != source.header.color and not known.reframed and lost_profile(before, after):
            unconverted = pair.undone(source=before, candidate=after)
            if not samples_converted(unconverted):  # so it is the contract's conversion that set them apart
                pair, diagnosis.profile_shows = unconverted, True
        diagnosis.run(pair)
    except Exception:  # the verdict stands without its explanation
        logging.getLogger(__name__).debug("hints for %s are incomplete", candidate.name, exc_info=True)
    return diagnosis.hints()
