"""Ask a case's oracles about each artifact that is due."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import closing
from functools import partial

from ...evidence.records.cases import Case, File, OracleUse
from ...evidence.store.picture_text import set_text_apart
from ...evidence.store.store import Store
from ...evidence.store.stored_media import stored_bytes, stored_mask, stored_picture
from ...verifier.oracles import OracleInput, OracleResult, needs_pixels, run_oracle
from ...verifier.outcomes import Code, Status, VerificationError
from .catching import caught
from .protocol import Scene
from .table import check_of


def ask_oracles(store: Store, case: Case) -> None:
    """Oracles that read pixels run at every boundary, to find where the job was undone. Others judge the last."""
    fixture, check = case.fixture, check_of(case)
    scenes = check.scenes(store, fixture)
    files = [{key: stored_bytes(store, file) for key, file in use.files.items()} for use in fixture.oracles]
    asked: dict[object, OracleResult] = {}
    for boundary, result in case.results():
        artifact = result.artifact
        if not boundary.compare or artifact.error or not check.asks_oracles(fixture, boundary, result):
            continue
        for index, use in enumerate(fixture.oracles):
            if not (needs_pixels(use.spec) or boundary is fixture.boundaries[fixture.last_boundary]):
                continue
            key = artifact.sha256, index, result.outputs.get("candidate"), result.outputs.get("source")
            if key not in asked:
                shown = scenes(boundary, result) if needs_pixels(use.spec) else _unread(store, case, artifact)
                judged = _worst_verdict(use, shown, artifact.sha256 or "", files[index])
                asked[key] = set_text_apart(store, case, result, judged)
            result.oracles.append(asked[key])
        if fixture.weighs(boundary) and artifact.media and artifact.media.still and not artifact.pixel_sha256:
            with caught(partial(setattr, artifact, "error")):
                artifact.pixel_sha256 = stored_picture(store, artifact).pixel_sha256


def _unread(store: Store, case: Case, artifact: File) -> Generator[Scene]:
    """For an oracle that needs no pixels: the files, which are decoded only if it looks after all."""
    source, candidate = (partial(stored_picture, store, file) for file in (case.fixture.source, artifact))
    mask = stored_mask(store, drawn) if (drawn := case.fixture.mask) and drawn.converted else None  # a clip's is not
    yield None, partial(OracleInput, source=source, candidate=candidate, mask=mask)


def _worst_verdict(use: OracleUse, scenes: Generator[Scene], sha256: str, files: dict[str, bytes]) -> OracleResult:
    """The result of the worst frame, and of the first among equals."""
    worst: tuple[int | None, OracleResult] | None = None
    with closing(scenes):
        for number, given in scenes:
            result = run_oracle(use.spec, given(candidate_sha256=sha256, files=files))
            if worst is None or _badness(result) > _badness(worst[1]):
                worst = number, result
            if result.status in {Status.FAIL, Status.ERROR}:
                break
    if worst is None:
        raise VerificationError(
            Code.ORACLE_ERROR, f"oracle `{use.spec.name}` had no frame to judge. Check the targets."
        )
    number, result = worst
    if number is None:
        return result
    findings = tuple(f.model_copy(update={"message": f"frame {number}, {f.message}"}) for f in result.findings)
    return result.model_copy(update={"findings": findings, "evidence": {**result.evidence, "frame": number}})


def _badness(result: OracleResult) -> tuple[int, int]:
    return result.status.severity, len(result.findings)
