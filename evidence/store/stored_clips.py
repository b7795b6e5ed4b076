"""Read a video edit's files back from the store."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from ...verifier.video_edit.inputs import VideoInputs
from ..records.cases import Boundary, BoundaryResult, Fixture, MaskFile
from .store import Store
from .stored_media import stored_path


@contextmanager
def stored_clips(store: Store, fixture: Fixture, boundary: Boundary, result: BoundaryResult) -> Iterator[VideoInputs]:
    """Local files, to read while the block lasts."""
    source, mask = fixture.source_and_mask(boundary)
    mask = mask or MaskFile()
    with ExitStack() as stack:
        yield VideoInputs(
            stack.enter_context(stored_path(store, source)),
            stack.enter_context(stored_path(store, result.artifact)),
            mask.file and stack.enter_context(stored_path(store, mask.file)),
            boxes=mask.boxes,
            polygons=mask.polygons,
            mask_convention=mask.convention,
            mask_fit=mask.fit,
            names=(source.name, result.artifact.name, mask.file and mask.file.name),
        )
