"""Ask a judge whether an edit is what its instruction asked for, after the pixel rules have had their say."""

from __future__ import annotations

from collections.abc import MutableMapping

import numpy as np

from ..imaging.filters import seen
from ..imaging.shapes import resized_box
from ..judge.asking import Asker
from ..judge.examination import Examination, examine
from ..judge.requests import Kind, read_requests
from ..judge.results import Answer, Judgment, Opinion
from ..judge.sites import find_sites, permitted_sites
from ..judge.spec import JudgeSpec
from ..outcomes import Code, Finding, Status, verdict
from .blind_spots import RIGHT_PLACES, WITHOUT_ORACLE
from .comparison import Comparison
from .results import EditResult

JUDGE_CODES = (Code.NOT_DONE, Code.COLLATERAL_CHANGE, Code.JUDGE_UNSURE)
# They quote nothing, since messages reach logs and summaries.
_FINDINGS: dict[Opinion, tuple[Code, str]] = {
    "not_done": (Code.NOT_DONE, "the judge finds that the instruction was not carried out"),
    "collateral": (Code.COLLATERAL_CHANGE, "the judge finds changes that the instruction did not ask for"),
    "unsure": (Code.JUDGE_UNSURE, "the judge cannot tell whether the edit is what the instruction asked for"),
}
_BEYOND_A_JUDGE = "how well the job was done, and whether on the very thing that was meant"


def with_judge(
    comparison: Comparison, instruction: str, spec: JudgeSpec, answers: MutableMapping[str, Answer] | None = None
) -> EditResult:
    """`answers` holds what this judge has said before, and receives what it says now."""
    result, requests = comparison.result, read_requests(instruction)
    source_size, changed = (result.width, result.height), comparison.zones.requested
    pictures = seen(comparison.source), seen(comparison.candidate)
    asker = Asker(
        {"source": pictures[0], "candidate": pictures[1]}, source_size, spec.open, {} if answers is None else answers
    )
    codes = {finding.code for finding in result.findings if finding.status is Status.FAIL}
    if Code.RECOMPOSED in codes:
        found = Examination([("unsure", "the pictures do not line up, so no place can be asked about")])
    elif result.changes:
        sites = find_sites(changed, [resized_box(change.bbox, source_size, asker.size) for change in result.changes])
        severities = [change.severity or 0 for change in result.changes]
        found = examine(requests, sites, None if result.contract.keep else severities, asker)
    else:
        sites = permitted_sites(changed, np.abs(pictures[0].astype(np.int16) - pictures[1]).max(axis=-1))
        found = examine(requests, sites, None, asker)
    own, reason = found.conclusion
    kinds: tuple[Kind | None, ...] = tuple(request.kind for request in requests)
    judgment = Judgment(
        judge=spec.name,
        kinds=kinds,
        trusted=spec.decides(kinds, own),
        own_opinion=own,
        reason=reason,
        questions=tuple(asker.exchanges),
    )
    changes = tuple(
        change.model_copy(
            update=dict(zip(("label", "reason"), found.labels.get(number, ("collateral", reason)), strict=True))
        )
        for number, change in enumerate(result.changes)
    )
    update = {"instruction": instruction, "judgment": judgment} | ({} if result.contract.keep else {"changes": changes})
    return _decided(result.model_copy(update=update), judgment)


def _decided(result: EditResult, judgment: Judgment) -> EditResult:
    """The judge may answer the question of what was meant, and add findings. It takes no other finding away."""
    own, others = judgment.own_opinion, [f for f in result.findings if f.code is not Code.UNEXPLAINED_CHANGES]
    decides = judgment.trusted
    findings = list(others if decides else result.findings)
    if own != "clean" and not (own == "unsure" and verdict(findings) is not Status.PASS):
        code, message = _FINDINGS[own]
        findings.append(Finding(code=code, message=message, gate="block" if decides else "review"))
    spots = result.not_checked
    if decides:
        spots = (_BEYOND_A_JUDGE, *(spot for spot in spots if spot not in {WITHOUT_ORACLE, RIGHT_PLACES}))
    update = {
        "status": verdict(findings),
        "findings": tuple(findings),
        "violations": tuple(finding.message for finding in findings),
        "opinion": overall_opinion(own, others),
        "not_checked": spots,
    }
    return result.model_copy(update=update)


def overall_opinion(own: Opinion, findings: list[Finding]) -> Opinion:
    """`findings` are those of the pixel rules."""
    if own == "not_done" or any(f.code is Code.REQUESTED_UNCHANGED and f.status is Status.FAIL for f in findings):
        return "not_done"
    if own == "collateral" or verdict(findings) is Status.FAIL:
        return "collateral"
    return own if verdict(findings) is Status.PASS else "unsure"
