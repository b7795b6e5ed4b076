"""Hash the fixture against its lock, and check every file's format and geometry from its header."""

from __future__ import annotations

from functools import partial

from ..evidence.records.cases import Case, File, Media
from ..evidence.store.fetching import fixture_hashes
from ..evidence.store.reuse import recall
from ..evidence.store.store import Store, sha256_of
from ..evidence.store.stored_media import stored_bytes, stored_path
from ..evidence.suites.lock import change_finding, changed_roles
from ..verifier.edit.normalization import require_same_size
from ..verifier.imaging.masks import require_mask_size
from ..verifier.media import read_header
from ..verifier.media.loading import require_still
from ..verifier.oracles import needs_pixels
from ..verifier.outcomes import Code, Finding
from .stage import Batch, caught, each_case, run_stage, stage_task


@stage_task("validate")
def validate(batch: Batch) -> Batch:
    return run_stage(batch, "validate", each_case(batch, partial(validate_case, reuse=batch.reuse)))


def validate_case(store: Store, case: Case, *, reuse: bool = True) -> None:
    fixture = case.fixture
    case.hashes = fixture_hashes(fixture)
    case.problems += [file.error for file in fixture.files().values() if file.error]
    if not case.halted and case.locked and (roles := changed_roles(case.locked, case.hashes)):
        case.problems.append(change_finding(case.id, case.version, roles))
    names = [boundary.name for boundary in fixture.boundaries]
    if any([result.boundary for result in attempt.boundaries] not in ([], names) for attempt in case.attempts):
        message = f"this version of the case has other boundaries ({', '.join(names)}). Use its newest version."
        case.problems.append(Finding(code=Code.FIXTURE_CHANGED, message=message))
    if case.halted or (reuse and recall(store, case)):
        return
    moving = fixture.kind == "coverage"
    if not (moving or fixture.mask or any(needs_pixels(use.spec) for use in fixture.oracles)):
        return  # nothing will decode these files, so they may be of any kind
    known: dict[str | None, Media] = {}

    def describe(file: File) -> tuple[int, int]:
        if file.sha256 not in known:
            known[file.sha256] = _moving_media(store, file) if moving else _still_media(store, file)
        file.media = known[file.sha256]
        return file.media.width, file.media.height

    sizes = {boundary.name: describe(fixture.source_and_mask(boundary)[0]) for boundary in fixture.boundaries}
    for source, mask in fixture.masks():
        if mask.file:
            require_mask_size(describe(mask.file), describe(source), mask.file.name, mask.fit)
    for boundary, result in case.results():
        artifact = result.artifact
        if boundary.compare and not artifact.error:
            with caught(partial(setattr, artifact, "error")):
                describe(artifact)
            if boundary.contract and artifact.media:
                with caught(result.findings.append):
                    require_same_size(sizes[boundary.name], describe(artifact), artifact.name)


def _still_media(store: Store, file: File) -> Media:
    header = read_header(stored_bytes(store, file), file.name)
    require_still(header.frames, file.name)
    color = header.color
    return Media(
        format=header.format,
        width=header.width,
        height=header.height,
        depth=header.depth,
        orientation=header.orientation,
        color=str(color),
        color_sha256=sha256_of([color.cicp, sha256_of(color.icc), color.srgb, color.gamma, color.chromaticities]),
    )


def _moving_media(store: Store, file: File) -> Media:
    from ..verifier.coverage.sources import probe_media

    with stored_path(store, file) as path:
        probed = probe_media(path, file.name)
    if probed.kind == "image":
        return _still_media(store, file)
    return Media(format=probed.kind, width=probed.width, height=probed.height, still=False)
