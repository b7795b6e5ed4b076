"""Rules about a whole release, judged over its attempts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ....verifier.outcomes import Code, Finding
from ...records.runs import ReleaseRules
from .intervals import size_for_precision
from .rates import violation_rate
from .requests import Request, requests_of

if TYPE_CHECKING:
    import pandas as pd


def judge_release(attempts: pd.DataFrame, rules: ReleaseRules) -> list[Finding]:
    """No finding means that every rule was shown to hold."""
    return judge_requests(requests_of(attempts)[0], rules)


def judge_requests(requests: Sequence[Request], rules: ReleaseRules) -> list[Finding]:
    findings: list[Finding] = []
    if rules.max_attempts is not None:
        findings += _judge_attempts(requests, rules.max_attempts, rules)
    if rules.max_first_attempt_violation_rate is not None:
        findings += _judge_rate(requests, rules.max_first_attempt_violation_rate, rules)
    return findings


def _judge_attempts(requests: Sequence[Request], limit: int, rules: ReleaseRules) -> Iterator[Finding]:
    if over := [request for request in requests if request.attempts > limit]:
        most = max(over, key=lambda request: request.attempts)
        message = (
            f"{len(over):,} of {len(requests):,} requests took more attempts than the {limit} allowed; "
            f"request {most.name} of `{most.case}` took {most.attempts}"
        )
        yield Finding(code=Code.TOO_MANY_ATTEMPTS, message=message, gate=rules.gate)
    elif not requests or any(request.name is None for request in requests):
        message = f"max_attempts {limit} is not shown to hold: some cases have no attempt to count"
        yield Finding(code=Code.TOO_MANY_ATTEMPTS, message=message, gate=rules.undecided_gate)


def _judge_rate(requests: Sequence[Request], limit: float, rules: ReleaseRules) -> Iterator[Finding]:
    def rate_with(unscored_as: str | None) -> Iterator[tuple[tuple[str, str], str]]:
        for request in requests:
            scored = request.first in ("PASS", "FAIL")
            yield (request.suite, request.case), request.first if scored else unscored_as or request.first

    seen, at_worst = violation_rate(rate_with(None)), violation_rate(rate_with("FAIL"))
    if seen.low > limit:
        message = f"first attempts broke their contract too often: {seen} is above {limit:.1%}"
        yield Finding(code=Code.FIRST_ATTEMPT_RATE, message=message, gate=rules.gate)
    elif not seen.total or max(seen.high, at_worst.high) > limit:
        message = f"a first-attempt violation rate of at most {limit:.1%} is not shown: {seen}."
        if undecided := seen.unscored + seen.in_review:
            message += f" If the {undecided:,} unscored were bad: {at_worst}. Score or review them."
        elif limit == 0:
            message += " No sample can show a rate of 0; use `max_attempts: 1`, or a limit above 0."
        elif seen.rate is not None and seen.rate < limit:
            # With no violation the interval reaches from 0 to the limit; otherwise it is nearly symmetric at the limit.
            needed = size_for_precision(limit, limit - seen.rate) if seen.count else size_for_precision(0, limit / 2)
            message += f" At this rate it takes about {needed:,} cases."
        else:
            message += " More cases would decide it."
        yield Finding(code=Code.FIRST_ATTEMPT_RATE, message=message, gate=rules.undecided_gate)
