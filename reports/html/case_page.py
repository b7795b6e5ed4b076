"""A stored case as its page shows it: with what people decided, and what oracles read."""

from __future__ import annotations

from collections.abc import Iterable

from ...evidence.analysis.history.figures import telling_attempts
from ...evidence.analysis.reviews.deciding import actions_for
from ...evidence.analysis.reviews.verdicts import weigh_case
from ...evidence.records.cases import Boundary, BoundaryResult, Case
from ...evidence.records.evidence_level import EvidenceLevel
from ...evidence.store.judge_text import stored_instruction, with_words
from ...evidence.store.picture_text import stored_text
from ...evidence.store.runs import StoredRun
from ...evidence.store.store import Store
from ...verifier.oracles import OracleResult
from ...verifier.outcomes import Code, Finding, Status, verdict
from .commands import case_commands
from .page_data import CasePage, Exhibit, Offer, Reading
from .rows import telling_attempt
from .views.table import VIEWS

_ASKING = "a person must decide: "  # how the `human` oracle opens its question


def case_page(store: Store, case: Case, level: EvidenceLevel, exhibits: list[list[Exhibit]]) -> CasePage:
    shown = case.with_results(BoundaryResult.model_copy)
    for _, result in shown.results() if level != "none" else ():
        result.oracles = [
            oracle.model_copy(update={"content": stored_text(store, case, result, oracle)}) for oracle in result.oracles
        ]
    worded = shown.attempts if level != "none" else []
    for attempt in worded:
        for result in attempt.boundaries:
            result.edit = with_words(store, case, attempt, result)
    readings, settled = readings_of(shown), _settle(shown)
    return CasePage(
        case=shown,
        level=level,
        attempt=telling_attempt(case),
        exhibits=exhibits,
        readings=readings,
        instructions=[stored_instruction(store, case, attempt) for attempt in worded],
        settled=settled,
        offers=_offers(case),
    )


def readings_of(case: Case) -> list[list[Reading | None]]:
    return [list(map(VIEWS[case.fixture.kind].reading, attempt.boundaries)) for attempt in case.attempts]


def in_run(page: CasePage, run: StoredRun, *, pictured: bool = True) -> CasePage:
    home = run.home_of(page.case.id)
    commands = case_commands(run, page, pictured=pictured)
    return page.model_copy(
        update={"run_id": home.run_id, "run_name": f"{home.suite} {home.name}", "commands": commands}
    )


def _offers(case: Case) -> list[Offer]:
    """Of the decisions that the case can take, those that would change its verdict."""
    allowed, attempts, offers = actions_for(case), telling_attempts(case), []
    for attempt in attempts:
        request = attempt.request if attempts[1:] else None
        rejected = attempt.review is not None and attempt.review.decision == "reject"
        failed = any(f.status is Status.FAIL and f.code is not Code.REVIEW_REJECTED for f in attempt.findings)
        if attempt.status is Status.REVIEW or (case.waiver and attempt.questions) or (rejected and not failed):
            offers.append(Offer(action="approve", request=request))
        if attempt.status is not Status.FAIL or case.waiver:
            offers.append(Offer(action="reject", request=request))
    if not case.waiver:
        offers.append(Offer(action="waive"))
    return [offer for offer in offers if offer.action in allowed]


def _settle(case: Case) -> list[str]:
    """The records keep each boundary as it was measured. Take out the questions that are answered, and return them."""
    reviews = {id(attempt): attempt.review for attempt in case.attempts if attempt.review}
    if not reviews:
        return []
    asked: list[Finding] = []
    for attempt in (attempt for attempt in case.attempts if attempt.review):
        answer = Status.FAIL if reviews[id(attempt)].decision == "reject" else Status.PASS
        for boundary, result in zip(case.fixture.boundaries, attempt.boundaries, strict=True):
            answered = _answer(boundary, result, answer)
            if answered or result is attempt.boundaries[case.fixture.last_boundary]:
                result.status = max(answer, verdict(result.all_findings), key=lambda status: status.severity)
            asked += answered if case.fixture.weighs(boundary) else []
    ended = [finding for finding in case.findings if finding.code is Code.WAIVER_ENDED]
    weigh_case(case, lambda _, attempt: reviews.get(id(attempt)))
    case.findings += ended
    return list(dict.fromkeys(finding.message.replace(_ASKING, "") for finding in asked))


def _answer(boundary: Boundary, result: BoundaryResult, answer: Status) -> list[Finding]:
    """Takes a result's questions out of it, and returns them."""
    asking = {Status.REVIEW, Status.FAIL} if boundary.gate == "review" else {Status.REVIEW}
    answered = [finding for finding in result.all_findings if finding.status in asking]

    def left(findings: Iterable[Finding]) -> list[Finding]:
        return [finding for finding in findings if finding not in answered]

    def decided(oracle: OracleResult) -> OracleResult:
        said = {
            "status": answer,
            "message": oracle.message.replace(_ASKING, ""),
            "findings": tuple(left(oracle.findings)),
        }
        return oracle.model_copy(update=said) if oracle.status in asking else oracle

    result.findings, result.oracles = left(result.findings), list(map(decided, result.oracles))
    return answered
