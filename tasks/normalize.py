"""Turn images upright and masks into one convention, and keep what that makes."""

from __future__ import annotations

from functools import partial

import numpy as np

from ..evidence.records.cases import Case, File, MaskFile
from ..evidence.store.store import Store
from ..evidence.store.stored_media import mask_name, stored_picture
from ..verifier.imaging.masks import Mask, convert_mask, require_both_classes
from ..verifier.imaging.shapes import fill_shapes
from ..verifier.media import encode_png
from ..verifier.outcomes import Code
from .stage import Batch, caught, each_case, run_stage, stage_task


@stage_task("normalize")
def normalize(batch: Batch) -> Batch:
    return run_stage(batch, "normalize", each_case(batch, normalize_case))


def normalize_case(store: Store, case: Case) -> None:
    if case.halted or case.reused:
        return
    fixture = case.fixture
    upright: dict[str | None, str | None] = {}

    def turn(file: File) -> None:
        if file.sha256 not in upright:
            turned = fixture.kind == "edit" and file.media and file.media.orientation != 1
            upright[file.sha256] = _upright_copy(store, file) if turned else file.sha256
        file.normalized = upright[file.sha256]

    for boundary in fixture.boundaries:
        turn(fixture.source_and_mask(boundary)[0])
    for source, mask in fixture.masks():
        assert source.media
        converted = _convert(store, mask, (source.media.width, source.media.height))
        mask.converted, mask.transforms = store.put(encode_png(converted.levels)), converted.transforms
    for boundary, result in case.results():
        if boundary.compare and not result.artifact.error:
            with caught(partial(setattr, result.artifact, "error")):
                turn(result.artifact)


def _upright_copy(store: Store, file: File) -> str | None:
    picture = stored_picture(store, file)
    # PNG cannot hold inks, so a CMYK file is turned each time it is decoded.
    return store.put(encode_png(picture.pixels)) if picture.inks is None else file.sha256


def _convert(store: Store, mask: MaskFile, size: tuple[int, int]) -> Mask:
    if mask.file:
        return convert_mask(stored_picture(store, mask.file), size, convention=mask.convention, fit=mask.fit)
    filled = fill_shapes(mask.boxes, mask.polygons, size, name="a shape of the mask", code=Code.MASK_MISMATCH)
    drawn = Mask(filled.astype(np.uint8) * np.uint8(255), mask_name(mask))
    require_both_classes(drawn, "Check its coordinates, which are in pixels.")
    return drawn
