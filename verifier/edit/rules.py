"""Hold measurements to a contract's limits."""

from __future__ import annotations

from ..measures import Ruling, share
from ..outcomes import Code
from .contract import Contract, Halo, StrictRegion
from .results import AreaResult
from .tally import Tally


def hold_edit(ruling: Ruling, contract: Contract, protected: Tally, requested: Tally, largest_component: int) -> None:
    gates = contract.gates
    ruling.at_most(
        "max_protected_fraction",
        protected.fraction,
        contract.max_protected_fraction,
        gates.max_protected_fraction,
        Code.PROTECTED_CHANGED,
        f"protected region changed: {share(protected.changed, protected.pixels)} "
        f"exceeds {contract.max_protected_fraction:.6f}",
    )
    ruling.at_least(
        "min_requested_fraction",
        requested.fraction,
        contract.min_requested_fraction,
        gates.min_requested_fraction,
        Code.REQUESTED_UNCHANGED,
        f"requested region changed too little: {share(requested.changed, requested.pixels)} "
        f"is below {contract.min_requested_fraction:.6f}",
    )
    ruling.at_most(
        "max_protected_delta",
        protected.max_delta,
        contract.max_protected_delta,
        gates.max_protected_delta,
        Code.PROTECTED_CHANGED,
        f"protected region changed: a delta of {protected.max_delta} exceeds {contract.max_protected_delta}",
    )
    ruling.at_most(
        "max_component_area",
        largest_component,
        contract.max_component_area,
        gates.max_component_area,
        Code.PROTECTED_CHANGED,
        f"protected region changed: a component of {largest_component} pixels exceeds {contract.max_component_area}",
    )


def hold_area(ruling: Ruling, key: str, label: str, area: AreaResult, limits: Halo | StrictRegion, code: Code) -> None:
    ruling.at_most(
        f"{key}.max_fraction",
        area.changed_fraction,
        limits.max_fraction,
        limits.gate,
        code,
        f"{label} changed: {share(area.changed, area.pixels)} exceeds {limits.max_fraction:.6f}",
    )
    ruling.at_most(
        f"{key}.max_delta",
        area.max_delta,
        limits.max_delta,
        limits.gate,
        code,
        f"{label} changed: a delta of {area.max_delta} exceeds {limits.max_delta}",
    )
