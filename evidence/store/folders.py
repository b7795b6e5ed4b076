"""The few operations that a store needs from the place it lives in."""

from __future__ import annotations

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

from ...verifier.outcomes import Code, VerificationError

PARTIAL = ".pixelfence-partial"  # the folder that holds writes in progress


class StoreError(VerificationError):
    """The store itself failed. Unlike a bad case, this ends a run, which can then be resumed."""


class Folder(Protocol):
    """Keys are relative and slash-separated. Reading an absent key raises FileNotFoundError."""

    name: str

    def read(self, key: str) -> bytes: ...

    def write(self, key: str, content: bytes | Path) -> None:
        """All or nothing: no reader ever sees a part."""

    def size(self, key: str) -> int | None: ...

    def children(self, key: str) -> list[str]:
        """The names directly under a key, sorted."""
        ...

    def walk(self, key: str) -> dict[str, int]:
        """Every key under a key, with its size."""
        ...

    def delete(self, key: str) -> None:
        """Remove a key and all that is under it, if there is any."""

    def as_path(self, key: str, scratch: Path) -> Path:
        """A local file with the key's content, downloaded into `scratch` if need be."""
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
            raise StoreError(
                Code.STORE_ERROR,
                f"the store {self.name} cannot be used: {error.strerror or error}. "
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

    def _write(self, key: str, content: bytes | Path) -> None:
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
                partial.replace(path)
            except BaseException:
                partial.unlink(missing_ok=True)
                raise

    def size(self, key: str) -> int | None:
        with suppress(FileNotFoundError), self._at(key) as path:
            return path.stat().st_size
        return None

    def children(self, key: str) -> list[str]:
        with suppress(FileNotFoundError), self._at(key) as path:
            return sorted(entry.name for entry in path.iterdir())
        return []

    def walk(self, key: str) -> dict[str, int]:
        keys = (
            (Path(folder) / name).relative_to(self.root).as_posix()
            for folder, _, names in os.walk(self.root / key)
            for name in names
        )
        return {found: size for found in sorted(keys) if (size := self.size(found)) is not None}

    def delete(self, key: str) -> None:
        with suppress(FileNotFoundError), self._at(key) as path:
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()

    def as_path(self, key: str, scratch: Path) -> Path:
        with self._at(key) as path:
            path.stat()
            return path
