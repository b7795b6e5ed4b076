"""Text that an oracle read in a picture. It is as sensitive as the picture, so it is kept apart from the records."""

from __future__ import annotations

from ...verifier.oracles import OracleContent, OracleResult
from ...verifier.oracles.spec import BUILT_IN
from ...verifier.outcomes import Code, Record, Status
from ..records.cases import BoundaryResult, Case
from .store import Store, sha256_of

_WITHHELD = "its words are withheld, since they may quote the picture"
_WAY_OUT = ". `pixelfence report RUN --evidence full` shows them"


class PictureText(Record):
    read_from: tuple[str | None, ...]  # the text is removed with the first of these blobs
    content: tuple[OracleContent, ...]


def set_text_apart(store: Store, case: Case, result: BoundaryResult, oracle: OracleResult) -> OracleResult:
    """The oracle's result, without what it read."""
    if oracle.content:
        store.write(
            _key(case, result, oracle), PictureText(read_from=pictures_of(case, result), content=oracle.content)
        )
    return oracle.model_copy(update={"content": ()})


def withhold_words(store: Store, case: Case, result: BoundaryResult, oracle: OracleResult) -> OracleResult:
    """For `evidence: none`. A user's oracle that declares no content may quote the picture in any of its words."""
    not_installed = any(finding.code is Code.MISSING_EXTRA for finding in oracle.findings)
    if oracle.name in BUILT_IN or not_installed or stored_text(store, case, result, oracle):
        return oracle
    figures = {key: value for key, value in oracle.evidence.items() if isinstance(value, int | float)}
    content = (
        *(OracleContent(label="finding", text=finding.message) for finding in oracle.findings),
        *(OracleContent(label="box", text=box.label, bbox=box.bbox) for box in oracle.boxes),
        *(OracleContent(label=key, text=str(value)) for key, value in oracle.evidence.items() if key not in figures),
    )
    message = _WITHHELD if oracle.status is Status.PASS else _WITHHELD + _WAY_OUT
    said = {"message": f"oracle `{oracle.name}`: {message}"}
    wordless = {
        "message": message,
        "findings": tuple(finding.model_copy(update=said) for finding in oracle.findings),
        "boxes": tuple(box.model_copy(update={"label": "[content]"}) for box in oracle.boxes),
        "evidence": figures,
        "content": content,
    }
    return set_text_apart(store, case, result, oracle.model_copy(update=wordless))


def stored_text(store: Store, case: Case, result: BoundaryResult, oracle: OracleResult) -> tuple[OracleContent, ...]:
    """Show it only where the evidence level shows pixels. There is none after a purge, nor for a pass."""
    found = None if oracle.status is Status.PASS else store.read(_key(case, result, oracle), PictureText)
    return found.content if found else ()


def pictures_of(case: Case, result: BoundaryResult) -> tuple[str | None, ...]:
    return case.fixture.source.sha256, result.artifact.sha256


def _key(case: Case, result: BoundaryResult, oracle: OracleResult) -> str:
    """Not a hash of the text: a short one, such as an account number, could be found again by trying them all."""
    return f"texts/{sha256_of([pictures_of(case, result), oracle.name, oracle.settings, oracle.message])}.json"
