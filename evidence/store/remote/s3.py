"""S3 through s3fs, one request for each operation.

The calls are S3's own, since s3fs's file methods hide a missing bucket, cache listings and ask twice.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Coroutine, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from fsspec.config import conf
from s3fs import S3FileSystem

from ....verifier.outcomes import Code
from ..urls import redact
from . import retries as patience
from .s3_faults import STORE_PREFIX, diagnose
from .service import Entry, Fault, replaced
from .transfer import Body, Transfer, begin

_STORE_OPTIONS = {
    "ENDPOINT_URL": "endpoint_url",
    "ACCESS_KEY_ID": "key",
    "SECRET_ACCESS_KEY": "secret",
    "SESSION_TOKEN": "token",
    "PROFILE": "profile",
}
_CONNECTIONS = 1024  # the threads that fetch are the bound; a request that queued here would wait without a timeout
_DELETES_AT_ONCE = 8  # singly, because servers disagree on the checksum that a bulk delete needs
_connecting = threading.Lock()

T = TypeVar("T")


def s3_service(*, for_store: bool) -> S3:
    """One client for each process and set of settings."""
    prefixes = ("AWS_", STORE_PREFIX) if for_store else ("AWS_",)
    settings = frozenset((name, os.environ.get(name)) for name in list(os.environ) if name.startswith(prefixes))
    with _connecting:
        return _connected(for_store, os.getpid(), settings, patience.SILENCE_SECONDS)


@lru_cache(maxsize=16)
def _connected(for_store: bool, _process: int, _settings: object, silence: float) -> S3:
    own = {name: os.environ.get(STORE_PREFIX + name) for name in (*_STORE_OPTIONS, "REGION") if for_store}
    options: dict[str, Any] = {option: own[name] for name, option in _STORE_OPTIONS.items() if own.get(name)}
    configured = conf.get("s3", {})
    if options.keys() & {"key", "secret", "profile"}:
        options = {"anon": False, "key": None, "secret": None, "token": None} | options
    options["config_kwargs"] = configured.get("config_kwargs", {}) | {
        "connect_timeout": silence,
        "read_timeout": silence,
        "retries": {"total_max_attempts": 1},
        "max_pool_connections": _CONNECTIONS,
    }
    options["client_kwargs"] = dict(configured.get("client_kwargs", {}))
    if region := own.get("REGION"):
        options["client_kwargs"]["region_name"] = region
    try:
        filesystem: Any = S3FileSystem(skip_instance_cache=True, use_listings_cache=False, **options)
        filesystem.retries = 1  # s3fs counts attempts
        return S3(filesystem, redact(filesystem.s3.meta.endpoint_url), for_store)
    except Exception as error:
        raise diagnose(error, "S3", "", for_store=for_store) from None


def _split(url: str) -> tuple[str, str]:
    bucket, _, key = url.partition("://")[2].partition("/")
    if "@" in url.partition("://")[2].partition("/")[0] or not bucket:
        raise Fault(
            Code.USAGE, "is not of the form s3://BUCKET/KEY. Credentials belong in the environment, not in the URL."
        )
    return bucket, key


def _object(url: str) -> dict[str, str]:
    bucket, key = _split(url)
    key, _, version = key.partition("?versionId=")
    if not key:
        raise Fault(Code.MISSING_ARTIFACT, "is a bucket. Name a file in it.")
    return {"Bucket": bucket, "Key": key} | ({"VersionId": version} if version else {})


class S3:
    def __init__(self, filesystem: Any, endpoint: str, for_store: bool) -> None:
        self.filesystem, self.endpoint, self._for_store = filesystem, endpoint, for_store

    def diagnose(self, error: Exception, url: str) -> Fault:
        return diagnose(error, self.endpoint, _split(url)[0], for_store=self._for_store)

    def chunks(self, url: str, announce: Callable[[int], None]) -> Generator[bytes]:
        return _Download(self, url, announce).chunks()

    def size(self, url: str) -> int:
        return self._call(url, "head_object", _object(url))["ContentLength"]

    def write(self, url: str, content: bytes | Path) -> None:
        path = "/".join(_split(url))

        def upload() -> None:
            if isinstance(content, Path):
                self._watch(url, self.filesystem._put_file(str(content), path))
            else:
                self._watch(url, self.filesystem._pipe_file(path, content))

        self._patiently(url, upload)

    def files(self, prefix: str) -> dict[str, Entry]:
        root = f"{prefix.partition('://')[0]}://{_split(prefix)[0]}/"
        return {
            root + item["Key"]: Entry(item["Size"], f"{item.get('ETag')} {item.get('LastModified')}")
            for page in self._pages(prefix, {})
            for item in page.get("Contents", ())
            if not item["Key"].endswith("/")  # what consoles create to show an empty folder
        }

    def names(self, folder: str) -> list[str]:
        keys, start = [], len(_split(folder)[1])
        for page in self._pages(folder, {"Delimiter": "/"}):
            keys += [item["Key"] for item in page.get("Contents", ())]
            keys += [item["Prefix"] for item in page.get("CommonPrefixes", ())]
        return sorted(key[start:] for key in keys if key[start:])

    def delete(self, url: str) -> None:
        def delete_one(found: str) -> None:
            self._call(found, "delete_object", _object(found))

        with ThreadPoolExecutor(_DELETES_AT_ONCE) as pool:
            list(pool.map(delete_one, self.files(f"{url}/")))
        delete_one(url)

    def _pages(self, prefix: str, options: dict[str, str]) -> Iterator[Any]:
        bucket, key = _split(prefix)
        request = {"Bucket": bucket, "Prefix": key, **options}
        while True:
            page = self._call(prefix, "list_objects_v2", request)
            yield page
            if not page.get("IsTruncated"):
                return
            request["ContinuationToken"] = page["NextContinuationToken"]

    def _call(self, url: str, method: str, request: dict[str, str]) -> Any:
        return self._patiently(url, lambda: begin(self.filesystem._call_s3(method, **request)).result())

    def _patiently(self, url: str, action: Callable[[], T]) -> T:
        def attempt() -> T:
            try:
                return action()
            except Exception as error:
                raise self.diagnose(error, url) from None

        return patience.patiently(self.endpoint, url, attempt)

    def _watch(self, url: str, upload: Coroutine[Any, Any, object]) -> None:
        """Sending has no timeout, and may rightly take long, so it goes on while the server answers other requests."""
        sending = begin(upload)
        try:
            while not wait([sending], patience.SILENCE_SECONDS / 2).done:
                with suppress(FileNotFoundError):
                    begin(self.filesystem._call_s3("head_object", **_object(url))).result()
            sending.result()
        finally:
            sending.cancel()


class _Download(Transfer):
    """One GET, which S3 answers from one version. After a break, the rest is asked for under the same ETag."""

    def __init__(self, service: S3, url: str, announce: Callable[[int], None]) -> None:
        super().__init__(service.endpoint, url, announce)
        self._service, self._etag = service, ""
        self._stream: Any = None

    async def connect(self) -> Body:
        # From one byte earlier, since a range that starts at the very end is an error.
        rest = {"Range": f"bytes={self.offset - 1}-", "IfMatch": self._etag} if self.offset else {}
        answer = await self._service.filesystem._call_s3("get_object", **_object(self.url), **rest)
        self._stream = answer["Body"]
        if not self.offset:
            self._etag = answer.get("ETag", "")
            self.announce(answer.get("ContentLength", 0))
        elif answer.get("ETag") == self._etag and answer.get("ContentRange", "").startswith(
            f"bytes {self.offset - 1}-"
        ):
            await self._stream.read(1)
        else:
            raise replaced()
        return self._stream

    async def disconnect(self) -> None:
        if self._stream is not None:
            await self._stream.aclose()
            self._stream = None

    def diagnose(self, error: Exception) -> Fault:
        return self._service.diagnose(error, self.url)
