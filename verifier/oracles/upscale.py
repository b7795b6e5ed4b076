"""Reduced again, the candidate is the source; and it is sharper than a plain enlargement, with no seams."""

from __future__ import annotations

from typing import Annotated

import cv2
import numpy as np
from pydantic import Field

from ..imaging.filters import blur, seen
from ..imaging.resampling import rescaled
from ..imaging.shapes import resized_box
from ..measures import DOUBT
from .judging import Judging, Step
from .protocol import Oracle, OracleInput, OracleVerdict
from .source_copy import Score, judge_copy
from .tile_seams import broken_seam, tone_seam

# The defaults separate the tuning trials of benchmarks/oracles.
_SAME_SHAPE = 0.01  # upscalers round each side to a multiple of 8
_EDGE_SHARE = 0.05  # of the picture: its steepest pixels
_FAINT_EDGE = 8  # levels for each source pixel
_FILTERED, _MAYBE_FILTERED = 0.4, 0.6  # own detail: upscalers have over 0.65, and an unsharp mask mostly under 0.3
_MOST_STEP = 3.5  # levels of tone, along a straight line
_MOST_BREAK = 1.5  # times as much as its neighbours that a row or a column jumps
_MOST_SAMPLES, _CLOSE_SIDE = 1_000_000, 384


class Upscale(Oracle):
    scale: Annotated[float, Field(gt=1, le=64)] | None = None
    max_local_change: Score = 4
    max_color_shift: Step = 6
    min_sharpness: Annotated[float, Field(ge=0, le=100)] = 1.02

    def judge(self, given: OracleInput) -> OracleVerdict:
        given, judging = given.as_delivered(), Judging()
        source, candidate = given.source, given.candidate
        across, down = candidate.width / source.width, candidate.height / source.height
        sizes = f"{source.width}x{source.height} became {candidate.width}x{candidate.height}"
        if min(across, down) <= 1:
            judging.fail(f"it was not enlarged: {sizes}")
        elif abs(across / down - 1) > _SAME_SHAPE:
            judging.fail(f"the aspect ratio changed: {sizes}")
        elif self.scale and abs(across / self.scale - 1) > _SAME_SHAPE:
            judging.fail(f"it was not enlarged {self.scale:g} times: {sizes}")
        else:
            self._judge_picture(given, judging)
        return judging.verdict(f"it is the source, {across:.3g} times as large and sharper than a plain enlargement")

    def _judge_picture(self, given: OracleInput, judging: Judging) -> None:
        source, candidate = given.source, given.candidate
        reduced, scale = rescaled(candidate, source.size), candidate.width / source.width
        judge_copy(source, reduced, (0, 0, *candidate.size), (self.max_local_change, self.max_color_shift), judging)
        small, large = (cv2.cvtColor(seen(picture), cv2.COLOR_RGB2GRAY) for picture in (source, candidate))
        plain = cv2.resize(small, candidate.size, interpolation=cv2.INTER_LANCZOS4)
        step, jump = tone_seam(seen(source), seen(reduced)), broken_seam(plain, large, scale)
        stepped = resized_box(step.box, source.size, candidate.size)
        for rule, value, limit, box, fault in (
            ("seam_step", step.value, _MOST_STEP, stepped, "tiles differ in tone"),
            ("seam_break", jump.value, _MOST_BREAK, jump.box, "the picture breaks along a tile's edge"),
        ):
            if limit < value <= DOUBT * limit:
                judging.doubt(f"{fault}, or a line of the scene was redrawn: {value:g} is just over {limit:g}")
            elif judging.at_most(rule, value, limit, fault):
                continue
            judging.point("seam", box)
        if self.min_sharpness:
            self._judge_sharpness(small, plain, large, judging)

    def _judge_sharpness(self, small: np.ndarray, plain: np.ndarray, large: np.ndarray, judging: Judging) -> None:
        """At the source's edges, less what it gained where there are none, so that added grain is no detail."""
        step = large.size // _MOST_SAMPLES | 1
        was, now = (_slopes(gray, step) for gray in (plain, large))
        edges, calm = was >= np.quantile(was, 1 - _EDGE_SHARE), was <= np.median(was)
        if np.sqrt(was[edges].mean()) * large.shape[1] / small.shape[1] < _FAINT_EDGE:
            judging.doubt("the source has no edge that would show whether the candidate is sharper")
            return
        gained = now[edges].mean() - max(now[calm].mean() - was[calm].mean(), 0)
        sharpness = round(float(np.sqrt(max(gained, 0) / was[edges].mean())), 3)
        judging.at_least("min_sharpness", sharpness, self.min_sharpness, "it is no sharper than a plain enlargement")
        blocks = cv2.resize(small, large.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        if cv2.norm(large, blocks) < cv2.norm(large, plain):
            judging.fail("it is a plain enlargement, with each pixel made a block")
        judging.evidence["own_detail"] = own = round(_own_detail(small, plain, large), 3)
        if sharpness >= self.min_sharpness and own < _FILTERED:
            judging.fail("it is a plain enlargement that was only sharpened")
        elif sharpness >= self.min_sharpness and own < _MAYBE_FILTERED:
            judging.doubt("it may be a plain enlargement that was only sharpened")


def _slopes(gray: np.ndarray, step: int) -> np.ndarray:
    """Squared, at every `step`th pixel."""
    across, down = (cv2.Sobel(gray, cv2.CV_16S, dx, 1 - dx).ravel()[::step] / 8 for dx in (1, 0))
    return across**2 + down**2


def _own_detail(small: np.ndarray, plain: np.ndarray, large: np.ndarray) -> float:
    """The share of what it adds at edges that no filter makes of a plain enlargement, in the part with most edges."""
    scale, side = large.shape[1] / small.shape[1], min(_CLOSE_SIDE, *large.shape)
    steep = cv2.blur(cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((3, 3))), (round(side / scale) + 1,) * 2)
    left, top = np.clip(np.multiply(cv2.minMaxLoc(steep)[3], scale) - side / 2, 0, np.subtract(large.shape[::-1], side))
    part = np.s_[int(top) : int(top) + side, int(left) : int(left) + side]
    others = (cv2.resize(small, large.shape[::-1], interpolation=how) for how in (cv2.INTER_LINEAR, cv2.INTER_CUBIC))
    was, now, *others = (gray[part].astype(np.float32) for gray in (plain, large, *others))
    terms = [blur(gray, width * scale) - was for gray in (was, *others) for width in (0.01, 0.25, 0.5, 1, 2)]
    terms = np.stack([*terms, was, np.ones_like(was)], axis=2).reshape(side * side, -1)
    slopes, added, told = _slopes(plain[part], 1), (now - was).ravel(), ((now > 8) & (now < 247)).ravel()
    edges, calm = told & (slopes >= np.quantile(slopes, 1 - _EDGE_SHARE)), told & (slopes <= np.median(slopes))
    if np.count_nonzero(edges) < 100:
        return 1.0
    missed = (added - terms @ np.linalg.lstsq(terms[told][::3], added[told][::3], rcond=1e-4)[0]) ** 2
    grain = float(missed[calm].mean()) if calm.any() else 0
    return float(np.sqrt(max(missed[edges].mean() - grain, 0) / (np.mean(added[edges] ** 2) + 1)))
