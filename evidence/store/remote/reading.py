"""Users' files behind URLs."""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from ....verifier.inputs.files import require_size
from ....verifier.outcomes import VerificationError
from ..scratch import no_scratch
from ..urls import redact
from .faults import Fault
from .storages import Entry, Storage

_IN_MEMORY_BYTES = 32 * 2**20  # most images; a larger file goes to a temporary file without a name


def storage_for(url: str, *, for_store: bool = False) -> Storage:
    """Each is imported on first use: botocore alone takes a third of a second."""
    scheme = url.partition("://")[0].lower()
    if scheme in {"s3", "s3a"}:
        from .s3 import s3_storage

        return s3_storage(for_store=for_store)
    if scheme in {"http", "https"}:
        from .web import Web

        return Web()
    return Storage()


@contextmanager
def reading(url: str, name: str, *, limit: int | None) -> Iterator[BinaryIO]:
    """One version of the file, whole."""
    file: Any
    with tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES) as file:
        with _named(name):
            storage_for(url).download(url, file, lambda size: require_size(size, limit or sys.maxsize, name))
        file.seek(0)
        yield file


def list_entries(prefix: str, *, deep: bool = True) -> dict[str, Entry]:
    """Every file whose URL starts with `prefix`."""
    with _named(redact(prefix)):
        return storage_for(prefix).entries(prefix, deep=deep)


def list_names(folder: str) -> list[str]:
    """What is directly in a folder, whose URL ends in a slash. So do the names of folders."""
    return sorted(url.removeprefix(folder) for url in list_entries(folder, deep=False))


@contextmanager
def _named(name: str) -> Iterator[None]:
    try:
        yield
    except Fault as fault:
        raise VerificationError(fault.code, f"{name} {fault.problem}") from None
    except OSError as error:
        raise no_scratch(error) from None
