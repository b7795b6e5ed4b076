"""Ask each oracle whether the operation was done, apply people's decisions, and conclude each case."""

from __future__ import annotations

from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from functools import cache, partial

from ..evidence.records.cases import Boundary, BoundaryResult, Case, File, Fixture, OracleUse
from ..evidence.store.reviews import standing_decision
from ..evidence.store.store import Store
from ..evidence.store.stored_media import stored_bytes, stored_mask, stored_path, stored_picture
from ..verifier.media import Picture
from ..verifier.oracles import OracleInput, OracleResult, needs_pixels, run_oracle
from ..verifier.outcomes import Code, Status, VerificationError
from .checks.verdicts import conclude
from .stage import Batch, caught, each_case, run_stage, stage_task


@stage_task("oracle")
def oracle(batch: Batch) -> Batch:
    return run_stage(batch, "oracle", each_case(batch, judge_case))


def judge_case(store: Store, case: Case) -> None:
    if case.fixture.oracles and not case.halted:
        with caught(case.problems.append):
            _ask_oracles(store, case)
    conclude(case, partial(standing_decision, store))


def _ask_oracles(store: Store, case: Case) -> None:
    fixture = case.fixture
    source = cache(partial(stored_picture, store, fixture.source))
    mask = fixture.mask and stored_mask(store, fixture.mask)
    files = [{key: stored_bytes(store, file) for key, file in use.files.items()} for use in fixture.oracles]
    asked: dict[tuple[str | None, int], OracleResult] = {}
    for boundary, result in case.results():
        if not boundary.compare or boundary.source or result.artifact.error:
            continue
        artifact = result.artifact
        candidate: Callable[[], Picture] = cache(partial(stored_picture, store, artifact))
        for index, use in enumerate(fixture.oracles):
            if not _is_due(fixture, boundary, result, use):
                continue
            if (artifact.sha256, index) not in asked:
                given = partial(OracleInput, candidate_sha256=artifact.sha256 or "", mask=mask, files=files[index])
                if fixture.kind == "coverage" and needs_pixels(use.spec):
                    judged = _ask_on_frames(use, _frames(store, fixture, artifact, given))
                else:
                    judged = run_oracle(use.spec, given(source=source, candidate=candidate))
                asked[artifact.sha256, index] = judged
            result.oracles.append(asked[artifact.sha256, index])
        if fixture.weighs(boundary) and artifact.media and artifact.media.still and not artifact.pixel_sha256:
            with caught(partial(setattr, artifact, "error")):
                artifact.pixel_sha256 = candidate().pixel_sha256


def _is_due(fixture: Fixture, boundary: Boundary, result: BoundaryResult, use: OracleUse) -> bool:
    """Oracles that read pixels run at every boundary, to find where the job was undone. Others judge the last."""
    if fixture.kind == "coverage" and result.coverage is None:
        return False
    if boundary is fixture.boundaries[fixture.last_boundary]:
        return True
    return needs_pixels(use.spec) and (fixture.kind == "edit" or boundary.gate != "report")


def _frames(
    store: Store, fixture: Fixture, artifact: File, given: Callable[..., OracleInput]
) -> Generator[tuple[int, OracleInput]]:
    """The frames that have a required target, or every frame when the case has no targets."""
    from ..verifier.coverage.pairing import read_pairs
    from ..verifier.coverage.targets import load_targets

    assert fixture.coverage and fixture.source.media
    with ExitStack() as stack:
        reference, candidate = (stack.enter_context(stored_path(store, file)) for file in (fixture.source, artifact))
        targets = fixture.targets and load_targets(
            stack.enter_context(stored_path(store, fixture.targets)),
            width=fixture.source.media.width,
            height=fixture.source.media.height,
            frame_count=1 if fixture.source.media.still else None,
            max_gap=fixture.coverage.max_gap,
            format=fixture.targets_format,
            name=fixture.targets.name,
            reference_name=fixture.source.name,
        )
        for number, before, after in read_pairs(reference, candidate, fixture.coverage):
            boxes = [] if targets is None else [(t.id, t.box) for t in targets.on_frame(number) if t.required]
            if boxes or targets is None:
                yield number, given(source=before, candidate=after, targets=boxes)


def _ask_on_frames(use: OracleUse, frames: Generator[tuple[int, OracleInput]]) -> OracleResult:
    """The result of the worst frame, and of the first among equals."""
    worst: tuple[int, OracleResult] | None = None
    with closing(frames):
        for number, given in frames:
            result = run_oracle(use.spec, given)
            if worst is None or _badness(result) > _badness(worst[1]):
                worst = number, result
            if result.status in {Status.FAIL, Status.ERROR}:
                break
    if worst is None:
        raise VerificationError(
            Code.ORACLE_ERROR, f"oracle `{use.spec.name}` had no frame to judge. Check the targets."
        )
    number, result = worst
    findings = tuple(f.model_copy(update={"message": f"frame {number}, {f.message}"}) for f in result.findings)
    return result.model_copy(update={"findings": findings, "evidence": {**result.evidence, "frame": number}})


def _badness(result: OracleResult) -> tuple[int, int]:
    return result.status.severity, len(result.findings)
