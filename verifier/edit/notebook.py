"""The picture that a result shows in a notebook."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ..media import encode_png
from ..outcomes import VerificationError
from .comparison import Comparison
from .overlay import draw_overlay
from .results import EditResult

_LONGEST_SIDE = 1000  # about a notebook's width; the picture is saved inside the notebook's file
_NOT_PIXELS = {"hints", "status", "findings", "violations", "not_checked"}
_NOT_PIXELS |= {"oracles", "instruction", "opinion", "judgment", "changes"}  # which are not asked again


def overlay_png(repeat: Callable[[], Comparison | None], result: EditResult) -> bytes | None:
    """None once the inputs are gone or give another result: a picture of other pixels would mislead."""
    from PIL import Image

    try:
        comparison = repeat()
    except VerificationError:
        return None
    if comparison is None or comparison.result.model_dump(exclude=_NOT_PIXELS) != result.model_dump(
        exclude=_NOT_PIXELS
    ):
        return None
    step = math.ceil(max(result.width, result.height) / _LONGEST_SIDE)
    return encode_png(np.asarray(Image.fromarray(draw_overlay(comparison)).reduce(step)))
