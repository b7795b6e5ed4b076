"""Follow the faults that are not changed pixels through a pipeline: sizes, colour, no-ops, oracles and frames."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from ...evidence.records.cases import Attempt, BoundaryResult, Fixture, Origin
from ...verifier.outcomes import Code, Finding, Hint, Status
from .origins import born_at

SHAPE_CODES = (Code.SIZE_MISMATCH, Code.COLOR_MISMATCH, Code.FRAME_COUNT_MISMATCH, Code.FRAMES_MISALIGNED)
"""Errors that are a measured fact about an artifact, although they leave its pixels unscored."""


@dataclass(frozen=True)
class _Reading:
    """What one boundary shows of one kind of fault. No items means that it is measured and absent."""

    kind: Hashable
    items: frozenset[Hashable] = frozenset()
    finding: Finding | None = None


def trace_faults(fixture: Fixture, attempt: Attempt) -> list[Origin]:
    origins: list[Origin] = []
    open_: dict[Hashable, list[tuple[Origin, frozenset[Hashable]]]] = {}
    chain = [pair for pair in zip(fixture.boundaries, attempt.boundaries, strict=False) if pair[0].compare]
    last_read: dict[Hashable, int] = {}
    for position, (boundary, result) in enumerate(chain):
        for reading in _readings(result):
            known = open_.setdefault(reading.kind, [])
            if boundary.source and (known or not reading.items):
                continue  # a rescaled copy inherits faults, and heals none
            new = reading.items.difference(*(items for _, items in known))
            if not (reading.kind in SHAPE_CODES and reading.items):  # a second wrong size does not heal the first
                for origin, items in known:
                    if not items & reading.items:
                        origin.healed_at = boundary.name
                known[:] = [entry for entry in known if entry[0].healed_at is None]
            if new and reading.finding:
                before = last_read.get(reading.kind, -1)
                after = chain[before][0].name if before >= 0 else None
                origin = Origin(
                    code=reading.finding.code,
                    **born_at(boundary.name, after, unseen=before < position - 1),
                    message=reading.finding.message,
                    frames=tuple(sorted(item for item in new if isinstance(item, int))),
                    hints=_hints_for(reading.finding.code, result),
                )
                if result.coverage and origin.frames:
                    origin.message = f"{len(new):,} frame{'s' * (len(new) != 1)} failed, from frame {origin.frames[0]}"
                origins.append(origin)
                known.append((origin, new))
            last_read[reading.kind] = position
    return origins


def _hints_for(code: Code, result: BoundaryResult) -> tuple[Hint, ...]:
    """Of a boundary's hints, those that can explain this fault."""
    if code is Code.REQUESTED_UNCHANGED:
        return tuple(hint for hint in result.hints if hint.cause.startswith(("no_op", "mask_")))
    return result.hints if code in SHAPE_CODES else ()


def _readings(result: BoundaryResult) -> Iterator[_Reading]:
    broken = {finding.code: finding for finding in reversed(result.findings) if finding.status is not Status.PASS}
    scored = result.edit is not None or result.coverage is not None
    media = result.artifact.media

    def present(code: Code, detail: str = "") -> _Reading:
        return _Reading(code, frozenset([detail]), broken[code]) if code in broken else _Reading(code)

    details = {
        Code.SIZE_MISMATCH: media and f"{media.width}x{media.height}",
        Code.COLOR_MISMATCH: media and media.color_sha256,
    }
    # They are checked in this order, so an artifact that breaks one is known to keep those before it.
    reached = (
        len(SHAPE_CODES) if scored else max((SHAPE_CODES.index(c) + 1 for c in SHAPE_CODES if c in broken), default=0)
    )
    for code in SHAPE_CODES[:reached]:
        yield present(code, details.get(code) or "")
    if result.edit:
        yield present(Code.REQUESTED_UNCHANGED)
    if result.coverage:
        finding = next(
            (f for f in result.findings if f.status is not Status.PASS and f.code is not Code.TARGET_GAP), None
        )
        yield _Reading("frames", frozenset(result.coverage.failed_frames or [""]) if finding else frozenset(), finding)
    for oracle in result.oracles:
        if oracle.status is not Status.ERROR and oracle.name != "human":
            failed = (f for f in oracle.findings if f.code is Code.ORACLE_FAILED and f.status is not Status.PASS)
            finding = next(failed, None)
            yield _Reading((oracle.name, repr(oracle.settings)), frozenset([""] if finding else []), finding)
