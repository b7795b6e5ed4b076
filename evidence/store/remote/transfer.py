"""Read an HTTP body in chunks, and carry on where it broke off without ever joining two versions."""

from __future__ import annotations

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine, Generator
from concurrent.futures import Future
from typing import Any, Protocol, TypeVar

from fsspec.asyn import get_loop

from ....verifier.outcomes import VerificationError
from .retries import patiently
from .service import CHUNK_BYTES, Fault

T = TypeVar("T")


class Body(Protocol):
    async def read(self, size: int, /) -> bytes: ...


def begin(coroutine: Coroutine[Any, Any, T]) -> Future[T]:
    """On the thread where fsspec keeps its connections."""
    return asyncio.run_coroutine_threadsafe(coroutine, get_loop())


async def read_up_to(body: Body, size: int) -> bytes:
    """Fewer bytes only at the end."""
    pieces = []
    while size and (piece := await body.read(size)):
        pieces.append(piece)
        size -= len(piece)
    return b"".join(pieces)


class Transfer(ABC):
    def __init__(self, endpoint: str, url: str, announce: Callable[[int], None]) -> None:
        self.endpoint, self.url, self.announce = endpoint, url, announce
        self.offset = 0
        self._body: Body | None = None

    @abstractmethod
    async def connect(self) -> Body:
        """The body from `offset` on. Raises ARTIFACT_CHANGED unless it continues what was read before."""

    @abstractmethod
    async def disconnect(self) -> None: ...

    @abstractmethod
    def diagnose(self, error: Exception) -> Fault: ...

    def chunks(self) -> Generator[bytes]:
        try:
            while True:
                chunk = patiently(self.endpoint, self.url, lambda: begin(self._next()).result())
                self.offset += len(chunk)
                yield chunk
                if len(chunk) < CHUNK_BYTES:
                    return
        finally:
            if self._body is not None:
                begin(self.disconnect())

    async def _next(self) -> bytes:
        try:
            if self._body is None:
                self._body = await self.connect()
            chunk = await read_up_to(self._body, CHUNK_BYTES)
        except Exception as error:
            self._body = None
            await self.disconnect()
            raise (error if isinstance(error, Fault | VerificationError) else self.diagnose(error)) from None
        if len(chunk) < CHUNK_BYTES:
            self._body = None
            await self.disconnect()
        return chunk
