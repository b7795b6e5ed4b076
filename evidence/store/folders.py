"""The few operations that a store needs from the place it lives in."""

from __future__ import annotations

import errno
import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

from ...verifier.outcomes import Code, VerificationError

PARTIAL = ".pixelfence-partial"  # the folder that holds writes in progress


class StoreError(VerificationError):
    """The store itself failed. Unlike a bad case, this ends a run, which can then be resumed."""


class StoreFullError(StoreError):
    """There is no room for a write."""


class Folder(Protocol):
    """Keys are relative and slash-separated. Reading an absent key raises FileNotFoundError.

    A listing is whole or raises: what cannot be read never looks empty.
    """

    name: str

    def read(self, key: str) -> bytes: ...

    def write(self, key: str, content: bytes | Path) -> None:
        """All or nothing: no reader ever sees a part."""

    def create(self, key: str, content: bytes) -> None:
        """As `write`, but a key that exists is left as it is. Of two writers at one moment, only one is read back."""

    def size(self, key: str) -> int | None: ...

    def children(self, key: str) -> list[str]:
        """The names directly under a key, sorted."""
        ...

    def walk(self, key: str) -> dict[str, int]:
        """Every key under a key, with its size."""
        ...

    def delete(self, key: str) -> None:
        """Remove a key and all that is under it, if there is any."""

    def as_path(self, key: str, scratch: Callable[[], Path]) -> Path:
        """A local file with the key's content. `scratch` makes a folder to download it into, if need be."""
        ...


class LocalFolder:
    def __init__(self, root: Path, name: str) -> None:
        self.root = root
        self.name = name

    @contextmanager
    def _at(self, key: str) -> Iterator[Path]:
        try:
            yield self.root / key
        except FileNotFoundError:
            raise
        except OSError as error:
            raise (StoreFullError if error.errno in {errno.ENOSPC, errno.EDQUOT, errno.EFBIG} else StoreError)(
                Code.STORE_ERROR,
                f"the store {self.name} cannot be used: {error.strerror or error}, at {key or 'its top'}. "
                "Free some space or fix its permissions, or choose another --store.",
            ) from error

    def read(self, key: str) -> bytes:
        with self._at(key) as path:
            return path.read_bytes()

    def write(self, key: str, content: bytes | Path) -> None:
        try:
            self._write(key, content)
        except FileNotFoundError:  # a sweep took the partial file of a lease, which is written before it protects
            self._write(key, content)

    def create(self, key: str, content: bytes) -> None:
        self._write(key, content, replace=False)

    def _write(self, key: str, content: bytes | Path, *, replace: bool = True) -> None:
        with self._at(key) as path:
            partial = self.root / PARTIAL / secrets.token_hex(12)
            if not partial.parent.is_dir():
                self.root.mkdir(mode=0o770, parents=True, exist_ok=True)  # evidence is not for every user to read
                partial.parent.mkdir(exist_ok=True)
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                if isinstance(content, Path):
                    shutil.copyfile(content, partial)
                else:
                    partial.write_bytes(content)
                with suppress(FileExistsError):
                    partial.replace(path) if replace else path.hardlink_to(partial)
            finally:
                partial.unlink(missing_ok=True)

    def size(self, key: str) -> int | None:
        with suppress(FileNotFoundError), self._at(key) as path:
            return path.stat().st_size
        return None

    def children(self, key: str) -> list[str]:
        return [entry.name for entry in self._entries(key)]

    def walk(self, key: str) -> dict[str, int]:
        found = {}
        for entry in self._entries(key):
            with suppress(FileNotFoundError), self._at(below := f"{key}/{entry.name}".lstrip("/")):
                found |= self.walk(below) if entry.is_dir() else {below: entry.stat().st_size}
        return found

    def _entries(self, key: str) -> list[os.DirEntry[str]]:
        with self._at(key) as path:
            with suppress(FileNotFoundError), os.scandir(path) as entries:
                return sorted(entries, key=lambda entry: entry.name)
            if path.is_symlink():  # to a disk that is not mounted, say
                raise OSError("a link leads nowhere")
        return []

    def delete(self, key: str) -> None:
        with suppress(FileNotFoundError), self._at(key) as path:
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()

    def as_path(self, key: str, scratch: Callable[[], Path]) -> Path:
        with self._at(key) as path:
            path.stat()
            return path
