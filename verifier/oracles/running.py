"""Run an oracle and put its verdict under its gate."""

from __future__ import annotations

import math
import re
from typing import Any

from pydantic import Field, JsonValue

from ..inputs.plugins import described
from ..measures import Measure
from ..outcomes import Code, Finding, Gate, Record, Status, VerificationError, verdict
from .protocol import LabelledBox, Oracle, OracleContent, OracleInput, OracleVerdict
from .spec import OracleSpec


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
    content: tuple[OracleContent, ...] = ()  # the only field that holds what was read in a picture


def run_oracle(spec: OracleSpec, given: OracleInput) -> OracleResult:
    """Never raises, Ctrl-C apart: an oracle that cannot run gives an ERROR result, whatever its gate."""
    claim, settings = Oracle.claim, dict(spec.model_extra or {})
    prefix = f"oracle `{spec.name}`: "
    try:
        oracle = spec.check()
        claim, settings = str(oracle.claim), oracle.model_dump(mode="json", by_alias=True)
        if absent := sorted(spec.files().keys() - given.files.keys()):
            raise VerificationError(Code.ORACLE_ERROR, f"the file of `{absent[0]}` was not supplied. Check its path.")
        judged = _without_quotations(_consistent(oracle.judge(given)), settings)
        findings = {
            "pass": (),
            "fail": (Finding(code=Code.ORACLE_FAILED, message=prefix + judged.message, gate=spec.gate),),
            "unsure": (Finding(code=Code.ORACLE_UNSURE, message=prefix + judged.message, gate="review"),),
        }[judged.outcome]
        findings += tuple(
            Finding(code=Code.ORACLE_FAILED, message=prefix + note, gate="report") for note in judged.notes
        )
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
        content=judged.content,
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


def _without_quotations(judged: OracleVerdict, settings: dict[str, JsonValue]) -> OracleVerdict:
    """Cut what was read out of every other field. What the settings say was typed, not read, so it may stay."""
    texts = {text for read in judged.content for text in (read.text.strip(), *read.text.splitlines()) if text.strip()}
    texts = {spelling for text in texts if text not in str(settings) for spelling in (text, repr(text)[1:-1])}
    if not texts:
        return judged
    quotation = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, sorted(texts, key=len, reverse=True)))})(?!\w)", re.I)

    def cut(value: Any) -> Any:
        if isinstance(value, dict):
            return {cut(key): cut(item) for key, item in value.items()}
        if isinstance(value, list):
            return [cut(item) for item in value]
        return quotation.sub("[content]", value) if isinstance(value, str) else value

    return judged.model_copy(
        update={
            "message": cut(judged.message),
            "measures": tuple(measure.model_copy(update={"rule": cut(measure.rule)}) for measure in judged.measures),
            "boxes": tuple(box.model_copy(update={"label": cut(box.label)}) for box in judged.boxes),
            "notes": tuple(map(cut, judged.notes)),
            "evidence": cut(judged.evidence),
        }
    )


def _failure(error: BaseException) -> tuple[Code, str]:
    if isinstance(error, VerificationError):
        return Code.MISSING_EXTRA if error.code is Code.MISSING_EXTRA else Code.ORACLE_ERROR, error.message
    return Code.ORACLE_ERROR, f"it raised {described(error)}. Call its `judge` from Python to see the traceback."
