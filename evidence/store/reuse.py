"""Measurements of earlier runs, found by the hashes of the files, the contract and the verifier."""

from __future__ import annotations

from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path, PurePath

from pydantic import ValidationError

from ..records.cases import Case
from .blob_references import derived_blobs
from .store import Store, sha256_of

# Whole packages, so that no file can leave the key by being moved: the stages can import nothing else.
_MEASURING_PACKAGES = ("tasks", "evidence", "verifier")
_LIBRARIES = ("av", "imagecodecs", "numpy", "opencv-python-headless", "pillow", "pillow-heif", "rapidocr", "scipy")


def measuring_files() -> list[Path]:
    """Every file that can bear on a measurement, model weights included."""
    folders = [Path(folder) for name in _MEASURING_PACKAGES for folder in _folders_of(name)]
    found = (file for folder in folders for file in sorted(folder.rglob("*")))
    return [file for file in found if file.is_file() and "__pycache__" not in file.parts]


def _folders_of(package: str) -> list[str]:
    spec = find_spec(f"pixelfence.{package}")
    assert spec and spec.submodule_search_locations, f"pixelfence.{package} is gone"
    return spec.submodule_search_locations


@cache
def verifier_version() -> str:
    """A hash of the measuring code and its libraries' versions: unlike a number, nobody can forget to raise it."""
    versions = [next((found.version for found in metadata.distributions(name=name)), None) for name in _LIBRARIES]
    return sha256_of([versions, [sha256_of(file.read_bytes()) for file in measuring_files()]])[:16]


def remember(store: Store, case: Case) -> None:
    """Errors are not remembered: they name files, and some pass with time."""
    failed = any(finding.code.is_error for _, result in case.results() for finding in result.findings)
    if not (failed or case.fixture.uses_a_detector):
        store.write(_key(case), case)


def recall(store: Store, case: Case) -> bool:
    """Copy what validate, normalize and compare found for the same bytes, if all that it refers to is still there."""
    if case.fixture.uses_a_detector or any(file.error for file in case.files()):
        return False
    if case.attempts and not any(case.results()):  # the editor returned nothing, so nothing was measured
        return False
    try:
        earlier = Case.model_validate_json(store.folder.read(_key(case)))
    except (FileNotFoundError, ValidationError):
        return False
    if not all(store.has_intact(sha256) for sha256 in derived_blobs(earlier)):
        return False
    for file, known in zip(case.files(), earlier.files(), strict=True):
        file.media, file.normalized, file.pixel_sha256 = known.media, known.normalized, known.pixel_sha256
    for (_, mask), (_, known) in zip(case.fixture.masks(), earlier.fixture.masks(), strict=True):
        mask.converted, mask.transforms = known.converted, known.transforms
    for attempt, known in zip(case.attempts, earlier.attempts, strict=True):
        attempt.origins = known.origins
        attempt.boundaries = [
            measured.model_copy(update={"artifact": result.artifact})
            for result, measured in zip(attempt.boundaries, known.boundaries, strict=True)
        ]
    case.fixture.kind, case.reused = earlier.fixture.kind, True
    return True


def _key(case: Case) -> str:
    artifacts = [[result.artifact.sha256 for result in attempt.boundaries] for attempt in case.attempts]
    # A COCO file picks a still's targets by the still's name.
    name = PurePath(case.fixture.source.name).name if case.fixture.targets else None
    key = sha256_of([verifier_version(), case.hashes, artifacts, name])
    return f"results/{key[:2]}/{key}.json"
