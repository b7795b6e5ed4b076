"""Files behind http and https URLs, read with a plain GET: a signed URL allows nothing else."""

from __future__ import annotations

import atexit
import hashlib
import os
import string
from collections.abc import Callable, Generator
from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.parse import quote

import aiohttp
from yarl import URL

from ....verifier.outcomes import Code
from . import retries as patience
from .service import CHUNK_BYTES, TRANSIENT_STATUSES, Entry, Fault, no_answer, replaced
from .transfer import Body, Transfer, begin, read_up_to


class Web:
    def chunks(self, url: str, announce: Callable[[int], None]) -> Generator[bytes]:
        download = _Download(url, announce)
        for chunk in download.chunks():
            download.digest.update(chunk)
            yield chunk

    def size(self, url: str) -> int:
        raise _only_files()

    def write(self, url: str, content: bytes | Path) -> None:
        raise _only_files()

    def files(self, prefix: str) -> dict[str, Entry]:
        raise _only_files()

    def names(self, folder: str) -> list[str]:
        raise _only_files()

    def delete(self, url: str) -> None:
        raise _only_files()


def _only_files() -> Fault:
    return Fault(Code.USAGE, "is on a web server, which cannot be listed or written. Use s3:// or a folder.")


@cache
def _session(_process: int) -> aiohttp.ClientSession:
    """Call it on the loop's thread."""
    session = aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0),  # the threads that fetch are the bound
        cookie_jar=aiohttp.DummyCookieJar(),
        headers={"Accept-Encoding": "identity"},
        requote_redirect_url=False,
        trust_env=True,  # proxies
    )

    @atexit.register
    def close() -> None:
        with suppress(TimeoutError):
            begin(session.close()).result(1)

    return session


class _Download(Transfer):
    """Servers need not offer ranges or ETags, so after a break the start is read again and compared."""

    def __init__(self, url: str, announce: Callable[[int], None]) -> None:
        try:
            # Sent as written, since normalizing the query would break its signature.
            self._address = URL(quote(url, safe=string.punctuation), encoded=True)
            endpoint = str(self._address.origin())
        except ValueError:
            raise Fault(Code.USAGE, "is no valid URL. Check its host and port.") from None
        super().__init__(endpoint, url, announce)
        self.digest = hashlib.sha256()
        self._response: aiohttp.ClientResponse | None = None

    async def connect(self) -> Body:
        timeout = aiohttp.ClientTimeout(connect=patience.SILENCE_SECONDS, sock_read=patience.SILENCE_SECONDS)
        self._response = response = await _session(os.getpid()).get(self._address, timeout=timeout)
        if response.status != 200:
            raise self._refusal(response.status)
        self.announce(response.content_length or 0)
        again = hashlib.sha256()
        for _ in range(self.offset // CHUNK_BYTES):
            again.update(await read_up_to(response.content, CHUNK_BYTES))
        if again.digest() != self.digest.digest():
            raise replaced()
        return response.content

    async def disconnect(self) -> None:
        if self._response is not None:
            self._response.release()
            self._response = None

    def diagnose(self, error: Exception) -> Fault:
        if isinstance(error, aiohttp.ClientSSLError):
            return Fault(
                Code.ENDPOINT_UNREACHABLE,
                f"cannot be reached: TLS failed with {self.endpoint}. "
                "Check http or https, and name a private authority's certificate in SSL_CERT_FILE.",
            )
        if isinstance(error, aiohttp.ClientConnectionError | aiohttp.ClientPayloadError | TimeoutError):
            return no_answer(self.endpoint, isinstance(error, TimeoutError), "Check the URL, and that it is up.")
        return Fault(Code.ENDPOINT_UNREACHABLE, f"cannot be read ({type(error).__name__}). Check the URL.")

    def _refusal(self, status: int) -> Fault:
        if status in {404, 410}:
            return Fault(Code.MISSING_ARTIFACT, f"does not exist (HTTP {status}). Check the URL.")
        if status in {401, 403}:
            return Fault(Code.ACCESS_DENIED, f"is denied (HTTP {status}). If its URL is signed, sign it again.")
        return Fault(
            Code.ENDPOINT_UNREACHABLE,
            f"cannot be read: {self.endpoint} answers HTTP {status}. Check the URL and the server.",
            transient=status in TRANSIENT_STATUSES,
        )
