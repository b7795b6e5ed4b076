"""Fit a contract's limits to good examples, and try it on bad ones."""

from __future__ import annotations

import math
import statistics
from collections.abc import Mapping, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any, Protocol

from ....verifier.edit.comparison import Comparison
from ....verifier.edit.contract import Contract, Limit, shipped_contract
from ....verifier.edit.results import EditResult
from ....verifier.edit.rules import Rule
from ....verifier.edit.tally import tally
from ....verifier.outcomes import Code, Outcome, Record, Status, VerificationError

_TOLERANCES = (0, 1, 2, 4, 8, 12, 16)  # beyond 16 levels, a tolerance hides plainly visible damage
_QUIET_FRACTION = 0.01  # a tolerance is high enough once it leaves this share of protected pixels, or less
_WHOLE_FRAME = {Code.COLOR_CHANGED, Code.DETAIL_LOST, Code.COMPRESSION_DAMAGE}


class Example(Protocol):
    @property
    def name(self) -> str: ...

    def compare(self, contract: Contract) -> Comparison: ...

    def result(self, contract: Contract) -> EditResult: ...


class Spread(Record):
    """One measure over the good examples, and the limit proposed for it."""

    rule: str
    minimum: float
    median: float
    maximum: float
    limit: float
    bad_caught: int


class Calibration(Outcome):
    contract: Contract
    margin: float
    good_examples: int
    bad_examples: int
    spreads: tuple[Spread, ...]
    bad_not_failed: tuple[str, ...]
    lets_through: tuple[str, ...]


def calibrate(
    good: Sequence[Example], bad: Sequence[Example], probe: Contract, margin: float, *, given: bool
) -> Calibration:
    """`probe` gives the rules and settings. Its limits are replaced, except those that a `given` one switches off."""
    results = [example.result(probe) for example in good]
    for example, result in zip(good, results, strict=True):
        if not result.requested_changed:
            raise VerificationError(
                Code.USAGE,
                f"{example.name} counts as good, but no requested pixel changed by more than "
                f"{probe.channel_tolerance}, so a contract that passes it passes a no-op. Check its mask and the "
                "--channel-tolerance, or count it as bad.",
            )
    measured = {
        limit: values
        for limit, values in _values_by_limit(probe, results).items()
        if not (given and _is_off(limit, probe))
    }
    limits = {
        limit: _limit(limit.rule, values, margin) if limit.rule.calibrated else limit.value
        for limit, values in measured.items()
    }
    for result in (_judge_bad(example, probe) for example in bad):
        limits |= _narrowed(limits, measured, _values_by_limit(probe, [result])) if result else {}
    contract = _with_limits(probe, limits)

    for example in good:  # measured again, since a limit may bear on other measures
        if (result := example.result(contract)).status is Status.FAIL:
            raise VerificationError(
                Code.USAGE,
                f"No limits pass {example.name} ({result.violations[0]}). Count it as bad, or change --contract.",
            )
    judged = [_judge_bad(example, contract) for example in bad]
    broken = [measure.rule for result in judged if result for measure in result.measures if not measure.held]
    spreads = (
        Spread(
            rule=limit.key,
            minimum=min(values),
            median=statistics.median(values),
            maximum=max(values),
            limit=limits[limit],
            bad_caught=broken.count(limit.key),
        )
        for limit, values in measured.items()
    )
    missed = (example for example, found in zip(bad, judged, strict=True) if found and found.status is not Status.FAIL)
    return Calibration(
        status=Status.PASS,
        contract=contract,
        margin=margin,
        good_examples=len(good),
        bad_examples=len(bad),
        spreads=tuple(spreads),
        bad_not_failed=tuple(example.name for example in missed),
        lets_through=_lets_through(contract, max(result.protected_pixels for result in results)),
    )


