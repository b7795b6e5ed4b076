"""The object is gone, and content took its place."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal

import numpy as np

from ..imaging.filters import blur, color_distance, correlation, distance_to, fraction, luma
from ..imaging.masks import MaskConvention, MaskFit, convert_mask
from ..inputs.values import Fraction
from ..media import decode
from .blurring import BLUR_FIT, LOOSE_BLUR_FIT, blur_misfit
from .closeup import AROUND, Closeup
from .fill import blends_in, flat_fill
from .judging import Judging, cannot_run, requested_area, require_same_size
from .lookalike import find_again, places_of
from .object_outline import SAME_COLOR, SAME_STRUCTURE, WINDOW, ObjectOutline, structure
from .protocol import Oracle, OracleFile, OracleInput, OracleVerdict

# Lengths are pixels at the working size. The thresholds separate the tuning trials of benchmarks/oracles.
_TEXTURED = 1.5  # below this, band-passed luma is mostly noise, and colour is compared instead
_TRACE = 0.35  # correlation over the whole object
_COARSE_TRACE = 0.7  # the same, of its broad shapes
_STRONG_OUTLINE = 32
_KEPT_OUTLINE = 0.7
_FEWEST_PIXELS = 64
_FOUND_AGAIN, _LOOKS_ALIKE = 0.45, 0.3  # real removals and replacements score up to 0.22
_GUESSED = (0.7, 2)  # times the limit: how far off the remaining share is when the object's outline is a guess


class ObjectRemoval(Oracle):
    object_mask: OracleFile | None = None  # without it, the object is looked for inside the case's mask
    convention: MaskConvention | None = None
    fit: MaskFit | None = None
    max_remaining_fraction: Fraction = 0.05
    fill: Literal["content", "any"] = "content"
    max_flat_fraction: Fraction = 0.25

    def judge(self, given: OracleInput) -> OracleVerdict:
        require_same_size(given)
        if self.object_mask:
            picture = decode(given.files["object_mask"], self.object_mask.partition("?")[0])
            area = convert_mask(picture, given.source.size, convention=self.convention, fit=self.fit).requested
        elif given.mask:
            area = requested_area(given, "the object")
        else:
            raise cannot_run("it needs to know where the object is. Set `object_mask`, or give the case a mask.")
        patch = Closeup.of(given, area)
        judging = Judging()
        outline, places = ObjectOutline(patch), places_of(patch.area)
        if not self.object_mask and np.count_nonzero(body := outline.body()) >= _FEWEST_PIXELS:
            patch = replace(patch, area=body)
            share, stump = outline.stump()
            if share > self.max_remaining_fraction:
                judging.doubt("something that touched the object and has its colours is still there")
                judging.mark("remaining", stump, patch.box)
        foreign = outline.foreign & patch.area
        self._judge_remains(patch, judging)
        bodies = (foreign[at] if fraction(foreign[at], patch.area[at]) > 0.25 else patch.area[at] for at in places)
        match, how = max(
            find_again(patch.source[at], patch.candidate[at], body) for at, body in zip(places, bodies, strict=True)
        )
        judging.evidence["found_again"] = round(match, 4)
        if match > _FOUND_AGAIN:
            judging.fail(f"the object is still there, {how}")
        elif match > _LOOKS_ALIKE:
            judging.doubt(f"the object may still be there, {how} (its detail correlates at {match:.2f})")
        if self.fill == "content":
            self._judge_fill(given, patch, area, judging)
            return judging.verdict("the object is gone, and content took its place")
        return judging.verdict("the object is gone")

    def _judge_remains(self, patch: Closeup, judging: Judging) -> None:
        area = patch.area
        before, after = (structure(rgb, area) for rgb in (patch.source, patch.candidate))
        power, left_power = (blur(band * band, WINDOW, area) for band in (before, after))
        textured = power > _TEXTURED**2
        same_structure = np.abs(blur(before * after, WINDOW, area)) > SAME_STRUCTURE * np.sqrt(power * left_power)
        same_color = blur(color_distance(patch.source, patch.candidate), 2, area) < SAME_COLOR
        # A plain part in the colour of its surroundings looks the same whether it was removed or not.
        telling = area & (textured | ~blends_in(patch.source, patch.around))
        remaining = telling & np.where(textured, same_structure & (left_power > power / 100), same_color)
        share, limit = fraction(remaining, telling), self.max_remaining_fraction
        if not self.object_mask and _GUESSED[0] * limit < share <= _GUESSED[1] * limit:
            judging.doubt(
                f"{share:.0%} of what looks like the object is still there (an `object_mask` would settle it)"
            )
            judging.mark("remaining", remaining, patch.box)
        elif not judging.at_most("max_remaining_fraction", share, limit, "part of the object is still there"):
            judging.mark("remaining", remaining, patch.box)
        if np.count_nonzero(telling) < _FEWEST_PIXELS:
            judging.doubt("the object is too small, or too like its surroundings, to tell whether it is gone")
        trace, outline = abs(correlation(before[telling], after[telling])), _kept_outline(patch)
        judging.evidence |= {"trace": round(trace, 4), "kept_outline": round(outline, 4)}
        if trace > _TRACE:
            judging.doubt(f"a faint copy of the object may remain (its detail correlates at {trace:.2f})")
        if outline > _KEPT_OUTLINE:
            judging.doubt(f"{outline:.0%} of the object's outline still shows: it may be faded, recoloured or replaced")

    def _judge_fill(self, given: OracleInput, patch: Closeup, area: np.ndarray, judging: Judging) -> None:
        # A fill that covers a loose mask also covers the object's surroundings, so look from outside that mask too.
        patches = [patch, Closeup.of(given, requested_area(given, "the edit"))] if given.mask else [patch]
        flats = [(fraction(flat := _new_flat(each), each.area), flat, each.box) for each in patches]
        share, flat, box = max(flats, key=lambda found: found[0])
        if not judging.at_most("max_flat_fraction", share, self.max_flat_fraction, "the fill is flat or blurred"):
            judging.mark("flat", flat, box)
        if given.candidate.has_transparency:
            erased = area & (given.candidate.alpha8() < given.source.alpha8() // 2)
            if erased.any() and not (given.source.alpha8()[distance_to(area) <= AROUND] == 0).any():
                judging.fail("the object was erased to transparency, where content was promised")
                judging.mark("transparent", erased)
        misfit = blur_misfit(patch)
        judging.evidence["blur_misfit"] = round(misfit, 4)
        broad = (blur(gray, 4) - blur(gray, 12) for gray in map(luma, (patch.source, patch.candidate)))
        if misfit < BLUR_FIT:
            judging.fail("the fill is the object itself, sharp or plainly blurred")
        elif misfit < LOOSE_BLUR_FIT or correlation(*(shapes[patch.area] for shapes in broad)) > _COARSE_TRACE:
            judging.doubt("the fill keeps the object's coarse shape and colours, as a mosaic does")


def _new_flat(patch: Closeup) -> np.ndarray:
    """Flat in the candidate, unless the source already looked just so."""
    was, now = (flat_fill(rgb, patch.area, patch.around) for rgb in (patch.source, patch.candidate))
    return now & ~(was & (color_distance(patch.source, patch.candidate) < SAME_COLOR))


def _kept_outline(patch: Closeup) -> float:
    """The share of the object's contrasting outline across which the candidate's colour steps too."""
    inner, outer = patch.ring(1, 4), patch.ring(-4, -1)
    before, after = (
        color_distance(blur(rgb, 3, inner), blur(rgb, 3, outer)) for rgb in (patch.source, patch.candidate)
    )
    edge = patch.ring(1, 1)
    strong = edge & (before > _STRONG_OUTLINE)
    return fraction(after > np.maximum(before / 6, SAME_COLOR), strong) if fraction(strong, edge) > 0.25 else 0.0
