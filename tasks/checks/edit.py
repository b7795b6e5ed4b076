"""The edit check, as the stages ask it."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from ...evidence.records.cases import Attempt, Boundary, BoundaryResult, Case, Fixture
from ...evidence.store.store import Store
from ...evidence.store.stored_media import stored_picture
from ...evidence.store.stored_pairs import keep_map, stored_pair
from ...verifier.edit.comparison import Comparison, compare_pair
from ...verifier.edit.normalization import framing_of
from ...verifier.edit.oracle_calls import aligned_scene, mask_for_oracles, once_judged
from ...verifier.edit.rules import RULES
from ...verifier.imaging.masks import require_mask_size
from ...verifier.media import Picture, encode_png
from ...verifier.oracles import OracleInput, needs_pixels
from ...verifier.outcomes import Code, Status, VerificationError
from .catching import caught
from .edit_inputs import Baselines
from .edit_normalizing import normalize as normalize
from .edit_waiting import excuse_waiting, is_excused
from .headers import describe_files, still_media
from .origins import PIXEL_CODES, PixelTrail, broken_pixel_rule
from .protocol import Scene, Symptom
from .reduced_copies import is_reduced

_KEPT_PIXELS = 64_000_000  # of earlier comparisons, for artifacts with equal bytes; about 320 MB
_UNMARKED_CODES = tuple(dict.fromkeys(rule.code for rule in RULES if rule.code not in PIXEL_CODES))


def validate(store: Store, case: Case) -> None:
    fixture = case.fixture
    if not (fixture.mask or any(needs_pixels(use.spec) for use in fixture.oracles)):
        return  # nothing will decode these files, so they may be of any kind
    describe_files(store, case, still_media)
    for source, mask in fixture.masks():
        if mask.file and mask.file.media and source.media:
            require_mask_size(mask.file.media.size, source.media.size, mask.file.name, mask.fit)


def compare(store: Store, case: Case) -> None:
    edits = _Edits(store, case.fixture)
    for attempt in case.attempts:
        edits.compare(attempt)


def scenes(store: Store, fixture: Fixture) -> Callable[[Boundary, BoundaryResult], Generator[Scene]]:
    baselines = Baselines(store, fixture)
    latest: dict[str | None, Picture] = {}

    def candidate(result: BoundaryResult) -> Picture:
        if result.artifact.sha256 not in latest:
            latest.clear()
            latest[result.artifact.sha256] = stored_picture(store, result.artifact)
        return latest[result.artifact.sha256]

    def scene(boundary: Boundary, result: BoundaryResult) -> Generator[Scene]:
        mask = baselines.mask(boundary)

        def files() -> tuple[Picture, Picture]:
            return baselines.source(boundary), candidate(result)

        @cache
        def pictures() -> tuple[Picture, Picture]:
            if not (mask and framing_of(result.transforms)):
                return files()
            pair = stored_pair(store, result, *files())
            return aligned_scene(pair.source, pair.candidate, mask)

        drawn = mask and mask_for_oracles(mask, result.edit)
        yield (
            None,
            partial(
                OracleInput, source=lambda: pictures()[0], candidate=lambda: pictures()[1], mask=drawn, delivered=files
            ),
        )

    return scene


def asks_oracles(fixture: Fixture, boundary: Boundary, result: BoundaryResult) -> bool:
    return not (boundary.source or is_excused(result))


def owes_measurement(boundary: Boundary) -> bool:
    return boundary.contract is not None


def symptoms(result: BoundaryResult) -> Iterator[Symptom]:
    """The rules that mark no pixels. Changes that only wait for a person are no fault."""
    for code in _UNMARKED_CODES if result.edit else ():
        faults = (f for f in result.findings if f.code is code and f.status is not Status.PASS)
        finding = next((f for f in faults if f.gate == "block" or code is not Code.UNEXPLAINED_CHANGES), None)
        yield Symptom(code, frozenset([""] if finding else []), finding)


@dataclass(frozen=True)
class _Measured:
    comparison: Comparison
    failing: np.ndarray | None
    outputs: dict[str, str]
    candidate: Picture  # as decoded, before any transform


class _Edits:
    """Compares each boundary with the source and with its predecessor. Equal bytes are compared once."""

    def __init__(self, store: Store, fixture: Fixture) -> None:
        self._store, self._fixture = store, fixture
        self._baselines = Baselines(store, fixture)
        self._measured: dict[tuple[str | None, int, int], _Measured] = {}

    def compare(self, attempt: Attempt) -> None:
        trail, previous = PixelTrail(), None
        for boundary, result in zip(self._fixture.boundaries, attempt.boundaries, strict=False):
            if boundary.contract is None:
                continue
            measured = None if result.artifact.error or result.findings else self._measure(boundary, result)
            if measured is None:
                if not boundary.source:
                    trail.skip()
                continue
            edit = once_judged(measured.comparison.result, (use.spec for use in self._fixture.oracles))
            result.edit, result.findings, result.hints = edit, list(edit.findings), edit.hints
            result.outputs = result.outputs | measured.outputs
            if measured.failing is not None:
                result.failing_delta = int(measured.comparison.delta[measured.failing].sum())
            if boundary.source:
                trail.follow_rescaled(boundary.name, measured.comparison, measured.failing)
            else:
                reduced = previous is not None and is_reduced(previous, result)
                result.step = trail.follow(boundary.name, measured.comparison, measured.failing, reduced=reduced)
                previous = result
        excuse_waiting(self._fixture, attempt)
        attempt.origins = trail.origins

    def _measure(self, boundary: Boundary, result: BoundaryResult) -> _Measured | None:
        if (baseline := self._baselines.of(boundary, result)) is None:
            return None
        source, mask, zones, contract = baseline
        artifact = result.artifact
        key = (artifact.sha256, id(source), id(zones))
        if key not in self._measured:
            candidate = None
            with caught(partial(setattr, artifact, "error")):
                candidate = stored_picture(self._store, artifact)
            if candidate is None:
                return None
            pair = stored_pair(self._store, result, source, candidate)
            try:
                comparison = compare_pair(pair, (source, candidate), mask, zones, contract).enlarged()
            except VerificationError as error:
                result.findings, result.hints = [error.finding], error.hints
                return None
            failing = comparison.failing() if broken_pixel_rule(comparison) else None
            outputs = {} if failing is None else {"failing": self._store.put(encode_png(failing))}
            if comparison.change is not None:
                outputs["map"] = keep_map(self._store, comparison.change)
            while self._measured and len(self._measured) * source.width * source.height > _KEPT_PIXELS:
                del self._measured[next(iter(self._measured))]
            self._measured[key] = _Measured(comparison, failing, outputs, candidate)
        measured = self._measured[key]
        if self._fixture.weighs(boundary):
            artifact.pixel_sha256 = measured.candidate.pixel_sha256
        return measured
