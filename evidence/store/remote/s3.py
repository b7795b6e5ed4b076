"""S3 through s3fs. Reads and listings use its `call_s3`: its file methods hide a missing bucket, and ask twice."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import IO, Any, TypeVar

from fsspec.asyn import sync
from fsspec.config import conf
from s3fs import S3FileSystem

from ....verifier.outcomes import Code
from ..threads import in_background
from ..urls import redact
from . import faults
from .faults import Fault
from .s3_faults import STORE_PREFIX, EmptyRangeFault, diagnose
from .storages import Entry, Storage

PART_BYTES = 16 * 2**20  # most images take one request, and a broken transfer loses at most this much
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


def s3_storage(*, for_store: bool) -> S3:
    """One client for each process and set of settings."""
    prefixes = ("AWS_", STORE_PREFIX) if for_store else ("AWS_",)
    settings = frozenset((name, os.environ.get(name)) for name in list(os.environ) if name.startswith(prefixes))
    with _connecting:
        return _connected(for_store, os.getpid(), settings, faults.SILENCE_SECONDS)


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
    region = {"region_name": own["REGION"]} if own.get("REGION") else {}
    options["client_kwargs"] = configured.get("client_kwargs", {}) | region
    try:
        filesystem: Any = S3FileSystem(skip_instance_cache=True, use_listings_cache=False, **options)
        filesystem.retries = 1  # s3fs counts attempts
        return S3(filesystem, redact(filesystem.s3.meta.endpoint_url), for_store)
    except Exception as error:
        raise diagnose(error, "S3", "", for_store=for_store) from None


def _split(url: str) -> tuple[str, str]:
    bucket, _, key = url.partition("://")[2].partition("/")
    if "@" in bucket or not bucket:
        raise Fault(Code.USAGE, "is not of the form s3://BUCKET/KEY. Credentials belong in the environment.")
    return bucket, key


def _object(url: str) -> dict[str, str]:
    bucket, key = _split(url)
    key, _, version = key.partition("?versionId=")
    if not key:
        raise Fault(Code.MISSING_ARTIFACT, "is a bucket. Name a file in it.")
    return {"Bucket": bucket, "Key": key} | ({"VersionId": version} if version else {})


class S3(Storage):
    def __init__(self, filesystem: Any, endpoint: str, for_store: bool) -> None:
        self._filesystem, self._endpoint, self._for_store = filesystem, endpoint, for_store

    def download(self, url: str, file: IO[bytes], allow: Callable[[int], None]) -> None:
        """In parts, each under the first one's ETag, so that two versions are never joined."""
        try:
            data, size, etag = self._patiently(url, partial(self._part, url, 0, PART_BYTES, allow))
        except EmptyRangeFault:
            return
        done = file.write(data)
        while done < size:
            data, *version = self._patiently(url, partial(self._part, url, done, PART_BYTES, allow, IfMatch=etag))
            if version != [size, etag] or not data:
                raise faults.replaced()
            done += file.write(data)
        if done > size:
            raise faults.replaced()

    def size(self, url: str) -> int:
        """With a GET, since the answer to a HEAD has no body to tell an expired token or a missing bucket by."""
        with suppress(EmptyRangeFault):
            return self._patiently(url, partial(self._part, url, 0, 1))[1]
        return 0

    def write(self, url: str, content: bytes | Path) -> None:
        self._patiently(url, partial(self._upload, url, content))

    def create(self, url: str, content: bytes) -> None:
        try:
            self._call(url, "put_object", _object(url) | {"Body": content, "IfNoneMatch": "*"})
        except Fault as fault:
            if fault.code is not Code.ARTIFACT_CHANGED:  # which is what a failed precondition reads as
                raise

    def entries(self, prefix: str, *, deep: bool) -> dict[str, Entry]:
        bucket, key = _split(prefix)
        root, found = prefix.removesuffix(key).rstrip("/") + "/", {}
        request = {"Bucket": bucket, "Prefix": key} | ({} if deep else {"Delimiter": "/"})
        while True:
            page = self._call(prefix, "list_objects_v2", request)
            found |= {root + item["Prefix"]: Entry(0, "") for item in page.get("CommonPrefixes", ())}
            for item in page.get("Contents", ()):
                if not item["Key"].endswith("/"):  # what consoles create to show an empty folder
                    found[root + item["Key"]] = Entry(item["Size"], f"{item.get('ETag')} {item.get('LastModified')}")
            if not page.get("IsTruncated"):
                return found
            request["ContinuationToken"] = page["NextContinuationToken"]

    def delete(self, url: str) -> None:
        urls = [*self.entries(f"{url}/", deep=True), url]
        with ThreadPoolExecutor(_DELETES_AT_ONCE) as pool:
            list(pool.map(lambda found: self._call(found, "delete_object", _object(found)), urls))

    def _part(
        self, url: str, start: int, length: int, allow: Callable[[int], None] | None = None, **condition: str
    ) -> tuple[bytes, int, str]:
        """With the whole object's size and ETag."""
        wanted = f"bytes={start}-{start + length - 1}"
        answer = self._filesystem.call_s3("get_object", **_object(url), Range=wanted, **condition)
        size = int(answer.get("ContentRange", "").rpartition("/")[2] or answer["ContentLength"])

        async def read() -> bytes:
            with closing(answer["Body"]) as body:
                if allow:
                    allow(size)
                return await body.read()

        data: Any = sync(self._filesystem.loop, read)
        return data, size, answer.get("ETag", "")

    def _upload(self, url: str, content: bytes | Path) -> None:
        """Sending has no timeout, and may rightly take long, so it goes on while the server answers other requests."""
        path = "/".join(_split(url))
        if isinstance(content, Path):
            sent = in_background(partial(self._filesystem.put_file, str(content), path))
        else:
            sent = in_background(partial(self._filesystem.pipe_file, path, content))
        while not wait([sent], faults.SILENCE_SECONDS / 2).done:
            with suppress(FileNotFoundError):
                self._filesystem.call_s3("head_object", **_object(url))
        sent.result()

    def _call(self, url: str, method: str, request: Mapping[str, object]) -> Any:
        return self._patiently(url, partial(self._filesystem.call_s3, method, **request))

    def _patiently(self, url: str, attempt: Callable[[], T]) -> T:
        explain = partial(diagnose, endpoint=self._endpoint, bucket=_split(url)[0], for_store=self._for_store)
        return faults.patiently(self._endpoint, url, attempt, explain)
