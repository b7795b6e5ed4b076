"""Users' files behind URLs."""

from __future__ import annotations

import io
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from typing import Any, BinaryIO

from ....verifier.inputs.files import require_size
from ....verifier.outcomes import VerificationError
from ..urls import redact
from .service import Entry, Fault, Service


def service_for(url: str, *, for_store: bool = False) -> Service:
    """Each is imported on first use: botocore alone takes a third of a second."""
    scheme = url.partition("://")[0].lower()
    if scheme in {"s3", "s3a"}:
        from .s3 import s3_service

        return s3_service(for_store=for_store)
    if scheme in {"http", "https"}:
        from .web import Web

        return Web()
    from .any_fsspec import Other

    return Other()


@contextmanager
def reading(url: str, name: str, *, limit: int | None) -> Iterator[BinaryIO]:
    """A stream of one version of the file, or ARTIFACT_CHANGED before its end."""

    def require_within_limit(size: int) -> None:
        if limit is not None:
            require_size(size, limit, name)

    def chunks() -> Generator[bytes]:
        size = 0
        with _named(name), closing(service_for(url).chunks(url, require_within_limit)) as arriving:
            for chunk in arriving:
                size += len(chunk)
                require_within_limit(size)
                yield chunk

    with closing(chunks()) as source:
        yield io.BufferedReader(_Stream(source))


def list_entries(prefix: str) -> dict[str, Entry]:
    """Every file whose URL starts with `prefix`, at any depth."""
    with _named(redact(prefix)):
        return service_for(prefix).files(prefix)


def list_urls(prefix: str) -> list[str]:
    return list(list_entries(prefix))


def list_names(folder: str) -> list[str]:
    """What is directly in a folder, whose URL ends in a slash. So do the names of folders."""
    with _named(redact(folder)):
        return service_for(folder).names(folder)


@contextmanager
def _named(name: str) -> Iterator[None]:
    try:
        yield
    except Fault as fault:
        raise VerificationError(fault.code, f"{name} {fault.problem}") from None


class _Stream(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = filter(None, chunks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._rest:
            self._rest = memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size
