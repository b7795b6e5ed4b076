"""The table of rules. The contract's gates, the comparison, calibration and the report all read it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal

import numpy as np

from ..measures import DOUBT
from ..outcomes import Code
from . import frame_rules as frame
from . import pixel_rules as pixels
from .survey import Asked, Observation, Survey

Unit = Literal["fraction", "levels", "count", "score"]


@dataclass(frozen=True)
class Rule:
    key: str
    """Where the limit stands in a contract. `*` stands for the name of each strict region."""
    code: Code
    label: str
    unit: Unit
    measure: Callable[[Survey, Asked], Observation | None]
    """It returns None where the rule has nothing to say about a pair."""
    failing: Callable[[Survey, Asked], np.ndarray] | None = None
    """The pixels that broke it. The report paints them, and origins follow them from boundary to boundary."""
    at_least: bool = False
    tightest: float | None = None
    """Calibration proposes no tighter limit, since clean pairs reach this and a few lucky examples may not."""
    calibrated: bool = True
    """False where the examples' values say nothing about a good limit, which calibration then leaves as it is."""
    stops_at_limit: bool = False
    """The search ends once the floor is reached, so of two values above it the higher need not be the better."""
    follows: str | None = None
    """For a rule with no key in the contract: the rule whose gate it takes. Its limit is its own, and fixed."""

    @property
    def doubt(self) -> float:
        """The factor round its limit within which a value is too close to call."""
        return DOUBT if self.unit == "score" else 1


def _later(module: str, name: str) -> Callable[[Survey, Asked], Any]:
    """Imported on first use, so that the plain pixel rule never pays for importing OpenCV."""
    return lambda survey, asked: getattr(import_module(f".{module}", __package__), name)(survey, asked)


