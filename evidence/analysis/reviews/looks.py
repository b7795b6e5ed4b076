"""Whether a failure still looks as it did when it was waived. No figure can tell, so the pictures are compared."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import zip_longest

import numpy as np

from ....verifier.imaging.delta import BLACK, WHITE
from ....verifier.imaging.shapes import window
from ....verifier.media import decode
from ....verifier.outcomes import Code, Status, VerificationError
from ...records.cases import Boundary, BoundaryResult, Case, File
from ...records.decisions import Decision, WaivedArtifact
from ...store.folders import StoreError
from ...store.store import Store
from ...store.stored_media import stored_mask, stored_path
from ..history.figures import telling_attempts

# Encoding a picture again moves single pixels, by up to about this many levels, but hardly the mean of a small patch.
_PIXEL_LEVELS = 24
_PATCH, _PATCH_LEVELS = (5, 5), 3
_OF_THE_REQUEST = {
    Code.ORACLE_FAILED,
    Code.REQUESTED_UNCHANGED,
    Code.BLANK_FILL,
    Code.KEPT_CHANGED,
    Code.NOT_DONE,
    Code.COLLATERAL_CHANGE,
}


def failing_artifacts(case: Case) -> Iterator[tuple[Boundary, BoundaryResult]]:
    for attempt in telling_attempts(case):
        for boundary, result in zip(case.fixture.boundaries, attempt.boundaries, strict=True):
            if boundary.gate == "block" and result.status is Status.FAIL:
                yield boundary, result


def as_waived(result: BoundaryResult) -> WaivedArtifact:
    file = result.artifact
    compared = result.outputs.get("candidate") or file.normalized or file.sha256
    return WaivedArtifact(
        boundary=result.boundary, sha256=file.sha256 or "", compared=compared or "", folder=file.folder
    )


def other_look(store: Store, waiver: Decision, case: Case) -> str | None:
    """How the failure differs from the one that was waived, if it does."""
    # A stored waiver may name only its files.
    waived = waiver.waived or [WaivedArtifact(boundary=b, sha256=s, compared=s) for b, s in waiver.artifacts.items()]
    for boundary, result in failing_artifacts(case):
        earlier = [one for one in waived if one.boundary == boundary.name]
        if any(one.sha256 == result.artifact.sha256 for one in earlier):
            continue
        try:
            region = _region(store, case, boundary, result)
            if not any(_alike(store, one, result, region) for one in earlier):
                return f"at {boundary.name}, the failure does not look as it did when it was waived"
        except StoreError:
            raise
        except VerificationError:
            return f"the file at {boundary.name} is another, and can no longer be compared with the one that was waived"
    return None


def _region(store: Store, case: Case, boundary: Boundary, result: BoundaryResult) -> np.ndarray | None:
    """Where the failure is, or None for everywhere. The requested area may differ, unless it is what failed."""
    mask, measured = case.fixture.source_and_mask(boundary)[1], result.measured
    codes = {finding.code for finding in result.all_findings if finding.status is Status.FAIL}
    if measured is None or mask is None or mask.auto or codes & _OF_THE_REQUEST:
        return None
    region = np.zeros((measured.height, measured.width), bool)
    for place in measured.places():
        if place.failing and not place.painted:
            region[window(place.bbox or (0, 0, measured.width, measured.height))] = True
    region &= ~stored_mask(store, mask).requested
    if "failing" in result.outputs:
        region |= decode(store.get(result.outputs["failing"]), "the failing pixels").pixels[..., 0] > 0
    return region if region.any() else None


def _alike(store: Store, earlier: WaivedArtifact, result: BoundaryResult, region: np.ndarray | None) -> bool:
    still = result.artifact.media is None or result.artifact.media.still
    with (
        closing(_pictures(store, earlier, still=still)) as before,
        closing(_pictures(store, as_waived(result), still=still)) as after,
    ):
        return all(_is_same(*pair, region) for pair in zip_longest(before, after))


def _pictures(store: Store, artifact: WaivedArtifact, *, still: bool) -> Generator[np.ndarray]:
    if still:
        picture = decode(store.get(artifact.compared), artifact.boundary)
        yield from (picture.over(BLACK), picture.over(WHITE))
        return
    from ....verifier.coverage.sources import read_frames

    with stored_path(store, File(name=artifact.boundary, sha256=artifact.compared, folder=artifact.folder)) as path:
        yield from (frame for _, frame in read_frames(path))


def _is_same(before: np.ndarray | None, after: np.ndarray | None, region: np.ndarray | None) -> bool:
    import cv2

    if before is None or after is None or before.shape != after.shape:
        return False
    moved = after.astype(np.int16) - before
    if region is not None:  # which has the source's size
        moved[cv2.resize(region.astype(np.float32), moved.shape[1::-1], interpolation=cv2.INTER_AREA) == 0] = 0
    return bool(np.abs(moved).max() <= _PIXEL_LEVELS and np.abs(cv2.blur(moved, _PATCH)).max() <= _PATCH_LEVELS)
