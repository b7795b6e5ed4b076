"""Read a contract from wherever a user names one."""

from __future__ import annotations

from ...verifier.edit.contract import Contract, extending, shipped_contract
from ...verifier.inputs.documents import MAX_DOCUMENT_BYTES, Document
from ...verifier.outcomes import Code
from ..store.locations import read_location
from ..store.urls import beside, is_url, local_path, redact


def load_contract(location: str) -> Contract:
    """From a file or URL, or by the name of a shipped contract."""
    if not is_url(location):
        return Contract.from_file(local_path(location))
    data = read_location(location, limit=MAX_DOCUMENT_BYTES)
    with extending(lambda name: load_beside(location, name)):
        return Document.from_bytes(data, redact(location), Code.INVALID_CONTRACT).parse(Contract)


def load_beside(base: str, name: str) -> Contract:
    """A contract as the file `base` names it."""
    return load_contract(str(shipped_contract(name) or beside(base, name)))
