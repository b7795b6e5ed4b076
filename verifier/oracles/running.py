"""Run an oracle and put its verdict under its gate."""

from __future__ import annotations

import math

from pydantic import Field, JsonValue

from ..measures import Measure
from ..outcomes import Code, Finding, Gate, Record, Status, VerificationError, verdict
from .protocol import LabelledBox, Oracle, OracleInput, OracleVerdict
from .spec import OracleSpec, described


class OracleResult(Record):
    name: str
    gate: Gate
    status: Status
    findings: tuple[Finding, ...] = ()
    claim: str  # what a pass is evidence of, such as task or integrity
    message: str
    measures: tuple[Measure, ...] = ()
    boxes: tuple[LabelledBox, ...] = ()
    evidence: dict[str, JsonValue] = Field(default_factory=dict)
    settings: dict[str, JsonValue] = Field(default_factory=dict)  # every value used, defaults included


def run_oracle(spec: OracleSpec, given: OracleInput) -> OracleResult:
    """Never raises, Ctrl-C apart: an oracle that cannot run gives an ERROR result, whatever its gate."""
    claim, settings = Oracle.claim, dict(spec.model_extra or {})
    prefix = f"oracle `{spec.name}`: "
    try:
        oracle = spec.check()
        claim, settings = str(oracle.claim), oracle.model_dump(mode="json", by_alias=True)
        if absent := sorted(spec.files().keys() - given.files.keys()):
            raise VerificationError(Code.ORACLE_ERROR, f"the file of `{absent[0]}` was not supplied. Check its path.")
        judged = _consistent(oracle.judge(given))
        findings = {
            "pass": (),
            "fail": (Finding(code=Code.ORACLE_FAILED, message=prefix + judged.message, gate=spec.gate),),
            "unsure": (Finding(code=Code.ORACLE_UNSURE, message=prefix + judged.message, gate="review"),),
        }[judged.outcome]
    except (Exception, SystemExit) as error:
        code, message = _failure(error)
        judged = OracleVerdict(outcome="unsure", message=message.removeprefix(prefix))
        findings = (Finding(code=code, message=prefix + judged.message),)
    return OracleResult(
        name=spec.name,
        gate=spec.gate,
        status=verdict(findings),
        findings=findings,
        claim=claim,
        message=judged.message,
        measures=tuple(measure.model_copy(update={"gate": spec.gate}) for measure in judged.measures),
        boxes=judged.boxes,
        evidence=judged.evidence,
        settings=settings,
    )


def needs_pixels(spec: OracleSpec) -> bool:
    """False too for an oracle that cannot be loaded, so that its error is reported once and costs no decode."""
    try:
        return spec.check().needs_pixels
    except VerificationError:
        return False


def _consistent(judged: object) -> OracleVerdict:
    if not isinstance(judged, OracleVerdict):
        problem = f"it returned a {type(judged).__name__}, not an OracleVerdict"
    elif not all(math.isfinite(measure.value) and math.isfinite(measure.limit) for measure in judged.measures):
        problem = "it measured something that is not a finite number"
    elif judged.outcome == "pass" and not all(measure.held for measure in judged.measures):
        problem = "it passed although one of its measures did not hold"
    else:
        return judged
    raise VerificationError(Code.ORACLE_ERROR, f"{problem}. Fix the oracle.")


def _failure(error: BaseException) -> tuple[Code, str]:
    if isinstance(error, VerificationError):
        return Code.MISSING_EXTRA if error.code is Code.MISSING_EXTRA else Code.ORACLE_ERROR, error.message
    return Code.ORACLE_ERROR, f"it raised {described(error)}. Call its `judge` from Python to see the traceback."
