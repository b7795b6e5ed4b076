"""Copy users' files into the store, and hash what a case holds its artifacts to."""

from __future__ import annotations

import os
import shutil
import zipfile
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import PurePosixPath

from ...verifier.inputs.files import display_name
from ...verifier.media import MAX_IMAGE_BYTES
from ...verifier.media.clips import is_named_as_video
from ...verifier.outcomes import Code, VerificationError
from ..records.cases import Case, File, Fixture
from .folders import StoreError
from .locations import list_folder, reading
from .store import Store, sha256_of
from .urls import absolute, is_url, redact

_MAX_VIDEO_BYTES = 256 * 2**30  # hours of 4K; a guard against devices and mistakes, since videos are streamed
_REMOTE_FETCHES = 8  # at once, in each task: enough to hide latency, and a bound on the bytes in flight
_READS = 3  # of a file that keeps changing


def file_at(location: str, sha256: str | None = None) -> File:
    """A file to fetch. Its name, which is all that records keep of its location, holds no secret."""
    return File(name=display_name(redact(location)), location=absolute(location), sha256=sha256)


def fetch_cases(store: Store, cases: Sequence[Case]) -> None:
    for text in {file.text for case in cases for file in case.instructions() if file.text}:
        store.put(text.encode())
    files = ((file, case.fixture.mask is None or _may_move(file)) for case in cases for file in case.files())
    fetch_files(store, files)


def _may_move(file: File) -> bool:
    return is_named_as_video(file.name) or file.name.endswith("/") or os.path.isdir(file.location or "")  # noqa: PTH112


def fetch_files(store: Store, files: Iterable[tuple[File, bool]]) -> None:
    """Fill in each file's hash and size, or its error. The flag says that it may be a video or a folder of frames."""
    same: dict[tuple[str | None, str | None, bool], list[File]] = {}
    for file, moving in files:
        if file.error is None:
            same.setdefault((file.location, file.sha256, moving), []).append(file)

    def fetch(key: tuple[str | None, str | None, bool]) -> None:
        first, *others = same[key]
        try:
            _fetch(store, first, moving=key[2])
        except StoreError:
            raise
        except VerificationError as error:
            first.error = error.finding
        for file in others:
            file.sha256, file.size, file.folder, file.error = first.sha256, first.size, first.folder, first.error

    if is_url(store.url) or any(location and is_url(location) for location, _, _ in same):
        pool = ThreadPoolExecutor(_REMOTE_FETCHES)
        try:
            list(pool.map(fetch, same))
        finally:
            pool.shutdown(cancel_futures=True)
    else:
        for key in same:
            fetch(key)


def fixture_hashes(fixture: Fixture) -> dict[str, str]:
    """By role. Defaults are left out of the settings' hashes, so that a setting added later changes none of them."""
    hashes = {role: file.sha256 for role, file in fixture.files().items() if file.sha256}
    for role, mask in (("mask", fixture.mask), *((f"{entry.name} mask", entry.mask) for entry in fixture.boundaries)):
        made = {"file", "converted", "transforms"}
        if settings := mask and mask.model_dump(mode="json", exclude=made, exclude_defaults=True):
            hashes[f"{role} settings"] = sha256_of(settings)
    if fixture.judge and fixture.instruction and fixture.instruction.sha256:  # without a judge it decides nothing
        hashes["instruction"] = fixture.instruction.sha256
    rules = fixture.model_dump(
        mode="json",
        exclude_defaults=True,
        exclude={  # what is hashed above, or within the contracts; so a new field is hashed unless it is named here
            **dict.fromkeys(("source", "mask", "targets", "strict_regions", "keep", "instruction"), True),
            "judge": set() if fixture.judge and fixture.judge.url else {"model"},  # a folder has its `sha256`
            "coverage": {"face_model"},  # a path of this machine
            "oracles": {"__all__": {"files"}},
            "boundaries": {"__all__": {"source", "mask"}},
        },
    )
    stated = fixture.kind.removeprefix("video_")  # that an edit is of a clip is found after it is locked
    return hashes | {"contract": sha256_of(rules | {"kind": stated})}


def _fetch(store: Store, file: File, *, moving: bool) -> None:
    expected = file.sha256
    if file.location is None:
        if not (expected and store.has(expected)):
            raise store.absent(expected or "no hash", file.name)
        return
    for reads_left in reversed(range(_READS)):
        try:
            if moving and (frames := list_folder(file.location)) is not None:
                stored, file.folder = _put_folder(store, frames, file.name), True
            else:
                with reading(file.location, file.name, limit=_MAX_VIDEO_BYTES if moving else MAX_IMAGE_BYTES) as stream:
                    stored = store.put_stream(stream)
        except VerificationError as error:
            if error.code is not Code.ARTIFACT_CHANGED or not reads_left:
                raise
        else:
            file.sha256, file.size = stored
            break
    if expected and expected != file.sha256:
        raise VerificationError(
            Code.ARTIFACT_CHANGED,
            f"{file.name} has the hash {file.sha256}, not the stated {expected}. "
            "It was replaced after it was logged: restore it, or correct the hash.",
        )


def _put_folder(store: Store, frames: list[str], name: str) -> tuple[str, int]:
    """As one uncompressed zip without dates, so that equal frames give an equal hash."""
    with store.scratch() as scratch:
        with zipfile.ZipFile(scratch / "frames.zip", "w") as archive:
            for frame in frames:
                entry = zipfile.ZipInfo(PurePosixPath(frame).name)
                with (
                    reading(frame, f"{entry.filename} in {name}", limit=MAX_IMAGE_BYTES) as stream,
                    archive.open(entry, "w") as member,
                ):
                    shutil.copyfileobj(stream, member)
        with (scratch / "frames.zip").open("rb") as packed:
            return store.put_stream(packed)
