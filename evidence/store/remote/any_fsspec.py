"""Any other fsspec URL. Timeouts and retries are left to its own library."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import fsspec

from ....verifier.inputs.documents import suggest
from ....verifier.outcomes import Code, VerificationError
from ..urls import redact
from .service import CHUNK_BYTES, Entry, Fault, replaced

_COMMON_SCHEMES = ("s3", "https", "http", "gs", "az", "file")
_VERSION_FIELDS = ("size", "ETag", "etag", "generation", "mtime", "last_modified", "created")  # as libraries name them


class Other:
    def chunks(self, url: str, announce: Callable[[int], None]) -> Generator[bytes]:
        with _at(url) as (filesystem, path):
            before = _entry(filesystem.info(path))
            announce(before.size)
            with filesystem.open(path, "rb") as file:
                while chunk := file.read(CHUNK_BYTES):
                    yield chunk
            if _entry(filesystem.info(path)) != before:
                raise replaced()

    def size(self, url: str) -> int:
        with _at(url) as (filesystem, path):
            return filesystem.size(path)

    def write(self, url: str, content: bytes | Path) -> None:
        with _at(url) as (filesystem, path):
            if isinstance(content, Path):
                filesystem.put_file(str(content), path)
            else:
                filesystem.pipe_file(path, content)

    def files(self, prefix: str) -> dict[str, Entry]:
        folder = prefix.rpartition("/")[0]
        with _at(folder) as (filesystem, path):
            found = filesystem.find(path, detail=True)
        entries = {folder + name[len(path) :]: _entry(info) for name, info in found.items()}
        return {url: entry for url, entry in entries.items() if url.startswith(prefix)}

    def names(self, folder: str) -> list[str]:
        with _at(folder) as (filesystem, path), suppress(FileNotFoundError):
            return sorted(
                info["name"].rstrip("/").rpartition("/")[2] + "/" * (info["type"] == "directory")
                for info in filesystem.ls(path, detail=True)
            )
        return []

    def delete(self, url: str) -> None:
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
        opened: Any = fsspec.core.url_to_fs(url)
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
