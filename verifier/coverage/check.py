"""The coverage check, from inputs as users have them."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass

from ..media import ImageInput
from ..media.strips import usable_cores
from ..outcomes import Code, Finding, VerificationError, verdict
from .contract import CoverageContract
from .following.tracks import MAX_TRACKS, Tracker
from .inspection import Rules, inspect_pair
from .pairing import FramePair, Pairing
from .results import CoverageResult, FrameMeasurement
from .sources import open_source
from .summary import Summary
from .tables import Tables
from .targets import TargetFormat, TargetSet, TargetsInput, load_targets

_MAX_WORKERS = 3  # about a third of the work holds the GIL
_RATE_TOLERANCE = 0.0005  # half the step from 30 to 29.97
_CLOCK_TICK = 0.001  # seconds: Matroska rounds every timestamp to this


@dataclass(frozen=True)
class Coverage:
    result: CoverageResult
    tables: Tables
    """Iterates every frame's measurements; `tables.csv("frames")`, `"regions"` and `"targets"` give CSV."""


def check_coverage(
    reference: ImageInput,
    candidate: ImageInput,
    targets: TargetsInput | None = None,
    contract: CoverageContract | None = None,
    *,
    targets_format: TargetFormat | None = None,
) -> CoverageResult:
    """Check that `candidate` is `reference` with processing in every frame, and over every target if there are any.

    Media are paths to videos, animations, stills or folders of frames; a still may also be bytes, a Pillow image or
    an array. `targets` is a file, or rows with the CSV's columns. Inputs that cannot be read or paired raise
    `VerificationError`. Frames that do not correspond give a result whose `status` is ERROR, with the other frames'
    measurements.
    """
    return measure_coverage(reference, candidate, targets, contract, targets_format=targets_format).result


def measure_coverage(
    reference: ImageInput,
    candidate: ImageInput,
    targets: TargetsInput | None = None,
    contract: CoverageContract | None = None,
    *,
    targets_format: TargetFormat | None = None,
    names: tuple[str | None, str | None, str | None] = (None, None, None),
) -> Coverage:
    """`check_coverage` with its tables. `names` stand for the three inputs in messages."""
    contract = contract or CoverageContract()
    if targets is None and (contract.containment or contract.require == "targets"):
        setting = "containment" if contract.containment else "require: targets"
        raise VerificationError(
            Code.INVALID_CONTRACT, f"`{setting}` needs targets, and none were given. Give some, or drop the setting."
        )
    source = open_source(reference, names[0], "reference")
    declared = None
    if targets is not None:
        declared = load_targets(
            targets,
            width=source.info.width,
            height=source.info.height,
            frame_count=source.frame_count,
            max_gap=contract.max_gap,
            format=targets_format,
            name=names[2],
            reference_name=source.name,
        )
    pairing = Pairing(source, open_source(candidate, names[1], "candidate"), contract)
    rules = Rules(contract, has_targets=declared is not None, still=source.info.kind == "image")
    summary, tracker, tables = Summary(rules), Tracker(), Tables()
    for measured in _measurements(pairing, declared, rules):
        frame = tracker.link(measured)
        summary.add(frame)
        tables.append(frame)
    if declared is not None:
        declared.require_frames(pairing.reference_clock.count)
    pairing.require_equal_length(summary.first_misaligned.frame if summary.first_misaligned else None)
    if rules.judges_targets and not summary.saw_required_target:
        raise VerificationError(
            Code.INVALID_TARGETS,
            f"With a frame offset of {contract.frame_offset}, none of the frames that were compared has a required "
            "target. Check the offset, and number the targets by the reference's frames.",
        )
    return Coverage(_result(pairing, summary, tracker, declared), tables)


def _measurements(pairing: Pairing, targets: TargetSet | None, rules: Rules) -> Iterator[FrameMeasurement]:
    """In order. Cores that decoding leaves over measure frames side by side, but only a few are ever waiting."""

    def measure(pair: FramePair) -> FrameMeasurement:
        return inspect_pair(pair, () if targets is None else targets.on_frame(pair.number), rules)

    workers = min(usable_cores() - 1, _MAX_WORKERS)
    with closing(pairing.pairs()) as pairs:
        if workers < 2:
            yield from map(measure, pairs)
            return
        waiting: deque[Future[FrameMeasurement]] = deque()
        with ThreadPoolExecutor(workers) as pool:
            for pair in pairs:
                waiting.append(pool.submit(measure, pair))
                if len(waiting) > 2 * workers:
                    yield waiting.popleft().result()
            yield from (future.result() for future in waiting)


def _result(pairing: Pairing, summary: Summary, tracker: Tracker, targets: TargetSet | None) -> CoverageResult:
    rules, info, clock = summary.rules, pairing.reference.info, pairing.reference_clock
    findings = (*summary.findings(targets), *_rate_findings(pairing, rules.contract))
    notes = [*(() if targets is None else targets.notes), *summary.notes()]
    if tracker.count > MAX_TRACKS:
        notes.append(f"`tracks` lists the longest {MAX_TRACKS} of {tracker.count:,}.")
    last_compared = pairing.compared + max(-pairing.offset, 0)
    return CoverageResult(
        status=verdict(findings),
        findings=findings,
        policy="target_coverage_every_frame" if rules.judges_targets else "generic_change_every_frame",
        kind=info.kind,
        width=info.width,
        height=info.height,
        frame_count=summary.frames,
        reference_rate=clock.rate,
        candidate_rate=pairing.candidate_clock.rate,
        processed_frames=summary.processed,
        failed_frames=tuple(summary.failed),
        contract=rules.contract,
        transforms=tuple(pairing.transforms()),
        notes=tuple(notes),
        exposures=summary.exposures(round(last_compared / clock.rate, 4) if clock.rate else None),
        targets=() if targets is None else summary.timelines(targets),
        tracks=tracker.tracks(),
        worst_frames=summary.worst_frames(),
    )


def _rate_findings(pairing: Pairing, contract: CoverageContract) -> Iterator[Finding]:
    before, after = pairing.reference_clock, pairing.candidate_clock
    if not (before.rate and after.rate and before.last_seconds):
        return
    if abs(after.rate / before.rate - 1) > _RATE_TOLERANCE + _CLOCK_TICK / before.last_seconds:
        yield Finding(
            code=Code.FRAME_RATE_CHANGED,
            message=f"the candidate plays at {after.rate:g} frames a second and the reference at {before.rate:g}; "
            "frames were paired in order, and times are the reference's",
            gate=contract.gates.frame_rate,
        )
