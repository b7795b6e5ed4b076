"""The patch belongs where it lies: it holds content, in the tone of its surroundings, and hides what was there."""

from __future__ import annotations

from typing import Annotated

import numpy as np
from pydantic import Field

from ..imaging.blankness import noisy
from ..imaging.filters import blur, color_distance, fraction
from ..inputs.values import Fraction
from .closeup import Closeup
from .ghost import find_ghost
from .judging import Judging, requested_area
from .protocol import Oracle, OracleInput, OracleVerdict
from .tone_step import tone_step

_DOUBTFUL = 0.6  # of a step's limit: from here it shows on an even surface, and a person decides
_ONE_COLOR = 2  # levels by which a flat fill varies after a lossy export
_SAME_COLOR = 3  # levels, on average, between a surface and a fill that carries it on
_GRAY, _COLORED = 2, 5  # levels between a pixel's channels
_FEWEST_PIXELS = 64

Step = Annotated[float, Field(ge=0, le=255)]


class Blend(Oracle):
    max_brightness_step: Step = 6
    max_color_step: Step = 8
    max_ghost: Fraction = 0.1
    max_blank_fraction: Fraction = 0.4

    def judge(self, given: OracleInput) -> OracleVerdict:
        patch = Closeup.of(given, requested_area(given, "the area that was edited"))
        judging = Judging()
        if np.count_nonzero(patch.area) < _FEWEST_PIXELS or not patch.around.any():
            judging.doubt("the patch or its surroundings are too small to compare")
            return judging.verdict("")
        blank = _blank(patch) | noisy(patch.candidate, patch.area) & ~noisy(patch.source, patch.area)
        fault = "the patch is blank or mere noise"
        if not judging.at_most("max_blank_fraction", fraction(blank, patch.area), self.max_blank_fraction, fault):
            judging.mark("blank", blank, patch.box)
        share, ghost = find_ghost(patch)
        if not judging.at_most("max_ghost", share, self.max_ghost, "the original shows through the patch"):
            judging.mark("ghost", patch.area & (blur(ghost, 4) > 0.1), patch.box)
        remarks = len(judging.ruling.findings) + len(judging.doubts)
        measured = self._judge_tone(patch, judging)
        if len(judging.ruling.findings) + len(judging.doubts) > remarks:
            judging.mark("tone", patch.area, patch.box)
        tone = "in the tone of its surroundings" if measured else "and ends on an outline, so its tone was not compared"
        return judging.verdict(f"the patch holds content, {tone}")

    def _judge_tone(self, patch: Closeup, judging: Judging) -> bool:
        if _turned_gray(patch):
            judging.fail("the patch is gray, and its surroundings are in colour")
        if (step := tone_step(patch)) is None:
            return False
        color = "has lost colour against" if -step.saturation > step.tint / 2 else "has another tint than"
        for rule, levels, how in (
            ("max_brightness_step", abs(step.brightness), f"is {'darker' if step.brightness < 0 else 'lighter'} than"),
            ("max_color_step", max(abs(step.saturation), step.tint), color),
        ):
            limit, fault = getattr(self, rule), f"the patch {how} its surroundings"
            if judging.at_most(rule, round(levels, 2), limit, fault) and levels > _DOUBTFUL * limit:
                judging.doubt(f"{fault}, by {levels:.1f} levels, which may show")
        return True


def _turned_gray(patch: Closeup) -> bool:
    """No colour anywhere in the patch, although colour ran across a third of its edge."""
    if np.quantile(np.ptp(patch.candidate[patch.depth > min(2, patch.depth.max() / 2)], axis=1), 0.99) > _GRAY:
        return False
    colored = np.ptp(patch.source, axis=2) >= _COLORED
    inner, outer = (blur(colored, 3, patch.ring(*ring)) > 0.5 for ring in ((1, 4), (-6, -2)))
    return fraction(inner & outer, patch.ring(1, 1.5)) > 1 / 3


def _blank(patch: Closeup) -> np.ndarray:
    """The pixels of the patch's one flat colour, unless they carry on a surface of that colour."""
    pixels = patch.candidate[patch.area]
    colors, counts = np.unique(pixels[:: len(pixels) // 5000 + 1], axis=0, return_counts=True)
    distance = color_distance(patch.candidate, colors[counts.argmax()])
    flat = patch.area & (blur(distance > _ONE_COLOR, 1.5, patch.area) < 0.1)
    beside = patch.ring(-6, -2.1) & (blur(flat, 5) > 0.02)
    # Away from the edge a flat colour is part of what was drawn, such as a logo.
    return flat & (beside.any() and fraction(blur(distance, 1.5, beside) <= _SAME_COLOR, beside) < 0.5)
