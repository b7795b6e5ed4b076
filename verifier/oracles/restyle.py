"""For an edit that may repaint everything: the look changed, while the scene and what is promised stayed."""

from __future__ import annotations

from typing import Annotated, ClassVar, Literal

import cv2
import numpy as np
from pydantic import Field

from ..imaging.filters import correlation, distance_to, fitted_size, resized, seen
from ..imaging.shapes import WrittenBox, resized_box
from ..inputs.values import Fraction
from ..kept.locating import Finder, crops, scale_of
from ..outcomes import Box
from .judging import Judging, cannot_run, require_inside
from .likeness import contrast, edges, layout_match, restyled_fraction
from .protocol import Oracle, OracleInput, OracleVerdict
from .text import Text, restyled

_ALPHA_TOLERANCE = 16  # matting models and lossy formats leave alpha a few levels off
_OUTLINE_BAND = 2  # pixels by which a resampled outline moves
_LOGO_SIDE = 96  # logos are compared at this size, so that brush strokes count for less than shapes
_LOGO_DOUBT = 0.2  # a match this little below its limit goes to a person
_LOGO_EDGES = 1.0  # a box whose edge strength varies less than this holds no mark
_LAYOUT_DOUBT = 0.1  # a match this little above its limit goes to a person
_BLANK = 0.1  # of the source's contrast


class Restyle(Oracle):
    claim: ClassVar[str] = "invariants"

    size: Literal["same", "aspect", "any"] = "same"
    alpha: Literal["same", "opaque", "transparent", "any"] = "same"
    max_alpha_changed_fraction: Fraction = 0.001
    min_restyled_fraction: Fraction = 0.1
    min_layout_match: Fraction = 0.2
    logos: dict[str, WrittenBox] = Field(default_factory=dict)
    min_logo_match: Fraction = 0.7
    max_logo_shift: Annotated[int, Field(ge=0, le=256)] = 4
    text: Text | None = None

    def judge(self, given: OracleInput) -> OracleVerdict:
        given = given.as_delivered()
        held = [key for key in ("size", "alpha") if getattr(self, key) != "any"]
        held += [f"logo `{name}`" for name in self.logos] + (["text"] if self.text else [])
        held += ["layout"] if self.min_layout_match else []
        if not held:
            raise cannot_run("no invariant is left to check. Set `size`, `alpha`, `logos` or `text`, or use `human`.")
        judging = Judging()
        self._judge_look(seen(given.source), seen(given.candidate), judging)
        self._judge_size(given.source.size, given.candidate.size, judging)
        self._judge_alpha(given, judging)
        for name, box in self.logos.items():
            self._judge_logo(given, name, box, judging)
        if self.text:
            self.text.examine(given, judging)
        return judging.verdict(f"these invariants hold: {', '.join(held)}")

    def _judge_look(self, source: np.ndarray, candidate: np.ndarray, judging: Judging) -> None:
        changed = round(restyled_fraction(source, candidate), 4)
        judging.at_least("min_restyled_fraction", changed, self.min_restyled_fraction, "no style was applied")
        if self.min_restyled_fraction <= changed < 2 * self.min_restyled_fraction:  # as far as heavy drift reaches
            judging.doubt(f"only {changed:.0%} of the picture looks different, so no style may have been applied")
        if contrast(candidate) < _BLANK * contrast(source):
            judging.fail("the candidate is blank")
        elif not self.min_layout_match:
            return
        elif (match := layout_match(source, candidate)) is None:
            judging.doubt("the source is too plain or too small to tell whether the candidate shows the same scene")
        elif judging.at_least(
            "min_layout_match", round(match, 4), self.min_layout_match, "it shows another scene"
        ) and (match < self.min_layout_match + _LAYOUT_DOUBT):
            judging.doubt(f"it may show another scene: the layouts match only at {match:.2f}")

    def _judge_size(self, before: tuple[int, int], after: tuple[int, int], judging: Judging) -> None:
        sizes = f"the candidate is {after[0]}x{after[1]} and the source is {before[0]}x{before[1]}"
        if self.size == "same" and before != after:
            judging.fail(f"the size changed: {sizes}")
        elif self.size == "aspect" and abs(before[0] * after[1] - before[1] * after[0]) > max(before):  # to a pixel
            judging.fail(f"the aspect ratio changed: {sizes}")

    def _judge_alpha(self, given: OracleInput, judging: Judging) -> None:
        if self.alpha == "any":
            return
        after = given.candidate.alpha8()
        if self.alpha == "transparent":
            if not after.min() <= _ALPHA_TOLERANCE < after.max():
                judging.fail("the candidate must have both a transparent and a visible part")
            return
        before = (
            resized(given.source.alpha8(), given.candidate.size) if self.alpha == "same" else np.full_like(after, 255)
        )
        changed = cv2.absdiff(before, after) > _ALPHA_TOLERANCE
        if given.source.size != given.candidate.size and changed.any():
            changed &= np.maximum(distance_to(before >= 128), distance_to(before < 128)) > _OUTLINE_BAND
        fault = "transparency changed" if self.alpha == "same" else "the candidate is not opaque"
        if not judging.at_most(
            "max_alpha_changed_fraction", float(changed.mean()), self.max_alpha_changed_fraction, fault
        ):
            judging.mark("alpha", changed)

    def _judge_logo(self, given: OracleInput, name: str, box: Box, judging: Judging) -> None:
        require_inside(box, given.source.size, f"logos.{name}")
        logo = edges(resized(seen(given.source, box), fitted_size(box, _LOGO_SIDE)))
        if min(logo.shape[:2]) < 4 or logo.std() < _LOGO_EDGES:
            raise cannot_run(f"`logos.{name}` {list(box)} holds no mark in the source. Draw the box round the logo.")
        judging.evidence[f"logo_match.{name}"] = match = _logo_match(restyled(given), box, self.max_logo_shift)
        if self.min_logo_match - _LOGO_DOUBT <= match < self.min_logo_match:
            judging.doubt(f"logo `{name}` matches only at {match:.2f}, a little below {self.min_logo_match:g}")
        else:
            judging.at_least(f"min_logo_match.{name}", match, self.min_logo_match, f"logo `{name}` is not in its place")
        if match < self.min_logo_match:
            judging.point(f"logo {name}", resized_box(box, given.source.size, given.candidate.size))


def _logo_match(finder: Finder, box: Box, shift: int) -> float:
    """How well the logo's edges agree in its worst quarter: in its place, or where it was found if that is near."""
    matrices, corners = [finder.frame], np.array([(*box[:2], 1), (*box[2:], 1)]).T
    found = finder.find(box, np.ones((box[3] - box[1], box[2] - box[0]), bool))
    if found and np.abs((found.matrix - finder.frame) @ corners).max() <= (shift + 0.5) * scale_of(finder.frame):
        matrices.append(found.matrix)

    def match(matrix: np.ndarray) -> float:
        logo, there = map(edges, crops(finder.source, finder.candidate, box, matrix, _LOGO_SIDE)[:2])
        quarters = (
            [part for half in np.array_split(of, 2) for part in np.array_split(half, 2, 1)] for of in (logo, there)
        )
        marked = ((a, b) for a, b in zip(*quarters, strict=True) if a.std() > logo.std() / 3)
        return round(min(correlation(a, b) for a, b in ((logo, there), *marked)), 4)

    return max(map(match, matrices))
