"""The coverage check, from inputs as users have them."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

from ..imaging.boxes import overlap
from ..media import ImageInput
from ..media.strips import usable_cores
from ..outcomes import Code, Finding, VerificationError, verdict
from .contract import CoverageContract
from .detectors.finding import FoundTargets, find_targets
from .following.hindsight import Hindsight
from .following.tracks import MAX_TRACKS
from .inspection import inspect_pair
from .match_terms import without_own_words
from .pairing import FramePair, Pairing
from .reading.onlooker import Onlooker
from .results import CoverageResult, FrameMeasurement
from .rules import Rules
from .sources import declared_targets, open_source
from .summary import Summary
from .tables import Tables
from .targets import Target, TargetFormat, TargetSet, TargetsInput
from .whole_file.check import WholeFile, check_whole_file, sound_findings

_MAX_WORKERS = 3  # about a third of the work holds the GIL
_RATE_TOLERANCE = 0.0005  # half the step from 30 to 29.97
_CLOCK_TICK = 0.001  # seconds: Matroska rounds every timestamp to this
_SMOOTH_RATE = 10  # frames a second, down to which a lower rate loses nothing of a clip
_DECLARED = 0.5  # a found box that shares this much with a declared one is the same target


@dataclass(frozen=True)
class Coverage:
    result: CoverageResult
    tables: Tables
    """Iterates every frame's measurements; `tables.csv("frames")`, `"regions"` and `"targets"` give CSV."""
    found: FoundTargets | None = None


def check_coverage(
    source: ImageInput,
    candidate: ImageInput,
    targets: TargetsInput | None = None,
    contract: CoverageContract | None = None,
    *,
    targets_format: TargetFormat | None = None,
) -> CoverageResult:
    """Check that `candidate` is `source` with processing in every frame, and over every target if there are any.

    Media are paths to videos, animations, stills or folders of frames; a still may also be bytes, a Pillow image or
    an array. `targets` is a file, a folder of YOLO labels, or rows with the CSV's columns; the contract's `find` adds
    what detectors see. Inputs that cannot be read raise `VerificationError`. Frames that do not correspond, or are
    left over, give a result whose `status` is ERROR, with the other frames' measurements.
    """
    return measure_coverage(source, candidate, targets, contract, targets_format=targets_format).result


def measure_coverage(
    source: ImageInput,
    candidate: ImageInput,
    targets: TargetsInput | None = None,
    contract: CoverageContract | None = None,
    *,
    targets_format: TargetFormat | None = None,
    names: tuple[str | None, str | None, str | None] = (None, None, None),
    found: FoundTargets | None = None,
) -> Coverage:
    """`check_coverage` with its tables.

    `names` stand for the three inputs in messages. `found` is from an earlier call with this source and contract.
    """
    contract = contract or CoverageContract()
    has_targets = targets is not None or bool(contract.find)
    if not has_targets and (contract.containment or contract.require == "targets"):
        setting = "containment" if contract.containment else "require: targets"
        raise VerificationError(
            Code.INVALID_CONTRACT, f"`{setting}` needs targets, and none were given. Give some, or drop the setting."
        )
    opened = open_source(source, names[0], "source")
    declared = None if targets is None else declared_targets(opened, targets, contract, targets_format, names[2])
    pairing = Pairing(opened, open_source(candidate, names[1], "candidate"), contract)
    found = found or (find_targets(opened, contract) if contract.find else None)
    on_frame = partial(_targets_on, declared, found and found.targets)
    found_nothing = declared is None and found is not None and not any(count.tracks for count in found.counts)
    rules = Rules(contract, has_targets, still=opened.info.kind == "image", found_nothing=found_nothing)
    hindsight, summary, tables = Hindsight(rules, declared), Summary(rules), Tables()
    onlooker = Onlooker(contract)
    for pair, measured in _measurements(pairing, on_frame, rules):
        hindsight.add(
            pair, onlooker.revised(pair, on_frame(pair.number), measured) if rules.judges_targets else measured
        )
    for frame in hindsight.frames():
        summary.add(frame)
        tables.append(frame)
    if declared is not None:
        declared.require_frames(pairing.source_clock.count)
    mismatch = pairing.count_mismatch(summary.first_misaligned.frame if summary.first_misaligned else None)
    if mismatch and not pairing.compared:
        raise VerificationError(mismatch.code, mismatch.message)
    if rules.judges_targets and not (summary.saw_required_target or found or mismatch):
        raise VerificationError(
            Code.INVALID_TARGETS,
            f"Frames {pairing.first:,} to {pairing.last:,} were compared, and none of the frames has a required "
            "target. Check the frame offset, and number the targets by the source's frames.",
        )
    whole = check_whole_file(pairing, on_frame, tables, rules) if contract.concealment else WholeFile()
    return Coverage(_result(pairing, summary, hindsight, onlooker, declared, found, whole, mismatch), tables, found)


def _targets_on(declared: TargetSet | None, found: TargetSet | None, number: int) -> Sequence[Target]:
    """What a person declared has the last word, so that a face can be marked as not required."""
    given, seen = (() if targets is None else targets.on_frame(number) for targets in (declared, found))
    new = [one for one in seen if all(overlap(one.box, other.box) < _DECLARED for other in given)]
    taken = declared.ids if declared else ()
    return [*given, *(replace(one, id=f"found-{one.id}") if one.id in taken else one for one in new)]


