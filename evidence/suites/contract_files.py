"""Read a contract from wherever a user names one."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from ...verifier.edit.contract import Contract, extending, shipped_contract
from ...verifier.inputs.documents import MAX_DOCUMENT_BYTES, Document
from ...verifier.kept.things import reading_masks
from ...verifier.media import MAX_IMAGE_BYTES
from ...verifier.outcomes import Code
from ..store.locations import read_location
from ..store.urls import beside, is_url, local_path, redact


def load_contract(location: str) -> Contract:
    """From a file or URL, or by the name of a shipped contract."""
    if not is_url(location):
        return Contract.from_file(local_path(location))
    data = read_location(location, limit=MAX_DOCUMENT_BYTES)
    with reading_beside(location):
        return Document.from_bytes(data, redact(location), Code.INVALID_CONTRACT).parse(Contract)


@contextmanager
def reading_beside(base: str) -> Iterator[None]:
    """While the file `base` is read: the contracts that it extends, and the masks that it keeps."""
    with (
        extending(lambda name: load_contract(str(shipped_contract(name) or beside(base, name)))),
        reading_masks(lambda name: read_location(beside(base, name), limit=MAX_IMAGE_BYTES)),
    ):
        yield