def own_probe(good: Sequence[Example], values: Mapping[str, object], base: Contract | None = None) -> Contract:
    """The tolerance is the lowest that quiets drift and still sees every edit. Drift brings the rules of `drift`."""
    switches = {
        "max_protected_fraction": 1,
        "min_requested_fraction": 0,
        "max_protected_delta": 255,
        "max_component_area": 0,
    }
    blind = {**switches, **values, "channel_tolerance": 255}
    probe = base.with_values(blind) if base else Contract.from_values(blind)
    quiet, visible, drifts = 0, _TOLERANCES[-1], False
    for example in good:
        found = example.compare(probe)
        enough = (n for n in _TOLERANCES if tally(found.delta, found.zones.protected, n).fraction <= _QUIET_FRACTION)
        quiet = max(quiet, next(enough, _TOLERANCES[-1]))
        visible = min(visible, tally(found.delta, found.zones.requested, 0).max_delta // 2)
        drifts |= found.result.max_protected_delta > 0
    shipped = Contract.from_file(str(shipped_contract("drift"))).limits() if drifts else ()
    rules = {limit.key: limit.value for limit in shipped if getattr(probe, limit.key, "not a key") is None}
    return probe.with_values({"channel_tolerance": min(quiet, visible), **rules, **values})


def _is_off(limit: Limit, contract: Contract) -> bool:
    """Nothing can break it. An area that no other rule guards has merely not been given its limit yet."""
    guards = {
        "max_protected_fraction": (
            contract.max_local_change,
            contract.max_protected_delta,
            contract.max_component_area,
        ),
        "halo.max_fraction": (contract.halo and contract.halo.max_foreign_area,),
    }
    if limit.key in guards and all(guard is None for guard in guards[limit.key]):
        return False
    if limit.rule.at_least:
        return limit.value <= 0
    return limit.value >= {"fraction": 1, "levels": 255}.get(limit.rule.unit, math.inf)


def _values_by_limit(probe: Contract, results: Sequence[EditResult]) -> dict[Limit, list[float]]:
    """A rule that follows another measures something else, against a fixed limit, so it is left out."""
    limits = {limit.key: limit for limit in probe.limits() if not limit.rule.follows}
    found: dict[Limit, list[float]] = {}
    for measure in (measure for result in results for measure in result.measures):
        if limit := limits.get(measure.rule):
            found.setdefault(limit, []).append(measure.value)
    return found


def _narrowed(
    limits: Mapping[Limit, float], good: Mapping[Limit, list[float]], bad: Mapping[Limit, list[float]]
) -> dict[Limit, float]:
    """Where only the margin lets a bad example through, the limit that parts it best goes halfway to the good ones."""
    halfway: list[tuple[float, Limit, float]] = []
    for limit in (limit for limit in limits if limit in bad):
        rule, sign = limit.rule, -1 if limit.rule.at_least else 1
        worst, worst_good = (max(sign * value for value in side[limit]) for side in (bad, good))
        if worst > sign * limits[limit] * rule.doubt:
            return {}
        middle = _limit(rule, [sign * (worst + worst_good) / 2 / rule.doubt], 0)
        if rule.calibrated and worst_good * rule.doubt <= sign * middle < worst / rule.doubt:
            halfway.append(((worst - worst_good) / (abs(worst) + abs(worst_good)), limit, middle))
    return {limit: middle for _, limit, middle in sorted(halfway, key=lambda entry: entry[0])[-1:]}


def _with_limits(probe: Contract, limits: Mapping[Limit, float]) -> Contract:
    written = probe.model_dump()
    for limit, value in limits.items():
        section, _, key = limit.rule.key.rpartition(".")
        holder: Any = written[section.removesuffix(".*")] if section else written
        if limit.region:
            holder = next(region for region in holder if region["name"] == limit.region)
        holder[key] = value
    return Contract.from_values(written)


def _limit(rule: Rule, values: list[float], margin: float) -> float:
    """The worst value with the margin, rounded outwards to two digits, or for counts to a whole number."""
    if rule.at_least:
        limit = float(Context(2, ROUND_FLOOR).create_decimal(repr(min(values) * (1 - margin))))
        return limit if rule.tightest is None else min(limit, rule.tightest)
    worst = max(max(values) * (1 + margin) * rule.doubt, rule.tightest or 0)
    if rule.unit in {"levels", "count"}:
        return min(math.ceil(worst), 255) if rule.unit == "levels" else math.ceil(worst)
    limit = float(Context(2, ROUND_CEILING).create_decimal(repr(worst)))
    return min(limit, 1.0) if rule.unit == "fraction" else limit


def _judge_bad(example: Example, contract: Contract) -> EditResult | None:
    """None where the editor's output is refused before any limit matters."""
    try:
        return example.result(contract)
    except VerificationError as error:
        if error.code in {Code.SIZE_MISMATCH, Code.COLOR_MISMATCH}:
            return None
        raise


def _lets_through(contract: Contract, protected_pixels: int) -> tuple[str, ...]:
    lines = []
    unless = ", unless it stands out from drift" if contract.max_local_change else ""
    if contract.channel_tolerance:
        lines.append(f"any change of up to {contract.channel_tolerance} levels, anywhere{unless}")
    fraction, delta, area = contract.max_protected_fraction, contract.max_protected_delta, contract.max_component_area
    if (fraction, delta, area) == (1, None, None):
        lines = [f"any change, anywhere{unless}"]
    elif fraction:
        lines.append(
            f"a change of up to {255 if delta is None else delta} levels in {fraction * 100:g}% of protected pixels "
            f"({int(fraction * protected_pixels)} in the largest example)"
            f"{'' if area is None else f', in patches of up to {area} pixels'}{unless}"
        )
    lines += [
        f"{limit.rule.label.lower()}, in the whole frame, {'down' if limit.rule.at_least else 'up'} to {limit.value:g}"
        for limit in contract.limits()
        if limit.rule.code in _WHOLE_FRAME
    ]
    if contract.halo and contract.halo.max_fraction:
        lines.append(f"a change in {contract.halo.max_fraction * 100:g}% of the halo")
    lines += [
        f"a change in {region.max_fraction * 100:g}% of strict region `{region.name}`"
        for region in contract.strict_regions
        if region.max_fraction
    ]
    share = f"{contract.min_requested_fraction * 100:g}%"
    return (*lines, f"any content inside the mask, right or wrong, that changes {share} of it")
