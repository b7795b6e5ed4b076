"""Measurements of earlier runs, found by the hashes of the files, the contract and the verifier."""

from __future__ import annotations

from functools import cache
from importlib import metadata
from pathlib import Path, PurePath

from pydantic import ValidationError

from ..records import Case
from .holdings import derived_blobs
from .store import Store, sha256_of

_MEASURING_CODE = (
    "verifier/**/*.py",
    "verifier/**/*.npz",
    "tasks/*.py",
    "evidence/records.py",
    "evidence/*/origins.py",
    "evidence/*/stored_media.py",
)
_LIBRARIES = ("av", "imagecodecs", "numpy", "opencv-python-headless", "pillow", "pillow-heif", "scipy")


@cache
def verifier_version() -> str:
    """A hash of the measuring code and its libraries' versions: unlike a number, nobody can forget to raise it."""
    root = Path(__file__).parents[2]
    files = [file for pattern in _MEASURING_CODE for file in sorted(root.glob(pattern))]
    versions = [next((found.version for found in metadata.distributions(name=name)), None) for name in _LIBRARIES]
    return sha256_of([versions, [sha256_of(file.read_bytes()) for file in files]])[:16]


def remember(store: Store, case: Case) -> None:
    """Errors are not remembered: they name files, and some pass with time."""
    if not any(finding.code.is_error for _, result in case.results() for finding in result.findings):
        store.write(_key(case), case)


def recall(store: Store, case: Case) -> bool:
    """Copy what validate, normalize and compare found for the same bytes, if all that it refers to is still there."""
    if any(file.error for file in case.files()):
        return False
    try:
        earlier = Case.model_validate_json(store.folder.read(_key(case)))
    except (FileNotFoundError, ValidationError):
        return False
    if not all(store.has(sha256) for sha256 in derived_blobs(earlier)):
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
    case.reused = True
    return True


def _key(case: Case) -> str:
    artifacts = [[result.artifact.sha256 for result in attempt.boundaries] for attempt in case.attempts]
    # A COCO file picks a still's targets by the still's name.
    name = PurePath(case.fixture.source.name).name if case.fixture.targets else None
    key = sha256_of([verifier_version(), case.hashes, artifacts, name])
    return f"results/{key[:2]}/{key}.json"
