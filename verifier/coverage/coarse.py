"""When a large frame may be mapped on a grid twice as coarse, which is quicker. It can only settle a clear pass."""

from __future__ import annotations

from collections.abc import Sequence

from .changes.regions import LEAST_CHANGED
from .contract import CoverageContract, RegionLimits
from .frames import STEP
from .results import FrameMeasurement, Region
from .targets import Target

_LARGE_FRAME = 1_500_000  # pixels: between 720p and 1080p
_LARGE_TARGET = 48  # pixels across, which is a dozen coarse cells
_CLEAR_RATIO = 0.97  # a coarse cell that a treatment only touches counts as covered, so a lower ratio is in doubt
_CLEAR_DETAIL, _CLEAR_SEVERITY = 0.8, 1.5  # times the contract's limits


def may_be_coarse(size: tuple[int, int], targets: Sequence[Target], contract: CoverageContract) -> bool:
    """Never under containment, where a small region that went unseen would be a false PASS."""
    return (
        size[0] * size[1] >= _LARGE_FRAME
        and not contract.containment
        and contract.min_covered_ratio < _CLEAR_RATIO
        and all(target.across >= _LARGE_TARGET for target in targets)
    )


def clearly_passes(frame: FrameMeasurement, contract: CoverageContract) -> bool:
    if frame.codes or any(target.covered_ratio < _CLEAR_RATIO for target in frame.targets):
        return False
    if not all(region.rejected or _clearly_large(region, contract.regions) for region in frame.regions):
        return False
    if details := [target.visible_detail for target in frame.targets if target.visible_detail is not None]:
        return max(details) <= _CLEAR_DETAIL * contract.max_visible_detail
    least = _CLEAR_SEVERITY * contract.regions.min_severity
    return any(not region.rejected and region.severity >= least for region in frame.regions)


def _clearly_large(region: Region, limits: RegionLimits) -> bool:
    """Even if only one fine cell in each coarse one changed."""
    left, top, right, bottom = region.bbox
    return (
        right - left - 2 * STEP >= limits.min_width
        and bottom - top - 2 * STEP >= limits.min_height
        and region.area / 4 >= limits.min_area
        and region.changed_ratio / 4 >= LEAST_CHANGED
    )