def _measurements(
    pairing: Pairing, on_frame: Callable[[int], Sequence[Target]], rules: Rules
) -> Iterator[tuple[FramePair, FrameMeasurement]]:
    """In order. Cores that decoding leaves over measure frames side by side, but only a few are ever waiting."""

    def measure(pair: FramePair) -> tuple[FramePair, FrameMeasurement]:
        return pair, inspect_pair(pair, on_frame(pair.number), rules)

    workers = min(usable_cores() - 1, _MAX_WORKERS)
    with closing(pairing.pairs()) as pairs:
        if workers < 2:
            yield from map(measure, pairs)
            return
        waiting: deque[Future[tuple[FramePair, FrameMeasurement]]] = deque()
        with ThreadPoolExecutor(workers) as pool:
            for pair in pairs:
                waiting.append(pool.submit(measure, pair))
                if len(waiting) > 2 * workers:
                    yield waiting.popleft().result()
            yield from (future.result() for future in waiting)


def _result(
    pairing: Pairing,
    summary: Summary,
    hindsight: Hindsight,
    onlooker: Onlooker,
    declared: TargetSet | None,
    found: FoundTargets | None,
    whole: WholeFile,
    mismatch: Finding | None,
) -> CoverageResult:
    rules, info, clock = summary.rules, pairing.source.info, pairing.source_clock
    gaps, notes = (declared.gaps, list(declared.notes)) if declared else ((), [])
    findings = (
        *filter(None, [mismatch]),
        *summary.findings(gaps),
        *(rules.finding(Code.TARGET_GAP, doubt) for doubt in (declared.doubts if declared else ())),
        *_match_findings(found, rules),
        *_loss_findings(pairing, summary, rules),
        *whole.findings,
        *sound_findings(pairing, rules),
        *_rate_findings(pairing, rules),
    )
    notes += onlooker.notes()
    timelines = summary.timelines(gaps)
    if len(timelines) < summary.target_count:
        notes.append(f"`targets` lists {len(timelines):,} of {summary.target_count:,}. The others break no rule.")
    if hindsight.tracker.count > MAX_TRACKS:
        notes.append(f"`tracks` lists the longest {MAX_TRACKS} of {hindsight.tracker.count:,}.")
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
        contract=rules.contract.model_copy(update={"match": without_own_words(rules.contract.match)}),
        transforms=tuple(pairing.transforms()),
        notes=tuple(notes),
        exposures=summary.exposures(1 / clock.rate if clock.rate else None),
        targets=timelines,
        tracks=hindsight.tracker.tracks(),
        worst_frames=summary.worst_frames(),
        first_frame=pairing.first,
        last_frame=pairing.last,
        found=found.counts if found else (),
        carried=whole.items,
        not_checked=(*_not_checked(rules, found), *onlooker.not_checked()),
    )


def _not_checked(rules: Rules, found: FoundTargets | None) -> Iterator[str]:
    if not rules.judges_targets:
        yield "whether the right things were processed"
    elif found:
        yield f"any {' or '.join(count.type for count in found.counts)} that was not detected"
    else:
        yield "anything that is not a target"
    if rules.contract.concealment:
        yield "what clothes or surroundings give away" if rules.still else "what sound, clothes or gait give away"
    else:
        yield "whether anything is hidden"
    if not rules.contract.containment:
        yield "changes elsewhere in the picture"


def _match_findings(found: FoundTargets | None, rules: Rules) -> Iterator[Finding]:
    if rules.contract.match and found and not any(count.tracks for count in found.counts if count.detector == "text"):
        yield rules.finding(
            Code.NOTHING_MATCHED,
            f"no text in the source matches {', '.join(without_own_words(rules.contract.match))}, so none was "
            "checked. OCR may have missed it: look at the source, or give it as a target.",
        )


def _loss_findings(pairing: Pairing, summary: Summary, rules: Rules) -> Iterator[Finding]:
    clock = pairing.source_clock
    if pairing.by_time and clock.rate:
        worth = max(clock.rate / _SMOOTH_RATE, 1)  # the source's frames that one of the candidate's can stand for
        if min(summary.frames * worth, pairing.last - pairing.first + worth) < clock.count / 2:
            yield rules.finding(
                Code.FRAMES_LOST,
                f"the candidate shows only {summary.frames:,} of the source's {clock.count:,} frames, between "
                f"{pairing.first:,} and {pairing.last:,}. If it is meant to be an excerpt, set `gates.frames_lost` to "
                "`report`.",
            )


def _rate_findings(pairing: Pairing, rules: Rules) -> Iterator[Finding]:
    before, after = pairing.source_clock, pairing.candidate_clock
    if not (before.rate and after.rate and before.last_seconds):
        return
    if abs(after.rate / before.rate - 1) > _RATE_TOLERANCE + _CLOCK_TICK / before.last_seconds:
        yield rules.finding(
            Code.FRAME_RATE_CHANGED,
            f"the candidate plays at {after.rate:g} frames a second and the source at {before.rate:g}; frames were "
            f"paired {'by time' if pairing.by_time else 'in order'}, and times are the source's",
        )
