"""Describe a case's files from their headers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from ...evidence.records.cases import Case, File, Media
from ...evidence.store.store import Store, sha256_of
from ...evidence.store.stored_media import stored_bytes
from ...verifier.media import read_header
from ...verifier.media.loading import require_still
from .catching import caught


def describe_files(store: Store, case: Case, media_of: Callable[[Store, File], Media]) -> None:
    """A source or a mask that cannot be read raises. An artifact that cannot keeps the error as its own."""
    describe_artifacts(store, case, media_of, [mask.file for _, mask in case.fixture.masks() if mask.file])


def describe_artifacts(
    store: Store, case: Case, media_of: Callable[[Store, File], Media], masks: Sequence[File] = ()
) -> None:
    fixture = case.fixture
    known: dict[str | None, Media] = {}

    def describe(file: File) -> None:
        if file.sha256 not in known:
            known[file.sha256] = media_of(store, file)
        file.media = known[file.sha256]

    for boundary in fixture.boundaries:
        describe(fixture.source_and_mask(boundary)[0])
    for mask in masks:
        describe(mask)
    for boundary, result in case.results():
        if boundary.compare and not result.artifact.error:
            with caught(partial(setattr, result.artifact, "error")):
                describe(result.artifact)


def still_media(store: Store, file: File) -> Media:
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