# In the order in which they are measured and reported.
RULES = (
    Rule(
        "kept_changed",
        Code.KEPT_CHANGED,
        "Kept things changed",
        "count",
        _later("keep_rules", "kept_changed"),
        follows="keep",
    ),
    Rule(
        "nothing_to_keep",
        Code.NOTHING_TO_KEEP,
        "Kinds not found",
        "count",
        _later("keep_rules", "nothing_to_keep"),
        follows="keep",
    ),
    Rule(
        "reframe.min_matched",
        Code.RECOMPOSED,
        "Scene found again",
        "fraction",
        frame.matched,
        at_least=True,
        follows="reframe.max_stretch",
    ),
    Rule("reframe.max_stretch", Code.RECOMPOSED, "Stretch", "fraction", frame.stretch, tightest=0.01),
    Rule("reframe.max_warp", Code.RECOMPOSED, "Tilt", "fraction", frame.tilt, calibrated=False),
    Rule("reframe.max_lost", Code.FRAME_CHANGED, "Source no longer shown", "fraction", frame.lost, tightest=0.01),
    Rule("reframe.max_added", Code.FRAME_CHANGED, "Added canvas", "fraction", frame.added, tightest=0.01),
    Rule(
        "border_things",
        Code.FRAME_CHANGED,
        "Things cut off or added",
        "count",
        _later("place_rules", "border_things"),
        follows="reframe.max_lost",
    ),
    Rule(
        "shifted_border_things",
        Code.FRAME_CHANGED,
        "Things shifted out or in",
        "count",
        lambda survey, asked: _later("place_rules", "border_things")(survey, asked) if survey.max_shift else None,
        follows="max_protected_fraction",
    ),
    Rule("scene_moved", Code.FRAME_CHANGED, "Scene moved", "fraction", frame.moved, follows="reframe.max_added"),
    Rule(
        "reframe.min_resolution",
        Code.FRAME_CHANGED,
        "Resolution",
        "count",
        frame.resolution,
        at_least=True,
        calibrated=False,
    ),
    Rule(
        "unchanged_fraction",
        Code.RECOMPOSED,
        "Frame left as it was",
        "fraction",
        frame.unchanged_fraction,
        at_least=True,
        follows="max_protected_fraction",
    ),
    Rule("changes.max_count", Code.UNEXPLAINED_CHANGES, "Separate changes", "count", frame.change_count),
    Rule("changes.max_fraction", Code.UNEXPLAINED_CHANGES, "Frame changed", "fraction", frame.change_fraction),
    Rule(
        "max_protected_fraction",
        Code.PROTECTED_CHANGED,
        "Protected pixels changed",
        "fraction",
        pixels.protected_fraction,
        pixels.changed_protected,
    ),
    Rule(
        "min_requested_fraction",
        Code.REQUESTED_UNCHANGED,
        "Requested pixels changed",
        "fraction",
        pixels.requested_fraction,
        at_least=True,
    ),
    Rule(
        "max_protected_delta",
        Code.PROTECTED_CHANGED,
        "Largest protected delta",
        "levels",
        pixels.protected_delta,
        pixels.protected_over_limit,
    ),
    Rule(
        "max_component_area",
        Code.PROTECTED_CHANGED,
        "Largest component",
        "count",
        pixels.component_area,
        pixels.changed_protected,
    ),
    Rule(
        "halo.max_fraction",
        Code.HALO_CHANGED,
        "Halo pixels changed",
        "fraction",
        pixels.area_fraction,
        pixels.changed_halo,
    ),
    Rule("halo.max_delta", Code.HALO_CHANGED, "Largest halo delta", "levels", pixels.area_delta, pixels.changed_halo),
    Rule(
        "halo.max_foreign_area",
        Code.HALO_CHANGED,
        "Foreign patch in the halo",
        "count",
        _later("halo", "foreign_in_halo"),
        _later("halo", "foreign_pixels"),
        calibrated=False,
    ),
    Rule(
        "halo_things",
        Code.HALO_CHANGED,
        "Things in the halo changed",
        "count",
        _later("place_rules", "halo_things"),
        pixels.halo_in_places,
        follows="halo.max_foreign_area",
    ),
    Rule(
        "halo_ring",
        Code.HALO_CHANGED,
        "Ring in the halo",
        "levels",
        _later("ring", "halo_ring"),
        pixels.halo_in_places,
        follows="halo.max_foreign_area",
    ),
    Rule(
        "strict_regions.*.max_fraction",
        Code.STRICT_REGION_CHANGED,
        "Pixels changed in *",
        "fraction",
        pixels.area_fraction,
        pixels.changed_region,
    ),
    Rule(
        "strict_regions.*.max_delta",
        Code.STRICT_REGION_CHANGED,
        "Largest delta in *",
        "levels",
        pixels.area_delta,
        pixels.changed_region,
    ),
    Rule(
        "max_color_change",
        Code.COLOR_CHANGED,
        "Colour change",
        "score",
        _later("color_rules", "color_change"),
        tightest=1,
    ),
    Rule(
        "max_saturation_change",
        Code.COLOR_CHANGED,
        "Saturation change",
        "fraction",
        _later("color_rules", "saturation_change"),
        tightest=0.05,
    ),
    Rule(
        "min_detail_kept",
        Code.DETAIL_LOST,
        "Detail kept",
        "fraction",
        _later("texture_rules", "detail_kept"),
        at_least=True,
        tightest=0.9,
    ),
    Rule(
        "max_compression_damage",
        Code.COMPRESSION_DAMAGE,
        "Compression damage",
        "score",
        _later("texture_rules", "compression_damage"),
        tightest=1,
    ),
    Rule(
        "max_local_change",
        Code.LOCAL_CHANGE,
        "Change above drift",
        "score",
        _later("place_rules", "local_change"),
        pixels.protected_in_places,
        tightest=3,
    ),
    Rule(
        "requested_above_drift",
        Code.REQUESTED_UNCHANGED,
        "Requested, above drift",
        "score",
        lambda survey, asked: (
            _later("part_rules", "requested_above_drift")(survey, asked) if survey.judges_content else None
        ),
        at_least=True,
        stops_at_limit=True,
        follows="min_requested_fraction",
    ),
    Rule(
        "min_requested_change",
        Code.REQUESTED_UNCHANGED,
        "Other content in the requested area",
        "score",
        _later("part_rules", "requested_change"),
        at_least=True,
        calibrated=False,
        stops_at_limit=True,
    ),
    Rule(
        "max_untouched_parts",
        Code.REQUESTED_UNCHANGED,
        "Parts of the mask left as they were",
        "count",
        _later("part_rules", "untouched_parts"),
        calibrated=False,
    ),
    Rule(
        "max_blank_fraction",
        Code.BLANK_FILL,
        "Flat colour or noise in the requested area",
        "fraction",
        _later("part_rules", "blank_fill"),
        calibrated=False,
    ),
)


def rule_of(key: str) -> Rule | None:
    """The rule behind a `Measure.rule`."""
    section, _, rest = key.partition(".")
    general = f"{section}.*.{rest.rpartition('.')[2]}" if section == "strict_regions" else key
    return next((rule for rule in RULES if rule.key == general), None)
