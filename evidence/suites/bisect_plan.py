"""The plan of a run of one edit, without a suite."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ...verifier.edit.contract import Contract
from ...verifier.inputs.documents import suggest
from ...verifier.judge.spec import JudgeChoice, judge_for
from ...verifier.oracles import OracleSpec
from ...verifier.outcomes import Code, VerificationError
from ..records.cases import Attempt, Boundary, BoundaryResult, Case, Fixture
from ..records.runs import RunSubject
from ..store.fetching import file_at
from ..store.judge_text import instruction_file
from .plan import Plan
from .suite import EVERY_BOUNDARY, MaskEntry
from .suite_file import mask_file, oracle_use


def plan_bisect(
    source: str,
    mask: MaskEntry,
    artifacts: Mapping[str, str],
    contracts: Mapping[str, Contract],
    oracles: Sequence[OracleSpec] = (),
    instruction: str | None = None,
    judge: JudgeChoice | None = None,
) -> Plan:
    """`contracts` is by boundary, with `*` for all the others."""
    if not artifacts:
        raise VerificationError(Code.USAGE, "Name at least one boundary and its artifact, as NAME=PATH.")
    for name in contracts.keys() - {EVERY_BOUNDARY, *artifacts}:
        raise VerificationError(
            Code.USAGE, f"a contract is for `{name}`, which is no boundary. {suggest(name, list(artifacts))}"
        )
    if EVERY_BOUNDARY not in contracts and (bare := [name for name in artifacts if name not in contracts]):
        raise VerificationError(
            Code.USAGE, f"`{bare[0]}` has no contract. Give it one, or give one for all boundaries."
        )
    last = list(artifacts)[-1]
    fixture = Fixture(
        kind="edit",
        source=file_at(source),
        mask=mask_file(mask, file_at),
        oracles=[oracle_use(spec, file_at) for spec in oracles],
        judge=judge_for(instruction, judge),
        instruction=instruction_file(instruction),
        boundaries=[
            Boundary(
                name=name,
                gate="block" if name == last else "report",
                contract=contracts.get(name) or contracts[EVERY_BOUNDARY],
            )
            for name in artifacts
        ],
    )
    results = [BoundaryResult(boundary=name, artifact=file_at(location)) for name, location in artifacts.items()]
    attempt = Attempt(request="r1", number=1, disposition="delivered", boundaries=results)
    return Plan(RunSubject(suite="bisect"), [Case(id="bisect", fixture=fixture, attempts=[attempt])], 1)
