"""The check of a video edit, as the stages ask it. The video stack is imported by the first case that needs it."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from contextlib import closing

from ...evidence.records.cases import Boundary, BoundaryResult, Case, File, Fixture
from ...evidence.store.folders import StoreError
from ...evidence.store.store import Store
from ...evidence.store.stored_clips import stored_clips
from ...evidence.store.stored_media import stored_path
from ...verifier.media.clips import is_clip, is_named_as_video
from ...verifier.outcomes import Code, Status, VerificationError
from .coverage import moving_media
from .coverage import normalize as normalize
from .headers import describe_artifacts
from .protocol import Scene, Symptom

_FAULTS_OF_THE_CASE = {Code.INVALID_TARGETS, Code.INVALID_CONTRACT, Code.MASK_MISMATCH, Code.MASK_AMBIGUOUS}
_OF_THE_CLIP = (Code.FRAMES_LOST, Code.SOUND_LOST, Code.SOUND_CHANGED, Code.SOUND_OUT_OF_STEP)
_OF_FRAMES = tuple(code for code in Code if not code.is_error and code not in _OF_THE_CLIP)


def is_named_as_clip(source: File) -> bool:
    return source.folder or is_named_as_video(source.name)


def holds_clip(store: Store, source: File) -> bool:
    with stored_path(store, source) as path:
        return is_clip(path)


def validate(store: Store, case: Case) -> None:
    """A mask may be a file of targets, so it is first read with the frames."""
    if case.fixture.judge and case.instructions():
        message = f"a `judge` is for stills, and {case.fixture.source.name} is a clip. Remove the case's `prompt`."
        raise VerificationError(Code.INVALID_SUITE, message)
    describe_artifacts(store, case, moving_media)


def compare(store: Store, case: Case) -> None:
    from ...verifier.video_edit.check import measure_video_edit

    measured: dict[tuple[str | None, str | None, str], BoundaryResult] = {}
    for boundary, result in case.results():
        if boundary.contract is None or result.artifact.error:
            continue
        key = result.artifact.sha256, boundary.mask and boundary.name, boundary.contract.model_dump_json()
        if known := measured.get(key):
            result.video_edit, result.findings, result.transforms = (
                known.video_edit,
                [*known.findings],
                known.transforms,
            )
            continue
        try:
            with stored_clips(store, case.fixture, boundary, result) as inputs:
                found = measure_video_edit(inputs, boundary.contract, later=[use.spec for use in case.fixture.oracles])
        except VerificationError as error:
            if isinstance(error, StoreError) or error.code in _FAULTS_OF_THE_CASE:
                raise
            result.findings, result.hints = [error.finding], error.hints
            continue
        found = found.once_judged() if case.fixture.oracles else found
        result.video_edit, result.findings, result.transforms = found, list(found.findings), found.transforms
        measured[key] = result


def scenes(store: Store, fixture: Fixture) -> Callable[[Boundary, BoundaryResult], Generator[Scene]]:
    from ...verifier.video_edit.clip import read_shots
    from ...verifier.video_edit.sampling import scene_of

    def sampled(boundary: Boundary, result: BoundaryResult) -> Generator[Scene]:
        assert result.video_edit
        found = result.video_edit
        with (
            stored_clips(store, fixture, boundary, result) as inputs,
            closing(read_shots(inputs, found.contract, [span.first_frame for span in found.samples])) as shots,
        ):
            masked = inputs.mask is not None
            yield from ((shot.number, scene_of(shot)) for shot in shots if shot.layout.mask.stated or not masked)

    return sampled


def asks_oracles(fixture: Fixture, boundary: Boundary, result: BoundaryResult) -> bool:
    return result.video_edit is not None and bool(result.video_edit.samples) and not boundary.source


def owes_measurement(boundary: Boundary) -> bool:
    return boundary.contract is not None


def symptoms(result: BoundaryResult) -> Iterator[Symptom]:
    """Each rule is followed by itself, frame by frame. Changes that only wait for a person are no fault."""
    if (found := result.video_edit) is None:
        return
    broken = {one.code: one for one in result.findings if one.status is not Status.PASS}
    if (waiting := broken.get(Code.UNEXPLAINED_CHANGES)) and waiting.gate != "block":
        del broken[waiting.code]
    for code in _OF_THE_CLIP:
        yield Symptom(code, frozenset([""] * (code in broken)), broken.get(code))
    for code in _OF_FRAMES:
        tracks = (track for track in found.tracks if track.code is code and track.status is not Status.PASS)
        frames = frozenset(frame for track in tracks for frame in track.frames) or frozenset([""])
        yield Symptom(code, frames if code in broken else frozenset(), broken.get(code))
