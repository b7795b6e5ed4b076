"""The plan of a run of one edit, without a suite."""

from __future__ import annotations

from collections.abc import Mapping

from ...verifier.edit.contract import Contract
from ...verifier.outcomes import Code, VerificationError
from ..records.cases import Attempt, Boundary, BoundaryResult, Case, Fixture
from ..records.runs import RunSubject
from ..store.fetching import file_at
from .plan import Plan
from .suite import MaskEntry
from .suite_file import mask_file


def plan_bisect(source: str, mask: MaskEntry, artifacts: Mapping[str, str], contract: Contract) -> Plan:
    if not artifacts:
        raise VerificationError(Code.USAGE, "Name at least one boundary and its artifact, as NAME=PATH.")
    last = list(artifacts)[-1]
    fixture = Fixture(
        kind="edit",
        source=file_at(source),
        mask=mask_file(mask, file_at(mask.path) if mask.path else None),
        boundaries=[
            Boundary(name=name, gate="block" if name == last else "report", contract=contract) for name in artifacts
        ],
    )
    results = [BoundaryResult(boundary=name, artifact=file_at(location)) for name, location in artifacts.items()]
    attempt = Attempt(request="r1", number=1, disposition="delivered", boundaries=results)
    return Plan(RunSubject(suite="bisect"), [Case(id="bisect", fixture=fixture, attempts=[attempt])], 1)
