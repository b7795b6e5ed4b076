"""Turn images upright, masks into one convention and pairs into one frame, and keep what that makes."""

from __future__ import annotations

from functools import partial

from ...evidence.records.cases import BoundaryResult, Case, File, MaskFile
from ...evidence.store.store import Store
from ...evidence.store.stored_media import stored_bytes, stored_picture
from ...evidence.store.stored_pairs import keep_pair
from ...verifier.edit.comparison import explained_mismatch
from ...verifier.edit.contract import Contract
from ...verifier.edit.normalization import may_compare_samples, normalize_pair
from ...verifier.imaging.masks import Mask, convert_mask, with_shapes
from ...verifier.media import encode_png, read_header
from ...verifier.outcomes import VerificationError
from .catching import caught
from .edit_inputs import Baseline, Baselines


def normalize(store: Store, case: Case) -> None:
    _turn_upright(store, case)
    for source, mask in case.fixture.masks():
        assert source.media
        converted = _convert(store, mask, source.media.size)
        mask.converted, mask.transforms = store.put(encode_png(converted.levels)), converted.transforms
    baselines = Baselines(store, case.fixture)
    for boundary, result in case.results():
        source = case.fixture.source_and_mask(boundary)[0]
        if boundary.contract is None or result.artifact.error:
            continue
        if not _is_normal(store, source, result.artifact, boundary.contract) and (
            baseline := baselines.of(boundary, result)
        ):
            _normalize_pair(store, baseline, result)


def _turn_upright(store: Store, case: Case) -> None:
    upright: dict[str | None, str | None] = {}

    def turn(file: File) -> None:
        if file.sha256 not in upright:
            turned = file.media and file.media.orientation != 1
            upright[file.sha256] = _upright_copy(store, file) if turned else file.sha256
        file.normalized = upright[file.sha256]

    for boundary in case.fixture.boundaries:
        turn(case.fixture.source_and_mask(boundary)[0])
    for boundary, result in case.results():
        if boundary.compare and not result.artifact.error:
            with caught(partial(setattr, result.artifact, "error")):
                turn(result.artifact)


def _is_normal(store: Store, source: File, artifact: File, contract: Contract) -> bool:
    """Most pairs are, and then nothing is decoded here."""
    assert source.media and artifact.media
    if source.media.size != artifact.media.size or contract.moves:
        return False
    if source.media.color_sha256 == artifact.media.color_sha256 and source.media.color == artifact.media.color:
        return True
    before, after = (read_header(stored_bytes(store, file), file.name).color for file in (source, artifact))
    return may_compare_samples(before, after, contract)


def _normalize_pair(store: Store, baseline: Baseline, result: BoundaryResult) -> None:
    source, _, zones, contract = baseline
    candidate = None
    with caught(partial(setattr, result.artifact, "error")):
        candidate = stored_picture(store, result.artifact)
    if candidate is None:
        return
    try:
        with explained_mismatch(source, candidate, zones, contract):
            pair = normalize_pair(source, candidate, zones, contract)
    except VerificationError as error:
        result.findings, result.hints = [error.finding], error.hints
    else:
        keep_pair(store, result, pair, source, candidate)


def _upright_copy(store: Store, file: File) -> str | None:
    picture = stored_picture(store, file)
    # PNG cannot hold inks, so a CMYK file is turned each time it is decoded.
    return store.put(encode_png(picture.pixels)) if picture.inks is None else file.sha256


def _convert(store: Store, mask: MaskFile, size: tuple[int, int]) -> Mask:
    read = mask.file and convert_mask(stored_picture(store, mask.file), size, convention=mask.convention, fit=mask.fit)
    return with_shapes(read, mask.boxes, mask.polygons, size)
