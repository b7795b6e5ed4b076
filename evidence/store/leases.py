"""Keeps a sweep of unreferenced blobs apart from writers, who skip blobs that they find already there.

Each side writes its lease and only then looks for the other's, so at least one of them always sees the other.
A writer waits for a sweep; a sweep gives way to writers.
"""

from __future__ import annotations

import os
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .folders import StoreError, StoreFullError
from .scratch import remove_abandoned_scratch
from .store import Store, sha256_of

_RENEW_SECONDS = 20
_EXPIRY_SECONDS = 300  # for a process killed on another machine; far more than clocks differ or renewals stall
_POLL_SECONDS = 0.2


def holders(store: Store, role: str) -> int:
    count = 0
    for name in store.folder.children("leases"):
        if name.startswith(role):
            with suppress(FileNotFoundError):
                if _is_live(store.folder.read(f"leases/{name}").decode(errors="replace") or name.partition("+")[2]):
                    count += 1
                else:
                    store.folder.delete(f"leases/{name}")
    return count


@contextmanager
def lease(store: Store, role: str = "writer") -> Iterator[None]:
    """The role is "writer", "sweeper", or a name that only its own holders look for."""
    remove_abandoned_scratch()
    key, released = f"leases/{role}-{secrets.token_hex(8)}+{_stamp().replace(' ', '+')}", threading.Event()

    def renew() -> None:
        store.folder.write(key, _stamp().encode())

    def keep_renewing() -> None:
        while not released.wait(_RENEW_SECONDS):
            with suppress(StoreError):  # the holder meets the same fault, and reports it
                renew()

    try:
        renew()
    except StoreFullError:
        if role != "sweeper":
            raise
        _write_empty(store, key)
    renewer = threading.Thread(target=keep_renewing, daemon=True)
    renewer.start()
    try:
        while role == "writer" and holders(store, "sweeper"):
            time.sleep(_POLL_SECONDS)
        yield
    finally:
        released.set()
        with suppress(StoreError):
            store.folder.delete(key)


def _write_empty(store: Store, key: str) -> None:
    """An empty file fits on a full disk, and a lease's name says as much as its content."""
    try:
        store.folder.write(key, b"")
    except StoreFullError:  # out of inodes. Remembered measurements can be made again.
        store.folder.delete("results")
        store.folder.write(key, b"")


def _stamp() -> str:
    return f"{time.time():.0f} {_machine()} {os.getpid()}"


def _is_live(text: str) -> bool:
    try:
        renewed, machine, process = text.replace("+", " ").split()
        if machine == _machine() != "unknown" and not Path("/proc", process).exists():
            return False
        return time.time() - float(renewed) < _EXPIRY_SECONDS
    except ValueError:
        return False


def _machine() -> str:
    """Equal for two processes only if they see the same process ids."""
    try:
        boot, namespace = Path("/proc/sys/kernel/random/boot_id").read_text(), Path("/proc/self/ns/pid").readlink()
        return sha256_of([boot, str(namespace), os.getuid()])[:16]
    except OSError:
        return "unknown"
