"""What a kind of storage offers, and the kind that any fsspec package gives."""

from __future__ import annotations

import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import fsspec

from ....verifier.inputs.documents import suggest
from ....verifier.outcomes import Code, VerificationError
from ..urls import redact
from .faults import Fault, replaced

_COMMON_SCHEMES = ("s3", "https", "http", "gs", "az", "file")
_VERSION_FIELDS = ("size", "ETag", "etag", "generation", "mtime", "last_modified", "created")  # as packages name them


@dataclass(frozen=True)
class Entry:
    size: int
    version: str  # changes when the content is written again


class Storage:
    """Methods take whole URLs and raise `Fault`. Timeouts and retries are left to the scheme's own package."""

    def download(self, url: str, file: IO[bytes], allow: Callable[[int], None]) -> None:
        """One version of a file. `allow` is told its size, and may raise."""
        with _at(url) as (filesystem, path):
            allow((before := _entry(filesystem.info(path))).size)
            with filesystem.open(path, "rb") as source:
                shutil.copyfileobj(source, file)
            if _entry(filesystem.info(path)) != before:
                raise replaced()

    def size(self, url: str) -> int:
        with _at(url) as (filesystem, path):
            return filesystem.size(path)

    def write(self, url: str, content: bytes | Path) -> None:
        """An object store shows a file only once it is whole. Real folders must be made, and need a rename for that."""
        with _at(url) as (filesystem, path):
            folder, target = path.rpartition("/")[0], path
            if not getattr(filesystem, "fs", filesystem).async_impl:
                filesystem.makedirs(folder, exist_ok=True)
                path = f"{folder}/.{secrets.token_hex(12)}"
            if isinstance(content, Path):
                filesystem.put_file(str(content), path)
            else:
                filesystem.pipe_file(path, content)
            if path != target:
                filesystem.mv(path, target)

    def create(self, url: str, content: bytes) -> None:
        """A file that exists is left as it is."""
        with _at(url) as (filesystem, path), suppress(FileExistsError):
            if not getattr(filesystem, "fs", filesystem).async_impl:
                filesystem.makedirs(path.rpartition("/")[0], exist_ok=True)
            filesystem.pipe_file(path, content, mode="create")

    def entries(self, prefix: str, *, deep: bool) -> dict[str, Entry]:
        """The URLs that start with `prefix`: every file, or one level, where those of folders end in a slash."""
        folder, found = prefix.rpartition("/")[0], {}
        with _at(folder) as (filesystem, path), suppress(FileNotFoundError):
            for info in filesystem.ls(path, detail=True):  # `find` would take a folder that is denied for an empty one
                name, is_folder = info["name"].rstrip("/"), info["type"] == "directory"
                url = f"{folder}/{name.rpartition('/')[2]}{'/' * is_folder}"
                if url.startswith(prefix) and name.strip("/") != path.strip("/"):
                    found |= self.entries(url, deep=True) if deep and is_folder else {url: _entry(info)}
        return found

    def delete(self, url: str) -> None:
        """A file, or a folder with all that is in it, if there is either."""
        with _at(url) as (filesystem, path), suppress(FileNotFoundError):
            filesystem.rm(path, recursive=True)


def _entry(info: dict[str, Any]) -> Entry:
    return Entry(info.get("size") or 0, repr([info.get(field) for field in _VERSION_FIELDS]))


@contextmanager
def _at(url: str) -> Iterator[tuple[Any, str]]:
    scheme = url.partition(":")[0]
    try:
        fsspec.get_filesystem_class(scheme)
    except ValueError:
        raise Fault(Code.USAGE, f"has the unknown scheme `{scheme}`. {suggest(scheme, _COMMON_SCHEMES)}") from None
    except ImportError as error:
        raise Fault(Code.MISSING_EXTRA, f"needs another package. {str(error).rstrip('.')}.") from None
    try:
        opened: Any = fsspec.url_to_fs(url)
        opened[0].invalidate_cache()
        yield opened
    except (Fault, VerificationError):
        raise
    except (FileNotFoundError, IsADirectoryError):
        raise Fault(Code.MISSING_ARTIFACT, "does not exist. Check the URL.") from None
    except PermissionError:
        raise Fault(Code.ACCESS_DENIED, f"is denied. Check the credentials for {scheme}.") from None
    except Exception as error:
        problem = f"cannot be reached ({type(error).__name__}: {redact(str(error))}). Check the URL and the server."
        raise Fault(Code.ENDPOINT_UNREACHABLE, problem) from None
