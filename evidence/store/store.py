"""Content-addressed, immutable blobs and versioned JSON records behind one URL."""

from __future__ import annotations

import hashlib
import json
import mmap
import re
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from ...verifier.inputs.files import file_sha256
from ...verifier.outcomes import Code, VerificationError
from .folders import Folder, LocalFolder, StoreError
from .scratch import no_scratch, scratch_folder
from .urls import absolute, is_url, local_path

STORE_FORMAT = 1
DEFAULT_STORE = ".pixelfence"
SHA256 = re.compile(r"[0-9a-f]{64}")

_MARKER = "store.json"
_OWN_FOLDERS = {"blobs", "fixtures", "generations", "leases", "results", "runs", "texts"}  # where gc removes things
_IN_MEMORY_BYTES = 32 * 2**20  # larger files, which are mostly videos, pass through a temporary file
_thread = threading.local()

Model = TypeVar("Model", bound=BaseModel)


def sha256_of(value: object) -> str:
    """The hash of bytes, or of plain values in a canonical JSON form."""
    data = value if isinstance(value, bytes) else json.dumps(value, sort_keys=True, separators=(",", ":")).encode()
    return hashlib.sha256(data).hexdigest()


def blob_key(sha256: str) -> str:
    if not SHA256.fullmatch(sha256):
        raise VerificationError(Code.CORRUPT_BLOB, f"{sha256!r} is no SHA-256 hash. Run `pixelfence store verify`.")
    return f"blobs/{sha256[:2]}/{sha256}"


def is_whole(record: bytes) -> bool:
    """False for a record that was cut short or overwritten. One from a newer version is whole."""
    try:
        return isinstance(from_json(record), dict)
    except ValueError:
        return False


def _chunks(file: Any) -> Iterator[memoryview]:
    """Full chunks and then a short one, all in one buffer of this thread's: fresh memory costs as much as hashing."""
    if not hasattr(_thread, "buffer"):
        _thread.buffer = memoryview(mmap.mmap(-1, _IN_MEMORY_BYTES))
    buffer, filled = _thread.buffer, 0
    while count := file.readinto(buffer[filled:]):
        filled += count
        if filled == len(buffer):
            yield buffer
            filled = 0
    yield buffer[:filled]


class DamagedRecordError(StoreError):
    """One record cannot be understood. The store itself works."""


