"""The patch belongs to the picture: in tone, colour, sharpness, grain and the lines that cross its edge."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from ..imaging.blankness import BLANK_SHARE, CLEAR, blankness
from ..imaging.filters import blur, fraction, seen
from ..inputs.values import Fraction
from ..outcomes import Box
from . import interior, joins
from .closeup import Closeup
from .fill import pixels_alike
from .ghost import find_ghost
from .judging import Judging, Step, limit_of, requested_area
from .protocol import Oracle, OracleInput, OracleVerdict
from .rim import Rim
from .tone_step import ToneSteps

# The defaults and these shares separate the tuning trials of benchmarks/oracles.
_DOUBTFUL = 0.7  # of a limit: from here a fault may show, and a person decides
_SOFT = 0.82  # the same, inside the patch, where the background behind a removed object is often out of focus
_BLURRED = 0.7  # of the detail round it; real removals lack up to 0.65
_ON_A_STRETCH = 3  # times a step's limit: on one stretch, shadows and glow that were drawn anew make steps too
_GRAY, _COLORED = 3, 5  # levels between a pixel's channels
_FEWEST_PIXELS = 64
_FEWEST_POINTS = 24


Trait = Literal["ring", "break", "lost_lines", "softness", "grain", "fade"]
_MOST: dict[Trait, float] = {"ring": 5, "break": 1.2, "lost_lines": 0.65, "softness": 0.82, "grain": 1.5, "fade": 0.6}


class _Gauge(NamedTuple):
    rule: str
    value: float
    limit: float
    fault: str
    where: np.ndarray
    doubtful: float = _DOUBTFUL


class Blend(Oracle):
    max_brightness_step: Step = 6
    max_color_step: Step = 8
    max_ghost: Fraction = 0.1
    max_blank_fraction: Fraction = BLANK_SHARE
    allow: tuple[Trait, ...] = ()

    def judge(self, given: OracleInput) -> OracleVerdict:
        area = requested_area(given, "the area that was edited")
        patch = Closeup.of(given, area)
        judging = Judging()
        if np.count_nonzero(patch.area) < _FEWEST_PIXELS or not patch.around.any():
            judging.doubt("the patch or its surroundings are too small to compare")
            return judging.verdict("")
        self._judge_blank(given, area, judging)
        _judge_gray(patch, judging)
        rim = Rim(patch)
        tones = list(self._tone(patch, rim))
        for rule, value, limit, fault, where, doubtful in (*tones, *self._content(patch), *self._edge(patch, rim)):
            if (name := rule.partition(".")[0]) in self.allow:
                continue
            if judging.at_most(rule, round(value, 2), limit, fault) and value > doubtful * limit:
                judging.doubt(f"{fault}, which may show: {value:.2g} is near {limit_of(rule, limit)}")
            if value > doubtful * limit:
                judging.mark(name.removeprefix("max_").replace("_", " "), where, patch.box)
        if "softness" not in self.allow and (lacking := interior.detail_lacking(patch)) > _BLURRED:
            judging.doubt(f"the patch may be blurred all over: it lacks {lacking:.0%} of the detail round it")
        remark = "" if tones else "; it ends on an outline, so its tone was not compared"
        return judging.verdict(f"the patch belongs to the picture{remark}")

    def _judge_blank(self, given: OracleInput, area: np.ndarray, judging: Judging) -> None:
        after, before = (seen(picture, None, CLEAR) for picture in (given.candidate, given.source))
        blank, limit = blankness(after, before, area), self.max_blank_fraction
        hole = blank.box and limit / 4 < blank.share <= limit < 1 and _runs_off(blank.box, given.source.size)
        if hole:
            judging.doubt(f"{blank.share:.0%} of the patch is {blank.kind} up to the frame's side: it may be a hole")
        held = judging.at_most("max_blank_fraction", blank.share, limit, f"the patch is {blank.kind}")
        if blank.box and (hole or not held):
            judging.point("blank", blank.box)

    def _tone(self, patch: Closeup, rim: Rim) -> Iterator[_Gauge]:
        steps = ToneSteps(patch, rim)
        for suffix, times, part, spans, least in (
            ("", 1, "the patch", [rim.points], 0.25),
            (".stretch", _ON_A_STRETCH, "a stretch of the patch", list(rim.stretches()), 0.6),
        ):
            told = [(step.faults(), points) for points in spans if (step := steps.along(points, least))]
            for index, rule in enumerate(("max_brightness_step", "max_color_step") if told else ()):
                (levels, how), points = max(((each[index], points) for each, points in told), key=lambda one: one[0])
                limit, fault = times * getattr(self, rule), f"{part} {how} its surroundings"
                yield _Gauge(rule + suffix, levels, limit, fault, rim.drawn(points))

    def _content(self, patch: Closeup) -> Iterator[_Gauge]:
        share, ghost = find_ghost(patch)
        where = patch.area & (blur(ghost, 4) > 0.1)
        yield _Gauge("max_ghost", share, self.max_ghost, "the original shows through the patch", where, 1)
        yield _trait("fade", interior.fade(patch), "the patch fades out at the frame's side", patch.area)
        fault = "the patch has no edge as sharp as the picture's"
        yield _trait("softness", interior.softness(patch), fault, patch.area)._replace(
            rule="softness.inside", doubtful=_SOFT
        )

    def _edge(self, patch: Closeup, rim: Rim) -> Iterator[_Gauge]:
        ring = joins.ring(patch, rim)
        fault = f"a {'dark' if ring < 0 else 'light'} ring runs along the patch's edge"
        yield _trait("ring", abs(ring), fault, rim.drawn(rim.points))
        if not joins.follows_outline(patch, rim):
            yield from self._crossing(patch, rim)
        lost, grain = joins.texture(patch, rim)
        softness = max(_median(lost, rim.points, 0.3), 0)
        yield _trait("softness", softness, "the patch is softer than the picture", patch.area)
        levels = max(interior.grain(patch), *(_median(grain, points, 0.5) for points in (rim.points, *rim.stretches())))
        yield _trait("grain", levels, "the patch is grainier than its surroundings", patch.area)

    def _crossing(self, patch: Closeup, rim: Rim) -> Iterator[_Gauge]:
        breaks = joins.breaks(patch, rim)
        levels = float(breaks[rim.points].sum()) / max(len(rim.points), 1)
        yield _trait("break", levels, "the picture breaks at the patch's edge", rim.drawn(breaks > 0))
        levels, points = max(
            ((float(breaks[points].mean()), points) for points in rim.stretches()),
            key=lambda found: found[0],
            default=(0.0, rim.points),
        )
        fault = "the picture breaks along a stretch of the patch's edge"
        yield _trait("break", levels, fault, rim.drawn(points[breaks[points] > 0]))._replace(
            rule="break.stretch", limit=2 * _MOST["break"]
        )
        lines = joins.lost_lines(patch, rim)
        crossing = np.count_nonzero(np.isfinite(lines)) + _FEWEST_POINTS  # one line says little
        share = float(np.nansum(lines)) / crossing
        fault = "lines that cross the patch's edge do not go on in their place"
        yield _trait("lost_lines", share, fault, rim.drawn(lines > 0.5))


def _trait(name: Trait, value: float, fault: str, where: np.ndarray) -> _Gauge:
    return _Gauge(name, value, _MOST[name], f"{fault} (if that is meant, set `allow: [{name}]`)", where)


def _median(values: np.ndarray, points: np.ndarray, least: float) -> float:
    """Of the points that tell, and 0 unless `least` of them do."""
    told = values[points][np.isfinite(values[points])]
    return float(np.median(told)) if len(told) > max(least * len(points), _FEWEST_POINTS) else 0.0


def _runs_off(box: Box, size: tuple[int, int]) -> bool:
    """A flat colour inside the picture is part of what was drawn, such as a logo."""
    return min(box[0], box[1], size[0] - box[2], size[1] - box[3]) <= max(size) / 200


def _judge_gray(patch: Closeup, judging: Judging) -> None:
    core = patch.depth > min(4, patch.depth.max() / 2)
    colored = np.ptp(patch.source, axis=2) >= _COLORED
    if np.quantile(np.ptp(patch.candidate[core], axis=1), 0.97) > _GRAY:
        return
    inner, outer = (blur(colored, 3, patch.ring(*ring)) > 0.5 for ring in ((1, 4), (-6, -2)))
    if fraction(inner & outer, patch.ring(1, 1.5)) > 1 / 3:
        judging.fail("the patch is gray, and its surroundings are in colour")
    elif fraction(colored, core) > 1 / 3 and not _carries_on(patch, core):
        judging.doubt("the patch is wholly gray, where the source had colour")
    else:
        return
    judging.mark("gray", patch.area, patch.box)


def _carries_on(patch: Closeup, core: np.ndarray) -> bool:
    """Most of the patch has the tones of its surroundings, as where a red cup was taken from a white table."""
    return fraction(pixels_alike(patch.candidate, patch.around) > 0, core) > 0.9
