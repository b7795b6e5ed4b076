"""A store behind a URL."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ....verifier.outcomes import Code
from ..folders import StoreError
from ..urls import redact
from .faults import Fault
from .reading import storage_for
from .storages import Storage


class RemoteFolder:
    """Constructing one costs nothing: clients are made on first use, and shared."""

    def __init__(self, url: str) -> None:
        self.name = redact(url)
        self._root = url.rstrip("/") + "/"
        if url.lower().startswith(("http:", "https:")) or "?" in url:
            raise StoreError(
                Code.USAGE,
                f"the store {self.name} cannot be a web address or have a query. Write it as s3://BUCKET/PREFIX, "
                "and name its server in PIXELFENCE_STORE_ENDPOINT_URL.",
            )

    @contextmanager
    def _storage(self, *, may_lack: bool = False) -> Iterator[Storage]:
        try:
            yield storage_for(self._root, for_store=True)
        except Fault as fault:
            if may_lack and fault.code is Code.MISSING_ARTIFACT:
                raise FileNotFoundError from None
            raise StoreError(fault.code, f"the store {self.name} {fault.problem}") from None

    def read(self, key: str) -> bytes:
        with self._storage(may_lack=True) as storage:
            storage.download(self._root + key, file := io.BytesIO(), lambda _: None)
        return file.getvalue()

    def as_path(self, key: str, scratch: Callable[[], Path]) -> Path:
        with self._storage(may_lack=True) as storage, (path := scratch() / "blob").open("wb") as file:
            storage.download(self._root + key, file, lambda _: None)
        return path

    def size(self, key: str) -> int | None:
        with suppress(FileNotFoundError), self._storage(may_lack=True) as storage:
            return storage.size(self._root + key)
        return None

    def write(self, key: str, content: bytes | Path) -> None:
        with self._storage() as storage:
            storage.write(self._root + key, content)

    def create(self, key: str, content: bytes) -> None:
        with self._storage() as storage:
            storage.create(self._root + key, content)

    def delete(self, key: str) -> None:
        with self._storage() as storage:
            storage.delete(self._root + key)

    def children(self, key: str) -> list[str]:
        return sorted({found.rstrip("/").rpartition("/")[2] for found in self.walk(key, deep=False)})

    def walk(self, key: str, *, deep: bool = True) -> dict[str, int]:
        with self._storage() as storage:
            found = storage.entries((self._root + key).rstrip("/") + "/", deep=deep)
        return {url.removeprefix(self._root): found[url].size for url in sorted(found)}
