"""The background is transparent, the foreground is whole and unchanged, and its edge has no fringe."""

from __future__ import annotations

from typing import Annotated, Self

import cv2
import numpy as np
from pydantic import Field, model_validator

from ..imaging.filters import blur, color_distance, correlation, distance_to, fraction, seen
from ..imaging.shapes import bounding_box, padded, window
from ..inputs.values import Fraction, Level
from ..outcomes import Gate
from .judging import Judging, cannot_run, requested_area
from .protocol import Oracle, OracleInput, OracleVerdict

_FRINGE_CONTRAST = 32  # an eighth of the range, after alpha: plain to see on a contrasting backdrop
_FRINGE_REACH = 3  # pixels each side of the edge, when the edge band is narrower
_VISIBLE_ALPHA = 128
_SOLID = 250  # a mask level this near either end is no feathering
_LOSSY_REACH = 2  # pixels over which subsampled colour and a codec's ringing spread an edge
_RGB_LEVELS = np.array([1, 1.4, 1.8], np.float32)  # what one level of Y, Cr or Cb does to a channel, at most
_HIDDEN = 0.5  # correlation of detail under alpha 0 with the source's; an encoder's own fill stays under 0.2


class BackgroundRemoval(Oracle):
    """The case's mask marks the background."""

    edge_band: Annotated[int, Field(ge=0, le=64)] = 3
    max_background_alpha: Level = 5
    min_foreground_alpha: Level = 250  # matting models stop at 254
    channel_tolerance: Level = 16
    max_leftover_fraction: Fraction = 0.001
    max_hole_fraction: Fraction = 0.001
    max_component_area: Annotated[int, Field(ge=0)] = 64
    max_changed_fraction: Fraction = 0.001
    max_fringe_width: Annotated[float, Field(ge=0)] = 0.5
    hidden_background: Gate = "report"

    @model_validator(mode="after")
    def _alphas_are_apart(self) -> Self:
        if self.max_background_alpha >= self.min_foreground_alpha:
            raise ValueError("`max_background_alpha` must be below `min_foreground_alpha`")
        return self

    def judge(self, given: OracleInput) -> OracleVerdict:
        background = requested_area(given, "the background")
        depth = np.where(background, distance_to(~background), distance_to(background))
        band = depth <= self.edge_band
        if not (background & ~band).any() or not (~background & ~band).any():
            raise cannot_run(f"an `edge_band` of {self.edge_band} covers one whole side of the mask. Narrow it.")
        judging = Judging()
        if not given.candidate.has_transparency:
            judging.fail("the candidate has no transparency: nothing was removed, or its alpha was lost on export")
        alpha, source_alpha = given.candidate.alpha8(), given.source.alpha8()
        matte = _matte(given, background)
        promised = np.minimum(matte, source_alpha)  # what the source already shows through need not become opaque
        excess = alpha.astype(np.int16) - promised
        visible = np.where(background, alpha >= _VISIBLE_ALPHA, (alpha > source_alpha // 4) | (promised == 0))
        # The band forgives a moved edge, but not a strand or a slit that it would swallow whole.
        stranded = np.where(visible, distance_to(~visible), distance_to(visible)) > 2 * self.edge_band
        leftover = background & np.where(band, visible & stranded, excess > self.max_background_alpha)
        holes = ~background & np.where(band, ~visible & stranded, excess < self.min_foreground_alpha - 255)
        for label, wrong, side, limit, fault in (
            ("leftover", leftover, background, self.max_leftover_fraction, "background is left"),
            ("hole", holes, ~background, self.max_hole_fraction, "the foreground has holes"),
        ):
            judging.at_most(f"max_{label}_fraction", fraction(wrong, side), limit, fault)
            largest = max((component.area for component in judging.mark(label, wrong)), default=0)
            judging.at_most(f"max_component_area.{label}", largest, self.max_component_area, f"the largest {label}")

        core = (matte >= _SOLID) & ~band & (alpha > 0) & (source_alpha > 0)
        before, after = given.source.rgb8(), given.candidate.rgb8()
        changed = core & _repainted(before, after, core, self.channel_tolerance)
        fault = "the foreground changed colour"
        if not judging.at_most("max_changed_fraction", fraction(changed, core), self.max_changed_fraction, fault):
            judging.mark("changed", changed)
        if given.candidate.has_transparency:
            self._judge_fringe(given, background, depth, np.where(matte < _SOLID, excess, alpha), judging)
        if _shows_through(before, after, background & ~band & (alpha == 0) & (source_alpha > 0)):
            remark = {"block": judging.fail, "review": judging.doubt, "report": judging.notes.append}
            remark[self.hidden_background](
                "the background is still in the file, under alpha 0, and shows wherever transparency is dropped"
            )
        return judging.verdict("the background is transparent and the foreground is preserved")

    def _judge_fringe(
        self, given: OracleInput, background: np.ndarray, depth: np.ndarray, unreviewed: np.ndarray, judging: Judging
    ) -> None:
        """`unreviewed` is the alpha that a soft mask does not vouch for."""
        reach = max(self.edge_band, _FRINGE_REACH)
        size = given.source.size
        box = padded(bounding_box(depth <= reach) or (0, 0, *size), 3 * reach, size)
        background, depth = background[window(box)], depth[window(box)]
        band = depth <= reach
        source = seen(given.source, box)
        inner, outer = (blur(source, reach, side & ~band)[band] for side in (~background, background))
        # Beside a thin strand there is no interior to take the foreground's colour from: the strand gives it.
        thin = (distance_to(~background & ~band) > 3 * reach)[band]
        inner[thin] = blur(source, reach, ~background)[band][thin]
        color, alpha = given.candidate.rgb8()[window(box)][band], given.candidate.alpha8()[window(box)][band]
        from_inner = color_distance(color, inner)
        reviewed = ~background[band] & (alpha >= self.min_foreground_alpha)  # may be the object's own dark rim
        old_background = ~reviewed & (color_distance(color, outer) < from_inner / 2)
        # A matte colour, or colour multiplied by alpha, is neither the source's pixel nor the foreground's.
        foreign = np.minimum(from_inner, color_distance(color, source[band]))
        strength = np.maximum(foreign * alpha, old_background * from_inner * unreviewed[window(box)][band]) / 255
        fringe = np.zeros_like(band)
        fringe[band] = strength > _FRINGE_CONTRAST
        width = np.count_nonzero(fringe) / np.count_nonzero(~background & (depth <= 1))
        if not judging.at_most("max_fringe_width", width, self.max_fringe_width, "the edge has a fringe"):
            judging.mark("fringe", distance_to(fringe) <= 1, box)


def _repainted(before: np.ndarray, after: np.ndarray, core: np.ndarray, tolerance: int) -> np.ndarray:
    """Lossy formats move single pixels far, and colour across an edge. They keep local means of brightness, and add
    no colour that is not nearby. A tolerance of 0 asks for the same samples."""
    differs = color_distance(before, after) > tolerance
    if not tolerance or not (differs & core).any():
        return differs
    near = np.ones((2 * _LOSSY_REACH + 1,) * 2, np.uint8)
    was, now = (cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb) for rgb in (before, after))
    excused = np.clip(now, cv2.erode(was, near), cv2.dilate(was, near))
    excused[..., 0] = was[..., 0]
    change = np.abs(blur(now.astype(np.float32) - excused, 1, core)) * _RGB_LEVELS
    return differs & (change.max(axis=2) > tolerance * 0.75)


def _shows_through(before: np.ndarray, after: np.ndarray, cleared: np.ndarray) -> bool:
    was, now = (np.diff(rgb[..., 1].astype(np.int16))[cleared[:, 1:] & cleared[:, :-1]] for rgb in (before, after))
    return correlation(was, now) > _HIDDEN


def _matte(given: OracleInput, background: np.ndarray) -> np.ndarray:
    """The alpha that the mask promises. Its grays count as a reviewed soft edge only when it reaches both ends,
    since a mask painted in one colour is gray all over."""
    if given.mask and given.mask.levels.max() >= _SOLID and given.mask.levels.min() <= 255 - _SOLID:
        return 255 - given.mask.levels
    return ~background * np.uint8(255)