class Store:
    """Keys are made of our own words, hashes and run ids, never of users' names, so none can escape the store."""

    def __init__(self, url: str) -> None:
        self.url = absolute(url)
        self.folder: Folder
        if is_url(url):
            from .remote import RemoteFolder

            self.folder = RemoteFolder(url)
        else:
            self.folder = LocalFolder(local_path(self.url), url)
        self.name = self.folder.name

    @classmethod
    def open(cls, url: str, *, create: bool = False) -> Store:
        """Check the store's format. Without `create`, a store that does not exist yet reads as empty."""
        store = cls(url)
        try:
            found = json.loads(store.folder.read(_MARKER))["format"]
        except FileNotFoundError:
            if create:
                if taken := sorted(set(store.folder.children("")) & _OWN_FOLDERS):
                    if store.folder.size(_MARKER) is not None:  # another process has just created it
                        return store
                    raise StoreError(
                        Code.STORE_ERROR,
                        f"{store.name} is not a pixelfence store, and already holds `{taken[0]}`. "
                        "Name a new or empty folder with --store.",
                    ) from None
                store.folder.write(_MARKER, json.dumps({"format": STORE_FORMAT}).encode())
            return store
        except (ValueError, KeyError, TypeError):
            raise StoreError(
                Code.STORE_ERROR,
                f"{_MARKER} in the store {store.name} is damaged, or is another program's. Restore it from a backup, "
                f"or choose another --store. This pixelfence writes {json.dumps({'format': STORE_FORMAT})} there.",
            ) from None
        if found != STORE_FORMAT:
            raise StoreError(
                Code.STORE_ERROR,
                f"the store {store.name} has format {found}, and this pixelfence reads format {STORE_FORMAT}. "
                "Upgrade pixelfence, or choose another --store.",
            )
        return store

    @classmethod
    def existing(cls, url: str) -> Store:
        """For commands that check or remove, which must not take some other folder for an empty store."""
        store = cls.open(url)
        if store.folder.size(_MARKER) is None:
            raise StoreError(Code.STORE_ERROR, f"{store.name} is not a pixelfence store. Name one with --store.")
        return store

    def put(self, data: bytes | memoryview) -> str:
        """A copy that is already there is compared, so whoever holds the original mends a corrupt blob."""
        sha256 = hashlib.sha256(data).hexdigest()
        try:
            stored = self.folder.read(blob_key(sha256))
        except FileNotFoundError:
            stored = None
        if stored is None or len(stored) != len(data) or not stored.startswith(data):  # == is slow on a memoryview
            self.folder.write(blob_key(sha256), bytes(data))
        return sha256

    def put_stream(self, file: BinaryIO) -> tuple[str, int]:
        """The hash and the size. Both are of the very bytes stored, whatever happens to the file meanwhile."""
        chunks = _chunks(file)
        first = next(chunks)
        if len(first) < _IN_MEMORY_BYTES:
            return self.put(first), len(first)
        digest, size = hashlib.sha256(), 0
        with self.scratch() as scratch:
            with (scratch / "blob").open("wb") as copy:
                for chunk in chain([first], chunks):
                    digest.update(chunk)
                    size += copy.write(chunk)
            if not self.has_intact(digest.hexdigest()):
                self.folder.write(blob_key(digest.hexdigest()), scratch / "blob")
        return digest.hexdigest(), size

    def has(self, sha256: str) -> bool:
        return self.folder.size(blob_key(sha256)) is not None

    def has_intact(self, sha256: str) -> bool:
        try:
            with self.local_file(sha256):
                return True
        except StoreError:
            raise
        except VerificationError:
            return False

    def get(self, sha256: str, name: str = "a file") -> bytes:
        try:
            data = self.folder.read(blob_key(sha256))
        except FileNotFoundError:
            raise self.absent(sha256, name) from None
        self._require_hash(sha256_of(data), sha256, name)
        return data

    @contextmanager
    def local_file(self, sha256: str, name: str = "a file") -> Iterator[Path]:
        """A blob as a file to read, for media too large to hold in memory."""
        with ExitStack() as stack:
            try:
                path = self.folder.as_path(blob_key(sha256), lambda: stack.enter_context(self.scratch()))
            except FileNotFoundError:
                raise self.absent(sha256, name) from None
            self._require_hash(file_sha256(path), sha256, name)
            yield path

    def write(self, key: str, record: BaseModel) -> None:
        self.folder.write(key, record.model_dump_json().encode())

    def read(self, key: str, model: type[Model]) -> Model | None:
        try:
            return model.model_validate_json(self.folder.read(key))
        except FileNotFoundError:
            return None
        except ValidationError:
            raise self.damaged(key) from None

    def records(self, folder: str) -> list[str]:
        return [key for key in self.folder.walk(folder) if key.endswith(".json") and "/." not in key]

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        try:
            with scratch_folder() as folder:
                yield folder
        except OSError as error:
            raise no_scratch(error) from error

    def damaged(self, key: str) -> DamagedRecordError:
        return DamagedRecordError(
            Code.STORE_ERROR,
            f"{key} in the store {self.name} is damaged, or was written by a newer pixelfence. "
            "Restore it from a backup, run `pixelfence store verify --repair`, or upgrade.",
        )

    def absent(self, sha256: str, name: str) -> VerificationError:
        return VerificationError(
            Code.MISSING_ARTIFACT,
            f"{name} ({sha256[:12]}) is not in the store {self.name}: it was purged, or stored elsewhere. "
            "Name the right --store, or run the suite again from its files.",
        )

    def _require_hash(self, found: str, expected: str, name: str) -> None:
        if found != expected:
            raise VerificationError(
                Code.CORRUPT_BLOB,
                f"the stored copy of {name} ({expected[:12]}) no longer has its hash. "
                "Run `pixelfence store verify --repair`, then run the suite again.",
            )
