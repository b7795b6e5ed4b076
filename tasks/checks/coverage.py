"""The coverage check, as the stages ask it. The video stack is imported by the first case that needs it."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import get_args

from ...evidence.records.cases import Boundary, BoundaryResult, Case, File, Fixture, Media
from ...evidence.store.folders import StoreError
from ...evidence.store.store import Store
from ...evidence.store.stored_media import stored_path
from ...verifier.oracles import OracleInput
from ...verifier.outcomes import Code, Status, VerificationError
from .headers import describe_files, still_media
from .protocol import Scene, Symptom


def validate(store: Store, case: Case) -> None:
    describe_files(store, case, _moving_media)


def normalize(store: Store, case: Case) -> None:
    """Frames are turned and scaled as they are decoded, since a lossless copy of a video would dwarf the store."""
    for file in case.files():
        file.normalized = file.sha256 if file.media else None


def compare(store: Store, case: Case) -> None:
    from ...verifier.coverage.check import measure_coverage
    from ...verifier.coverage.tables import TableName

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


def scenes(store: Store, fixture: Fixture) -> Callable[[Boundary, BoundaryResult], Generator[Scene]]:
    return lambda _, result: _frames(store, fixture, result.artifact)


def asks_oracles(fixture: Fixture, boundary: Boundary, result: BoundaryResult) -> bool:
    """An oracle reads every frame, which is too dear for a boundary that only reports."""
    return result.coverage is not None and not boundary.source and fixture.weighs(boundary)


def owes_measurement(boundary: Boundary) -> bool:
    return True


def symptoms(result: BoundaryResult) -> Iterator[Symptom]:
    if result.coverage:
        broken = (f for f in result.findings if f.status is not Status.PASS and f.code is not Code.TARGET_GAP)
        finding = next(broken, None)
        yield Symptom("frames", frozenset(result.coverage.failed_frames or [""]) if finding else frozenset(), finding)


def _frames(store: Store, fixture: Fixture, artifact: File) -> Generator[Scene]:
    """The frames that have a required target, or every frame when the case has no targets."""
    from ...verifier.coverage.pairing import read_pairs
    from ...verifier.coverage.targets import load_targets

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
                yield number, partial(OracleInput, source=before, candidate=after, targets=boxes)


def _keep_table(store: Store, chunks: Iterable[bytes]) -> str:
    with store.scratch() as scratch, (scratch / "table.csv").open("w+b") as table:
        table.writelines(chunks)
        table.seek(0)
        return store.put_stream(table)[0]


def _moving_media(store: Store, file: File) -> Media:
    from ...verifier.coverage.sources import probe_media

    with stored_path(store, file) as path:
        probed = probe_media(path, file.name)
    if probed.kind == "image":
        return still_media(store, file)
    return Media(format=probed.kind, width=probed.width, height=probed.height, still=False)
