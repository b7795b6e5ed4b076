"""Propose a contract from reviewed examples."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from pathlib import Path
from typing import Any

import yaml

from ...verifier.edit.check import compare_inputs
from ...verifier.edit.comparison import Comparison
from ...verifier.edit.contract import Contract
from ...verifier.edit.results import EditResult
from ...verifier.edit.rules import Rule
from ...verifier.edit.tally import tally
from ...verifier.imaging.masks import MaskConvention, MaskFit
from ...verifier.measures import Measure
from ...verifier.outcomes import Code, Outcome, Record, Status, VerificationError

_ROLES = ("source", "candidate", "mask")
_IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".webp", ".avif", ".tif", ".tiff", ".heic", ".heif", ".gif", ".bmp"}
_TOLERANCES = (0, 1, 2, 4, 8, 12, 16)  # beyond 16 levels, a tolerance hides plainly visible damage
_QUIET_FRACTION = 0.01  # a tolerance is high enough once it leaves this share of protected pixels, or less


@dataclass(frozen=True)
class Example:
    folder: Path
    files: tuple[Path, ...]
    convention: MaskConvention | None
    fit: MaskFit | None

    def compare(self, contract: Contract) -> Comparison:
        source, candidate, mask = self.files
        return compare_inputs(
            source, candidate, mask, contract, mask_convention=self.convention, mask_fit=self.fit, hints=False
        )[0]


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

    def contract_yaml(self) -> str:
        return yaml.safe_dump(self.contract.model_dump(mode="json", exclude_defaults=True), sort_keys=False)


def find_examples(folders: Sequence[Path], convention: MaskConvention | None, fit: MaskFit | None) -> list[Example]:
    """Each folder is one example, or holds a folder for each."""
    examples: dict[Path, Example] = {}
    for folder in folders:
        if not folder.is_dir():
            raise VerificationError(Code.MISSING_ARTIFACT, f"{folder} is not a folder. Name a folder of examples.")
        inner = sorted(entry for entry in folder.iterdir() if entry.is_dir() and not entry.name.startswith((".", "__")))
        for place in inner if inner and not _images(folder, "candidate") else [folder]:
            files = tuple(_only_image(place, role) for role in _ROLES)
            examples.setdefault(place.resolve(), Example(place, files, convention, fit))
    return list(examples.values())


def calibrate(
    good: Sequence[Example], bad: Sequence[Example], base: Contract | None, values: dict[str, object], margin: float
) -> Calibration:
    """`base` and `values` give everything but the limits. Without a base, every rule for the whole frame is used."""
    probe = base.with_values(values) if base else _own_probe(good, values)
    results = [example.compare(probe).result for example in good]
    for example, result in zip(good, results, strict=True):
        if not result.requested_changed:
            raise VerificationError(
                Code.USAGE,
                f"{example.folder} is given as good, but no requested pixel changed by more than "
                f"{probe.channel_tolerance}, so a contract that passes it passes a no-op. Check its mask and the "
                "--channel-tolerance, or give it with --bad.",
            )
    measured: dict[str, list[float]] = {}
    for measure in (measure for result in results for measure in result.measures):
        measured.setdefault(measure.rule, []).append(measure.value)
    written = probe.model_dump()
    places = {rule: place for rule in measured if (place := _place(written, rule))}
    for limit in probe.limits():
        if limit.key in places and limit.rule.calibrated:
            section, key = places[limit.key]
            section[key] = _limit(limit.rule, measured[limit.key], margin)
    contract = Contract.from_values(written)

    for example in good:  # measured again, since a limit may bear on other measures
        if (result := example.compare(contract).result).status is not Status.PASS:
            raise VerificationError(
                Code.USAGE,
                f"No limits pass {example.folder} ({result.violations[0]}). Give it with --bad, or change --contract.",
            )
    judged = [_judge_bad(example, contract) for example in bad]
    broken: list[Measure] = [measure for result in judged if result for measure in result.measures if not measure.held]
    spreads = (
        Spread(
            rule=rule,
            minimum=min(measured[rule]),
            median=statistics.median(measured[rule]),
            maximum=max(measured[rule]),
            limit=section[key],
            bad_caught=sum(measure.rule == rule for measure in broken),
        )
        for rule, (section, key) in places.items()
    )
    missed = (example for example, found in zip(bad, judged, strict=True) if found and found.status is not Status.FAIL)
    return Calibration(
        status=Status.PASS,
        contract=contract,
        margin=margin,
        good_examples=len(good),
        bad_examples=len(bad),
        spreads=tuple(spreads),
        bad_not_failed=tuple(str(example.folder) for example in missed),
        lets_through=_lets_through(contract, max(result.protected_pixels for result in results)),
    )


def _images(folder: Path, role: str) -> list[Path]:
    return sorted(f for f in folder.iterdir() if f.stem.lower() == role and f.suffix.lower() in _IMAGE_SUFFIXES)


def _only_image(folder: Path, role: str) -> Path:
    found = _images(folder, role)
    if len(found) != 1:
        held = " and ".join(file.name for file in found) or f"no {role} image"
        raise VerificationError(
            Code.USAGE if found else Code.MISSING_ARTIFACT,
            f"{folder} holds {held}. An example is a folder with one source.*, one candidate.* and one mask.*.",
        )
    return found[0]


def _own_probe(good: Sequence[Example], values: dict[str, object]) -> Contract:
    """Its limits only switch rules on. The tolerance is the lowest that quiets drift and still sees every edit."""
    switches = {
        "max_protected_fraction": 1,
        "min_requested_fraction": 0,
        "max_protected_delta": 255,
        "max_component_area": 0,
    }
    probe = Contract.from_values({**switches, **values, "channel_tolerance": 255})
    quiet, visible, drifts = 0, _TOLERANCES[-1], False
    for example in good:
        found = example.compare(probe)
        enough = (n for n in _TOLERANCES if tally(found.delta, found.zones.protected, n).fraction <= _QUIET_FRACTION)
        quiet = max(quiet, next(enough, _TOLERANCES[-1]))
        visible = min(visible, tally(found.delta, found.zones.requested, 0).max_delta // 2)
        drifts |= found.result.max_protected_delta > 0
    local = {"max_local_change": 1} if drifts else {}
    return probe.with_values({"channel_tolerance": min(quiet, visible), **local, **values})


def _place(written: dict[str, Any], rule: str) -> tuple[dict[str, Any], str] | None:
    """The mapping and the key at which a measure's limit is written."""
    path, _, key = rule.rpartition(".")
    sections = {"": written, "halo": written["halo"]}
    sections |= {f"strict_regions.{region['name']}": region for region in written["strict_regions"]}
    section = sections.get(path)
    return (section, key) if section and key in section else None


