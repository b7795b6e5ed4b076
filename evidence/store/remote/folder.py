"""A store behind a URL."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from ....verifier.outcomes import Code
from ..folders import StoreError
from ..urls import redact
from .files import service_for
from .service import Fault, Service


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
    def _service(self) -> Iterator[Service]:
        try:
            yield service_for(self._root, for_store=True)
        except Fault as fault:
            raise StoreError(fault.code, f"the store {self.name} {fault.problem}") from None

    @contextmanager
    def _at(self, key: str) -> Iterator[tuple[Service, str]]:
        """For reading, where an absent key is no failure of the store."""
        with self._service() as service:
            try:
                yield service, self._root + key
            except Fault as fault:
                if fault.code is Code.MISSING_ARTIFACT:
                    raise FileNotFoundError(key) from None
                raise

    def read(self, key: str) -> bytes:
        with self._at(key) as (service, url):
            return b"".join(service.chunks(url, lambda _: None))

    def write(self, key: str, content: bytes | Path) -> None:
        with self._service() as service:
            service.write(self._root + key, content)

    def size(self, key: str) -> int | None:
        with suppress(FileNotFoundError), self._at(key) as (service, url):
            return service.size(url)
        return None

    def children(self, key: str) -> list[str]:
        with self._service() as service:
            return sorted({name.rstrip("/") for name in service.names(self._folder(key))})

    def walk(self, key: str) -> dict[str, int]:
        with self._service() as service:
            found = service.files(self._folder(key))
        return {url.removeprefix(self._root): found[url].size for url in sorted(found)}

    def delete(self, key: str) -> None:
        with self._service() as service:
            service.delete(self._root + key)

    def as_path(self, key: str, scratch: Callable[[], Path]) -> Path:
        path = scratch() / "blob"
        with (
            self._at(key) as (service, url),
            closing(service.chunks(url, lambda _: None)) as chunks,
            path.open("wb") as file,
        ):
            file.writelines(chunks)
        return path

    def _folder(self, key: str) -> str:
        return (self._root + key).rstrip("/") + "/"
