"""What a Dask worker must show before it is given a stage. These functions run on the workers."""

from __future__ import annotations

import asyncio
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from prefect.context import SettingsContext
from prefect.settings import get_current_settings

from ...evidence.store.folders import StoreError
from ...evidence.store.remote import forget_outages
from ...evidence.store.reuse import verifier_version
from ...evidence.store.store import Store
from ...evidence.store.urls import is_url, redact
from ...verifier.outcomes import Code, VerificationError
from .server import require_answer, send_pending

_LOOPBACK = {"127.0.0.1", "localhost", "::1"}
_proven: set[str] = set()


@dataclass(frozen=True)
class Proof:
    """`key` is a file that was written for this run alone, so only the very same store has it."""

    store_url: str = field(repr=False)
    key: str
    verifier_version: str


@contextmanager
def proof_in(store: Store) -> Iterator[Proof]:
    proof = Proof(store.url, f"probes/{secrets.token_hex(16)}", verifier_version())
    store.folder.write(proof.key, b"")
    try:
        yield proof
    finally:
        with suppress(StoreError):
            store.folder.delete(proof.key)


def require_proof(proof: Proof, worker: str) -> None:
    """Also asked before each stage, which catches workers that join in the middle of a run."""
    if proof.key in _proven:
        return
    if verifier_version() != proof.verifier_version:
        raise VerificationError(
            Code.USAGE,
            f"the Dask worker {worker} has verifier version {verifier_version()}, not {proof.verifier_version}, so it "
            "could measure differently. Give it the same pixelfence and image libraries, and restart it.",
        )
    forget_outages()
    store = Store(proof.store_url)
    try:
        store.folder.read(proof.key)
        store.folder.write(proof.key, b"")
    except FileNotFoundError:
        advice = (
            "Give every worker the same S3 endpoint."
            if is_url(store.url)
            else "Use an s3:// store, or mount the folder at the same path on every worker."
        )
        raise StoreError(
            Code.STORE_ERROR, f"the Dask worker {worker} does not see this run's store at {store.name}. {advice}"
        ) from None
    except StoreError as error:
        raise StoreError(error.code, f"on the Dask worker {worker}, {error.message}") from None
    _proven.add(proof.key)


async def examine(proof: Proof, settings: dict[str, Any], dask_worker: Any) -> None:
    """Dask calls this on a worker's event loop, which must stay free."""
    await asyncio.to_thread(require_proof, proof, dask_worker.address)
    await asyncio.to_thread(_require_api, settings, dask_worker.address)


async def send_task_states() -> None:
    await asyncio.to_thread(send_pending)


def _require_api(settings: dict[str, Any], worker: str) -> None:
    with SettingsContext(**settings):
        url = get_current_settings().api.url or ""
        try:
            require_answer(url)
        except VerificationError:
            cause = "Check the route to it from that worker."
            if not url or urlsplit(url).hostname in _LOOPBACK:
                cause = (
                    "A private server, like any on loopback, serves this machine only. "
                    "Set PREFECT_API_URL to a Prefect server that every worker can reach."
                )
            raise VerificationError(
                Code.PREFECT_ERROR, f"the Dask worker {worker} cannot reach the Prefect API at {redact(url)}. {cause}"
            ) from None
