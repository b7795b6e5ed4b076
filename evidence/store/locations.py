"""Where users' files are: local paths and fsspec URLs. Nothing here writes to them."""

from __future__ import annotations

import glob
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from ...verifier.inputs.files import require_size
from ...verifier.outcomes import Code, VerificationError
from .scratch import remove_abandoned_scratch, scratch_folder
from .urls import is_url, local_path, redact


def read_location(location: str, *, limit: int) -> bytes:
    with reading(location, redact(location), limit=limit) as file:
        data = file.read(limit + 1)
    require_size(len(data), limit, redact(location))
    return data


@contextmanager
def reading(location: str, name: str, *, limit: int | None = None) -> Iterator[BinaryIO]:
    """Open a file. Leaving the block raises ARTIFACT_CHANGED if it was written to meanwhile."""
    if is_url(location):
        from . import remote

        with remote.reading(location, name, limit=limit) as file:
            yield file
        return
    try:
        path = local_path(location)
        if not path.is_file():
            path.stat()
            raise VerificationError(Code.MISSING_ARTIFACT, f"{name} is not a file. Name a file instead.")
        file = path.open("rb")
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise VerificationError(Code.MISSING_ARTIFACT, f"{name} does not exist. Check the path.") from None
    except OSError as error:
        raise VerificationError(
            Code.ACCESS_DENIED, f"{name} cannot be read: {error.strerror}. Check its path and permissions."
        ) from None
    with file:
        before = os.fstat(file.fileno())
        if limit is not None:
            require_size(before.st_size, limit, name)
        yield file
        after = os.fstat(file.fileno())
    if (before.st_size, before.st_mtime_ns) != (after.st_size, after.st_mtime_ns):
        raise VerificationError(
            Code.ARTIFACT_CHANGED, f"{name} changed while it was being read. Run again once its writer has finished."
        )


@contextmanager
def local_copy(location: str) -> Iterator[str | Path]:
    """A path as it is, or a copy of the file or folder behind a URL, since a video is read more than once."""
    if not is_url(location):
        yield local_path(location) if location.startswith("file:") else location
        return

    remove_abandoned_scratch()
    files = list_folder(location)
    with scratch_folder() as scratch:
        for url in [location] if files is None else files:
            path = Path(scratch, "download" if files is None else PurePosixPath(url).name)
            with reading(url, redact(url)) as stream, path.open("wb") as copy:
                shutil.copyfileobj(stream, copy)
        yield Path(scratch, "download" if files is None else "")


def list_folder(location: str) -> list[str] | None:
    """The files directly in a folder, or None if it is no folder. A URL names a folder by ending in a slash."""
    if is_url(location):
        return find_matching([location, ""]) if location.endswith("/") else None
    path = local_path(location)
    return sorted(str(entry) for entry in path.iterdir() if entry.is_file()) if os.path.isdir(path) else None  # noqa: PTH112


def list_names(folder: str) -> list[str]:
    """What is directly in a folder, whose location ends in a slash or is empty. The names of folders end in one too."""
    if is_url(folder):
        from . import remote

        return remote.list_names(folder)
    try:
        return sorted(entry.name + "/" * entry.is_dir() for entry in local_path(folder).iterdir())
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise VerificationError(
            Code.ACCESS_DENIED, f"{folder or '.'} cannot be listed: {error.strerror}. Check its permissions."
        ) from None


def find_matching(literals: list[str]) -> list[str]:
    """Locations that are made of the literals, with anything but a slash between each two."""
    if is_url(literals[0]):
        from . import remote

        pattern = re.compile("[^/]+".join(map(re.escape, literals)))
        return sorted(url for url in remote.list_entries(literals[0]) if pattern.fullmatch(url))
    return sorted(glob.glob("*".join(map(glob.escape, literals))))  # noqa: PTH207