def _limit(rule: Rule, values: list[float], margin: float) -> float:
    """The worst value with the margin, rounded outwards to two digits, or for counts to a whole number."""
    if rule.at_least:
        limit = float(Context(2, ROUND_FLOOR).create_decimal(repr(min(values) * (1 - margin))))
        return limit if rule.tightest is None else min(limit, rule.tightest)
    worst = max(max(values) * (1 + margin), rule.tightest or 0)
    if rule.unit in {"levels", "count"}:
        return min(math.ceil(worst), 255) if rule.unit == "levels" else math.ceil(worst)
    limit = float(Context(2, ROUND_CEILING).create_decimal(repr(worst)))
    return min(limit, 1.0) if rule.unit == "fraction" else limit


def _judge_bad(example: Example, contract: Contract) -> EditResult | None:
    """None where the editor's output is refused before any limit matters."""
    try:
        return example.compare(contract).result
    except VerificationError as error:
        if error.code in {Code.SIZE_MISMATCH, Code.COLOR_MISMATCH}:
            return None
        raise


def _lets_through(contract: Contract, protected_pixels: int) -> tuple[str, ...]:
    lines = []
    unless = ", unless it stands out from drift" if contract.max_local_change else ""
    if contract.channel_tolerance:
        lines.append(f"any change of up to {contract.channel_tolerance} levels, anywhere{unless}")
    if fraction := contract.max_protected_fraction:
        delta, area = contract.max_protected_delta, contract.max_component_area
        lines.append(
            f"a change of up to {255 if delta is None else delta} levels in {fraction * 100:g}% of protected pixels "
            f"({int(fraction * protected_pixels)} in the largest example)"
            f"{'' if area is None else f', in patches of up to {area} pixels'}{unless}"
        )
    if contract.halo and contract.halo.max_fraction:
        lines.append(f"a change in {contract.halo.max_fraction * 100:g}% of the halo")
    lines += [
        f"a change in {region.max_fraction * 100:g}% of strict region `{region.name}`"
        for region in contract.strict_regions
        if region.max_fraction
    ]
    share = f"{contract.min_requested_fraction * 100:g}%"
    return (*lines, f"any content inside the mask, right or wrong, that changes {share} of it")
