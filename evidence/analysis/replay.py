"""What a replay found that its original did not."""

from __future__ import annotations

from ...verifier.coverage.contract import CoverageContract
from ...verifier.edit.contract import Contract
from ...verifier.inputs.documents import MAX_DOCUMENT_BYTES, Document
from ...verifier.outcomes import Code, Finding, Record, Status, VerificationError
from ..records.cases import Case, Origin
from ..records.runs import RunSummary
from ..store.locations import read_location
from ..store.runs import StoredRun
from ..store.urls import redact
from ..suites.contract_files import load_contract


class Flip(Record):
    case: str
    before: Status
    after: Status
    lifted: list[Finding]  # what no longer weighs on the case: the evidence that a looser contract lets through
    added: list[Finding]
    origins: list[Origin]  # from whichever run judged the case worse
    artifacts: dict[str, str | None]  # the delivered files' hashes, by name


class Replay(RunSummary):
    flips: list[Flip]
    figures_differ: list[str]  # case ids


def load_any_contract(location: str) -> Contract | CoverageContract:
    try:
        return load_contract(location)
    except VerificationError as error:
        if error.code is not Code.INVALID_CONTRACT:
            raise
        document = Document.from_bytes(read_location(location, limit=MAX_DOCUMENT_BYTES), redact(location), error.code)
        try:
            return document.parse(CoverageContract)
        except VerificationError:
            raise error from None


def compare_with_original(original: StoredRun, again: StoredRun) -> Replay:
    flips, differ = [], []
    for before, after in zip(original.cases(), again.cases(), strict=True):
        if _figures(before) != _figures(after):
            differ.append(after.id)
        if before.status is not after.status:
            flips.append(_flip(before, after))
    return Replay(**dict(again.summary), flips=flips, figures_differ=differ)


def _flip(before: Case, after: Case) -> Flip:
    was, now = ([finding for finding in case.findings if finding.status is not Status.PASS] for case in (before, after))
    delivered = [
        attempt.boundaries[after.fixture.last_boundary].artifact
        for attempt in after.attempts
        if attempt.disposition == "delivered"
    ]
    return Flip(
        case=after.id,
        before=before.status,
        after=after.status,
        lifted=[finding for finding in was if finding not in now],
        added=[finding for finding in now if finding not in was],
        origins=max(before, after, key=lambda case: case.status.severity).origins,
        artifacts={file.name: file.sha256 for file in delivered},
    )


def _figures(case: Case) -> list[object]:
    """What was measured, without the wording, which a later version may improve."""
    return [
        [
            result.measured and result.measured.figures(),
            result.measured and [(place.bbox, place.failing) for place in result.measured.places()],
            [(oracle.status, oracle.measures) for oracle in result.oracles],
        ]
        for _, result in case.results()
    ] + [(origin.bbox, origin.frames) for attempt in case.attempts for origin in attempt.origins]
