"""Files behind http and https URLs, read with a plain GET: a signed URL allows nothing else."""

from __future__ import annotations

import os
import string
from collections.abc import Callable
from functools import cache, partial
from typing import IO, Any
from urllib.parse import quote

import aiohttp
from aiohttp.helpers import netrc_from_env
from fsspec.callbacks import Callback
from fsspec.implementations.http import HTTPFileSystem
from yarl import URL

from ....verifier.outcomes import Code, VerificationError
from ..urls import retry_after
from . import faults
from .faults import Fault
from .storages import Entry, Storage


class Web(Storage):
    def download(self, url: str, file: IO[bytes], allow: Callable[[int], None]) -> None:
        """From the start each time: servers need not offer ranges, nor a way to tell two versions apart."""
        try:
            address = URL(quote(url, safe=string.punctuation), encoded=True)  # normalizing would break a signature
            endpoint = str(address.origin())
        except ValueError:
            raise Fault(Code.USAGE, "is no valid URL. Check its host and port.") from None

        def attempt() -> None:
            file.seek(0)
            file.truncate()
            _filesystem(os.getpid(), faults.SILENCE_SECONDS).get_file(
                str(address),
                file,
                callback=Callback(hooks={"limit": lambda size, done, **_: allow(max(size or 0, done))}),
                middlewares=(partial(_without_stray_password, address),),
            )

        faults.patiently(endpoint, url, attempt, partial(_diagnose, endpoint))

    def entries(self, prefix: str, *, deep: bool) -> dict[str, Entry]:
        raise Fault(Code.USAGE, "is on a web server, which cannot be listed. Use s3:// or a folder.")


async def _without_stray_password(
    asked: URL, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """aiohttp adds netrc's `default` entry for any host, and a host's own entry even to a URL that is signed."""
    written = asked.user is not None and asked.origin() == request.url.origin()
    if "Authorization" in request.headers and not written:
        netrc = netrc_from_env()
        if request.url.query_string or not (netrc and request.url.host in netrc.hosts.keys() - {"default"}):
            del request.headers["Authorization"]
    return await send(request)


@cache
def _filesystem(_process: int, silence: float) -> Any:
    async def session(**_: object) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),  # the threads that fetch are the bound
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"Accept-Encoding": "identity"},
            timeout=aiohttp.ClientTimeout(connect=silence, sock_read=silence),
            raise_for_status=True,
            requote_redirect_url=False,
            trust_env=True,  # proxies
        )

    return HTTPFileSystem(get_client=session, encoded=True, skip_instance_cache=True)


def _diagnose(endpoint: str, error: Exception) -> Exception:
    if isinstance(error, Fault | VerificationError):
        return error
    if isinstance(error, aiohttp.ClientResponseError) and (status := error.status) >= 400:
        if status in {404, 410}:
            return Fault(Code.MISSING_ARTIFACT, f"does not exist (HTTP {status}). Check the URL.")
        if status in {401, 403}:
            return Fault(Code.ACCESS_DENIED, f"is denied (HTTP {status}). If its URL is signed, sign it again.")
        wait = retry_after(error.headers or {})
        advice = f"It asks for a wait of {wait:,.0f} s: run again later." if wait else "Check the URL and the server."
        problem = f"cannot be read: {endpoint} answers HTTP {status}. {advice}"
        return Fault(Code.ENDPOINT_UNREACHABLE, problem, faults.is_transient(status), retry_after=wait)
    if isinstance(error, aiohttp.ClientSSLError):
        return Fault(
            Code.ENDPOINT_UNREACHABLE,
            f"cannot be reached: TLS failed with {endpoint}. "
            "Check http or https, and name a private authority's certificate in SSL_CERT_FILE.",
        )
    if isinstance(error, aiohttp.ClientConnectionError | aiohttp.ClientPayloadError | TimeoutError):
        return faults.no_answer(endpoint, isinstance(error, TimeoutError), "Check the URL, and that it is up.")
    if isinstance(error, OSError):  # of the file that it is written to
        return error
    return Fault(Code.ENDPOINT_UNREACHABLE, f"cannot be read ({type(error).__name__}). Check the URL.")
