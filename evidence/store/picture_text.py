"""Text that an oracle read in a picture. It is as sensitive as the picture, so it is kept apart from the records."""

from __future__ import annotations

from ...verifier.oracles import OracleContent, OracleResult
from ...verifier.outcomes import Record, Status
from ..records.cases import BoundaryResult, Case
from .store import Store, sha256_of


class PictureText(Record):
    read_from: tuple[str | None, ...]  # the text is removed with the first of these blobs
    content: tuple[OracleContent, ...]


def set_text_apart(store: Store, case: Case, result: BoundaryResult, oracle: OracleResult) -> OracleResult:
    """The oracle's result, without what it read."""
    if oracle.content:
        store.write(_key(case, result, oracle), PictureText(read_from=_pictures(case, result), content=oracle.content))
    return oracle.model_copy(update={"content": ()})


def stored_text(store: Store, case: Case, result: BoundaryResult, oracle: OracleResult) -> tuple[OracleContent, ...]:
    """Show it only where the evidence level shows pixels. There is none after a purge, nor for a pass."""
    found = None if oracle.status is Status.PASS else store.read(_key(case, result, oracle), PictureText)
    return found.content if found else ()


def _pictures(case: Case, result: BoundaryResult) -> tuple[str | None, ...]:
    return case.fixture.source.sha256, result.artifact.sha256


def _key(case: Case, result: BoundaryResult, oracle: OracleResult) -> str:
    """Not a hash of the text: a short one, such as an account number, could be found again by trying them all."""
    return f"texts/{sha256_of([_pictures(case, result), oracle.name, oracle.settings, oracle.message])}.json"
