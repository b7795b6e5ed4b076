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
from ...verifier.outcomes import Box, Code, Status, VerificationError
from .headers import describe_files, still_media
from .protocol import Scene, Symptom

_FAULTS_OF_THE_CASE = {Code.INVALID_TARGETS, Code.MISSING_MODEL, Code.DETECTOR_ERROR}
_OF_THE_FILE = (Code.HIDDEN_ORIGINAL, Code.UNEXPLAINED_DATA, Code.LOCATION_KEPT, Code.SOUND_KEPT, Code.SOUND_LOST)
_TRACED_ELSEWHERE = {*_OF_THE_FILE, Code.TARGET_GAP, Code.FRAME_COUNT_MISMATCH}


def validate(store: Store, case: Case) -> None:
    describe_files(store, case, moving_media)


def normalize(store: Store, case: Case) -> None:
    """Frames are turned and scaled as they are decoded, since a lossless copy of a video would dwarf the store."""
    for file in case.files():
        file.normalized = file.sha256 if file.media else None


def compare(store: Store, case: Case) -> None:
    from ...verifier.coverage.check import measure_coverage
    from ...verifier.coverage.detectors.finding import FoundTargets
    from ...verifier.coverage.tables import TableName

    fixture = case.fixture
    measured: dict[tuple[str | None, str | None], BoundaryResult] = {}
    found: dict[str | None, FoundTargets | None] = {}  # by source, so that it is searched once
    with ExitStack() as stack:
        sources = {file.sha256: file for file in (fixture.source_and_mask(entry)[0] for entry in fixture.boundaries)}
        paths = {sha256: stack.enter_context(stored_path(store, file)) for sha256, file in sources.items()}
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
                        paths[source.sha256],
                        candidate,
                        targets,
                        fixture.coverage,
                        targets_format=fixture.targets_format,
                        names=names,
                        found=found.get(source.sha256),
                    )
            except VerificationError as error:
                if isinstance(error, StoreError) or error.code in _FAULTS_OF_THE_CASE:
                    raise
                result.findings, result.hints = [error.finding], error.hints
                continue
            result.coverage, result.findings = covered.result, list(covered.result.findings)
            result.outputs = {name: _keep_table(store, covered.tables.csv_chunks(name)) for name in get_args(TableName)}
            if covered.found:
                found[source.sha256] = covered.found
                result.outputs["found"] = _keep_table(store, covered.found.csv_chunks())
            measured[source.sha256, result.artifact.sha256] = result


def scenes(store: Store, fixture: Fixture) -> Callable[[Boundary, BoundaryResult], Generator[Scene]]:
    return lambda _, result: _frames(store, fixture, result)


def asks_oracles(fixture: Fixture, boundary: Boundary, result: BoundaryResult) -> bool:
    """An oracle reads every frame, which is too dear for a boundary that only reports."""
    return result.coverage is not None and not boundary.source and fixture.weighs(boundary)


def owes_measurement(boundary: Boundary) -> bool:
    return True


def symptoms(result: BoundaryResult) -> Iterator[Symptom]:
    if result.coverage:
        broken = {finding.code: finding for finding in result.findings if finding.status is not Status.PASS}
        if Code.FRAME_COUNT_MISMATCH not in broken:  # after which the frames are out of step
            finding = next((one for code, one in broken.items() if code not in _TRACED_ELSEWHERE), None)
            frames = frozenset(result.coverage.failed_frames or [""]) if finding else frozenset()
            yield Symptom("frames", frames, finding)
        yield from (Symptom(code, frozenset([""] * (code in broken)), broken.get(code)) for code in _OF_THE_FILE)


def _frames(store: Store, fixture: Fixture, result: BoundaryResult) -> Generator[Scene]:
    """The frames that had a required target, declared or found, or every frame when the case has no targets."""
    from ...verifier.coverage.pairing import read_pairs
    from ...verifier.coverage.tables import read_targets

    assert fixture.coverage
    boxes: dict[int, list[tuple[str, Box]]] = {}
    with ExitStack() as stack:
        table = stack.enter_context(store.local_file(result.outputs["targets"], "the table of targets"))
        for number, target in read_targets(stack.enter_context(table.open(encoding="utf-8", newline=""))):
            if target.required:
                boxes.setdefault(number, []).append((target.id, target.bbox))
        media = [stack.enter_context(stored_path(store, file)) for file in (fixture.source, result.artifact)]
        wanted = boxes if fixture.targets or fixture.coverage.find else None
        for number, before, after in read_pairs(media[0], media[1], fixture.coverage, wanted):
            yield number, partial(OracleInput, source=before, candidate=after, targets=boxes.get(number, []))


def _keep_table(store: Store, chunks: Iterable[bytes]) -> str:
    with store.scratch() as scratch, (scratch / "table.csv").open("w+b") as table:
        table.writelines(chunks)
        table.seek(0)
        return store.put_stream(table)[0]


def moving_media(store: Store, file: File) -> Media:
    from ...verifier.coverage.sources import probe_media

    with stored_path(store, file) as path:
        probed = probe_media(path, file.name)
    if probed.kind == "image":
        return still_media(store, file)
    return Media(format=probed.kind, width=probed.width, height=probed.height, still=False)
