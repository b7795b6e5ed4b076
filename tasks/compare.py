"""Measure every boundary against the source and against its predecessor."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import get_args

import numpy as np

from ..evidence.records.cases import Attempt, Boundary, BoundaryResult, Case
from ..evidence.store.folders import StoreError
from ..evidence.store.reuse import remember
from ..evidence.store.store import Store
from ..evidence.store.stored_media import stored_mask, stored_path, stored_picture
from ..verifier.edit.comparison import Comparison, compare_pictures
from ..verifier.edit.contract import Contract
from ..verifier.edit.zones import Zones, divide
from ..verifier.imaging.masks import Mask
from ..verifier.media import Picture, encode_png
from ..verifier.outcomes import Code, VerificationError
from .checks.origins import PixelTrail, broken_pixel_rule
from .stage import Batch, caught, each_case, run_stage, stage_task

_KEPT_PIXELS = 64_000_000  # of earlier comparisons, for artifacts with equal bytes; about 320 MB


@stage_task("compare")
def compare(batch: Batch) -> Batch:
    return run_stage(batch, "compare", each_case(batch, compare_case))


def compare_case(store: Store, case: Case) -> None:
    if case.halted or case.reused:
        return
    if case.fixture.kind == "coverage":
        _compare_coverage(store, case)
    elif case.fixture.mask:
        edits = _Edits(store, case)
        for attempt in case.attempts:
            edits.compare(attempt)
    if not any(file.error for file in case.files()):
        remember(store, case)


@dataclass(frozen=True)
class _Measured:
    comparison: Comparison
    failing: np.ndarray | None
    outputs: dict[str, str]
    candidate: Picture  # as decoded, before any transform


class _Edits:
    """One case's comparisons. The source is decoded once, and equal bytes are compared once."""

    def __init__(self, store: Store, case: Case) -> None:
        self._store, self._fixture = store, case.fixture
        self._baselines: dict[str, tuple[Picture, Mask, Zones]] = {}
        self._measured: dict[tuple[str | None, int, int, Contract], _Measured] = {}
        sources: dict[str | None, Picture] = {}
        masks: dict[str | None, Mask] = {}
        zones: dict[tuple[str | None, Contract], Zones] = {}
        for boundary in self._fixture.boundaries:
            source, mask = self._fixture.source_and_mask(boundary)
            if boundary.contract is None or mask is None:
                continue
            if source.sha256 not in sources:
                sources[source.sha256] = stored_picture(store, source)
            if mask.converted not in masks:
                masks[mask.converted] = stored_mask(store, mask)
            key = (mask.converted, boundary.contract)
            if key not in zones:
                zones[key] = divide(masks[mask.converted], boundary.contract)
            self._baselines[boundary.name] = (sources[source.sha256], masks[mask.converted], zones[key])

    def compare(self, attempt: Attempt) -> None:
        trail = PixelTrail()
        for boundary, result in zip(self._fixture.boundaries, attempt.boundaries, strict=False):
            if boundary.contract is None:
                continue
            measured = None if result.artifact.error else self._measure(boundary, boundary.contract, result)
            if measured is None:
                if not boundary.source:
                    trail.skip()
                continue
            edit = measured.comparison.result
            result.edit, result.findings, result.hints = edit, list(edit.findings), edit.hints
            result.outputs = measured.outputs
            if boundary.source:
                trail.follow_rescaled(boundary.name, measured.comparison, measured.failing)
            else:
                result.step = trail.follow(boundary.name, measured.comparison, measured.failing)
        attempt.origins = trail.origins

    def _measure(self, boundary: Boundary, contract: Contract, result: BoundaryResult) -> _Measured | None:
        source, mask, zones = self._baselines[boundary.name]
        artifact = result.artifact
        key = (artifact.sha256, id(source), id(mask), contract)
        if key not in self._measured:
            candidate = None
            with caught(partial(setattr, artifact, "error")):
                candidate = stored_picture(self._store, artifact)
            if candidate is None:
                return None
            try:
                comparison = compare_pictures(source, candidate, mask, contract, zones=zones)
            except VerificationError as error:
                result.findings, result.hints = [error.finding], error.hints
                return None
            failing = comparison.failing() if broken_pixel_rule(comparison) else None
            outputs = {} if failing is None else {"failing": self._store.put(encode_png(failing))}
            while self._measured and len(self._measured) * source.width * source.height > _KEPT_PIXELS:
                del self._measured[next(iter(self._measured))]
            self._measured[key] = _Measured(comparison, failing, outputs, candidate)
        measured = self._measured[key]
        if self._fixture.weighs(boundary):
            artifact.pixel_sha256 = measured.candidate.pixel_sha256
        return measured


def _compare_coverage(store: Store, case: Case) -> None:
    from ..verifier.coverage.check import measure_coverage
    from ..verifier.coverage.tables import TableName

    fixture = case.fixture
    measured: dict[tuple[str | None, str | None], BoundaryResult] = {}
    with ExitStack() as stack:
        sources = {file.sha256: file for file in (fixture.source_and_mask(entry)[0] for entry in fixture.boundaries)}
        references = {sha256: stack.enter_context(stored_path(store, file)) for sha256, file in sources.items()}
        targets = fixture.targets and stack.enter_context(stored_path(store, fixture.targets))
        for boundary, result in case.results():
            source = fixture.source_and_mask(boundary)[0]
            if not boundary.compare or result.artifact.error:
                continue
            if known := measured.get((source.sha256, result.artifact.sha256)):
                result.coverage, result.findings, result.outputs = known.coverage, list(known.findings), known.outputs
                continue
            names = (source.name, result.artifact.name, fixture.targets.name if fixture.targets else None)
            try:
                with stored_path(store, result.artifact) as candidate:
                    covered = measure_coverage(
                        references[source.sha256],
                        candidate,
                        targets,
                        fixture.coverage,
                        targets_format=fixture.targets_format,
                        names=names,
                    )
            except VerificationError as error:
                if isinstance(error, StoreError) or error.code is Code.INVALID_TARGETS:
                    raise
                result.findings, result.hints = [error.finding], error.hints
                continue
            result.coverage, result.findings = covered.result, list(covered.result.findings)
            result.outputs = {name: _keep_table(store, covered.tables.csv_chunks(name)) for name in get_args(TableName)}
            measured[source.sha256, result.artifact.sha256] = result


def _keep_table(store: Store, chunks: Iterable[bytes]) -> str:
    with store.scratch() as scratch, (scratch / "table.csv").open("w+b") as table:
        table.writelines(chunks)
        table.seek(0)
        return store.put_stream(table)[0]
