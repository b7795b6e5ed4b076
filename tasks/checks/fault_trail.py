"""Follow the faults that are not changed pixels through a pipeline: sizes, colour, no-ops, oracles and frames."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from ...evidence.analysis.reviews.verdicts import SHAPE_CODES
from ...evidence.analysis.wording import counted
from ...evidence.records.cases import Attempt, BoundaryResult, Fixture, Origin
from ...verifier.outcomes import Code, Hint, Status
from .origins import born_at
from .protocol import Check, Symptom
from .reduced_copies import is_reduced


def trace_faults(check: Check, fixture: Fixture, attempt: Attempt) -> list[Origin]:
    origins: list[Origin] = []
    open_: dict[Hashable, list[tuple[Origin, frozenset[Hashable]]]] = {}
    chain = [pair for pair in zip(fixture.boundaries, attempt.boundaries, strict=False) if pair[0].compare]
    last_read: dict[Hashable, int] = {}
    for position, (boundary, result) in enumerate(chain):
        rescaled = boundary.source or (position and is_reduced(chain[position - 1][1], result))
        for symptom in _symptoms(check, result):
            known = open_.setdefault(symptom.kind, [])
            if rescaled and (known or not symptom.items):
                continue  # a rescaled copy inherits faults, and heals none
            new = symptom.items.difference(*(items for _, items in known))
            if not (symptom.kind in SHAPE_CODES and symptom.items):  # a second wrong size does not heal the first
                for origin, items in known:
                    if not items & symptom.items:
                        origin.healed_at = boundary.name
                known[:] = [entry for entry in known if entry[0].healed_at is None]
            if new and symptom.finding:
                before = last_read.get(symptom.kind, -1)
                after = chain[before][0].name if before >= 0 else None
                origin = Origin(
                    code=symptom.finding.code,
                    **born_at(boundary.name, after, unseen=before < position - 1),
                    message=symptom.finding.message,
                    frames=tuple(sorted(item for item in new if isinstance(item, int))),
                    hints=_hints_for(symptom.finding.code, result),
                )
                if origin.frames:
                    what = "held for review" if symptom.finding.status is Status.REVIEW else "failed"
                    origin.message = f"{counted(len(new), 'frame')} {what}, from frame {origin.frames[0]}"
                origins.append(origin)
                known.append((origin, new))
            last_read[symptom.kind] = position
    return origins


def _hints_for(code: Code, result: BoundaryResult) -> tuple[Hint, ...]:
    """Of a boundary's hints, those that can explain this fault."""
    if code is Code.REQUESTED_UNCHANGED:
        return tuple(hint for hint in result.hints if hint.cause.startswith(("no_op", "mask_")))
    return () if code is Code.ORACLE_FAILED else result.hints


def _symptoms(check: Check, result: BoundaryResult) -> Iterator[Symptom]:
    broken = {finding.code: finding for finding in reversed(result.findings) if finding.status is not Status.PASS}
    scored = result.measured is not None
    media = result.artifact.media

    def present(code: Code, detail: str = "") -> Symptom:
        return Symptom(code, frozenset([detail]), broken[code]) if code in broken else Symptom(code)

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
    yield from check.symptoms(result)
    for oracle in result.oracles:
        if oracle.status is not Status.ERROR and oracle.name != "human":
            failed = (f for f in oracle.findings if f.code is Code.ORACLE_FAILED and f.status is not Status.PASS)
            finding = next(failed, None)
            yield Symptom((oracle.name, repr(oracle.settings)), frozenset([""] if finding else []), finding)
